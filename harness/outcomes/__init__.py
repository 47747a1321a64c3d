"""The results that the commands which play rounds have in common."""
