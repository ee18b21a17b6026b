"""`Request`: all that a caller says about one call."""

import os
from collections.abc import Callable, Mapping
from typing import NamedTuple

from shoal.calls.output import Output
from shoal.kernel import OpenFile
from shoal.kernel.access import check_text
from shoal.kernel.limits import check_amount
from shoal.text.codec import encode

Folder = str | os.PathLike[str] | None


class Request(NamedTuple):
    script: str
    stdin: bytes | OpenFile = b""
    env: dict[str, str] | None = None
    cwd: str | None = None
    timeout: float | None = None
    on_output: Callable[[Output], object] | None = None
    atomic: bool = False
    concurrent: bool = False  # it takes no turn, and its changes to the shell are dropped
    wait_for_jobs: bool = True  # for those that hold its output
    relay: bool = False  # the output is only passed on, so no limit applies, and it goes on after the call
    name: str = "bash"
    args: tuple[str, ...] = ()
    from_stdin: bool = False  # `stdin` holds the script too, and a command that reads it gets the lines that follow


def checked(
    script: str,
    stdin: bytes | str,
    env: Mapping[str, str] | None,
    cwd: Folder,
    timeout: float | None,
    on_output: Callable[[Output], object] | None = None,
    atomic: bool = False,
    concurrent: bool = False,
    wait_for_jobs: bool = True,
) -> Request:
    """A request from the arguments of a public method."""
    if not isinstance(script, str):
        raise TypeError(f"the script must be a str, not {type(script).__name__}")
    if type(stdin) is not bytes:
        if not isinstance(stdin, str | bytes | bytearray | memoryview):
            raise TypeError(f"stdin must be bytes or str, not {type(stdin).__name__}")
        stdin = encode(stdin) if isinstance(stdin, str) else bytes(stdin)
    if timeout is not None:
        check_amount("timeout", timeout)
    if on_output is not None and not callable(on_output):
        raise TypeError(f"on_output must be a function, not {type(on_output).__name__}")
    variables, folder = None if env is None else checked_env(env), None if cwd is None else os.fspath(cwd)
    return Request(script, stdin, variables, folder, timeout, on_output, atomic, concurrent, wait_for_jobs)


def checked_env(env: Mapping[str, str]) -> dict[str, str]:
    if not isinstance(env, Mapping):
        raise TypeError(f"env must be a mapping of str to str, not {type(env).__name__}")
    for name, value in env.items():
        if not isinstance(name, str) or not isinstance(value, str):
            raise TypeError(f"env must map str to str, and {name!r} maps to a {type(value).__name__}")
        if not name or "=" in name or "\0" in name + value:
            raise ValueError(f"env: {name!r} is not a name, or its value holds a NUL")
        check_text("env", name + value)
    return dict(env)
