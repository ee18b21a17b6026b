"""The subcommands. Each module is imported when one of its verbs is first run."""
