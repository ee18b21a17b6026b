"""Commands that find and apply differences between files."""
