"""Parameter expansion: finding the value that `${...}` names, and handing on the result."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from shoal.shell import fast_paths
from shoal.shell.expansion.fields import make_fields
from shoal.shell.expansion.pieces import BOUNDARY, EXPANDED, QUOTED, Emit, Fields, Piece, Text, flatten
from shoal.shell.expansion.targets import SPECIAL, Operand, Operation, Result, Starred, Target, Value
from shoal.shell.interpreter import Shell
from shoal.shell.variables import reading
from shoal.shell.variables.arrays import Associative, Indexed
from shoal.shell.variables.assigning import assign_to
from shoal.shell.variables.specials import COMPUTED
from shoal.shell.variables.subscripts import Subscript, WrittenSubscript, small_sum, split_reference
from shoal.shell.variables.table import ASSOCIATIVE, NAMEREF, is_name
from shoal_grammar.nodes import Parameter, Part

_DEFAULTING = frozenset(["-", ":-", "+", ":+"])
_TESTING = _DEFAULTING | {"=", ":=", "?", ":?"}


def is_scalar(parameter: Parameter, quoted: bool) -> bool:
    """Whether the expansion is always just a string."""
    name, subscript, prefix, operator, operands = parameter
    if prefix:
        return parameter.prefix == "#"
    every = name if subscript is None else subscript.text
    if every == "@" or (every == "*" and not quoted) or operator in ("names@", "names*", "@k"):
        return False
    return operator not in _DEFAULTING or not operands[0].parts or (quoted and all_scalar(operands[0].parts))


def all_scalar(parts: Sequence[Part]) -> bool:
    """Whether these parts, in double quotes, always make exactly one field."""
    for part in flatten(parts):
        if type(part) is Parameter and not is_scalar(part, True):
            return False
    return True


def compile_text(parameter: Parameter, assignment: bool = False) -> Text:
    if not fast_paths.enabled:
        return general_text(parameter, assignment)
    name, subscript, prefix, operator, operands = parameter
    if not prefix and not operator and subscript is None and name.isidentifier():
        return _variable(name)
    if not prefix and not operator and len(name) == 1 and name in "123456789":
        return _positional(name)
    is_one = name not in ("@", "*") and (subscript is None or subscript.text not in ("@", "*"))
    if name == "#" and not prefix and not operator:
        return lambda shell: str(len(shell.arguments))
    if is_one and not prefix and operator in ("", ":-"):
        target = Target(name, None if subscript is None else WrittenSubscript(subscript))
        default = Operand(operands[0], True, assignment) if operator else None
        return _one_value(target, default) if target.subscript is None else _element(target, target.subscript, default)
    general = general_text(parameter, assignment)
    if is_one and subscript is None and name not in COMPUTED:
        from shoal.shell.expansion.shortcuts import with_shortcut

        return with_shortcut(parameter, general)
    return _count(name, general) if prefix == "#" and subscript is not None and not is_one else general


def general_text(parameter: Parameter, assignment: bool = False) -> Text:
    """What every shortcut in `compile_text` must agree with."""
    expand = _compile(parameter, True, assignment)

    def text(shell: Shell) -> str:
        result = expand(shell)
        if isinstance(result, str):
            return result
        return result.text(shell) if isinstance(result, Operand) else joined(shell, result)

    return text


def _one_value(target: Target, default: Operand | None) -> Text:
    fetch = target.fetch

    def text(shell: Shell) -> str:
        value = fetch(shell)
        if value:
            return value  # type: ignore[return-value]  # The target is not a list.
        if default is not None:
            return default.text(shell)
        return target.unbound(shell) if value is None else ""

    return text


def _element(target: Target, subscript: Subscript, default: Operand | None) -> Text:
    name, constant = target.name, small_sum(subscript.text)

    def text(shell: Shell) -> str:
        variable = shell.variables.table.get(name)
        if variable is None or type(array := variable.value) is not Indexed:
            value = reading.get_element(shell, name, subscript)
        elif (index := subscript.index(shell) if constant is None else constant) >= -1 - array.top:
            value = array.items.get(index if index >= 0 else index + array.top + 1)
        else:
            value = reading.element_of(shell, name, array, Subscript(str(index)))
        if value:
            return value
        if default is not None:
            return default.text(shell)
        return target.unbound(shell) if value is None else ""

    return text


def _count(name: str, general: Text) -> Text:
    """`${#name[@]}`."""

    def text(shell: Shell) -> str:
        variable = shell.variables.table.get(name)
        if variable is not None and isinstance(variable.value, (Indexed, Associative)) and name not in COMPUTED:
            return str(len(variable.value.items))
        return general(shell)

    return text


def _positional(name: str) -> Text:
    place = int(name) - 1

    def text(shell: Shell) -> str:
        arguments = shell.arguments
        return arguments[place] if place < len(arguments) else Target(name, None).unbound(shell)

    return text


def _variable(name: str) -> Text:
    def text(shell: Shell) -> str:
        variable = shell.variables.table.get(name)
        if variable is not None:
            value = variable.value
            if type(value) is str:
                return value
            if type(value) is int:
                return str(value)
        found = reading.get(shell, name)
        return Target(name, None).unbound(shell) if found is None else found

    return text


def joined(shell: Shell, elements: list[str]) -> str:
    return shell.join(elements, reading.field_separators(shell)[:1] if type(elements) is Starred else " ")


def compile_quoted_fields(parameter: Parameter) -> Fields:
    """For a word such as `"${a[@]}"`. A fast path beside `compile_pieces`."""
    expand = _compile(parameter, True, False)

    def fields(shell: Shell) -> list[str]:
        result = expand(shell)
        if isinstance(result, Operand):
            pieces: list[Piece] = [("", QUOTED)]
            result.emit(shell, pieces)
            return make_fields(shell, pieces)
        return [result] if isinstance(result, str) else [joined(shell, result)] if type(result) is Starred else result

    return fields


def compile_pieces(parameter: Parameter, quoted: bool) -> Emit:
    expand = _compile(parameter, quoted, False)
    kind = QUOTED if quoted else EXPANDED

    def emit(shell: Shell, pieces: list[Piece]) -> bool:
        result = expand(shell)
        if isinstance(result, Operand):
            result.emit(shell, pieces)
        elif isinstance(result, str):
            if result:
                pieces.append((result, kind))
        elif quoted and type(result) is Starred:
            pieces.append((joined(shell, result), kind))
        elif not quoted and (separators := reading.field_separators(shell)):
            pieces.append((shell.join(result, separators[0]), kind))
        else:
            shell.spend(100 * len(result))
            for position, element in enumerate(result):
                if position:
                    if not position & 0xFFF:
                        shell.process.tick()
                    pieces.append(("" if type(result) is Starred else " ", BOUNDARY))
                pieces.append((element, kind))
            return not result
        return False

    return emit


def _compile(parameter: Parameter, quoted: bool, assignment: bool) -> Callable[[Shell], Result]:
    name, written, prefix, operator, _ = parameter
    if operator.startswith("names"):
        return lambda shell: _listed(shell, _names(shell, name, operator[-1]), quoted, "")
    target = Target(name, None if written is None else WrittenSubscript(written))
    fetch = target.fetch
    if prefix == "#":
        return lambda shell: _length(shell, target)
    operate = _operation(parameter, quoted, assignment)
    if prefix == "!" and operate is None and written is not None and written.text in ("@", "*"):
        return lambda shell: _listed(shell, _keys(shell, name, written.text), quoted, " ")
    if prefix == "!":
        return lambda shell: _indirect(shell, target, operate)
    if operate is not None:
        return lambda shell: operate(shell, target, fetch(shell))

    def plain(shell: Shell) -> Result:
        value = fetch(shell)
        return target.unbound(shell) if value is None else value

    return plain


def _operation(parameter: Parameter, quoted: bool, assignment: bool) -> Operation | None:
    if not parameter.operator:
        return None
    if parameter.operator in _TESTING:
        return _testing(parameter.operator, Operand(parameter.operands[0], quoted, assignment), quoted)
    if parameter.operator[0] == "@":
        from shoal.shell.expansion.transforms import compile_transform

        return compile_transform(parameter.operator[1:])
    from shoal.shell.expansion.operators import compile_operator

    return compile_operator(parameter.operator, parameter.operands)


def _testing(operator: str, operand: Operand, quoted: bool) -> Operation:
    wants_text, action = operator[0] == ":", operator[-1]

    def operate(shell: Shell, target: Target, value: Value) -> Result:
        if isinstance(value, list):
            missing = not value
            if value and wants_text and not target.is_indirect:
                is_tight = quoted and type(value) is Starred and not reading.field_separators(shell)
                missing = not any(value) and (len(value) == 1 or is_tight)
        else:
            missing = value is None or (wants_text and not value)
        if action == "+":
            return operand if not missing else value if isinstance(value, list) else ""
        if value is not None and not missing:
            return value
        if action == "-":
            return operand
        text = operand.text(shell)
        if action == "?":
            raise shell.die(f"{target}: {text or ('parameter null or not set' if wants_text else 'parameter not set')}")
        if not is_name(target.name):
            raise shell.abort(f"${target.name}: cannot assign in this way")
        return _assigned(shell, target, text)

    return operate


def _assigned(shell: Shell, target: Target, text: str) -> str:
    """The value as the variable's attributes have made it."""
    name, subscript = target.name, target.subscript
    if subscript is not None and not subscript.every:
        variable = reading.resolve(shell, name)[2]
        is_key = variable is not None and variable.flags & ASSOCIATIVE
        subscript = Subscript(subscript.key(shell) if is_key else str(subscript.index(shell)))
    assign_to(shell, name, subscript, text)
    if subscript is None:
        return reading.get(shell, name) or ""
    return text if subscript.every else reading.get_element(shell, name, subscript) or ""


def _length(shell: Shell, target: Target) -> str:
    if target.subscript is not None and target.subscript.every:
        whole = reading.load(shell, target.name)
        if whole is None:
            if "nounset" in shell.options:
                raise shell.abort(f"{target.name}: unbound variable")
            return "0"
        return "1" if isinstance(whole, str) else str(len(whole.items))
    value = target.fetch(shell)
    if value is None and (target.subscript is None or reading.load(shell, target.name) is None):
        target.unbound(shell)
    return str(len(reading.as_characters(shell, value) if isinstance(value, str) else value or ""))


def _listed(shell: Shell, names: list[str], quoted: bool, separator: str) -> Result:
    """Unlike `$*`, a starred list of names or keys is one field even when it is unquoted and IFS is empty."""
    is_one = type(names) is Starred and not quoted and not reading.field_separators(shell)
    return shell.join(names, separator) if is_one else names


def _names(shell: Shell, prefix: str, every: str) -> list[str]:
    shell.spend(8 * len(shell.variables.table))
    variables = shell.variables.table.items()
    names = sorted(
        name
        for name, variable in variables
        if name.startswith(prefix) and is_name(name) and reading.value_of(shell, name, variable) is not None
    )
    return names if every == "@" else Starred(names)


def _indirect(shell: Shell, pointer: Target, operate: Operation | None) -> Result:
    variable = shell.variables.table.get(pointer.name)
    if variable is not None and variable.flags & NAMEREF and pointer.subscript is None:
        name, subscript, _ = reading.resolve(shell, pointer.name)
        if variable.value is not None:
            own = str(Target(name, subscript)) if name else ""
            return own if operate is None else operate(shell, pointer, own)
    value = pointer.fetch(shell)
    text = " ".join(value) if isinstance(value, list) and value else value
    if not isinstance(text, str):
        if is_name(pointer.name) and (variable is None or variable.flags & NAMEREF):
            raise shell.abort(f"{pointer}: invalid indirect expansion")
        target, value = Target("!" + pointer.name, None), None
    else:
        is_special = text in SPECIAL or (text.isdigit() and text.isascii())
        reference = (text, None) if is_special else split_reference(shell, text)
        if reference is None:
            raise shell.abort(f"{text}: invalid variable name")
        target = Target(*reference, is_indirect=True)
        value = target.fetch(shell)
    if operate is not None:
        return operate(shell, target, value)
    if value is None and "nounset" in shell.options:
        raise shell.die(f"!{pointer}: unbound variable")
    return "" if value is None else value


def _keys(shell: Shell, name: str, every: str) -> list[str]:
    whole = reading.load(shell, name)
    if whole is None or isinstance(whole, str):
        keys = [] if whole is None else ["0"]
    else:
        shell.spend(64 * len(whole.items))
        keys = whole.keys(shell.process.tick)
    return keys if every == "@" else Starred(keys)
