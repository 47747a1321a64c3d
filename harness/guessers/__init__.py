"""The kinds of Guesser, and what identifies each."""
