"""Compiles simple commands. `General` runs any of them; shortcuts.py covers the common shapes."""

from __future__ import annotations

from collections.abc import Callable

from shoal.shell import builtins, dispatch, fast_paths, functions, redirects
from shoal.shell.compiler import assignments, shortcuts
from shoal.shell.compiler.pacing import paced
from shoal.shell.control import Abort, AssignmentAbort, ExitShell
from shoal.shell.expansion import words
from shoal.shell.expansion.pieces import Fields, Text
from shoal.shell.interpreter import Action, Shell
from shoal.shell.variables.subscripts import ExpandedElement
from shoal.shell.variables.table import OUTLASTS, Scope, is_name
from shoal_grammar import nodes, parse

_DECLARATIONS = frozenset(["alias", "declare", "export", "local", "readonly", "typeset"])


def compile_simple(node: nodes.SimpleCommand, is_direct_continue: bool) -> Action:
    general, action = General(node), None
    if fast_paths.enabled:
        action = (shortcuts.direct_continue if is_direct_continue else shortcuts.shortcut)(node, general)
    if action is None:
        general.compile()
        action = general.run
    texts = [word.text for word in node.words]
    if node.assignments or node.redirects:
        texts += [each.text for each in node.assignments] + [each.target.text for each in node.redirects]
    return redirects.closing_substitutions(action, texts)


def _compile_arguments(arguments: tuple[nodes.Word, ...]) -> Fields:
    if arguments and arguments[0].text == "unset" and any("[" in word.text for word in arguments):
        return words.join_words(list(map(_compile_unset_argument, arguments)))
    if not arguments or arguments[0].text not in _DECLARATIONS:
        return words.compile_words(arguments)
    associative = any(word.text.startswith("-") and "A" in word.text for word in arguments)
    return words.join_words([assignments.compile_declaration_argument(word, associative) for word in arguments])


def _compile_unset_argument(word: nodes.Word) -> tuple[str | None, Text | None, Fields | None]:
    """The key in `unset map["$key"]` is expanded once. In `unset "map[$key]"` it is expanded twice."""
    name, bracket, _ = word.text.partition("[")
    if not (bracket and is_name(name) and word.text.endswith("]")):
        return words.compile_word(word)
    fields = words.compile_words([word])
    return None, None, lambda shell: list(map(ExpandedElement, fields(shell)))


class General:
    """Behind a shortcut it is compiled only when that first hands over."""

    __slots__ = ("_assignments", "_expand", "_node", "_redirects", "_temporaries")

    def __init__(self, node: nodes.SimpleCommand) -> None:
        self._node = node
        self._expand: Fields | None = None
        self._assignments: list[Callable[[Shell], None]] | None = None

    def compile(self) -> Fields:
        """Returns what expands the command's words."""
        node = self._node
        self._redirects = (
            [redirects.compile_redirect(redirect) for redirect in node.redirects] if node.redirects else ()
        )
        self._temporaries = (
            list(map(assignments.compile_temporary, node.assignments)) if node.words and node.assignments else ()
        )
        self._expand = _compile_arguments(node.words)
        return self._expand

    def run(self, shell: Shell) -> int:
        shell.begin(self._node)
        return self.carry_on(shell)

    def carry_on(self, shell: Shell) -> int:
        """Everything after `begin`."""
        node = self._node
        if shell.watched:
            if shell.skipping:
                shell.skipping = False
                return shell.finish(node, 0)
            if "keyword" in shell.options and (moved := _with_keywords_first(node)) is not None:
                return General(moved).carry_on(shell)
        shell.substituted = 0
        argv = (self._expand or paced(shell, self.compile))(shell)
        trapped = "ERR" in shell.traps
        status = self._command(shell, argv) if argv else self._no_command(shell)
        shell.last_argument = argv[-1] if argv else ""
        return shell.finish(node, status, trapped)

    def _no_command(self, shell: Shell) -> int:
        if self._assignments is None:
            self._assignments = paced(shell, lambda: list(map(assignments.compile_assignment, self._node.assignments)))
        try:
            for assign in self._assignments:
                shell.process.tick()
                assign(shell)
        except AssignmentAbort as refusal:
            raise assignments.jump_after(shell, refusal) from None
        undo: redirects.Undo = []
        try:
            return shell.substituted if redirects.apply(shell, self._redirects, undo) else 1
        finally:
            redirects.restore(shell, undo)

    def _command(self, shell: Shell, argv: list[str]) -> int:
        variables = shell.variables
        scope = (
            variables.push("eval" if argv[0] in ("eval", "source", ".") else "command") if self._temporaries else None
        )
        undo: redirects.Undo = []
        try:
            for assign in self._temporaries:
                shell.process.tick()
                assign(shell)
            if shell.watched:
                _before_running(shell, argv, scope)
            if self._redirects and not self._redirect(shell, argv[0], undo, scope):
                return 1
            if scope is not None and argv[0] in shell.functions:
                return functions.call_function(shell, shell.functions[argv[0]], argv, scope)
            status = dispatch.invoke(shell, argv)
            if undo and argv[-1] in ("exec", "--") and "exec" in argv[:2] and argv[0] not in shell.functions:
                if argv[0] in ("exec", "command"):
                    redirects.keep(undo)
            return status
        finally:
            if undo:
                redirects.restore(shell, undo)
            if scope is not None:
                variables.pop(scope)
                if "PATH" in scope.names:
                    shell.hashed = {}

    def _redirect(self, shell: Shell, name: str, undo: redirects.Undo, scope: Scope | None) -> bool:
        is_program = name not in builtins.MODULES and name not in shell.functions
        try:
            if scope is None:
                applied = redirects.apply(shell, self._redirects, undo)
            else:
                with shell.variables.hidden(scope):
                    applied = redirects.apply(shell, self._redirects, undo)
        except (Abort, ExitShell):
            if is_program:
                return False  # bash expands these in the child, which is all that the error ends.
            raise
        if not applied and name in builtins.SPECIAL and "posix" in shell.options:
            raise ExitShell(1)
        if shell.ends_with(self._node) or (is_program and shell.is_last(self._node)):
            redirects.keep(undo)
        return applied


def _before_running(shell: Shell, argv: list[str], scope: Scope | None) -> None:
    if "xtrace" in shell.options:
        from shoal.shell.xtrace import trace_command

        trace_command(shell, argv)
    if scope is not None and "posix" in shell.options and argv[0] in builtins.SPECIAL and argv[0] != "unset":
        for name in scope.names:
            shell.variables.own(name, scope.depth).flags |= OUTLASTS


def _with_keywords_first(node: nodes.SimpleCommand) -> nodes.SimpleCommand | None:
    """Under `set -k`, an assignment counts wherever it stands."""

    moved = [word for word in node.words if assignments.assignment_length(word.text)]
    if not moved:
        return None
    command = parse(" ".join(word.text for word in moved), extglob=True).statements[0].command
    assert isinstance(command, nodes.SimpleCommand)
    kept = tuple(word for word in node.words if not assignments.assignment_length(word.text))
    return node._replace(assignments=node.assignments + command.assignments, words=kept)
