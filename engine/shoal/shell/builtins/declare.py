"""`declare`, `local`, `export` and `readonly`."""

from __future__ import annotations

from shoal.shell.builtins.arguments import parse_options
from shoal.shell.compiler.assignments import compile_elements
from shoal.shell.control import Abort, AssignmentAbort, BuiltinError
from shoal.shell.expansion.dynamic import parse_piece
from shoal.shell.functions import set_function
from shoal.shell.interpreter import Shell
from shoal.shell.variables import assigning, reading
from shoal.shell.variables.assigning import ArrayArgument
from shoal.shell.variables.subscripts import Subscript, split_reference
from shoal.shell.variables.table import (
    ARRAY,
    ASSOCIATIVE,
    ATTRIBUTES,
    CAPITAL,
    EXPORTED,
    INDEXED,
    LOWER,
    NAMEREF,
    OUTLASTS,
    READONLY,
    SPECIAL,
    TEMPORARY,
    UPPER,
    Reference,
    Variable,
    is_name,
)
from shoal_grammar import parse_array, subscript_end

_CASES = LOWER | UPPER | CAPITAL


def declare(shell: Shell, argv: list[str]) -> int:
    options, operands = parse_options(argv, "aAcfFgiIlnprtux", plus=True)
    on = sum(ATTRIBUTES.get(letter, 0) for letter in options)
    off = sum(ATTRIBUTES.get(letter[1:], 0) for letter in options)
    if "f" in options or "F" in options:
        return _declare_functions(shell, argv[0], options, operands)
    if "p" in options or "+p" in options or not operands:
        return _show(shell, argv[0], operands, on, bool(options))
    depth = 0 if "g" in options else shell.variables.function_depth()
    inherits = "I" in options or "localvar_inherit" in shell.options
    return _Declaration(shell, argv[0], on, off, depth if depth or "g" in options else None, inherits).run(operands)


def local(shell: Shell, argv: list[str]) -> int:
    if not shell.variables.function_depth():
        raise BuiltinError("can only be used in a function")
    return declare(shell, argv)


def export(shell: Shell, argv: list[str]) -> int:
    return _mark(shell, argv, "x")


def readonly(shell: Shell, argv: list[str]) -> int:
    return _mark(shell, argv, "r")


def _mark(shell: Shell, argv: list[str], letter: str) -> int:
    options, operands = parse_options(argv, "aAfnp")
    removes = "n" in options and letter == "x"
    if "f" in options:
        return _declare_functions(shell, argv[0], {"f": "", "+" + letter if removes else letter: ""}, operands)
    flag = ATTRIBUTES[letter]
    kind = INDEXED if "a" in options else ASSOCIATIVE if "A" in options else 0
    if not operands:
        return _show(shell, argv[0], [], flag | kind, True)
    status = 0
    for operand in operands:
        on = (0 if removes else flag) | (kind if "=" in operand else 0)
        failed = _Declaration(shell, argv[0], on, flag if removes else 0, None, False).run([operand])
        if failed and "posix" in shell.options and is_name(operand.partition("=")[0]):
            raise AssignmentAbort
        status |= failed
    return status


class _Declaration:
    """`depth` is the scope to declare in, or None for wherever the variable is found."""

    def __init__(self, shell: Shell, builtin: str, on: int, off: int, depth: int | None, inherits: bool) -> None:
        self._shell = shell
        self._builtin = builtin
        self._on = on if (on & _CASES).bit_count() < 2 else on & ~_CASES
        self._off = off | (_CASES & ~self._on if on & _CASES else 0)
        self._depth = depth
        self._inherits = inherits
        self._only_marks = builtin in ("export", "readonly")

    def run(self, operands: list[str]) -> int:
        shell = self._shell
        status = 0
        shell.drop_scratch()
        shell.speaker = f"{self._builtin}: "
        try:
            for operand in operands:
                shell.process.tick()
                try:
                    self._declare(operand)
                except BuiltinError as problem:
                    shell.complain(f"{self._builtin}: {problem.message}")
                    status = 1
                except AssignmentAbort:
                    if isinstance(operand, ArrayArgument):
                        raise Abort from None
                    status = 1
        finally:
            shell.speaker = ""
        return status

    def _split(self, operand: str) -> tuple[str, Subscript | None, bool, str | None]:
        bracket, equals = operand.find("["), operand.find("=")
        if 0 < bracket < equals and (close := subscript_end(operand, bracket + 1, self._shell.parse_progress)) > 0:
            equals = operand.find("=", close)
        target, value = (operand, None) if equals < 0 else (operand[:equals], operand[equals + 1 :])
        append = value is not None and target.endswith("+")
        reference = split_reference(self._shell, target[: len(target) - append])
        if reference is None or (reference[1] is not None and self._only_marks):
            raise BuiltinError(f"`{target if reference else operand}': not a valid identifier")
        return *reference, append, value

    def _declare(self, operand: str) -> None:
        shell = self._shell
        if operand == "-" and self._builtin == "local":
            scope = shell.variables.scope_at(shell.variables.function_depth())
            if scope.depth > shell.variables.inherited_depth():
                scope.options = scope.options or shell.options
            return
        name, subscript, append, value = self._split(operand)
        if self._on & NAMEREF:
            self._check_reference(name, subscript, value)
        elif self._off & NAMEREF and value is not None and not isinstance(operand, ArrayArgument):
            if isinstance(getattr(shell.variables.table.get(name), "value", None), Reference):
                assigning.assign_to(shell, name, subscript, value, append)  # before it ceases to be a reference
                value = None
        found = self._find(name, subscript, value is not None)
        if found is None:
            return
        name, subscript, variable = found
        self._check(name, variable, value)
        self._convert(name, variable, subscript, isinstance(operand, ArrayArgument))
        if isinstance(operand, ArrayArgument):
            if subscript is not None:
                raise assigning.refuse(shell, f"{name}[{subscript.text}]: cannot assign list to array member")
            assigning.set_array(shell, name, variable, operand.elements, append)
        elif value is not None:
            self._assign(name, variable, subscript, value, append)
        variable = shell.variables.own(name, variable.depth)
        variable.flags |= self._on & READONLY
        if variable.flags & TEMPORARY and self._on & (EXPORTED | READONLY):
            variable.flags |= OUTLASTS
        if (
            self._only_marks
            and value is not None
            and "xtrace" in shell.options
            and not isinstance(operand, ArrayArgument)
        ):
            from shoal.shell.xtrace import quote_words, trace

            trace(shell, f"{name}={quote_words(shell, [value]) if value else ''}")
        if (self._on | self._off) & EXPORTED:
            shell.variables.exports_changed(name)
            if variable.flags & SPECIAL:
                shell.export_option_lists()

    def _check_reference(self, name: str, subscript: Subscript | None, value: str | None) -> None:
        if subscript is not None:
            raise BuiltinError(f"{name}[{subscript.text}]: reference variable cannot be an array")
        if value is None:
            return
        target = split_reference(self._shell, value)
        if target is None:
            raise BuiltinError(
                f"`{value}': {'invalid variable name for name reference' if value else 'not a valid identifier'}"
            )
        if target[0] == name:
            if not self._depth:
                raise BuiltinError(f"{name}: nameref variable self references not allowed")
            self._shell.complain(f"{self._builtin}: warning: {name}: circular name reference")

    def _find(
        self, name: str, subscript: Subscript | None, assigns: bool
    ) -> tuple[str, Subscript | None, Variable] | None:
        """The variable to act on, owned, and made if need be."""
        shell, depth = self._shell, self._depth
        variables = shell.variables
        visible = variables.table.get(name)
        if depth and visible is not None and visible.depth > depth and variables.scope_kind(visible.depth) == "eval":
            depth = visible.depth
        existing = visible if depth is None else variables.at(name, depth)
        if existing is None and depth:
            return name, subscript, self._new_local(name, depth, visible)
        if existing is not None and isinstance(existing.value, Reference) and not (self._on | self._off) & NAMEREF:
            name, own_subscript, existing = reading.resolve(shell, name)
            if not name:
                raise AssignmentAbort
            subscript = subscript or own_subscript
            if depth and (existing is None or existing.depth < depth):
                return name, subscript, self._new_local(name, depth, existing)
        if existing is None and self._only_marks and not self._on and not assigns:
            return None
        variable = variables.own(name, existing.depth if existing else 0)
        if existing is None:
            assigning.mark_new(name, variable)
        elif depth and variables.scope_kind(variable.depth) == "function":
            variable.flags &= ~TEMPORARY
        return name, subscript, variable

    def _new_local(self, name: str, depth: int, shadowed: Variable | None) -> Variable:
        variables = self._shell.variables
        if shadowed is not None and shadowed.flags & READONLY and not shadowed.depth:
            raise BuiltinError(f"{name}: readonly variable")
        variable = variables.own(name, depth)
        assigning.mark_new(name, variable)
        if shadowed is not None:
            variable.flags |= shadowed.flags & EXPORTED
            if self._inherits or shadowed.flags & TEMPORARY:
                variable.flags |= shadowed.flags & ~(NAMEREF | READONLY | TEMPORARY | SPECIAL)
                value = reading.value_of(self._shell, name, shadowed)
                variables.store(name, variable, value if value is None or isinstance(value, str) else value.copy())
        if name == "OPTIND":
            if depth > variables.inherited_depth():
                variables.scope_at(depth).option_offset = self._shell.option_offset + 1
            self._shell.option_offset = 0
        return variable

    def _check(self, name: str, variable: Variable, value: str | None) -> None:
        flags = variable.flags
        if flags & READONLY and (value is not None or self._off & READONLY):
            if self._only_marks:
                raise assigning.refuse(self._shell, f"{name}: readonly variable")
            raise BuiltinError(f"{name}: readonly variable")
        if self._off & flags & ARRAY:
            raise BuiltinError(f"{name}: cannot destroy array variables in this way")
        if self._on & ASSOCIATIVE and flags & INDEXED:
            raise BuiltinError(f"{name}: cannot convert indexed to associative array")
        if self._on & INDEXED and flags & ASSOCIATIVE:
            raise BuiltinError(f"{name}: cannot convert associative to indexed array")
        if self._on & NAMEREF and flags & ARRAY:
            raise BuiltinError(f"{name}: reference variable cannot be an array")
        old = variable.value
        if self._on & NAMEREF and value is None and isinstance(old, (str, int)):
            if split_reference(self._shell, str(old)) is None:
                raise BuiltinError(f"`{old}': invalid variable name for name reference")

    def _convert(self, name: str, variable: Variable, subscript: Subscript | None, has_elements: bool) -> None:
        """Change the attributes, and with them the form of the value."""
        variables = self._shell.variables
        on = self._on & ~READONLY & ~(INDEXED if self._on & ASSOCIATIVE else 0)
        if (subscript is not None or has_elements) and not (on | variable.flags) & ASSOCIATIVE:
            on |= INDEXED
        flags = variable.flags = (variable.flags | on) & ~self._off & ~(NAMEREF if on & ARRAY else 0)
        old = variable.value
        if flags & ARRAY:
            if old is not None:
                assigning.array_of(self._shell, name, variable)
        elif flags & NAMEREF and isinstance(old, (str, int)):
            variables.store(name, variable, Reference(str(old)))
        elif not flags & NAMEREF and isinstance(old, Reference):
            variables.store(name, variable, old.target)

    def _assign(self, name: str, variable: Variable, subscript: Subscript | None, value: str, append: bool) -> None:
        shell = self._shell
        takes_list = self._on & ARRAY or (variable.flags & ARRAY and subscript is None and not self._only_marks)
        if takes_list and value.startswith("(") and value.endswith(")"):
            elements = compile_elements(parse_piece(shell, parse_array, value))
            assigning.set_array(shell, name, variable, elements(shell, bool(variable.flags & ASSOCIATIVE)), append)
        else:
            assigning.set_value(shell, name, variable, subscript, value, append)


# Listing


def _show(shell: Shell, builtin: str, names: list[str], wanted: int, has_options: bool) -> int:
    from shoal.shell.variables.listing import declaration

    table = shell.variables.table
    depth = shell.variables.function_depth() if builtin == "local" else 0
    if not names and not has_options and not depth:
        list_everything(shell)
        return 0
    status = 0
    for name in names or sorted(filter(is_name, table)):
        shell.process.tick()
        variable = table.get(name)
        if variable is None or variable.depth < depth:
            if names:
                shell.complain(f"{builtin}: {name}: not found")
                status = 1
        elif names or _is_wanted(variable.flags, wanted):
            text = declaration(shell, name, variable)
            if "posix" in shell.options and builtin in ("export", "readonly"):
                kind = " -a" if variable.flags & INDEXED else " -A" if variable.flags & ASSOCIATIVE else ""
                text = f"{builtin}{kind} {text.split(' ', 2)[2]}"
            shell.write(text + "\n")
    return status


def _is_wanted(flags: int, wanted: int) -> bool:
    return flags & wanted & ARRAY == wanted & ARRAY and (not wanted & ~ARRAY or bool(flags & wanted & ~ARRAY))


def list_everything(shell: Shell) -> None:
    """As `set` does with no arguments."""
    from shoal.shell.variables.listing import assignment

    table = shell.variables.table
    for name in sorted(filter(is_name, table)):
        if (text := assignment(shell, name, table[name])) is not None:
            shell.write(text + "\n")
    for name in sorted(shell.functions) if "posix" not in shell.options else ():
        shell.write(shell.functions[name].text() + "\n")


def _declare_functions(shell: Shell, builtin: str, options: dict[str, str], names: list[str]) -> int:
    on = "".join(letter for letter in "rtx" if letter in options)
    off = "".join(letter for letter in "tx" if "+" + letter in options)
    status = 0
    for name in names or sorted(shell.functions):
        shell.process.tick()
        function = shell.functions.get(name)
        if function is None:
            if "=" in name and builtin not in ("export", "readonly"):
                raise BuiltinError("cannot use `-f' to make functions")
            if builtin in ("export", "readonly") or "p" in options:
                shell.complain(f"{builtin}: {name}: {'not found' if 'p' in options else 'not a function'}")
            status = 1
        elif names and (on or off) and "p" not in options:
            attributes = "".join(letter for letter in function.attributes + on if letter not in off)
            set_function(shell, name, function.with_attributes(attributes))
        elif not on or any(letter in function.attributes for letter in on):
            summary = f"declare -f{function.attributes} {name}\n"
            if "F" not in options:
                shows_summary = function.attributes and (not names or "p" in options)
                shell.write(function.text() + "\n" + (summary if shows_summary else ""))
            elif names and "p" not in options:
                place = f" {function.definition.line} {function.source}" if "extdebug" in shell.options else ""
                shell.write(f"{name}{place}\n")
            else:
                shell.write(summary)
    return status
