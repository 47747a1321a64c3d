"""Adapters let other tools play the game. Each module needs an optional extra."""
