"""The gateway: REST, MCP and the web page over one store. Its modules need the `gateway` extra."""
