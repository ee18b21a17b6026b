"""Assigns and unsets variables, honouring their attributes. A refusal prints why and raises `AssignmentAbort`."""

from __future__ import annotations

from collections.abc import Sequence

from shoal.shell import fast_paths
from shoal.shell.control import ArithmeticAbort, AssignmentAbort
from shoal.shell.interpreter import NEGLIGIBLE, Shell
from shoal.shell.variables.arrays import ELEMENT_COST, Array, Associative, Indexed, in_batches
from shoal.shell.variables.casing import change_case
from shoal.shell.variables.reading import resolve, value_of
from shoal.shell.variables.specials import COMPUTED, SPECIAL_NAMES, after_change
from shoal.shell.variables.subscripts import Subscript, split_reference
from shoal.shell.variables.table import (
    ARRAY,
    ASSOCIATIVE,
    CAPITAL,
    EXPORTED,
    INDEXED,
    INTEGER,
    LARGE,
    LOWER,
    NAMEREF,
    READONLY,
    SMALL,
    SPECIAL,
    TEMPORARY,
    UPPER,
    Reference,
    Variable,
    is_name,
)

# An expanded element of an array literal: a bare value, or a key, whether it appends, and a value.
Element = str | tuple[str, bool, str]
_CONVERTING = INTEGER | LOWER | UPPER | CAPITAL
_BEYOND_ARRAY = ~(ARRAY | LARGE)
_MAX_INDEX = (1 << 63) - 1


class ArrayArgument(str):
    """An argument such as `a=(1 2)`: the text up to its `=`, with the expanded `elements` beside it."""

    elements: list[Element]


def refuse(shell: Shell, message: str) -> AssignmentAbort:
    shell.complain(message)
    return AssignmentAbort()


def assign(shell: Shell, name: str, value: str) -> None:
    """`name=value`."""
    variables = shell.variables
    variable = variables.table.get(name)
    if variable is not None and variable.owner is variables.token and not variable.flags and len(value) <= SMALL:
        variable.value = value
    else:
        assign_to(shell, name, None, value)


def assign_number(shell: Shell, name: str, number: int) -> None:
    variables = shell.variables
    variable = variables.table.get(name)
    if variable is not None and variable.owner is variables.token and variable.flags <= INTEGER:
        variable.value = number
    else:
        assign_to(shell, name, None, str(number))


def assign_element(
    shell: Shell, name: str, key: str | int, value: str, written: str = "", append: bool = False
) -> None:
    """`name[key]=value`, for an array that exists and a subscript of its kind. `written` is for an error to quote."""
    variables = shell.variables
    variable = variables.table[name]
    array = variable.value
    if variable.owner is variables.token and not variable.flags & _BEYOND_ARRAY and key != "":
        old = array.items.get(key)  # type: ignore[union-attr, arg-type]
        if old is not None and len(old) + len(value) < NEGLIGIBLE:
            value = old + value if append else value
            if growth := value.__sizeof__() - old.__sizeof__():
                variables.charge(growth)
                variable.cost += growth
            array.items[key] = value  # type: ignore[union-attr, index]
            return
        if isinstance(key, str) or key >= 0:
            _put(shell, name, variable, key, value, append)
            return
    if key == "" or (isinstance(key, int) and isinstance(array, Indexed) and key < -1 - array.top):
        raise refuse(shell, f"{name}[{written}]: bad array subscript")
    assign_to(shell, name, Subscript(str(key)), value, append)


def push(shell: Shell, variable: Variable, value: str) -> bool:
    """A fast path for `name+=(value)`. It does nothing, and says so, unless the array is plain and owned."""
    variables, array = shell.variables, variable.value
    if variable.owner is not variables.token or variable.flags & _BEYOND_ARRAY or type(array) is not Indexed:
        return False
    if array.top >= _MAX_INDEX:
        return False
    growth = value.__sizeof__() + ELEMENT_COST
    variables.charge(growth)
    variable.cost += growth
    array.top += 1
    array.items[array.top] = value
    return True


def assign_strings(shell: Shell, name: str, values: list[str]) -> None:
    """`assign_array` with no keys, and with a fast path for a few values in place of a plain array's."""
    variables = shell.variables
    variable = variables.table.get(name)
    is_short = len(values) <= 20 and fast_paths.enabled
    if not is_short or variable is None or variable.flags & ~LARGE != INDEXED or variable.owner is not variables.token:
        assign_array(shell, name, values)
    elif values or type(variable.value) is not Indexed or variable.value.items:
        cost = sum(map(str.__sizeof__, values)) + ELEMENT_COST * len(values)
        variables.store(name, variable, Indexed(values), cost)


def assign_reference(shell: Shell, text: str, value: str) -> bool:
    """Assign to `name` or `name[subscript]`; false if `text` is neither."""
    if is_name(text):
        assign(shell, text, value)
        return True
    reference = split_reference(shell, text)
    if reference is not None:
        assign_to(shell, *reference, value)
    return reference is not None


def assign_to(shell: Shell, name: str, subscript: Subscript | None, value: str, append: bool = False) -> None:
    """Any assignment of one string."""
    variables = shell.variables
    variable = variables.table.get(name)
    if variable is None or variable.owner is not variables.token or variable.flags & (NAMEREF | READONLY):
        name, subscript, variable = _writable(shell, name, subscript)
    set_value(shell, name, variable, subscript, value, append)


def _writable(
    shell: Shell, name: str, subscript: Subscript | None, keep_value: bool = True
) -> tuple[str, Subscript | None, Variable]:
    target, own_subscript, variable = resolve(shell, name)
    if not target:
        raise AssignmentAbort
    if own_subscript is not None and subscript is not None:
        raise refuse(shell, f"`{target}[{own_subscript.text}]': not a valid identifier")
    if variable is not None and variable.flags & READONLY:
        raise refuse(shell, f"{target}: readonly variable")
    owned = shell.variables.own(target, variable.depth if variable else 0, keep_value)
    if variable is None:
        mark_new(target, owned)
    return target, subscript or own_subscript, owned


def mark_new(name: str, variable: Variable) -> None:
    """A computed variable that is unset or shadowed becomes ordinary, but `PATH` and its like never do."""
    if name in SPECIAL_NAMES and name not in COMPUTED:
        variable.flags |= SPECIAL


def set_value(
    shell: Shell, name: str, variable: Variable, subscript: Subscript | None, value: str, append: bool
) -> None:
    """Assign to a variable that is owned, and that is not to be followed if it is a nameref."""
    flags = variable.flags
    if subscript is not None or flags & ARRAY:
        _set_element(shell, name, variable, subscript or Subscript("0"), value, append)
        return
    if append and not flags & ~LARGE and type(variable.value) is str:
        _extend(shell, variable, value)
        return
    if append or flags & _CONVERTING:
        old = value_of(shell, name, variable) if append else None
        value = _converted(shell, flags, old if isinstance(old, str) else None, value)
        variable = shell.variables.own(name, variable.depth)  # The arithmetic may have started a job.
    if flags & NAMEREF:
        if split_reference(shell, value) is None:
            raise refuse(shell, f"`{value}': not a valid identifier")
        shell.variables.store(name, variable, Reference(value))
        return
    if "allexport" in shell.options:
        variable.flags |= EXPORTED
    if not (flags & SPECIAL and name in COMPUTED):
        shell.variables.store(name, variable, value)
    if flags & SPECIAL:
        after_change(shell, name, value)


def _extend(shell: Shell, variable: Variable, value: str) -> None:
    text = variable.value
    assert isinstance(text, str)
    if len(text) + len(value) > SMALL:
        cost = (len(text) + len(value)) * (1 if text.isascii() and value.isascii() else 4)
        shell.variables.charge(cost - variable.cost)
        variable.cost, variable.flags = cost, LARGE
    # With no other reference to it, Python grows the string in place, so that appending in a loop stays linear.
    variable.value = None
    text += value
    variable.value = text


def _converted(shell: Shell, flags: int, old: str | None, value: str) -> str:
    if flags & INTEGER:
        from shoal_grammar.arithmetic import wrap

        evaluate = shell.language.evaluate
        try:
            return str(wrap((evaluate(shell, old) if old else 0) + evaluate(shell, value)))
        except ArithmeticAbort:
            raise shell.discard_input() from None
    if old:
        value = shell.join([old, value])
    if flags & (LOWER | UPPER | CAPITAL):
        value = change_case(shell, value, "upper" if flags & UPPER else "lower")
        return change_case(shell, value[:1], "upper") + value[1:] if flags & CAPITAL else value
    return value


def array_of(shell: Shell, name: str, variable: Variable) -> Array:
    """The array in an owned variable, which is made one if it was not."""
    if isinstance(variable.value, (Indexed, Associative)):
        return variable.value
    old = [] if variable.value is None else [str(value_of(shell, name, variable))]
    array = Associative(dict(zip("0", old, strict=False))) if variable.flags & ASSOCIATIVE else Indexed(old)
    variable.flags = variable.flags & ~NAMEREF | (0 if variable.flags & ASSOCIATIVE else INDEXED)
    shell.variables.store(name, variable, array)
    return array


def _set_element(shell: Shell, name: str, variable: Variable, subscript: Subscript, value: str, append: bool) -> None:
    key: str | int
    if variable.flags & ASSOCIATIVE:
        key = subscript.key(shell)
        valid = key != ""
    else:
        valid = bool(subscript.text) and not subscript.every
        key = subscript.index(shell) if valid else 0
        if key < 0:
            key += variable.value.top + 1 if isinstance(variable.value, Indexed) else variable.value is not None
            valid = key >= 0
    if not valid:
        raise refuse(shell, f"{name}[{subscript.text}]: bad array subscript")
    if variable.flags & SPECIAL and name in COMPUTED:
        _set_computed_element(shell, name, key, value)
    else:
        _put(shell, name, variable, key, value, append)


def _set_computed_element(shell: Shell, name: str, key: str | int, value: str) -> None:
    stack = shell.settings.directories
    if name == "BASH_ALIASES":
        shell.set_alias(str(key), value)
    elif name == "BASH_CMDS":
        shell.process.reserve(len(value) + len(str(key)) + 200)
        shell.hashed = {**shell.hashed, str(key): (value, 0)}
    elif name == "DIRSTACK" and isinstance(key, int) and 0 < key <= len(stack) and len(value) < 4096:
        shell.settings = shell.settings._replace(directories=(*stack[: key - 1], value, *stack[key:]))


def _put(shell: Shell, name: str, variable: Variable, key: str | int, value: str, append: bool) -> None:
    variables = shell.variables
    if append or variable.flags & _CONVERTING:
        before = array_of(shell, name, variable).items.get(key) if append else None  # type: ignore[arg-type]
        value = _converted(shell, variable.flags, before, value)
    if variable.owner is not variables.token:  # An expansion has started a job, which shares the array.
        variable = variables.own(name, variable.depth)
    array = array_of(shell, name, variable)
    old = array.items.get(key)  # type: ignore[arg-type]  # The key's type follows the array's.
    if old is None:
        growth = value.__sizeof__() + ELEMENT_COST + (key.__sizeof__() if isinstance(key, str) else 0)
    else:
        growth = value.__sizeof__() - old.__sizeof__()
    if growth:
        variables.charge(growth)
        variable.cost += growth
    array.set(key, value)  # type: ignore[arg-type]


def assign_array(shell: Shell, name: str, elements: Sequence[Element], append: bool = False) -> None:
    """`name=(...)`."""
    target, subscript, variable = _writable(shell, name, None, append)
    if subscript is not None:
        raise refuse(shell, f"`{target}[{subscript.text}]': not a valid identifier")
    set_array(shell, target, variable, elements, append)


def set_array(shell: Shell, name: str, variable: Variable, elements: Sequence[Element], append: bool) -> None:
    """Assign an array literal to a variable that is owned."""
    if variable.flags & SPECIAL and name in COMPUTED:
        return
    if variable.flags & ASSOCIATIVE:
        _fill_associative(shell, name, variable, elements, append)
        return
    variable.flags = variable.flags & ~NAMEREF | INDEXED
    if not append:
        is_plain = not variable.flags & _CONVERTING and tuple not in set(map(type, elements))
        shell.process.afford(ELEMENT_COST * len(elements))
        shell.variables.store(name, variable, *_indexed(shell, elements if is_plain else ()))  # type: ignore[arg-type]
        if is_plain:
            return
    array = array_of(shell, name, variable)
    assert isinstance(array, Indexed)
    index = array.top + 1
    for element in elements:
        shell.process.tick()
        key, appends, value = (None, False, element) if isinstance(element, str) else element
        if key is not None:
            wanted = Subscript(key).index(shell) if key not in ("", "@", "*") else -_MAX_INDEX
            wanted += array.top + 1 if wanted < 0 else 0
            if wanted < 0:
                shell.complain(f"[{key}]={value}: bad array subscript")
                continue
            index = wanted
        _put(shell, name, variable, min(index, _MAX_INDEX), value, appends)
        index += 1


def _indexed(shell: Shell, values: Sequence[str]) -> tuple[Indexed, int]:
    """A new array, and its cost."""
    array, cost = Indexed(), ELEMENT_COST * len(values)
    for some in in_batches(values, shell.process.tick):
        array.items.update(enumerate(some, len(array.items)))
        cost += sum(map(str.__sizeof__, some))
    array.top = len(values) - 1
    return array, cost


def _fill_associative(shell: Shell, name: str, variable: Variable, elements: Sequence[Element], append: bool) -> None:
    previous = variable.value.items if isinstance(variable.value, Associative) and not append else None
    if not append:
        shell.variables.store(name, variable, Associative())
    array_of(shell, name, variable)
    if elements and isinstance(elements[0], str):
        words = [word if isinstance(word, str) else f"[{word[0]}]{'+' * word[1]}={word[2]}" for word in elements]
        elements = [(key, False, value) for key, value in zip(words[::2], [*words[1::2], ""], strict=False)]
    for element in elements:
        shell.process.tick()
        if isinstance(element, str):
            shell.complain(f"{name}: {element}: must use subscript when assigning associative array")
            continue
        key, appends, value = element
        if not key:
            shell.complain(f'[""]={value}: bad array subscript')
        elif appends and not append:
            # bash builds the new table on the side, and so appends to what the old one holds.
            _put(shell, name, variable, key, (previous or {}).get(key, ""), False)
            _put(shell, name, variable, key, value, True)
        else:
            _put(shell, name, variable, key, value, appends)


def assign_temporary(shell: Shell, name: str, value: str, append: bool) -> None:
    """Assign in the scope that was just pushed for one command."""
    variables = shell.variables
    assert variables.scope is not None
    target, subscript, shadowed = resolve(shell, name)
    if not target or subscript is not None:
        target = name
    if shadowed is not None and shadowed.flags & READONLY:
        raise refuse(shell, f"{target}: readonly variable")
    if append:
        old = value_of(shell, target, shadowed)
        value = _converted(shell, shadowed.flags if shadowed else 0, old if isinstance(old, str) else None, value)
    variable = variables.own(target, variables.scope.depth)
    variable.flags = EXPORTED | TEMPORARY
    variables.store(target, variable, value)
    if target in ("PATH", "OPTIND"):
        after_change(shell, target, value)


def unset(shell: Shell, name: str, variable: Variable) -> None:
    """Unset one variable, which is not to be followed if it is a nameref."""
    variables = shell.variables
    is_own_local = variable.depth == variables.function_depth() or "localvar_unset" in shell.options
    if variable.depth and is_own_local and not variable.flags & TEMPORARY:
        # It stays local, so that what it shadows stays hidden and a later assignment is local too.
        variable = variables.own(name, variable.depth, False)
        variables.store(name, variable, None)
        variable.flags &= SPECIAL
    else:
        variables.remove(name, variable)
    if name in SPECIAL_NAMES:
        after_change(shell, name, None)


def unset_element(shell: Shell, name: str, variable: Variable, subscript: Subscript) -> bool:
    """False if the subscript is out of range."""
    if variable.flags & ASSOCIATIVE:
        key = subscript.key(shell)
        variable = shell.variables.own(name, variable.depth)
        if isinstance(variable.value, Associative) and (old := variable.value.remove(key)) is not None:
            freed = old.__sizeof__() + ELEMENT_COST + key.__sizeof__()
            shell.variables.charge(-freed)
            variable.cost -= freed
    elif subscript.every:
        shell.variables.store(name, shell.variables.own(name, variable.depth, False), Indexed())
    else:
        return unset_index(shell, name, variable, subscript.index(shell))
    return True


def unset_index(shell: Shell, name: str, variable: Variable, index: int) -> bool:
    """`unset_element`, for an indexed array."""
    variables = shell.variables
    if index < 0:
        index += variable.value.top + 1 if type(variable.value) is Indexed else 0
        if index < 0:
            return False
    if variable.owner is not variables.token:
        variable = variables.own(name, variable.depth)
    if type(variable.value) is Indexed and (old := variable.value.remove(index)) is not None:
        freed = old.__sizeof__() + ELEMENT_COST
        variables.charge(-freed)
        variable.cost -= freed
    return True
