"""A real-feeling bash for AI agents, with no host shell behind it."""
