"""The pytest plugin and its snapshots."""
