"""Moving memories in and out: imports, exports, skills and sharing through git."""
