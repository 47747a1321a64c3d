"""`--predict`: calibrated guesses at rulings. Its libraries are an optional extra."""
