"""Has tree-sitter-bash parse a skeleton, and reduces its tree to a shape: the structure alone, with no text."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import TYPE_CHECKING

from .records import Record, new

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_LONGEST_REMEMBERED = 400


class CommandShape(Record):
    """A command by tree-sitter's name for its kind, with the command lists inside it."""

    kind: str
    lists: tuple[ListShape, ...] = ()


class AndOrShape(Record):
    pipelines: tuple[tuple[CommandShape, ...], ...]
    operators: tuple[str, ...]
    background: bool


ListShape = tuple[AndOrShape, ...]

_LEAF = CommandShape("command")
_LONE = AndOrShape(((_LEAF,),), (), False)
_ONE_COMMAND = (_LONE,)


class SkeletonError(Exception):
    """tree-sitter disagrees with the lexer about what is valid."""


def shape_of(skeleton: str) -> ListShape:
    """The shape of a skeleton. Most scripts share a few, and a lone command needs no parser at all."""
    if skeleton == "w ;":
        return _ONE_COMMAND
    return _remembered(skeleton) if len(skeleton) <= _LONGEST_REMEMBERED else parse_skeleton(skeleton)


def parse_skeleton(skeleton: str) -> ListShape:
    from tree_sitter import Parser

    # A Parser serves one thread, and is cheap to make.
    root = Parser(_language()).parse(skeleton.encode() + b"\n").root_node
    if root.has_error:
        raise SkeletonError
    return _list(root.children)


_remembered = lru_cache(maxsize=512)(parse_skeleton)


@cache
def _language() -> Language:
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _list(nodes: list[Node]) -> ListShape:
    shapes: list[AndOrShape] = []
    for node in nodes:
        kind = node.type
        if kind == ";":
            continue
        if kind == "&":
            shapes[-1] = shapes[-1]._replace(background=True)
        elif kind in ("list", "pipeline"):
            shapes.append(_and_or(node))
        elif node.is_named:
            command = _command(node, kind)
            shapes.append(_LONE if command is _LEAF else new(AndOrShape, (((command,),), (), False)))
    return tuple(shapes)


def _and_or(root: Node) -> AndOrShape:
    """Regroup by bash's precedence, which tree-sitter does not always follow."""
    pipelines: list[list[CommandShape]] = [[]]
    operators = []
    pending = [root]
    while pending:
        node = pending.pop()
        kind = node.type
        if kind in ("list", "pipeline"):
            pending.extend(reversed(node.children))
        elif kind in ("&&", "||"):
            operators.append(kind)
            pipelines.append([])
        elif kind != "|":
            pipelines[-1].append(_command(node, kind))
    return new(AndOrShape, (tuple(map(tuple, pipelines)), tuple(operators), False))


def _command(node: Node, kind: str) -> CommandShape:
    if kind == "command" and node.end_byte - node.start_byte == 1:
        return _LEAF
    children = node.children
    if kind in ("subshell", "compound_statement"):
        lists = [children[1:-1]]
    elif kind == "while_statement":
        lists = [children[1:-1], children[-1].children[1:-1]]
    elif kind == "for_statement":
        lists = [children[-1].children[1:-1]]
    elif kind == "case_statement":
        lists = [child.children[2:] for child in children if child.type == "case_item"]
    elif kind == "if_statement":
        lists = _if_lists(children)
    else:
        raise SkeletonError
    return new(CommandShape, (kind, tuple([_list(nodes) for nodes in lists])))


def _if_lists(children: list[Node]) -> list[list[Node]]:
    lists: list[list[Node]] = []
    for child in children:
        kind = child.type
        if kind in ("elif_clause", "else_clause"):
            lists += _if_lists(child.children)
        elif kind in ("if", "then", "elif", "else"):
            lists.append([])
        elif kind != "fi":
            lists[-1].append(child)
    return lists
