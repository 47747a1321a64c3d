"""A workspace on disk: its settings, its subjects and its cassettes."""
