"""Reads variables, through namerefs and subscripts."""

from __future__ import annotations

from shoal.shell.interpreter import Shell
from shoal.shell.variables.arrays import Array, Associative, Indexed
from shoal.shell.variables.specials import COMPUTED, DEFAULT_IFS
from shoal.shell.variables.subscripts import Subscript, split_reference
from shoal.shell.variables.table import ASSOCIATIVE, SPECIAL, Reference, Variable
from shoal.text.codec import decode, encode
from shoal.text.pacing import split

_MAX_NAMEREF_CHAIN = 8


def resolve(shell: Shell, name: str) -> tuple[str, Subscript | None, Variable | None]:
    """What `name` comes down to after namerefs. The name is empty if they run in a circle."""
    table = shell.variables.table
    variable = table.get(name)
    if variable is None or type(variable.value) is not Reference:
        return name, None, variable
    target, subscript = name, None
    for _ in range(_MAX_NAMEREF_CHAIN):
        if variable is None or not isinstance(variable.value, Reference) or subscript is not None:
            return target, subscript, variable
        target, subscript = split_reference(shell, variable.value.target) or (variable.value.target, None)
        if target == name:
            break
        variable = table.get(target)
    shell.complain(f"warning: {name}: circular name reference")
    # A local nameref that names itself reaches the global of that name.
    outermost = shell.variables.at(name, 0)
    if table[name].depth and not (outermost and isinstance(outermost.value, Reference)):
        return name, subscript, outermost
    return "", None, None


def value_of(shell: Shell, name: str, variable: Variable | None) -> str | Array | None:
    """One variable's own value; a nameref's is the name that it holds."""
    if variable is None:
        return None
    value = COMPUTED[name][1](shell) if variable.flags & SPECIAL and name in COMPUTED else variable.value
    return str(value) if isinstance(value, int) else value.target if isinstance(value, Reference) else value


def load(shell: Shell, name: str) -> str | Array | None:
    """A variable's whole value."""
    name, subscript, variable = resolve(shell, name)
    value = value_of(shell, name, variable)
    if subscript is None:
        return value
    if subscript.every:
        return " ".join(elements(shell, value)) if value is not None else None
    return element_of(shell, name, value, subscript)


def get(shell: Shell, name: str) -> str | None:
    """What `$name` gives, or None if it is unset."""
    variable = shell.variables.table.get(name)
    if variable is None:
        return None
    if type(variable.value) is str:
        return variable.value
    if type(variable.value) is int:
        return str(variable.value)
    value = load(shell, name)
    return value if value is None or isinstance(value, str) else value.first()


def get_element(shell: Shell, name: str, subscript: Subscript) -> str | None:
    variable = shell.variables.table.get(name)
    value = variable.value if variable else None
    if type(value) is Associative:
        return value.items.get(key) if (key := subscript.key(shell)) else element_of(shell, name, value, Subscript(""))
    if type(value) is Indexed:
        index = subscript.index(shell)
        if index < -1 - value.top:
            return element_of(shell, name, value, Subscript(str(index)))
        return value.items.get(index if index >= 0 else index + value.top + 1)
    return element_of(shell, name, load(shell, name), subscript)


def element_of(shell: Shell, name: str, value: str | Array | None, subscript: Subscript) -> str | None:
    if value is None and (variable := resolve(shell, name)[2]) is not None and variable.flags & ASSOCIATIVE:
        value = Associative()
    if isinstance(value, Associative):
        key = subscript.key(shell)
        if not key:
            shell.complain(f"{name}: bad array subscript")
        return value.items.get(key)
    index = subscript.index(shell)
    if index < 0:
        index += value.top + 1 if isinstance(value, Indexed) else 0
        if index < 0:
            shell.complain(f"{name}: bad array subscript")
    if isinstance(value, Indexed):
        return value.items.get(index)
    return None if index else value


def elements(shell: Shell, value: str | Array | None) -> list[str]:
    if value is None or isinstance(value, str):
        return [] if value is None else [value]
    if len(value.items) > 256:
        shell.spend(16 * len(value.items))
    return value.values(shell.process.tick)


def is_set(shell: Shell, text: str) -> bool:
    """The test `-v`."""
    if text.isdigit() and text.isascii():
        return len(text) < 10 and int(text) <= len(shell.arguments)
    name, subscript = split_reference(shell, text) or ("", None)
    if subscript is None:
        return get(shell, name) is not None
    return is_element_set(shell, name, subscript)


def is_element_set(shell: Shell, name: str, subscript: Subscript) -> bool:
    value = load(shell, name)
    if subscript.every and not isinstance(value, Associative):
        return bool(value.items) if isinstance(value, Indexed) else value is not None
    return element_of(shell, name, value, subscript) is not None


def search_folders(shell: Shell, name: str) -> list[str]:
    """The entries of PATH or CDPATH."""
    value = get(shell, name) or ""
    shell.process.afford(len(value) + 150 * value.count(":"))
    return split(shell.process, value, ":")


def field_separators(shell: Shell) -> str:
    variable = shell.variables.table.get("IFS")
    if variable is not None and type(variable.value) is str:
        return variable.value
    separators = get(shell, "IFS")
    return DEFAULT_IFS if separators is None else separators


def is_bytewise(shell: Shell) -> bool:
    """Whether the locale makes each byte a character."""
    return "UTF" not in (get(shell, "LC_ALL") or get(shell, "LC_CTYPE") or get(shell, "LANG") or "")[:64].upper()


def as_characters(shell: Shell, text: str) -> str:
    """`text` with one code point for each character of the locale. It stands for the same bytes as before."""
    if text.isascii():
        return text
    shell.process.afford(4 * len(text))
    return encode(text).decode("ascii" if is_bytewise(shell) else "utf-8", "surrogateescape")


def from_characters(text: str) -> str:
    """Join up the bytes that `as_characters` took apart, so that equal bytes compare equal."""
    return text if text.isascii() else decode(encode(text))
