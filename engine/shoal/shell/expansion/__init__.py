"""Word expansion, in bash's order: braces, tildes, parameters and substitutions, field splitting, pathnames."""
