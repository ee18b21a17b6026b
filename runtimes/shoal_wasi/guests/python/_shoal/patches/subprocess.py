"""Starts children through the sandbox's kernel, which has no fork."""

import errno
import os

from ..processes import NO_FORK, spawn
from ..users import become, credentials

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def fork_exec(
    argv: "Any", candidates: "Any", close_fds: bool, keep: "Any", cwd: "Any", env: "Any", *rest: "Any"
) -> int:
    """Takes the arguments of _posixsubprocess.fork_exec."""
    stdin, _, _, stdout, _, stderr, _, error_pipe, _, _, _, group, groups, user, umask, preexec_fn = rest
    if preexec_fn not in (None, os.setsid, os.setpgrp):
        raise OSError(errno.ENOTSUP, f"preexec_fn is not supported: {NO_FORK}")
    if cwd is not None and not os.path.isdir(cwd):
        os.stat(cwd)
        raise OSError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), cwd)
    fds = {fd: fd for fd in keep if fd != error_pipe}
    fds |= {theirs: theirs if ours == -1 else ours for theirs, ours in enumerate((stdin, stdout, stderr))}

    own_ids = None if (user, group, groups) == (None, None, None) else credentials()
    own_umask = os.umask(umask) if umask >= 0 else None
    try:
        if own_ids is not None:
            uid, gid, _, *others = own_ids
            become(
                [
                    uid if user is None else user,
                    gid if group is None else group,
                    *(others if groups is None else groups),
                ]
            )
        failure = errno.ENOENT
        for path in candidates:
            try:
                return spawn(path, argv, env, cwd or b"", fds, not close_fds)
            except OSError as error:
                if failure in (errno.ENOENT, errno.ENOTDIR):
                    failure = errno.EACCES if error.errno == errno.EISDIR else error.errno or failure
        raise OSError(failure, os.strerror(failure), os.fspath(argv[0]))
    finally:
        if own_umask is not None:
            os.umask(own_umask)
        if own_ids is not None:
            become(own_ids)


def patch(subprocess: "Any") -> None:
    subprocess._can_fork_exec = True
    subprocess._fork_exec = fork_exec
    subprocess._USE_POSIX_SPAWN = False
    for name in ("waitpid", "waitstatus_to_exitcode", "WIFSTOPPED", "WSTOPSIG", "WNOHANG"):
        setattr(subprocess._del_safe, name, getattr(os, name))
    # A pipe here holds as much as Linux's, and each write is a call to the host.
    subprocess._PIPE_BUF = 4096
