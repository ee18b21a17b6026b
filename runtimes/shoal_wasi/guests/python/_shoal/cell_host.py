"""A cell's line to the host, and the host's functions. See shoal/calls/cells.py."""

import builtins
import json
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def ask(subject: str, data: bytes = b"") -> bytes:
    with open(os.open(f"/proc/self/cell/{subject}", os.O_RDWR), "r+b", buffering=0) as line:
        view = memoryview(data)
        while view:
            view = view[line.write(view[: 1 << 20]) :]
        return line.readall()


def function(name: str, doc: str | None) -> "Callable[..., Any]":
    def call(*arguments: object, **keywords: object) -> "Any":
        try:
            request = json.dumps([name, arguments, keywords], default=_plain)
        except (TypeError, ValueError) as problem:
            raise TypeError(f"{name}() takes only JSON values: {problem}") from None
        reply = json.loads(ask("call", request.encode()))
        if "value" in reply:
            return reply["value"]
        kind = getattr(builtins, reply["base"])
        raise (kind if kind.__name__ == reply["name"] else type(reply["name"], (kind,), {}))(*reply["arguments"])

    call.__name__ = call.__qualname__ = name
    call.__doc__, call.__module__ = doc, "__main__"
    return call


def _plain(value: "Any") -> object:
    if type(value).__module__ == "numpy":
        return value.tolist()
    raise TypeError(f"it was given a {type(value).__name__}")
