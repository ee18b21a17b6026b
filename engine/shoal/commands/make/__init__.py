"""make: `reader` fills a `Database` from makefiles, `update` walks it, and `jobs` runs the recipes."""
