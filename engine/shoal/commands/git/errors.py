"""The ways in which git ends early. Each has its own prefix and status."""


class Exit(Exception):
    """Ends git with `text` on standard error, as it is."""

    def __init__(self, status: int, text: str = "") -> None:
        super().__init__(text)
        self.status = status


class Fatal(Exit):
    def __init__(self, message: str, status: int = 128) -> None:
        super().__init__(status, f"fatal: {message}")
        self.message = message


class Refused(Exit):
    def __init__(self, message: str, status: int = 1) -> None:
        super().__init__(status, f"error: {message}")
        self.message = message


class Unsupported(Fatal):
    def __init__(self, what: str) -> None:
        super().__init__(f"{what} is not supported by shoal's git")
