"""Other tools' ways into the game. Each module needs an optional extra."""
