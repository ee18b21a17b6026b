"""What the frameworks' sandboxes are made of: independent commands on one session, and files as those see them.

`session.fs` passes the policy and the mode bits. So a path that a model chose is read and written by a command instead.
"""

from __future__ import annotations

import errno
import os
import posixpath
import shlex
from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from typing import Any

from shoal import ConflictError, Limits, Output, Result, Runtime, Session, ShoalError

# As in a container, each command has a shell of its own, and a server that it starts does not hold it up.
INDEPENDENT: dict[str, Any] = {"concurrent": True, "wait_for_jobs": False}

_ATTEMPTS, _LONGEST_LINE = 8, 1 << 16
_IRREGULAR, _STALE = 74, 75
_REGULAR = f"PATH=/usr/bin; [[ -f $1 || -d $1 || ! -e $1 ]] || exit {_IRREGULAR}; "
_READ = _REGULAR + 'exec tail -c "+$2" -- "$1"'
_WRITE = _REGULAR + (
    f'[[ -z $3 || $(sha256sum < "$1") == "$3  -" ]] || exit {_STALE}; [[ -e $2 ]] || mkdir -p -- "$2" && cat > "$1"'
)
_ERRNOS = {os.strerror(number): number for number in errno.errorcode}


@cache
def own_runtime() -> Runtime:
    """For a framework that makes its sandboxes itself. It sets its own deadlines, and leaves servers running."""
    return Runtime(limits=Limits(timeout=3600, job_timeout=3600))


def checked(session: Session) -> Session:
    if not isinstance(session, Session):
        raise TypeError(f"session must be a Session, not {type(session).__name__}")
    return session


def is_open(session: Session) -> bool:
    try:
        session.snapshot()
    except ShoalError:
        return False
    return True


def script_for(argv: Sequence[str]) -> str:
    """The program gets these very words."""
    if isinstance(argv, str) or not argv:
        raise TypeError("a command must be a list of one or more words")
    if any("\0" in word for word in argv):
        raise ValueError("an argument cannot hold a NUL character")
    if sum(map(len, argv)) <= _LONGEST_LINE:
        return f"exec -- {shlex.join(argv)}"
    # The parser bounds a script's commands, but not its here-documents.
    mark = os.urandom(16).hex().upper()
    lines = "".join(word.replace("\n", f"N{mark}") + "\n" for word in argv)
    return f"""mapfile -t __words <<'E{mark}'\n{lines}E{mark}\nexec -- "${{__words[@]//N{mark}/$'\\n'}}\""""


def timed_out(result: Result) -> bool:
    return result.limit in ("timeout", "job_timeout")


class Interleaved:
    """An `on_output` that keeps stdout and stderr together, as they came."""

    def __init__(self) -> None:
        self._data = bytearray()

    def __call__(self, output: Output) -> None:
        self._data += output.data

    def __str__(self) -> str:
        return self._data.decode("utf-8", "replace")


def failure(result: Result, path: str) -> OSError:
    """The error that a command reported on a path."""
    lines = result.stderr.splitlines()
    told = next(filter(None, (_ERRNOS.get(line.rpartition(": ")[2]) for line in lines)), None)
    if result.exit_code == _IRREGULAR:
        return OSError(errno.EINVAL, "Not a regular file", path)
    if result.denied:
        return OSError(errno.EACCES, "Denied by the policy", path)
    if told is None or result.limit is not None:
        return OSError(told or errno.EIO, lines[-1] if lines else f"Status {result.exit_code}", path)
    return OSError(told, os.strerror(told), path)


class Files:
    """A failure raises `OSError`. `prefix` is a command that runs another, as `sudo` does."""

    def __init__(self, session: Session, prefix: Sequence[str] = ()) -> None:
        self._session, self._prefix = checked(session), prefix

    def _run(self, script: str, path: str, *more: str, **options: Any) -> Result:
        if not path or "\0" in path:
            raise OSError(errno.EINVAL, "Not a path", path)
        argv = [*self._prefix, "/usr/bin/bash", "-c", script, "bash", posixpath.join(".", path), *more]
        return self._session.exec(script_for(argv), **options)

    def read(self, path: str, most: int | None = None) -> bytes:
        """A call gives only so much output, so a large file takes several."""
        data = bytearray()
        while True:
            result = self._run(_READ, path, str(len(data) + 1), **INDEPENDENT)
            if not result.ok or (result.truncated and not result.stdout_bytes):
                raise failure(result, path)
            data += result.stdout_bytes
            if most is not None and len(data) > most:
                raise OSError(errno.EFBIG, os.strerror(errno.EFBIG), path)
            if not result.truncated:
                return bytes(data)

    def write(self, path: str, data: bytes | str, *, replacing: bytes | None = None) -> None:
        """All of it or none, with any missing folders. With `replacing`, only if the file still holds that."""
        digest = "" if replacing is None else sha256(replacing).hexdigest()
        for _ in range(_ATTEMPTS):
            try:
                result = self._run(_WRITE, path, posixpath.dirname(path) or ".", digest, stdin=data, atomic=True)
            except ConflictError:
                continue
            if result.ok:
                return
            if result.exit_code != _STALE:
                raise failure(result, path)
            break
        raise OSError(errno.EBUSY, "Changed by another process meanwhile", path)

    def move(self, path: str, target: str) -> None:
        script = '/usr/bin/mkdir -p -- "$3" && [[ $1 -ef $2 ]] || /usr/bin/mv -T -- "$1" "$2"'
        if not (result := self._run(script, path, target, posixpath.dirname(target) or ".", **INDEPENDENT)).ok:
            raise failure(result, target)

    def remove(self, path: str) -> None:
        if not (result := self._run('exec /usr/bin/rm -- "$1"', path, **INDEPENDENT)).ok:
            raise failure(result, path)
