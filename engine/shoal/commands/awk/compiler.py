"""Translates awk's statements and rules into one Python code object."""

from __future__ import annotations

import ast
from types import CodeType
from typing import NamedTuple

from shoal.commands.awk import nodes
from shoal.commands.awk.expressions import Code, Expressions, Kind
from shoal.commands.awk.nodes import Assign, Block, Element, Expression, Variable
from shoal.commands.awk.parser import WHOLE_RECORD, Parser
from shoal.commands.awk.resolver import Resolver, has_effects, walk
from shoal.commands.kit import Charset, Failure
from shoal.text.budget import Budget
from shoal.text.caches import remembered
from shoal.text.pacing import interruptibly
from shoal.text.templates import compile_module, constant, expression, function, name, statements

MAX_SOURCE = 256 * 1024
_BEAT = "if next(pulse): beat()"
_SPLIT = """
if r.plain:
    r.fields = fields = r.text.split(r.separator, N)
    if len(fields) < N:
        fields += r.padding
else:
    OTHERWISE
"""
_MAIN = """
for batch in batches():
    try:
        for r.text in batch:
            SPLIT
            r.number += 1.0
            try:
                RULES
            except Next:
                pass
    except NextFile:
        skip_file()
"""


class Compiled(NamedTuple):
    code: CodeType
    resolver: Resolver
    regexes: dict[str, str]  # source, and the global that must hold its searcher
    functions: dict[str, str]


class Compiler:
    def __init__(self, resolver: Resolver, utf8: bool) -> None:
        self.resolver = resolver
        self.expressions = Expressions(resolver, utf8)
        self.continuations: list[list[ast.stmt]] = []  # for each enclosing loop, what `continue` means in it
        self.in_rule = False

    def module(self) -> list[ast.stmt]:
        program, expressions = self.resolver.program, self.expressions
        shared = [symbol.python for symbol in self.resolver.globals.values()]
        body = [function(phase, [], shared, self.block(block)) for phase, block in program.phases.items()]
        splitting = self._splitting()
        self.in_rule = True
        rules = [statement for index, rule in enumerate(program.rules) for statement in self._rule(rule, index)]
        self.in_rule = expressions.fields_are_local = False
        body.append(function("main", [], shared, statements(_MAIN, RULES=rules, SPLIT=splitting)))
        for called, definition in program.functions.items():
            expressions.scope = self.resolver.scopes[called]
            python, parameters = expressions.functions[called], [each.python for each in expressions.scope.values()]
            steps = [*statements(_BEAT), *self.block(definition.body), *statements("return UNSET")]
            body.append(function(python, parameters, shared, steps))
            if called in self.resolver.callers:
                body += statements("F = stacked(F)", F=name(python))
        return body

    def _splitting(self) -> list[ast.stmt]:
        """If each record will surely be split, and only a few fields read, the main loop does that without a call."""
        resolver = self.resolver
        first = [rule.pattern or rule.action[:1] for rule in resolver.program.rules[:1]]
        if resolver.needs_all_fields or not any(
            isinstance(node, nodes.Field) and node != WHOLE_RECORD for node in walk(first)
        ):
            return statements("r.fields = None")
        self.expressions.fields_are_local = not resolver.replaces_record
        otherwise = statements("r.fields = None" if resolver.replaces_record else "fields = r.split()")
        return statements(_SPLIT, N=constant(resolver.highest_field), OTHERWISE=otherwise)

    def _rule(self, rule: nodes.Rule, index: int) -> list[ast.stmt]:
        action = self.block(rule.action)
        if rule.pattern is None:
            return action
        start = self.expressions.truth(rule.pattern)
        if rule.until is None:
            return statements("if C: ACTION", C=start, ACTION=action)
        template = "if ranges.get(I) or C:\n ranges[I] = not E\n ACTION"
        return statements(template, I=constant(index), C=start, E=self.expressions.truth(rule.until), ACTION=action)

    def block(self, block: Block) -> list[ast.stmt]:
        return [python for statement in block for python in self._statement(statement)]

    def _statement(self, node: nodes.Statement) -> list[ast.stmt]:
        expressions = self.expressions
        match node:
            case nodes.Evaluate(value):
                return self._evaluate(value)
            case nodes.Print():
                return self._print(node)
            case nodes.If(condition, then, otherwise):
                test = expressions.truth(condition)
                return statements("if C: A\nelse: B", C=test, A=self.block(then), B=self.block(otherwise))
            case nodes.Loop():
                return self._loop(node)
            case nodes.ForIn(variable, array, body):
                key = expressions.temporary()
                bind = statements("A", A=expressions.store(variable, key))
                steps = bind + self._loop_body(body, [])
                return statements("for T in keys(A): BODY", T=key, A=expressions.array(array), BODY=steps)
            case nodes.Switch():
                return self._switch(node)
            case nodes.Delete(Element(array, subscripts)):
                return statements("A.pop(K, None)", A=expressions.array(array), K=expressions.key(subscripts))
            case nodes.Delete(array):
                return statements("A.clear()", A=expressions.array(array))
        return self._jump(node)

    def _evaluate(self, node: Expression) -> list[ast.stmt]:
        """An expression whose value is not wanted, which lets counters update in place."""
        expressions = self.expressions
        if isinstance(node, Assign) and node.operator:
            node = node._replace(yields_old=False)
            if isinstance(node.target, Element) and node.operator in "+-" and not has_effects(node.value):
                if (target := expressions.code(node.target)).kind is Kind.NUMERIC:
                    return statements(f"X {node.operator}= V", X=target.tree, V=expressions.number(node.value))
        return statements("A", A=expressions.code(node).tree)

    def _print(self, node: nodes.Print) -> list[ast.stmt]:
        expressions = self.expressions
        if node.formatted:
            text = expressions.text(nodes.Call("sprintf", node.arguments, True))
        else:
            parts = []
            for argument in node.arguments or [WHOLE_RECORD]:
                parts += [expressions.text(argument, "to_output"), expression("m.OFS")]
            text = expressions.concatenation([*parts[:-1], expression("m.ORS")])
        if node.destination is None:
            return statements("emit(A)", A=text)
        return statements("print_to(A, H, D)", A=text, H=constant(node.how), D=expressions.text(node.destination))

    def _loop_body(self, body: Block, step: list[ast.stmt]) -> list[ast.stmt]:
        self.continuations.append([*step, *statements("continue")])
        steps = statements(_BEAT) + self.block(body) + step
        self.continuations.pop()
        return steps

    def _loop(self, node: nodes.Loop) -> list[ast.stmt]:
        test = constant(True) if node.condition is None else self.expressions.truth(node.condition)
        step = [] if node.step is None else self._evaluate(node.step)
        if node.tests_last:
            test, step = constant(True), statements("if not C: break", C=test)
        return statements("while C: BODY", C=test, BODY=self._loop_body(node.body, step))

    def _switch(self, node: nodes.Switch) -> list[ast.stmt]:
        """A loop of one turn, so that `break` leaves it. Each case runs if it or an earlier one was chosen."""
        expressions = self.expressions
        subject, chosen, again = expressions.temporary(), expressions.temporary(), expressions.temporary()
        held, labels = Code(subject, Kind.ANY), [label for label, _ in node.cases]
        choice = constant(labels.index(None) if None in labels else len(labels))
        for index, label in reversed(list(enumerate(labels))):
            if isinstance(label, nodes.Regex):
                test = expressions.matches(expressions.as_text(held), label)
            elif label is not None:
                test = expressions.comparison("==", held, expressions.code(label))
            else:
                continue
            choice = expression("I if C else B", I=constant(index), C=test, B=choice)
        self.continuations.append(statements("T = True\nbreak", T=again))
        cases = []
        for index, (_, body) in enumerate(node.cases):
            cases += statements("if T <= I: BODY", T=chosen, I=constant(index), BODY=self.block(body))
        self.continuations.pop()
        return statements(
            "S = V\nU = False\nfor T in (C,): CASES\nif U: AGAIN",
            S=subject,
            V=expressions.value(node.subject),
            U=again,
            T=chosen,
            C=choice,
            CASES=cases,
            AGAIN=self.continuations[-1] if self.continuations else [],
        )

    def _jump(self, node: nodes.Jump) -> list[ast.stmt]:
        if node.kind == "continue":
            return self.continuations[-1]
        if node.kind == "next":
            return statements("continue" if self.in_rule and not self.continuations else "raise Next")
        if node.value is None:
            plain = {
                "break": "break",
                "nextfile": "raise NextFile",
                "exit": "raise ExitProgram",
                "return": "return UNSET",
            }
            return statements(plain[node.kind])
        if node.kind == "exit":
            return statements("m.status = A\nraise ExitProgram", A=self.expressions.number(node.value))
        return statements("return A", A=self.expressions.value(node.value))


def compile_program(
    budget: Budget, source: str, origin: str, charset: Charset, assigned_outside: tuple[str, ...], strict: str = ""
) -> Compiled:
    if len(source) > MAX_SOURCE:
        raise Failure(f"program is longer than {MAX_SOURCE} characters")
    if len(source) + len(origin) + sum(map(len, assigned_outside)) < 4096:
        return _compile(source, origin, charset, assigned_outside, strict)
    budget.afford(1000 * len(source))
    return interruptibly(
        budget if len(source) > 8192 else None,
        lambda: _compile.__wrapped__(source, origin, charset, assigned_outside, strict),
    )


@remembered(128)
def _compile(source: str, origin: str, charset: Charset, assigned_outside: tuple[str, ...], strict: str) -> Compiled:
    resolver = Resolver(Parser(source, origin, charset, strict).program(), assigned_outside)
    if "IGNORECASE" in assigned_outside:
        resolver.symbol(Variable("IGNORECASE"), {})
    compiler = Compiler(resolver, charset.utf8)
    code = compile_module(compiler.module(), "awk", Failure)
    return Compiled(code, resolver, compiler.expressions.regexes, compiler.expressions.functions)
