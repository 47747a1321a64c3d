"""Thin uses of the one loop: replay, record, evaluate, probe and fork, and their scores."""
