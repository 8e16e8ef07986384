"""Asking a language model, at an OpenAI-compatible endpoint, what an episode taught."""
