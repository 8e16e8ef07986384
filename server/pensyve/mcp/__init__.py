"""The MCP server: eight tools for the model, and one for the hosts' hooks."""
