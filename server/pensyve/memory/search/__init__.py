"""Finding and ordering memories for a text."""
