"""Looking into why a Guesser loses, where that takes new calls to a model."""
