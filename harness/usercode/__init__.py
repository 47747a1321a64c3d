"""Loading and running a user's own code, as a Guesser or as a panel: a function or a command."""
