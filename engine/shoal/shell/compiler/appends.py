"""A fast path for `echo ... >> file` and `printf ... >> file`, which need no descriptor if all goes well."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from shoal.kernel.appending import append_plainly
from shoal.shell import dispatch, redirects
from shoal.shell.control import AssignmentAbort, RedirectError
from shoal.shell.interpreter import NEGLIGIBLE, Action, Shell
from shoal.text.codec import encode
from shoal_grammar import nodes

if TYPE_CHECKING:
    from shoal.shell.compiler.simple import General

# What the command would write, or None if only running it can tell.
Output = Callable[[Shell, list[str]], str | None]


def compile_append(node: nodes.SimpleCommand, general: General) -> Action | None:
    """`node` has one redirection, which is `>>`, and no assignment."""
    name, redirect = node.words[0].text, node.redirects[0]
    if name not in ("echo", "printf") or redirect.descriptor not in (None, 1):
        return None
    output = _echoed if name == "echo" else _printer()
    expand, target = general.compile(), redirects.compile_target(redirect.target)

    def run(shell: Shell) -> int:
        if shell.begin(node) or name in shell.functions or name in shell.call.screened or shell.final is node:
            return general.carry_on(shell)
        argv = expand(shell)
        trapped = "ERR" in shell.traps
        try:
            path = target(shell)
        except RedirectError as problem:
            shell.complain(problem.message)
            status = 1
        except AssignmentAbort:
            status = 1
        else:
            text = output(shell, argv)
            is_done = text is not None and append_plainly(shell.process, path, encode(text))
            status = 0 if is_done else _redirected(shell, argv, path)
        shell.last_argument = argv[-1]
        return shell.finish(node, status, trapped)

    return run


def _echoed(shell: Shell, argv: list[str]) -> str | None:
    if "xpg_echo" in shell.options or (len(argv[1]) if len(argv) == 2 else sum(map(len, argv))) > NEGLIGIBLE:
        return None
    text = " ".join(argv[1:]) + "\n"
    return None if text[0] == "-" else text


def _printer() -> Output:
    from shoal.commands.posix.printf import format_plainly  # A script with no printf starts sooner.

    return lambda shell, argv: None if len(argv) == 1 or argv[1][:1] == "-" else format_plainly(argv[1], argv[2:])


def _redirected(shell: Shell, argv: list[str], path: str) -> int:
    """The usual way, from words that have been expanded."""
    undo: redirects.Undo = []
    try:
        return dispatch.invoke(shell, argv) if redirects.apply(shell, [redirects.appending_to(path)], undo) else 1
    finally:
        redirects.restore(shell, undo)
