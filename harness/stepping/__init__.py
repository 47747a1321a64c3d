"""`Env`: rounds that the caller drives, one move at a time."""
