"""Works out what each turn of a round was spent on."""
