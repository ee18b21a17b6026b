"""One module for each framework: shoal as its tool, and as its own kind of sandbox."""
