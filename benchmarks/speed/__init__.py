"""Speed and size, beside release 1.0.0."""
