"""The larger parts of the frameworks' own sandboxes, and what they share. Each framework's module exports its own."""

__all__: list[str] = []
