"""`python -m venv` runs this to install pip. Ours is in the standard library, so every environment has it already."""


def bootstrap(**options: object) -> None:
    """There is nothing to install."""
