"""Runs one cell, and leaves the interpreter in a state that is whole in its memory."""

import ast
import json
import linecache
import os
import sys
import traceback
from contextlib import suppress

from . import cell_figures, cell_host, clock, forks, sites
from .cell_host import ask
from .host import calls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType
    from typing import Any

_COROUTINE = 0x80
_variables = vars(sys.modules["__main__"])
_count = 0
_sites_seen: object = None
_site_folders: list[str] = []


def run() -> int:
    global _count
    request = json.loads(ask("request"))
    _follow_the_shell(request["env"], request["sites"])
    if not _count:
        sys.path[:0] = [] if sys.flags.safe_path else [""]
        cell_figures.install()
    _count += 1
    given = {name: cell_host.function(name, doc) for name, doc in request["functions"].items()}
    _variables.update(given)
    problem = None
    steps: list[Callable[[], None]] = [lambda: _execute(request["code"], f"<cell {_count}>"), cell_figures.show]
    for step in steps:
        try:
            step()
        except BaseException as raised:
            succeeded = isinstance(raised, SystemExit) and raised.code in (None, 0)
            problem = problem or (None if succeeded else _described(raised))
    for name, function in given.items():
        if _variables.get(name) is function:
            del _variables[name]
    if problem:
        ask("error", problem.encode(errors="backslashreplace"))
    _come_to_rest()
    return int(bool(problem))


def _follow_the_shell(changes: dict[str, str | None], where: str) -> None:
    """It may have changed its variables since the last cell, or its environment, or have installed packages."""
    global _sites_seen
    for name, value in changes.items():
        os.environ.pop(name, None) if value is None else os.environ.update({name: value})
    if "TZ" in changes:
        clock.tzset()
    site: Any = sys.modules["site"]
    folders = where.split("\x1f")[2], site.USER_SITE, *site.getsitepackages(["/usr/local"])
    if (now := (where, [os.path.isdir(each) and os.stat(each).st_mtime_ns for each in folders])) != _sites_seen:
        sys.path[:] = before = [entry for entry in sys.path if entry not in _site_folders]
        sys.prefix, sys.exec_prefix, site.ENABLE_USER_SITE = (
            sys.base_prefix,
            sys.base_prefix,
            not sys.flags.no_user_site,
        )
        os.environ[sites.VARIABLE] = where
        sites.enter()
        _sites_seen, _site_folders[:] = now, [entry for entry in sys.path if entry not in before]
        for entry in _site_folders:
            sys.path_importer_cache.pop(entry, None)


def _execute(source: str, name: str) -> None:
    linecache.cache[name] = len(source), None, [f"{line}\n" for line in source.replace("\r\n", "\n").split("\n")], name
    options: Any = {"flags": ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, "dont_inherit": True}
    tree = compile(source, name, "exec", ast.PyCF_ONLY_AST | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, True)
    assert isinstance(tree, ast.Module)
    last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    result = last.value if isinstance(last, ast.Expr) else ast.Constant(None, lineno=1, col_offset=0)
    parts = compile(tree, name, "exec", **options), compile(ast.Expression(result), name, "eval", **options)
    if any(part.co_flags & _COROUTINE for part in parts):
        import asyncio

        value = asyncio.run(_awaited(parts))[0]
    else:
        exec(parts[0], _variables)
        value = eval(parts[1], _variables)
    if value is not None:
        ask("value", repr(value).encode(errors="backslashreplace"))
        cell_figures.show_value(value)


async def _awaited(parts: "tuple[CodeType, CodeType]") -> tuple[object]:
    for part in parts:
        value = eval(part, _variables)
        value = await value if part.co_flags & _COROUTINE else value
    return (value,)


def _described(problem: BaseException) -> str:
    """With none of our own frames."""
    report = traceback.TracebackException.from_exception(problem)
    names = [frame.filename for frame in report.stack]
    del report.stack[: next((at for at, name in enumerate(names) if name.startswith("<cell ")), len(names))]
    report.stack[:] = [frame for frame in report.stack if frame.filename != cell_host.__file__]
    return "".join(report.format())


def _come_to_rest() -> None:
    threading = sys.modules.get("threading")
    threads = [each for each in threading.enumerate() if each is not threading.main_thread()] if threading else []
    cut_short = calls.end_other_threads()
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        with suppress(Exception):
            stream.flush()  # type: ignore[union-attr]
    calls.forget_other_threads()
    if cut_short and threading:
        forks.forget_other_threads(threading)
        pooled = _empty_the_pools()
        forks.reset_locks()
        if names := [each.name for each in threads if not each.daemon and each not in pooled]:
            print(f"shoal: threads end with their cell, and these did: {', '.join(names)}", file=sys.stderr, flush=True)


def _empty_the_pools() -> "list[Any]":
    """So that each ThreadPoolExecutor starts new threads for what it is given next. Returns their old ones."""
    queues = getattr(sys.modules.get("concurrent.futures.thread"), "_threads_queues", {})
    threads = list(queues)
    for thread in threads:
        if pool := getattr(thread, "_args", (lambda: None,))[0]():
            pool._threads.clear()
            pool._idle_semaphore = type(pool._idle_semaphore)(0)
    queues.clear()
    return threads
