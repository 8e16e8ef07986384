"""The types that every layer shares: one request and one reply for each operation."""
