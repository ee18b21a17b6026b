"""The programs that are shell builtins too, and the logic that both forms share."""
