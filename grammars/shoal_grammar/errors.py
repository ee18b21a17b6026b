"""The ways in which text can fail to be a script."""


class ParseError(ValueError):
    """A syntax error, in bash's words. `excerpt` is the offending line, where bash would quote it."""

    resume: int | None = None  # After an error in an array literal, where bash goes on reading.

    def __init__(self, message: str, line: int, excerpt: str | None = None, *, incomplete: bool = False) -> None:
        super().__init__(f"line {line}: {message}")
        self.message = message
        self.line = line
        self.excerpt = excerpt
        self.incomplete = incomplete  # More text could make it valid, so a prompt should ask for another line.


class TooComplex(ParseError):
    """The text is past one of the parser's caps, which the message names."""
