"""Sweeps, confirmations and prompt searches play runs against each other."""
