"""The one write path, and the changes to a stored memory."""
