"""Commands about time, the environment and other commands."""
