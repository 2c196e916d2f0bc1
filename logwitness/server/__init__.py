"""The HTTP service and the MCP server. Both only call the one entry point."""
