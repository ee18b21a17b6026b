"""Commands that filter, reshape and generate text."""
