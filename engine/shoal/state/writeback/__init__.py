"""Writing a session's changes to the host: `plan` decides what, `steps` in which order, and `commit` does it."""
