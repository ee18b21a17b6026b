"""git, written from its manuals, formats and output. `verbs/` has the subcommands, and the rest is what they share."""
