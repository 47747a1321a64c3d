"""One module for each command. These are the public functions."""
