"""Running another command on a command's behalf, as env, xargs and timeout do."""

import errno

from shoal.commands.kit.errors import Failure, reason


def cannot_run(subject: str, problem: OSError) -> Failure:
    """The failure to start a program, with the status that POSIX gives it."""
    why = "Permission denied" if problem.errno == errno.EISDIR else reason(problem)
    return Failure(f"{subject}: {why}", 127 if problem.errno == errno.ENOENT else 126)
