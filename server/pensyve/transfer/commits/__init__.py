"""Lessons from the history of a repository."""
