"""Sweeps, confirmations and prompt searches: runs that are played against each other."""
