"""Converts a `ShellState` to and from JSON, in the form that its docstring gives."""

from __future__ import annotations

from typing import Any

from shoal.shell.functions import Function, parse_function
from shoal.shell.interpreter import alias_cost
from shoal.shell.options import DEFAULT_SET, SHOPT_NAMES
from shoal.shell.state import ShellState
from shoal.shell.variables.arrays import Associative, Indexed
from shoal.shell.variables.specials import COMPUTED, SPECIAL_NAMES, STARTING_TABLE
from shoal.shell.variables.table import (
    ARRAY,
    ASSOCIATIVE,
    ATTRIBUTES,
    EXPORTED,
    INDEXED,
    LARGE,
    NAMEREF,
    SPECIAL,
    VARIABLE_COST,
    Reference,
    Token,
    Value,
    Variable,
    attribute_letters,
    cost_of,
)
from shoal.text.codec import encode


def encode_state(state: ShellState) -> dict[str, Any]:
    variables: dict[str, Any] = {name: None for name in STARTING_TABLE if name not in state.table}
    for name, variable in state.table.items():
        if variable is not STARTING_TABLE.get(name):
            variables[name] = [attribute_letters(variable.flags), _encode_value(variable.value)]
    return {
        "variables": variables,
        "functions": {name: [each.attributes, each.source, each.text()] for name, each in state.functions.items()},
        "aliases": dict(state.aliases),
        "options": sorted(state.options & SHOPT_NAMES),
        "directories": list(state.directories),
    }


def _encode_value(value: Value) -> Any:
    if isinstance(value, Indexed):
        return {str(index): value.items[index] for index in sorted(value.items)}
    if isinstance(value, Associative):
        return dict(value.items)
    return value.target if isinstance(value, Reference) else None if value is None else str(value)


def decode_state(data: Any) -> ShellState:
    try:
        return _decode(data)
    except (AttributeError, KeyError, TypeError, ValueError) as problem:
        raise ValueError(f"the saved shell state is damaged: {problem!r}") from None


def _text(value: object) -> str:
    if not isinstance(value, str) or "\0" in value:
        raise TypeError("expected text")
    encode(value)
    return value


def _list(value: object) -> list[Any]:
    if not isinstance(value, list):
        raise TypeError("expected a list")
    return value


def _decode(data: Any) -> ShellState:
    table = STARTING_TABLE.copy()
    exported: dict[str, str] = {}
    state = ShellState(table, exported)
    owner: Token = [object()]
    for name, entry in data["variables"].items():
        if entry is None:
            del table[name]
            continue
        variable = table[_text(name)] = _decode_variable(name, *_list(entry), owner=owner)
        state.size += VARIABLE_COST + len(name) + variable.cost
        if variable.flags & EXPORTED and isinstance(entry[1], str):
            exported[name] = entry[1]
    functions: dict[str, Function] = {}
    for name, entry in data["functions"].items():
        attributes, source, text = map(_text, _list(entry))
        function = parse_function(text, source)
        if function is None or function.definition.name != name or attributes.strip("rtx"):
            raise ValueError(f"bad function {name}")
        functions[name] = function.with_attributes(attributes)
        state.size += function.cost
    state.functions = functions
    state.aliases = {_text(name): _text(text) for name, text in data["aliases"].items()}
    state.size += sum(alias_cost(*alias) for alias in state.aliases.items())
    if not SHOPT_NAMES.issuperset(_list(data["options"])):
        raise ValueError("unknown option")
    state.options = DEFAULT_SET.union(data["options"])
    state.directories = tuple(map(_text, _list(data["directories"])))
    return state


def _decode_variable(name: str, letters: object, saved: Any, *, owner: Token) -> Variable:
    flags = sum({ATTRIBUTES[letter] for letter in _text(letters)})
    value: Value
    if flags & ARRAY == ARRAY or (flags & ARRAY and flags & NAMEREF):
        raise ValueError(f"bad attributes for {name}")
    if saved is None:
        value = None
    elif flags & ASSOCIATIVE:
        value = Associative({_text(key): _text(element) for key, element in saved.items()})
    elif flags & INDEXED:
        value = Indexed()
        for index, element in saved.items():
            if not 0 <= int(index) < 1 << 63:
                raise ValueError(f"bad index in {name}")
            value.set(int(index), _text(element))
        value.in_order()
    else:
        value = Reference(_text(saved)) if flags & NAMEREF else _text(saved)
    is_special = name in SPECIAL_NAMES and (name not in COMPUTED or value is None)
    cost = cost_of(value)
    variable = Variable(value, flags | (SPECIAL if is_special else 0) | (LARGE if cost else 0), owner)
    variable.cost = cost
    return variable
