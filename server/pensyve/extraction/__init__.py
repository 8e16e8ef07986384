"""Asking a language model what an episode taught."""
