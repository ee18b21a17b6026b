"""The MCP server: `shoal mcp`."""
