"""Answers to the hosts' hook events. `dispatch` has the table of handlers."""
