"""Bash text to an immutable syntax tree.

    script = parse("rm -rf $HOME")
    commands = [node for node in walk(script) if isinstance(node, nodes.SimpleCommand)]

`nodes` describes the tree. `arithmetic` parses expressions once they are expanded, and `printer` turns a tree back
into text; both are imported only by those who need them.
"""

from . import nodes
from .errors import ParseError, TooComplex
from .nodes import children, walk
from .parser import parse, parse_array, parse_template, parse_word, skip_quoting, statements, subscript_end

__all__ = [
    "ParseError",
    "TooComplex",
    "children",
    "nodes",
    "parse",
    "parse_array",
    "parse_template",
    "parse_word",
    "skip_quoting",
    "statements",
    "subscript_end",
    "walk",
]
