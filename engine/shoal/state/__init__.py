"""The differences between two states of the files: listing, merging, saving, and writing them to the host."""
