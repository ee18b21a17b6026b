"""Builds Python syntax trees from fixed templates, for the languages that compile to code objects.

A template is always text of ours. A script's text can only enter as a constant, through `constant`.
"""

import ast
from collections.abc import Callable, Sequence
from functools import cache
from types import CodeType
from typing import Any

Filling = str | ast.expr | Sequence[ast.expr] | Sequence[ast.stmt]
_PLACE: dict[str, Any] = {"lineno": 1, "col_offset": 0}
_MOST_NODES = 150_000  # Python compiles in one call, which holds every thread: this many take a fifth of a second.


def constant(value: str | float | None) -> ast.expr:
    return ast.Constant(value, **_PLACE)


def name(identifier: str) -> ast.expr:
    return ast.Name(identifier, ast.Load(), **_PLACE)


def joined(parts: Sequence[ast.expr]) -> ast.expr:
    """Strings, end to end."""
    values = [
        part if isinstance(part, ast.Constant) else ast.FormattedValue(part, -1, None, **_PLACE) for part in parts
    ]
    return ast.JoinedStr(list(values), **_PLACE)


@cache
def _parse(template: str) -> list[ast.stmt]:
    return ast.parse(template).body


def _fill(node: Any, holes: dict[str, Any]) -> Any:
    kind = node.__class__
    if kind is list:
        filled = []
        for item in node:
            bare = item.value if item.__class__ is ast.Expr else item
            if bare.__class__ is ast.Name and isinstance(holes.get(bare.id), list):
                filled += holes[bare.id]
            else:
                filled.append(_fill(item, holes))
        return filled or ([ast.Pass(**_PLACE)] if node and isinstance(node[0], ast.stmt) else [])
    if kind is ast.Name:
        hole = holes.get(node.id, node)
        if hole.__class__ is str:
            return ast.Name(hole, node.ctx, **_PLACE)
        if hole is node or node.ctx.__class__ is ast.Load:
            return hole
        return hole.__class__(*[getattr(hole, field) for field in hole._fields[:-1]], node.ctx, **_PLACE)
    if kind is ast.Constant or not getattr(node, "_fields", None):
        return node
    place = _PLACE if node._attributes else {}  # noqa: SLF001
    return kind(*[_fill(getattr(node, field, None), holes) for field in node._fields], **place)


def statements(template: str, **holes: Filling) -> list[ast.stmt]:
    """The template, with each name that is a hole replaced. A list is spliced in, and a str is a name of ours."""
    filled: list[ast.stmt] = _fill(_parse(template), holes)
    return filled


def expression(template: str, **holes: Filling) -> ast.expr:
    statement = _parse(template)[0]
    assert isinstance(statement, ast.Expr)
    filled: ast.expr = _fill(statement.value, holes)
    return filled


def function(identifier: str, parameters: Sequence[str], shared: list[str], body: list[ast.stmt]) -> ast.stmt:
    """A definition in which the names in `shared` are global."""
    definition = statements("def _(): BODY", BODY=[ast.Global(shared, **_PLACE), *body] if shared else body)[0]
    assert isinstance(definition, ast.FunctionDef)
    definition.name = identifier
    definition.args.args = [ast.arg(parameter, **_PLACE) for parameter in parameters]
    return definition


def _is_too_large(body: list[ast.stmt]) -> bool:
    nodes: list[Any] = [*body]
    names = 0
    for node in nodes:
        names += len(node.names) if isinstance(node, ast.Global) else 0
        for value in vars(node).values():
            if isinstance(value, ast.AST):
                nodes.append(value)
            elif value.__class__ is list and not isinstance(node, ast.Global):
                nodes += value
        if len(nodes) + names // 4 > _MOST_NODES:
            return True
    return False


def compile_module(body: list[ast.stmt], label: str, refusal: Callable[[str], Exception]) -> CodeType:
    module = ast.Module(body, [])
    if _is_too_large(body):
        raise refusal("program is too large to compile")
    try:
        return compile(module, f"<{label}>", "exec", dont_inherit=True)
    except SyntaxError as error:
        raise refusal(f"program is too complex: {error.msg}") from None
