"""Turns Deep20Bench's published episodes, raw trials and saved pages into cassettes."""
