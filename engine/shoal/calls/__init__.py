"""One call: its request, running it, and its result."""
