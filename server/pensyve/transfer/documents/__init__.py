"""Markdown notes, rule files and decision records as memories. `reading` cuts one up, and `importing` stores it."""
