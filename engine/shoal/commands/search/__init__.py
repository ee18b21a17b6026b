"""Commands that look for files, and for lines in them."""
