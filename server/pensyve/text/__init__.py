"""Plain text: its words, index terms, sentences and control characters. Pure functions, no I/O."""
