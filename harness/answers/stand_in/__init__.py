"""One cheap model that answers misses in a single call, and how far it can be trusted."""
