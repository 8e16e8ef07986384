"""The types that every layer shares: one request and one reply for each operation.

A class takes about a millisecond to define, so what a short-lived process needs has small modules of its own. For the
same reason annotations are not postponed here: pydantic would have to compile each one.
"""
