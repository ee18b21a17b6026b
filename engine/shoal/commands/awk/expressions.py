"""Translates awk expressions to Python ones, converting only where a value's type is not known."""

from __future__ import annotations

import ast
from collections.abc import Callable
from enum import Enum
from typing import NamedTuple

from shoal.commands.awk import nodes
from shoal.commands.awk.nodes import Assign, Call, Constant, Element, Expression, Field, Operation, Place, Variable
from shoal.commands.awk.parser import WHOLE_RECORD
from shoal.commands.awk.printf import simple_signature
from shoal.commands.awk.resolver import (
    NUMERIC_SPECIALS,
    SPECIALS,
    TEXT_FUNCTIONS,
    TEXT_SPECIALS,
    Resolver,
    Scope,
    has_effects,
)
from shoal.commands.awk.split_arrays import split_arrays
from shoal.commands.kit import Failure
from shoal.commands.patterns import compile_pattern
from shoal.text.templates import constant, expression, joined, name


class Kind(Enum):
    NUMBER = "a float"
    NUMERIC = "a float, or unset"
    TRUTH = "a bool"
    TEXT = "a string"
    FIELD = "input, not yet marked as such"
    PIECE = "input from one of the `split_arrays`, or None for unset"
    ANY = "any value"


class Code(NamedTuple):
    tree: ast.expr
    kind: Kind


_ARITHMETIC = {"+": "A + B", "-": "A - B", "*": "A * B", "/": "A / B", "%": "modulo(A, B)", "^": "power(A, B)"}
_COMPARISONS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq", "!=": "ne"}
_NUMBERS = (Kind.NUMBER, Kind.NUMERIC, Kind.TRUTH)
_DIGITS = "((T := A).isdigit() or T.replace('.', '', 1).isdigit()) and T.isascii()"
_ON_RECORD = {"NR": "r.number", "NF": "r.field_count()"}
# For each built-in function, what its arguments are: number, string, regex, array, or any value. The last repeats.
_SIGNATURES = {
    **dict.fromkeys(("tolower", "toupper", "system", "index", "close", "fflush"), "s"),
    **dict.fromkeys(("substr", "mktime", "strftime"), "sn"),
    **dict.fromkeys(("length", "isarray", "typeof", "strtonum"), "v"),
    **dict.fromkeys(("asort", "asorti"), "aas"),
    "sprintf": "sv",
    "match": "sra",
    "gensub": "rss",
    "split": "sara",
    "patsplit": "sara",
}


class Expressions:
    def __init__(self, resolver: Resolver, utf8: bool) -> None:
        self.resolver, self.utf8 = resolver, utf8
        self.scope: Scope = {}
        self.functions = {function: f"f{index}" for index, function in enumerate(resolver.program.functions)}
        self.split_arrays = split_arrays(resolver) if resolver.splits else set()
        self.regexes: dict[str, str] = {}
        self.folds_case = "IGNORECASE" in resolver.globals
        self.fields_are_local = False  # whether the code at hand runs where the main loop's `fields` is up to date
        self._temporaries = 0

    def temporary(self) -> ast.expr:
        self._temporaries += 1
        return name(f"t{self._temporaries}")

    def number(self, node: Expression) -> ast.expr:
        return self.as_number(self.code(node))

    def as_number(self, code: Code) -> ast.expr:
        if code.kind is Kind.TRUTH:
            return expression("1.0 if A else 0.0", A=code.tree)
        if code.kind in (Kind.FIELD, Kind.PIECE):
            return expression(f"float(T) if {_DIGITS} else to_number(T)", T=self.temporary(), A=self.as_text(code))
        return code.tree if code.kind in _NUMBERS else expression("to_number(A)", A=code.tree)

    def text(self, node: Expression, converter: str = "to_text") -> ast.expr:
        return self.as_text(self.code(node), converter)

    def as_text(self, code: Code, converter: str = "to_text") -> ast.expr:
        if code.kind is Kind.TEXT or (code.kind is Kind.FIELD and (converter == "to_text" or not self._fields_change)):
            return code.tree
        if code.kind is Kind.PIECE:
            return expression("A or ''", A=code.tree)
        if isinstance(code.tree, ast.Constant) and type(number := code.tree.value) is float and number.is_integer():
            return constant(str(int(number)))
        return expression("F(A)", F=name(converter), A=self.as_value(code))

    @property
    def _fields_change(self) -> bool:
        """Whether a field might hold a number, which print formats in its own way."""
        return self.resolver.needs_all_fields and "OFMT" in self.resolver.globals

    def value(self, node: Expression) -> ast.expr:
        return self.as_value(self.code(node))

    def as_value(self, code: Code) -> ast.expr:
        if code.kind is Kind.FIELD:
            return expression("from_input(A)", A=code.tree)
        if code.kind is Kind.PIECE:
            return expression("UNSET if (T := A) is None else Input(T)", T=self.temporary(), A=code.tree)
        return self.as_number(code) if code.kind is Kind.TRUTH else code.tree

    def truth(self, node: Expression) -> ast.expr:
        """Something that is true in Python when the node is true in awk."""
        code = self.code(node)
        if code.kind in (Kind.FIELD, Kind.PIECE, Kind.ANY):
            return expression("is_true(A)", A=self.as_value(code))
        return code.tree

    def key(self, subscripts: list[Expression]) -> ast.expr:
        parts = [self.text(subscripts[0])]
        for subscript in subscripts[1:]:
            parts += [expression("m.SUBSEP"), self.text(subscript)]
        return self.concatenation(parts)

    def array(self, node: Expression) -> ast.expr:
        if isinstance(node, Element):
            return expression("A.subarray(K)", A=self.array(node.array), K=self.key(node.subscripts))
        assert isinstance(node, Variable)
        return name(self.resolver.symbol(node, self.scope).python)

    def concatenation(self, parts: list[ast.expr]) -> ast.expr:
        if len(parts) == 1:
            return parts[0]
        if sum(not isinstance(part, ast.Constant | ast.Attribute) for part in parts) > 4:
            return expression("concatenate(PARTS)", PARTS=parts)
        # A few parts can be checked afterwards, since each was only allowed with room for several copies.
        return expression("T if len(T := A) < 4096 else grown(T)", T=self.temporary(), A=joined(parts))

    def special(self, node: Expression) -> str:
        return node.name if isinstance(node, Variable) and node.name in SPECIALS and node.name not in self.scope else ""

    def code(self, node: Expression) -> Code:
        match node:
            case Constant(value):
                return Code(constant(value), Kind.TEXT if isinstance(value, str) else Kind.NUMBER)
            case nodes.Regex():
                return self._match(WHOLE_RECORD, node)
            case Field(Constant(float(number))) if number < 1:
                return Code(expression("r.text" + " or r.rebuild()" * self.resolver.needs_all_fields), Kind.FIELD)
            case Field(Constant(float(number))) if number < 100:
                fields = "fields" if self.fields_are_local else "(r.fields or r.split())"
                return Code(expression(fields + "[I]", I=constant(int(number) - 1)), Kind.FIELD)
            case Field(index):
                return Code(expression("r.field(I)", I=self.number(index)), Kind.FIELD)
            case Variable(special) if self.special(node):
                kind = (
                    Kind.NUMBER if special in NUMERIC_SPECIALS else Kind.TEXT if special in TEXT_SPECIALS else Kind.ANY
                )
                return Code(expression(_ON_RECORD.get(special, "m." + special)), kind)
            case Variable():
                symbol = self.resolver.symbol(node, self.scope)
                return Code(name(symbol.python), Kind.NUMERIC if symbol.numeric and not symbol.array else Kind.ANY)
            case Element(array, [subscript]) if self._is_split_array(array):
                return Code(self._piece(self.array(array), subscript), Kind.PIECE)
            case Element(array, subscripts):
                return Code(expression("A[K]", A=self.array(array), K=self.key(subscripts)), self.element_kind(node))
            case Assign():
                return self._assign(node)
            case Operation(operator, operands):
                return self._operation(operator, operands)
            case Call():
                return self._builtin(node) if node.builtin else self._call(node)
        return self._getline(node)

    def _is_split_array(self, node: Expression) -> bool:
        return isinstance(node, Variable) and self.resolver.symbol(node, self.scope) in self.split_arrays

    def _piece(self, array: ast.expr, subscript: Expression) -> ast.expr:
        match subscript:
            case Constant(float(number)) if number.is_integer() and 1 <= number < 1e6:
                return expression("A.pieces[I] if len(A.pieces) > I else None", A=array, I=constant(int(number) - 1))
        return expression("piece(A, K)", A=array, K=self.value(subscript))

    def element_kind(self, node: Element) -> Kind:
        return Kind.NUMERIC if self.resolver.symbol(node, self.scope).numeric else Kind.ANY

    def store(self, place: Place, value: ast.expr) -> ast.expr:
        """Assigns, and has the value."""
        if special := self.special(place):
            return expression("m.assign(N, V)", N=constant(special), V=value)
        if isinstance(place, Variable):
            return expression("(X := V)", X=name(self.resolver.symbol(place, self.scope).python), V=value)
        if isinstance(place, Field):
            return expression("r.assign(V, I)", I=self.number(place.number), V=value)
        return expression("store(V, A, K)", A=self.array(place.array), K=self.key(place.subscripts), V=value)

    def _pinned(self, place: Place) -> tuple[Code, str, dict[str, ast.expr]]:
        """A read of the place, and a template that stores V in it without evaluating its subscripts again."""
        first, second = self.temporary(), self.temporary()
        if isinstance(place, Element):
            array, key = self.array(place.array), self.key(place.subscripts)
            read = expression("(T := A)[(U := K)]", T=first, A=array, U=second, K=key)
            return Code(read, self.element_kind(place)), "store(V, T, U)", {"T": first, "U": second}
        assert isinstance(place, Field)
        read = expression("r.field(T := I)", T=first, I=self.number(place.number))
        return Code(read, Kind.FIELD), "r.assign(V, T)", {"T": first}

    def _read_for_update(self, place: Place) -> tuple[Code, Callable[[ast.expr], ast.expr]]:
        if isinstance(place, Variable) or (isinstance(place, Field) and isinstance(place.number, Constant)):
            return self.code(place), lambda value: self.store(place, value)
        read, template, holes = self._pinned(place)
        return read, lambda value: expression(template, V=value, **holes)

    def arithmetic(self, operator: str, left: ast.expr, right: ast.expr) -> ast.expr:
        return expression(_ARITHMETIC[operator], A=left, B=right)

    def _assign(self, node: Assign) -> Code:
        if not node.operator:
            code = self.code(node.value)
            kind = {Kind.FIELD: Kind.ANY, Kind.PIECE: Kind.ANY, Kind.TRUTH: Kind.NUMBER}.get(code.kind, code.kind)
            return Code(self.store(node.target, self.as_value(code)), kind)
        read, update = self._read_for_update(node.target)
        old = self.temporary()
        if has_effects(node.value):  # It may change the target, so goes first.
            new = update(self.arithmetic(node.operator, self.as_number(read), old))
            return Code(expression("(T := V, U)[1]", T=old, V=self.number(node.value), U=new), Kind.NUMBER)
        if node.yields_old:
            new = update(self.arithmetic(node.operator, old, constant(1.0)))
            return Code(expression("(T := A + 0.0, U)[0]", T=old, A=self.as_number(read), U=new), Kind.NUMBER)
        return Code(update(self.arithmetic(node.operator, self.as_number(read), self.number(node.value))), Kind.NUMBER)

    def _operation(self, operator: str, operands: list[Expression]) -> Code:
        first, last = operands[0], operands[-1]
        if operator in _ARITHMETIC:
            return Code(self.arithmetic(operator, self.number(first), self.number(last)), Kind.NUMBER)
        if operator in _COMPARISONS:
            return Code(self.comparison(operator, self.code(first), self.code(last)), Kind.TRUTH)
        match operator:
            case "()":
                return self.code(first)
            case " ":
                return Code(self.concatenation([self.text(operand) for operand in operands]), Kind.TEXT)
            case "neg" | "pos":
                return Code(
                    expression("0.0 - A" if operator == "neg" else "A + 0.0", A=self.number(first)), Kind.NUMBER
                )
            case "!":
                return Code(expression("not A", A=self.truth(first)), Kind.TRUTH)
            case "&&" | "||":
                template = "A and B" if operator == "&&" else "A or B"
                return Code(expression(template, A=self.truth(first), B=self.truth(last)), Kind.TRUTH)
            case "~":
                return self._match(first, last)
            case "!~":
                return Code(expression("not A", A=self._match(first, last).tree), Kind.TRUTH)
            case "in":
                return Code(expression("K in A", K=self.key(operands[1:]), A=self.array(first)), Kind.TRUTH)
            case "?":
                then, otherwise = self.code(operands[1]), self.code(last)
                alike = then.kind is otherwise.kind
                trees = (then.tree, otherwise.tree) if alike else (self.as_value(then), self.as_value(otherwise))
                tree = expression("A if C else B", C=self.truth(first), A=trees[0], B=trees[1])
                return Code(tree, then.kind if alike else Kind.ANY)
        raise Failure("syntax error: a list in brackets must be followed by `in'", 1)

    def comparison(self, operator: str, left: Code, right: Code) -> ast.expr:
        plain, function = f"A {operator} B", _COMPARISONS[operator]
        if left.kind in _NUMBERS and right.kind in _NUMBERS:
            return expression(plain, A=self.as_number(left), B=self.as_number(right))
        if Kind.TEXT in (left.kind, right.kind) and not self.folds_case:
            return expression(plain, A=self.as_text(left), B=self.as_text(right))
        if left.kind is Kind.FIELD and right.kind is Kind.NUMBER:
            template = (
                f"float(T) {operator} B if {_DIGITS} else F(T, B)"
                if isinstance(right.tree, ast.Constant)
                else "F(A, B)"
            )
            return expression(template, F=name("field_" + function), T=self.temporary(), A=left.tree, B=right.tree)
        return expression("F(A, B)", F=name(function), A=self.as_value(left), B=self.as_value(right))

    def regex(self, node: Expression) -> ast.expr:
        """The source of a pattern."""
        if isinstance(node, nodes.Regex):
            compile_pattern(node.source, "awk", utf8=self.utf8, longest=False)
            return constant(node.source)
        return self.text(node)

    def _match(self, subject: Expression, pattern: Expression) -> Code:
        return Code(self.matches(self.text(subject), pattern), Kind.TRUTH)

    def matches(self, text: ast.expr, pattern: Expression) -> ast.expr:
        if not isinstance(pattern, nodes.Regex) or self.folds_case:
            return expression("searcher(P)(A)", P=self.regex(pattern), A=text)
        literal = compile_pattern(pattern.source, "awk", utf8=self.utf8, longest=False).literal
        if literal is not None:
            return expression("L in A", L=constant(literal), A=text)
        return expression("F(A)", F=name(self.regexes.setdefault(pattern.source, f"x{len(self.regexes)}")), A=text)

    def _call(self, node: Call) -> Code:
        if node.name not in self.resolver.scopes:
            return Code(expression("call_undefined(N)", N=constant(node.name)), Kind.ANY)
        arguments = []
        for index, parameter in enumerate(self.resolver.scopes[node.name].values()):
            if index >= len(node.arguments):
                arguments.append(expression("new_array()" if parameter.array else "UNSET"))
            elif isinstance(given := node.arguments[index], Element) and parameter.array:
                arguments.append(expression("A.member(K)", A=self.array(given.array), K=self.key(given.subscripts)))
            else:
                arguments.append(self.value(given))
        function = name(self.functions[node.name])
        if spare := [self.value(each) for each in node.arguments[len(arguments) :]]:
            about = [function, constant(node.name), constant(len(arguments))]
            return Code(expression("call_with_spares(ARGUMENTS)", ARGUMENTS=about + arguments + spare), Kind.ANY)
        return Code(expression("F(ARGUMENTS)", F=function, ARGUMENTS=arguments), Kind.ANY)

    def _builtin(self, node: Call) -> Code:
        if node.name in ("sub", "gsub"):
            return Code(self._substitution(node), Kind.NUMBER)
        if node.name == "length" and (subject := self.code(node.arguments[0])).kind in (Kind.TEXT, Kind.FIELD):
            return Code(expression("len(A) + 0.0", A=subject.tree), Kind.NUMBER)
        signature, function = _SIGNATURES.get(node.name, "n"), "call_" + node.name
        if node.name == "sprintf" and isinstance(template := node.arguments[0], Constant):
            if (simple := simple_signature(str(template.value))) and len(simple) == len(node.arguments):
                signature, function = simple, "simple_sprintf"
        elif node.name == "split" and self._is_split_array(node.arguments[1]):
            function = "split_to_list"
        converters = {"n": self.number, "s": self.text, "r": self.regex, "a": self.array, "v": self.value}
        letters = signature.ljust(len(node.arguments), signature[-1])
        arguments = [converters[letter](argument) for letter, argument in zip(letters, node.arguments, strict=False)]
        if node.name == "split" and len(arguments) > 2 and isinstance(node.arguments[2], nodes.Regex):
            # Bracketed, so that /./ and / / are not taken for the single characters that they would be as strings.
            arguments[2] = constant(
                f"({node.arguments[2].source})" if len(node.arguments[2].source) == 1 else node.arguments[2].source
            )
        tree = expression("F(ARGUMENTS)", F=name(function), ARGUMENTS=arguments)
        return Code(tree, Kind.TEXT if node.name in TEXT_FUNCTIONS else Kind.NUMBER)

    def _substitution(self, node: Call) -> ast.expr:
        pattern, replacement, target = node.arguments
        outcome = self.temporary()
        read, stored = self.code(target), constant(None)
        if isinstance(target, Place):
            read, update = self._read_for_update(target)
            stored = update(expression("T[0]", T=outcome))
        return expression(
            "(U, T[1])[1] if (T := substitute(P, R, A, G))[1] else 0.0",
            U=stored,
            T=outcome,
            P=self.regex(pattern),
            R=self.text(replacement),
            A=self.as_text(read),
            G=constant(node.name == "gsub"),
        )

    def _getline(self, node: nodes.Getline) -> Code:
        line = self.temporary()
        stored = self.store(node.target or WHOLE_RECORD, expression("Input(T)", T=line))
        source = constant("") if node.source is None else self.text(node.source)
        template = "(U, 1.0)[1] if (T := getline(H, S)).__class__ is str else T"
        return Code(expression(template, U=stored, T=line, H=constant(node.how), S=source), Kind.NUMBER)
