"""The address on loopback through which a user's own code reaches the models."""
