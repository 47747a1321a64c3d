"""What the recordings, and the goldens, say about a new question."""
