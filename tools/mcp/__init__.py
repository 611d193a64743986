"""The client side of MCP. Only `address` and `candidates` can be imported without loading the SDK."""
