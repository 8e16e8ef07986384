"""Our own export: writing it, and restoring it."""
