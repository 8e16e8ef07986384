"""The memory's rules over a store, a module for each use case."""

from pensyve.memory.local import LocalMemory

__all__ = ["LocalMemory"]
