"""Finds the arrays that only `split` fills and that are only read by subscript. Each can be a plain list of pieces."""

from __future__ import annotations

from collections import Counter

from shoal.commands.awk import nodes
from shoal.commands.awk.nodes import Assign, Call, Element, Operation, Variable
from shoal.commands.awk.resolver import ARRAY_ARGUMENTS, SPECIAL_ARRAYS, Resolver, Scope, Symbol, walk


def split_arrays(resolver: Resolver) -> set[Symbol]:
    program = resolver.program
    bodies: list[tuple[object, Scope]] = [([program.rules, list(program.phases.values())], {})]
    bodies += [(function.body, resolver.scopes[name]) for name, function in program.functions.items()]
    filled, other_uses = set[Symbol](), Counter[Symbol]()
    for body, scope in bodies:
        for node in walk(body):
            match node:
                case Variable(name):  # The two uses that are allowed take this back.
                    other_uses[resolver.symbol(node, scope)] += 1 + (name in SPECIAL_ARRAYS)
                case Element(Variable() as array, [_]):
                    other_uses[resolver.symbol(array, scope)] -= 1
                case Call("split", [_, Variable() as array] | [_, Variable() as array, _], True):
                    filled.add(symbol := resolver.symbol(array, scope))
                    other_uses[symbol] -= 1
            other_uses.update(
                resolver.symbol(each, scope) for each in _changed_by(node, resolver) if type(each) is Element
            )
            other_uses.update(_parameters_given_by(node, resolver))
    return {symbol for symbol in filled if not other_uses[symbol]}


def _changed_by(node: object, resolver: Resolver) -> list[object]:
    """The parts of a node that it may assign to, remove, or use as an array."""
    match node:
        case Assign(place) | nodes.Getline(_, _, place) | nodes.Delete(place) | nodes.ForIn(_, place) | Element(place):
            return [place]
        case Operation("in", [place, *_]) | Call("sub" | "gsub", [_, _, place], True):
            return [place]
        case Call(name, arguments, True):
            return [arguments[index] for index in ARRAY_ARGUMENTS.get(name, ()) if index < len(arguments)]
        case Call(name, arguments):
            parameters = resolver.scopes.get(name, {}).values()
            return [given for given, parameter in zip(arguments, parameters, strict=False) if parameter.array]
    return []


def _parameters_given_by(node: object, resolver: Resolver) -> list[Symbol]:
    """Those that may stand for a caller's array. A function that is named as a sort order is given four."""
    match node:
        case Call(name, arguments, False):
            return list(resolver.scopes.get(name, {}).values())[: len(arguments)]
        case Call("asort" | "asorti", [_, _, _]) | Variable("PROCINFO"):
            return [symbol for scope in resolver.scopes.values() for symbol in list(scope.values())[:4]]
    return []
