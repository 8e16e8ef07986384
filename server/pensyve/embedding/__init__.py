"""The sentence encoder: finding its files, and running it."""

from pensyve.embedding.embedder import DEFAULT_MODEL, Embedder

__all__ = ["DEFAULT_MODEL", "Embedder"]
