"""What is in a git directory: objects, packs, the index, refs and configuration."""
