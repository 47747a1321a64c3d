"""Results as people read them. Each module loads only when its command has run."""
