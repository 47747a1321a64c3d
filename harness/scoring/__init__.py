"""This package holds scores, comparisons, and the statistics behind them."""
