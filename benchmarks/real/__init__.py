"""Coding conversations that their authors published, replayed through the hooks in time order."""
