"""Three-way merges of trees, and making commits of the results."""
