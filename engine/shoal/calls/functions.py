"""The host's functions, as a cell calls them: with JSON values, each call on a thread of its own."""

from __future__ import annotations

import builtins
import inspect
import json
import keyword
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any

from shoal.calls.host_commands import Command, supervise
from shoal.kernel import Process

Functions = Mapping[str, "Callable[..., Any] | Command"]
_BYTES_PER_BYTE = 32  # the most that JSON takes once it is parsed


def checked_functions(functions: Functions | None) -> dict[str, Command]:
    if not isinstance(functions, Mapping | None):
        raise TypeError(f"functions must map names to functions, and is a {type(functions).__name__}")
    found = {name: each if isinstance(each, Command) else Command(each) for name, each in (functions or {}).items()}
    for name, command in found.items():
        if not isinstance(name, str) or not name.isidentifier() or keyword.iskeyword(name):
            raise ValueError(f"{name!r} cannot be the name of a function in Python")
        if not callable(command.function):
            raise TypeError(
                f"functions[{name!r}] must be a function or a Command, not {type(command.function).__name__}"
            )
    return found


def call_function(process: Process, functions: Mapping[str, Command], message: bytes) -> bytes:
    """From the name and the arguments, to the value or the exception."""
    cost = min(_BYTES_PER_BYTE * len(message), 4 * len(message) + 100 * sum(map(message.count, b",[{")))
    process.reserve(cost)
    try:
        name, arguments, keywords = json.loads(message)
        if name not in functions:
            raise NameError(f"the function {name!r} was given to an earlier cell, and not to this one")
        if not functions[name].pure and not process.call.permits_effect(f"the host function {name}"):
            raise PermissionError(f"{name} is not called in a trial, since a fork cannot undo what it does")
        process.step()
        return _called(process, name, functions[name].function, arguments, keywords)
    except (NameError, PermissionError, RecursionError, TypeError, ValueError) as problem:
        return _raised(problem)
    finally:
        process.release(cost)


def _called(process: Process, name: str, function: Callable[..., Any], arguments: Any, keywords: Any) -> bytes:
    replies = [_raised(RuntimeError(f"{name} was cancelled"))]

    async def finish(waiting: Awaitable[object]) -> None:
        try:
            replies.append(_returned(name, await waiting))
        except Exception as problem:
            replies.append(_raised(problem))

    def begin(_: object) -> Awaitable[None] | None:
        try:
            if inspect.isawaitable(value := function(*arguments, **keywords)):
                return finish(value)
            replies.append(_returned(name, value))
        except (Exception, SystemExit) as problem:
            replies.append(_raised(problem))
        return None

    supervise(process, name, begin)
    return replies[-1]


def _returned(name: str, value: object) -> bytes:
    try:
        return json.dumps({"value": value}).encode()
    except (TypeError, ValueError) as problem:
        raise TypeError(f"{name}() did not return a JSON value: {problem}") from None


def _raised(problem: BaseException) -> bytes:
    """The cell gets a class of the same name, derived from the nearest built-in one that takes a plain message."""
    kind, odd = type(problem), (UnicodeError, BaseExceptionGroup)
    usual = (each for each in kind.__mro__ if getattr(builtins, each.__name__, None) is each)
    base = next((each for each in usual if issubclass(each, Exception) and not issubclass(each, odd)), Exception)
    fields = {"name": kind.__name__, "base": base.__name__}
    if kind is base:
        with suppress(TypeError, ValueError):
            named = isinstance(problem, OSError) and problem.filename is not None
            return json.dumps({**fields, "arguments": problem.__reduce__()[1] if named else problem.args}).encode()
    return json.dumps({**fields, "arguments": [str(problem)]}).encode()
