"""Leaderboards: which runs stand side by side, in what order, and how their scores read."""
