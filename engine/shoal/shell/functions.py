"""Shell functions: defining, exporting and calling them."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import repeat

from shoal.kernel import Blocked
from shoal.shell.compiler.body import Body
from shoal.shell.compiler.pacing import pace
from shoal.shell.control import ExitShell, Return
from shoal.shell.interpreter import TOKEN_COST, Frame, Shell
from shoal.shell.options import SHOPT_NAMES
from shoal.shell.traps import inheritable, run_exit_trap, run_trap
from shoal.shell.variables.reading import get
from shoal.shell.variables.table import EXPORTED, Scope
from shoal_grammar import ParseError, nodes, parse

_new_tuple = tuple.__new__  # Makes a named tuple at a third of the cost of calling its class.
_PREFIX, _SUFFIX = "BASH_FUNC_", "%%"


class Function:
    """Never changed. `source` is the file that defined it, and `attributes` are `declare`'s letters r, t and x."""

    __slots__ = ("attributes", "body", "cost", "definition", "source")

    def __init__(
        self, definition: nodes.FunctionDefinition, body: Body, cost: int, source: str, attributes: str = ""
    ) -> None:
        self.definition = definition
        self.body = body
        self.cost = cost
        self.source = source
        self.attributes = attributes

    def with_attributes(self, attributes: str) -> Function:
        return Function(self.definition, self.body, self.cost, self.source, "".join(sorted(set(attributes))))

    def text(self) -> str:
        from shoal_grammar.printer import unparse

        return unparse(self.definition)


def cost_of_definition(definition: nodes.FunctionDefinition) -> int:
    texts = [word.text for word in nodes.words_in(definition)]
    pace(len(texts))
    words = len(texts) + sum(map(str.count, texts, repeat("${")))  # Each may hold a word of its own.
    return TOKEN_COST * (words + 2) + 2 * sum(map(len, texts)) + len(definition.name)


def parse_function(text: str, source: str) -> Function | None:
    """The function that `text` defines, if it does that and nothing else."""
    for extglob in (False, True):
        try:
            found = [statement.command for statement in parse(text, extglob=extglob).statements]
        except ParseError:
            continue
        if len(found) == 1 and isinstance(found[0], nodes.FunctionDefinition):
            return Function(found[0], Body(found[0].body), cost_of_definition(found[0]), source)
    return None


def set_function(shell: Shell, name: str, function: Function | None) -> None:
    functions = dict(shell.functions)
    old = functions.pop(name, None)
    variables = shell.variables
    if old is not None and function is not None and old.definition is function.definition:
        functions[name] = function
    else:
        if function is not None:
            variables.charge(function.cost)
            functions[name] = function
        if old is not None:
            variables.refund(old.cost)
    shell.functions = functions
    # An exported function travels as a variable whose name no script can spell.
    carrier = _PREFIX + name + _SUFFIX
    if function is not None and "x" in function.attributes:
        variable = variables.own(carrier, 0)
        variable.flags = EXPORTED
        variables.store(carrier, variable, "() " + function.text().partition("\n")[2])
    elif carrier in variables.table:
        variables.remove(carrier, variables.table[carrier])


def import_functions(shell: Shell, env: Mapping[str, str]) -> None:
    """Nothing but a lone definition is accepted, and the policy sees it as it would see a script."""
    functions = {}
    for carrier, value in env.items():
        if carrier.startswith(_PREFIX) and carrier.endswith(_SUFFIX) and value.startswith("() {"):
            name = carrier[len(_PREFIX) : -len(_SUFFIX)]
            try:
                loaded = shell.loader.load(shell.process, f"function {name} {value}", 0, True)
                shell.loader.admit(shell.process, loaded.findings)
            except (ParseError, Blocked):
                loaded = None
            node = loaded.steps[0][0].command if loaded and loaded.complete and len(loaded.steps) == 1 else None
            if loaded and isinstance(node, nodes.FunctionDefinition) and node.name == name:
                shell.variables.charge(loaded.weight)
                functions[name] = Function(node, Body(node.body), loaded.weight, "environment", "x")
            else:
                shell.process.complain(f"{shell.settings.name}: error importing function definition for `{name}'")
    shell.functions = functions


def call_function(shell: Shell, function: Function, argv: list[str], scope: Scope | None = None) -> int:
    """`scope` holds the assignments before the call, if there are any, and becomes the function's own."""
    calls = shell.calls
    variables = shell.variables
    if calls >= shell.call.ceilings.call_depth:
        raise shell.call.exceeded("call_depth")
    if "FUNCNEST" in variables.table:
        _check_nesting(shell, argv[0])
    held, shell.held = shell.held, shell.keep_scratch() if shell.scratch else 0
    arguments, frame, loops = shell.arguments, shell.frame, shell.loops
    own_scope = variables.scope = scope or Scope("function", variables.scope)
    own_scope.kind = "function"
    shell.arguments = own_arguments = argv[1:]
    shell.frame = _new_tuple(Frame, (argv[0], function.source, shell.current.line, own_arguments, True, frame))
    shell.calls, shell.loops = calls + 1, 0
    hidden = _hide_traps(shell, function) if shell.traps else None
    try:
        try:
            if shell.watched and "DEBUG" in shell.traps:
                _announce_entry(shell, function)
            # A look at the stack costs as much as the rest of a call, and the margin allows for four.
            status = shell.deeper(function.body.run) if calls & 3 == 3 else function.body.run(shell)
        except Return as jump:
            status = jump.status
        except ExitShell as end:
            if end.in_place and "EXIT" in shell.traps and not shell.running_traps:
                end.status = run_exit_trap(shell, end.status)
            raise
        if "RETURN" in shell.traps:
            run_trap(shell, "RETURN")
        return status
    finally:
        shell.arguments, shell.frame, shell.loops = arguments, frame, loops
        shell.calls = calls
        if scope is None and own_scope.names:
            variables.pop(own_scope)
        elif scope is None:
            variables.scope = own_scope.outer
        if shell.held:
            shell.process.release(shell.held)
        shell.held = held
        if own_scope.options is not None:
            shell.set_options(own_scope.options - SHOPT_NAMES | shell.options & SHOPT_NAMES)
        if own_scope.option_offset:
            shell.option_offset = own_scope.option_offset - 1
        if hidden:
            shell.traps = {**hidden, **shell.traps}
            shell.review()


def _announce_entry(shell: Shell, function: Function) -> None:
    """The DEBUG trap runs once more for the call, at the function's own line."""
    trapped = shell.trapped
    shell.trapped, shell.current = trapped or shell.current, function.definition
    try:
        shell.attend()
    finally:
        shell.trapped = trapped


def _check_nesting(shell: Shell, name: str) -> None:
    from shoal.commands.posix.conditions import parse_integer

    limit = parse_integer(get(shell, "FUNCNEST") or "") or 0
    if 0 < limit <= sum(frame.is_function for frame in shell.frames()):
        raise shell.abort(f"{name}: maximum function nesting level exceeded ({limit})")


def _hide_traps(shell: Shell, function: Function) -> dict[str, str]:
    kept = inheritable(shell) + (("DEBUG", "RETURN") if "t" in function.attributes else ())
    hidden = {
        name: shell.traps[name] for name in ("ERR", "DEBUG", "RETURN") if name in shell.traps and name not in kept
    }
    if hidden:
        shell.traps = {name: text for name, text in shell.traps.items() if name not in hidden}
        shell.review()
    return hidden
