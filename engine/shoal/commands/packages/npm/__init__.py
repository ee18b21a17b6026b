"""npm and npx. A tree of packages is planned in full, and then put in place in one transaction."""
