"""What each turn was spent on."""
