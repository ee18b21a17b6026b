"""Generates one Python function for a hot loop that does nothing but arithmetic.

The function keeps the loop's variables in locals for a batch of turns, and stores them only when the batch is over.
If anything needs the general path, such as an error or a limit, the batch is dropped and that path takes those turns.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable

from shoal.shell.arithmetic.evaluation import plain_number
from shoal.shell.arithmetic.expression import Expression
from shoal.shell.arithmetic.generation import Generator, Unsupported, define
from shoal.shell.compiler.shortcuts import number_or_name
from shoal.shell.expansion.pieces import flatten
from shoal.shell.expansion.words import compile_arithmetic
from shoal.shell.interpreter import Shell
from shoal.shell.variables.specials import DEFAULT_IFS
from shoal.shell.variables.table import INTEGER
from shoal.text.templates import expression as snippet
from shoal.text.templates import statements as statements_from
from shoal_grammar import nodes
from shoal_grammar.arithmetic import Assign, Chain, Node

Loop = nodes.While | nodes.For | nodes.ArithmeticFor
# Takes a turn for each value. It gives the body's status and whether the loop has ended, or None if it did nothing.
Batch = Callable[["Shell", Iterable[object], int], tuple[int, bool] | None]

_MOST_COMMANDS = 30
_COMPARISONS = {"-lt": "<", "-le": "<=", "-gt": ">", "-ge": ">=", "-eq": "==", "-ne": "!="}
_FUNCTION = """
def evaluate(shell, values, status):
    variables, call = shell.variables, shell.call
    table = variables.table
    strict = not shell.tested and ("errexit" in shell.options or "ERR" in shell.traps)
    last, latest, count, ended = shell.last_argument, shell.statuses, 0, False
    try:
        LOADS
        for value in values:
            TURN
    except (KeyError, ZeroDivisionError):
        return None
    if call.commands + count > call.max_commands:
        return None
    call.commands += count
    shell.last_argument, shell.statuses, shell.status = str(last), latest, status
    STORES
    return status, ended
"""
_GIVE_UP = "if TEST: raise KeyError"


def fuse(loop: Loop, shell: Shell) -> Batch | None:
    """None if the loop is not of the kind covered."""
    fuser = _Fuser(shell)
    try:
        turn = fuser.turn(loop)
        batch: Batch = define(
            statements_from(_FUNCTION, LOADS=fuser.loads + fuser.guards, TURN=turn, STORES=fuser.stores), {}
        )
    except (Unsupported, RecursionError):
        return None
    return batch


class _Fuser(Generator):
    """In the code, `latest` is the status of the last simple command, and `status` that of the last of any kind."""

    def __init__(self, shell: Shell) -> None:
        super().__init__((), shell.variables.table)
        self.guards: list[ast.stmt] = []
        self.stores: list[ast.stmt] = []
        self._commands = self._assigns = 0
        self._jumps: dict[str, str] = {}

    def turn(self, loop: Loop) -> list[ast.stmt]:
        if isinstance(loop, nodes.For):
            start = statements_from("TARGET = number(value)", TARGET=self._target(loop.name))
        elif isinstance(loop, nodes.While):
            ends = snippet("not status" if loop.until else "status")
            start = statements_from("before = status") + self._command(loop.condition, True)
            start += statements_from("if TEST: status, ended = before, True; break", TEST=ends)
        else:
            step, test = (
                self._word(word) if word.text.strip() else ast.Constant(1) for word in (loop.step, loop.condition)
            )
            start = statements_from("STEP\nif not TEST: ended = True; break", STEP=step, TEST=test)
        # A loop over words takes its last turn itself.
        leave = "raise KeyError" if isinstance(loop, nodes.For) else "ended = True; break"
        self._jumps = {"break": leave, "continue": "continue"}
        return start + self._command(loop.body, False)

    # Commands

    def _command(self, node: nodes.Command, tested: bool) -> list[ast.stmt]:
        self._commands += 1
        if self._commands > _MOST_COMMANDS:
            raise Unsupported
        match node:
            case nodes.Group():
                return self._command(node.body, tested)
            case nodes.Sequence() if node.commands:
                return [statement for each in node.commands for statement in self._command(each, tested)]
            case nodes.AndOr():
                code = self._command(node.commands[0], True)
                for operator, each in zip(node.operators, node.commands[1:], strict=True):
                    body = self._command(each, tested or each is not node.commands[-1])
                    code.append(ast.If(snippet("status" if operator == "||" else "not status"), body, []))
                return code
            case nodes.If():
                code = self._command(node.otherwise, tested) if node.otherwise else statements_from("status = 0")
                for branch in reversed(node.branches):
                    choice = ast.If(snippet("status"), code, self._command(branch.body, tested))
                    code = [*self._command(branch.condition, True), choice]
                return code
            case nodes.ArithmeticCommand():
                return _judged(self._word(node.expression), tested)
            case nodes.Conditional() if isinstance(test := node.expression, nodes.Test):
                return _judged(_comparison(test.operator, map(self._word, test.operands)), tested)
            case nodes.SimpleCommand() if not node.redirects and not node.words and node.assignments:
                code = [ast.Expr(self._assignment(each)) for each in node.assignments]
                return code + statements_from("count += 1; last = ''; status = latest = 0")
            case nodes.SimpleCommand() if not node.redirects and not node.assignments:
                if len(node.words) == 1 and (jump := self._jumps.get(node.words[0].text)):
                    self._rely_on(node.words[0].text)
                    return statements_from("count += 1; status = 0; " + jump)
                value, last = self._builtin(node.words[0].text, node.words[1:])
                return _judged(value, tested) + statements_from("last = LAST", LAST=last)
        raise Unsupported

    def _builtin(self, name: str, words: tuple[nodes.Word, ...]) -> tuple[ast.expr, ast.expr]:
        """Code for whether it succeeds, and then for its last argument."""
        self._rely_on(name)
        if name in (":", "true") and not words:
            return ast.Constant(1), ast.Constant(name)
        if name == ":" and len(words) == 1 and (inner := _arithmetic_in(words[0])):
            return snippet("(argument := VALUE) or 1", VALUE=self._word(inner)), snippet("argument")
        if name == "[" and len(words) == 4 and words[3].text == "]":
            return _comparison(words[1].text, map(self._operand, words[:3:2])), ast.Constant("]")
        if name == "test" and len(words) == 3:
            value = _comparison(words[1].text, map(self._operand, words[::2]))
            return value, ast.Constant(words[2].text) if words[2].text.isdigit() else self._operand(words[2])
        if name == "let" and len(words) == 1 and words[0].constant() is None:
            return self._let(words[0])
        if name == "let" and 0 < len(words) < 5:
            texts = list(map(_literal_text, words))
            values = ast.Tuple([self._expression(Expression(text)) for text in texts], ast.Load())
            return snippet("VALUES[-1]", VALUES=values), ast.Constant(texts[-1])
        raise Unsupported

    def _let(self, word: nodes.Word) -> tuple[ast.expr, ast.expr]:
        """`let s=$s+$i`, whose argument is what the variables held before it ran."""
        value = self._word(word)
        texts: list[ast.expr] = []
        for part in flatten(word.parts):
            if isinstance(part, nodes.Parameter):
                texts.append(ast.FormattedValue(self._variable(part.name), -1, None))
            else:
                texts.append(ast.Constant(_literal_text(nodes.Word((part,), ""))))
        code = snippet("(argument := TEXT, VALUE)[1]", TEXT=ast.JoinedStr(texts), VALUE=value)
        return code, snippet("argument")

    def _assignment(self, node: nodes.Assignment) -> ast.expr:
        self._commands += 1
        word = node.value
        if node.subscript or not isinstance(word, nodes.Word) or "~" in word.text or self._commands > _MOST_COMMANDS:
            raise Unsupported
        inner = _arithmetic_in(word)
        is_number = inner or plain_number(word.text) is not None or isinstance(number_or_name(word), str)
        if node.append or not is_number:
            self._guard(snippet(f"table[NAME].flags != {INTEGER}", NAME=ast.Constant(node.name)))
        value = self._word(inner or word)
        if node.append:
            value = snippet("wrap(OLD + VALUE)", OLD=self._variable(node.name), VALUE=value)
        return snippet("(TARGET := VALUE)", TARGET=self._target(node.name), VALUE=value)

    # Expressions

    def _operand(self, word: nodes.Word) -> ast.expr:
        operand = number_or_name(word)
        if operand is None:
            raise Unsupported
        return ast.Constant(operand) if isinstance(operand, int) else self._variable(operand)

    def _word(self, word: nodes.Word) -> ast.expr:
        return self._expression(compile_arithmetic(word))

    def _expression(self, expression: Expression) -> ast.expr:
        tree, slots = expression.parsed()
        if tree is None:
            raise Unsupported
        self.use_slots(slots)
        self._assigns = 0
        code = self._exact(tree)
        # `$i` is expanded before the expression is evaluated, so it must not see an assignment made on the way.
        is_at_top = isinstance(tree, Assign) and self._assigns == 1
        if self.expands or (slots and self._assigns and not is_at_top):
            raise Unsupported
        return code

    def _loose(self, node: Node) -> tuple[ast.expr, bool]:
        if not isinstance(node, Assign):
            return super()._loose(node)
        if node.target.subscript is not None:
            raise Unsupported
        self._assigns += 1
        value = Chain(node.target, ((node.operator, node.value, 0),)) if node.operator else node.value
        template = "(TARGET, TARGET := VALUE)[0]" if node.yields_old else "(TARGET := VALUE)"
        return snippet(template, TARGET=self._target(node.target.name), VALUE=self._exact(value)), False

    def _binary(self, symbol: str, before: tuple[ast.expr, bool], operand: Node) -> tuple[ast.expr, bool]:
        if symbol == ",":
            return snippet("(LEFT, RIGHT)[1]", LEFT=before[0], RIGHT=self._exact(operand)), False
        return super()._binary(symbol, before, operand)

    def _target(self, name: str) -> str:
        """The local of a variable that is assigned."""
        self._variable(name)
        holder, local = f"variable{self._loaded[name]}", f"value{self._loaded[name]}"
        self._guard(snippet(f"{holder}.owner is not variables.token or {holder}.flags > {INTEGER}"))
        self.stores += statements_from(f"{holder}.value = {local}")
        return local

    def _rely_on(self, builtin: str) -> None:
        differs = "NAME in shell.functions or table['IFS'].value != DEFAULT"
        self._guard(snippet(differs, NAME=ast.Constant(builtin), DEFAULT=ast.Constant(DEFAULT_IFS)))

    def _guard(self, differs: ast.expr) -> None:
        self.guards += statements_from(_GIVE_UP, TEST=differs)


def _judged(value: ast.expr, tested: bool) -> list[ast.stmt]:
    code = statements_from("count += 1; status = latest = 0 if VALUE else 1", VALUE=value)
    return code if tested else code + statements_from(_GIVE_UP, TEST=snippet("strict and status"))


def _comparison(operator: str, operands: Iterable[ast.expr]) -> ast.expr:
    if operator not in _COMPARISONS:
        raise Unsupported
    left, right = operands
    return snippet(f"LEFT {_COMPARISONS[operator]} RIGHT", LEFT=left, RIGHT=right)


def _arithmetic_in(word: nodes.Word) -> nodes.Word | None:
    parts = list(flatten(word.parts))
    return parts[0].expression if len(parts) == 1 and type(parts[0]) is nodes.ArithmeticExpansion else None


def _literal_text(word: nodes.Word) -> str:
    """The text of a word that no expansion changes."""
    text = word.constant()
    is_live = any(type(part) is nodes.Literal and not set("*?[({~").isdisjoint(part.text) for part in word.parts)
    if text is None or is_live or text == "--":
        raise Unsupported
    return text
