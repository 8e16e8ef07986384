"""What the words of a prompt say about rules. The cues are English grammar, and nothing here needs a model."""
