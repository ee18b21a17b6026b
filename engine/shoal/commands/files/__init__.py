"""Commands that list, make, copy and remove files."""
