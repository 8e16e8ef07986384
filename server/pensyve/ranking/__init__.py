"""How memories are matched, ordered and judged relevant. Pure functions, no I/O."""
