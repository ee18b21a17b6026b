"""Shell variables: how they are stored, read and assigned."""
