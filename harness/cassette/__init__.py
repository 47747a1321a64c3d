"""The stored form of a round: an append-only JSON Lines file."""
