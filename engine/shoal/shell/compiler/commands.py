"""Compiles lists, conditionals and function definitions, and hands each other kind of command to its module.

Those are imported when a script first has such a command, which saves start-up time.
"""

from __future__ import annotations

from functools import partial

from shoal.shell import builtins, redirects
from shoal.shell.compiler import simple
from shoal.shell.compiler.body import Body, Deferred
from shoal.shell.compiler.pacing import pace, paced
from shoal.shell.control import CONTINUED, ExitShell
from shoal.shell.functions import Function, cost_of_definition, set_function
from shoal.shell.interpreter import Action, Shell
from shoal_grammar import nodes


class Compiler:
    """One compilation. It uses the shell that asked for it only to keep within the stack."""

    __slots__ = ("_continues", "_depth", "_shell")

    def __init__(self, shell: Shell, depth: int, continues: frozenset[int]) -> None:
        self._shell = shell
        self._depth = depth
        self._continues = continues  # The ids of the innermost loop's `direct_continues`.

    def command(self, node: nodes.Command) -> Action:
        pace()
        if type(node) is nodes.SimpleCommand:
            return simple.compile_simple(node, id(node) in self._continues)
        self._depth += 1
        if self._depth % 24:
            action = self._compound(node)
        else:
            inner = self._shell.deeper(lambda shell: paced(shell, lambda: self._compound(node)))
            action = lambda shell: shell.deeper(inner)  # noqa: E731
        self._depth -= 1
        return action

    def _defer(self, node: nodes.Command) -> Deferred:
        pace()
        return Deferred(partial(compile_command, node, depth=self._depth, continues=self._continues))

    def _compound(self, node: nodes.Command) -> Action:
        match node:
            case nodes.Sequence():
                return _sequence([self.command(command) for command in node.commands])
            case nodes.AndOr():
                return _and_or(
                    [self.command(command) for command in node.commands[:-1]],
                    self._defer(node.commands[-1]),
                    node.operators,
                )
            case nodes.Group():
                return self.command(node.body)
            case nodes.If():
                branches = [(self.command(branch.condition), self._defer(branch.body)) for branch in node.branches]
                return _if(branches, None if node.otherwise is None else self._defer(node.otherwise))
            case nodes.Redirected():
                return _redirected(node, self.command(node.command))
            case nodes.FunctionDefinition():
                return _definition(node)
            case nodes.While() | nodes.For() | nodes.ArithmeticFor():
                from shoal.shell.compiler.loops import compile_loop, direct_continues

                continues = frozenset(map(id, direct_continues(node.body)))
                return compile_loop(node, Compiler(self._shell, self._depth, continues).command)
            case nodes.Case() | nodes.Conditional() | nodes.ArithmeticCommand():
                from shoal.shell.compiler.conditions import compile_test

                return compile_test(node, self._defer)
        from shoal.shell.compiler.processes import compile_processes

        return compile_processes(node, self.command)


def compile_command(
    node: nodes.Command, shell: Shell, depth: int = 0, continues: frozenset[int] = frozenset()
) -> Action:
    return paced(shell, lambda: Compiler(shell, depth, continues).command(node))


def _succeed(shell: Shell) -> int:
    shell.status = 0
    return 0


def _sequence(actions: list[Action]) -> Action:
    if not actions:
        return _succeed
    *others, last = actions
    if len(others) == 1:
        first = others[0]

        def run_both(shell: Shell) -> int:
            return CONTINUED if first(shell) is CONTINUED else last(shell)

        return run_both

    def run(shell: Shell) -> int:
        for action in others:
            if action(shell) is CONTINUED:
                return CONTINUED
        return last(shell)

    return run


def _and_or(tested: list[Action], last: Deferred, operators: tuple[str, ...]) -> Action:
    first, last_needs_failure = tested[0], operators[-1] == "||"
    middle = [(operator == "||", action) for operator, action in zip(operators[:-1], tested[1:], strict=True)]

    def run(shell: Shell) -> int:
        shell.tested += 1
        try:
            status = first(shell)
            if middle:
                for needs_failure, action in middle:
                    if (status != 0) == needs_failure:
                        status = action(shell)
        finally:
            shell.tested -= 1
        return last.run(shell) if (status != 0) == last_needs_failure else status

    return run


def _if(branches: list[tuple[Action, Deferred]], otherwise: Deferred | None) -> Action:
    def run(shell: Shell) -> int:
        for condition, body in branches:
            shell.tested += 1
            try:
                failed = condition(shell)
            finally:
                shell.tested -= 1
            if not failed:
                return body.run(shell)
        if otherwise is not None:
            return otherwise.run(shell)
        shell.status = 0
        return 0

    return run


def _redirected(node: nodes.Redirected, body: Action) -> Action:
    steps = [redirects.compile_redirect(redirect) for redirect in node.redirects]

    def run(shell: Shell) -> int:
        undo: redirects.Undo = []
        shell.current = node
        try:
            if redirects.apply(shell, steps, undo):
                if shell.ends_with(node):
                    redirects.keep(undo)
                return body(shell)
        finally:
            redirects.restore(shell, undo)
        return shell.finish(node, 1)

    return redirects.closing_substitutions(run, [redirect.target.text for redirect in node.redirects])


def _definition(node: nodes.FunctionDefinition) -> Action:
    name, body, cost = node.name, Body(node.body), cost_of_definition(node)
    is_valid = not any(char in name for char in "$`'\"\\")

    def run(shell: Shell) -> int:
        shell.current = node
        shell.process.step()
        old = shell.functions.get(name)
        if "posix" in shell.options and (name in builtins.SPECIAL or not name.isidentifier()):
            shell.complain(f"`{name}': {'is a special builtin' if name.isidentifier() else 'not a valid identifier'}")
            raise ExitShell(2)
        if not is_valid or (old is not None and "r" in old.attributes):
            shell.complain(f"{name}: readonly function" if is_valid else f"`{name}': not a valid identifier")
            return shell.finish(node, 1)
        source = shell.frame.source if shell.frame else "environment" if shell.settings.invocation == "c" else "main"
        function = Function(node, body, cost, source, old.attributes if old else "")
        set_function(shell, name, function.with_attributes("x") if "allexport" in shell.options else function)
        shell.status = 0
        return 0

    return run
