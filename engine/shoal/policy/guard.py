"""The stage between parsing and running, which looks for destructive patterns."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from shoal.kernel import Blocked, Process
from shoal.policy.inert import INERT
from shoal_grammar import nodes

if TYPE_CHECKING:
    from shoal.policy.destructive import Finding

# Commands that can neither be a destructive pattern nor carry one. A script of only these skips the full look.
_HARMLESS = INERT | {"cd", "export", "local", "read"}


def screen(script: nodes.Script, tick: Callable[[], object] = bool) -> tuple[Finding, ...]:
    if plainly_harmless(script, tick):
        return ()
    from shoal.policy.destructive import findings

    return findings(script, tick)


def plainly_harmless(script: nodes.Script, tick: Callable[[], object] = bool) -> bool:
    """The quick look that most scripts get, since this runs on every one that is not in the cache."""
    todo: list[Any] = [statement.command for statement in script.statements]
    for node in todo:
        tick()
        kind = type(node)
        if kind is nodes.SimpleCommand:
            if node.words and node.words[0].text not in _HARMLESS:
                return False
            for word in node.words:
                if ("(" in word.text or "`" in word.text) and word.may_hold_commands():
                    todo.append(word)
            todo += node.assignments + node.redirects
        elif kind is nodes.Pipeline:
            todo += node.commands
        elif kind is nodes.FunctionDefinition:
            return False
        elif kind is nodes.Redirect and node.target.text != "/dev/null":
            if "dev" in (node.target.constant() or "dev"):
                return False
            todo += nodes.command_children(node)
        else:
            todo += nodes.command_children(node)
    return True


def enforce(process: Process, found: tuple[Finding, ...]) -> None:
    call = process.call
    if call.policy.destructive == "allow":
        return
    try:
        cwd = process.cwd
    except OSError:
        cwd = None
    for finding in (finding for finding in found if finding.applies(cwd)):
        if call.policy.destructive == "block":
            call.deny("script", finding.code)
            raise Blocked(f"shoal: blocked: {finding.message} [{finding.code}] (see Policy.destructive)")
        process.complain(f"shoal: warning: {finding.message} [{finding.code}]")
