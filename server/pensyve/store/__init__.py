"""Rows and their indexes. Portable SQL is written once, a module for each table, over the seam in `protocol`."""

from pensyve.store.opening import open_store

__all__ = ["open_store"]
