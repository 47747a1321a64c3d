"""When two questions are the same, and what one answer implies for another. No I/O."""
