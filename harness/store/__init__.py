"""Cassettes: their format, and the only code that reads or writes them."""
