"""Compiles the syntax tree into closures. Each takes a `Shell`, and returns the command's status."""
