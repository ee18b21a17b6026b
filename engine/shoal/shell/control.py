"""The jumps by which a command leaves those around it. Any message has been printed before one is raised."""


class Jump(BaseException):
    """Like a limit or a signal, a jump must pass through every `except Exception` on its way."""

    status = 0


class ExitShell(Jump):
    """Ends the shell or subshell. If it does so `in_place`, the EXIT trap runs before any function is left."""

    def __init__(self, status: int, in_place: bool = False) -> None:
        self.status = status
        self.in_place = in_place


class Return(Jump):
    """Ends the function or the sourced file."""

    def __init__(self, status: int) -> None:
        self.status = status


class LoopJump(Jump):
    """`break` or `continue`, with the number of loops still to leave."""

    def __init__(self, levels: int, resumes: bool, status: int = 0) -> None:
        self.levels = levels
        self.resumes = resumes
        self.status = status


class _Continued(int):
    __slots__ = ()


# The status, 0, of a `continue` that need not jump. Each command between it and its loop hands it straight back.
CONTINUED = _Continued(0)


class Abort(Jump):
    """An error that drops the rest of the statement. The script goes on at the next, but a subshell ends."""

    def __init__(self, status: int = 1) -> None:
        self.status = status


class ArithmeticAbort(Abort):
    """A bad expression, which only fails the command in `(( ))`, `[[ ]]` and `let`."""


class AssignmentAbort(Abort):
    """A refused assignment, which only fails the command in a builtin."""


class BuiltinError(Exception):
    """Ends a builtin, which prints its own name and then the message."""

    def __init__(self, message: str, status: int = 1) -> None:
        self.message = message
        self.status = status


class BuiltinMisuse(BuiltinError):
    """A `BuiltinError` that the builtin's usage line follows."""

    def __init__(self, message: str = "") -> None:
        super().__init__(message, 2)


class RedirectError(Exception):
    def __init__(self, message: str) -> None:
        self.message = message
