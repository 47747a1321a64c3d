"""Finding out why a Guesser loses: its runs' accounts, probes of its moves, and contradictions."""
