"""Failures, in npm's form."""

from shoal.commands.kit import Failure


class NpmError(Failure):
    """`code` is npm's own, such as "E404", or empty. Each line of the message is shown after "npm error"."""

    def __init__(self, code: str, message: str, status: int = 1) -> None:
        super().__init__(message, status)
        self.code = code
