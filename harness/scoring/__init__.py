"""Scores, comparisons, and the statistics behind them."""
