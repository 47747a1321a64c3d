"""Playing runs: what to play, the session that plays it, and one round in play."""
