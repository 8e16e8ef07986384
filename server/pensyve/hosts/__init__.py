"""All that is particular to a host. Each has a folder here, and a row in `table`."""
