"""Translates sed's commands into one Python function, in which `ps` and `hs` are the pattern and hold spaces."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from types import CodeType
from typing import NamedTuple

from shoal.commands.kit import Charset, Failure
from shoal.commands.patterns import Pattern, is_small
from shoal.commands.sed.parser import Address, Dialect, Instruction, Parser
from shoal.text.budget import Budget
from shoal.text.caches import remembered
from shoal.text.pacing import interruptibly
from shoal.text.templates import compile_module, constant, expression, name, statements

MAX_SOURCE = 256 * 1024
_MOST_COMMANDS = 10_000
_MOST_UNROLLED = 1000  # substitutions; more are run by a loop
# A branch sets `at` and goes round the inner loop again; leaving that loop ends the cycle.
_RUN = """
def run(e):
    hs, line, queue, newline = "", 0, e.queue, e.separator
    for batch in e.batches():
        for ps in batch:
            line += 1
            at = 0
            replaced = False
            while True:
                SEGMENTS
                SHOW
                break
            DRAIN
"""
_GROWN = "\nif len({0}) > 1024: e.grown({0})"
_MOVED = "\nif e.unended or e.hold_unended: e.moved(COMMAND.name)"
_NEXT = "if e.is_last(line):\n SHOW\n break\n"
_TEMPLATES = {
    "=": "e.write(str(line) + newline)",
    "a": "queue.append(('a', TEXT))",
    "d": "break",
    "D": "if newline not in ps: break\nps = ps.partition(newline)[2]\nDRAIN\nat = 0\ne.beat()\ncontinue",
    "e": "ps = e.execute(TEXT, ps)",
    "F": "e.write(e.name + newline)",
    "g": "ps = hs" + _GROWN.format("ps") + _MOVED,
    "G": "ps += newline + hs" + _GROWN.format("ps") + _MOVED,
    "h": "hs = ps" + _MOVED,
    "H": "hs += newline + ps" + _GROWN.format("hs") + _MOVED,
    "i": "e.write(TEXT)",
    "l": "e.list(ps, NUMBER)",
    "n": _NEXT + "SHOW\nDRAIN\nps = e.next_line()\nline += 1",
    "N": _NEXT + "DRAIN\nps += newline + e.next_line()\nline += 1" + _GROWN.format("ps"),
    "p": "e.put(ps)",
    "P": "e.put_first(ps, None)",
    "q": "SHOW\ne.end_line()\nDRAIN\nreturn NUMBER or 0",
    "Q": "return NUMBER or 0",
    "r": "queue.append(('r', TEXT))",
    "R": "queue.append(('R', TEXT))",
    "w": "e.put_in(TEXT, ps)",
    "W": "e.put_first(ps, TEXT)",
    "x": "ps, hs = hs, ps" + _GROWN.format("ps") + _MOVED,
    "y": "ps = ps.translate(COMMAND.table) if len(ps) < 1024 else e.translate(ps, COMMAND.table)" + _GROWN.format("ps"),
    "z": "ps = ''",
}
_RANGE_OPENERS = {"line": "S.open_until(line, N)", "plus": "S.open_until(line, line + N)"}
_RANGE_OPENERS["multiple"] = "S.open_until(line, line + -line % N if N else line)"


class Script(NamedTuple):
    """The code reads the globals c0, c1... (`commands`), s0... (their ranges) and x0... (`patterns`' searchers)."""

    code: CodeType
    commands: list[Instruction]
    patterns: list[Pattern]
    only_substitutes: bool  # on every line, which is then printed


def _flattened(commands: list[Instruction]) -> Iterator[Instruction]:
    for command in commands:
        yield command
        yield from _flattened(command.block)


def _is_plain_substitution(command: Instruction) -> bool:
    return bool(
        command.substitution and not (command.first or command.negated or {*"pwe"} & {*command.substitution.flags})
    )


class Compiler:
    def __init__(self, commands: list[Instruction], quiet: bool, tick: Callable[[], object]) -> None:
        self.tick = tick
        self.top, self.commands = commands, list(_flattened(commands))
        self.numbers = {command: number for number, command in enumerate(self.commands)}
        self.labels = {command.text: self.numbers[command] for command in self.commands if command.name == ":"}
        self.patterns: list[Pattern] = []
        addresses = [address for command in self.commands for address in (command.first, command.last) if address]
        self.reuses_patterns = any(address.kind == "match" and not address.pattern for address in addresses) or any(
            command.substitution and not command.substitution.pattern for command in self.commands
        )
        queues = any(command.name in "arR" for command in self.commands)
        self.holes = {
            "SHOW": [] if quiet else statements("e.put(ps)"),
            "DRAIN": statements("if queue: e.drain()") if queues else [],
        }
        self.segments: list[tuple[int, list[ast.stmt]]] = [(0, [])]  # each with the number of its first command

    def script(self) -> Script:
        plain = (
            bool(self.holes["SHOW"]) and not self.reuses_patterns and all(map(_is_plain_substitution, self.commands))
        )
        if plain and len(self.commands) > _MOST_UNROLLED:
            self.segments[0][1].extend(statements("ps = e.substitute_all(ps)"))
        elif len(self.commands) > _MOST_COMMANDS:
            raise Failure(f"a script of more than {_MOST_COMMANDS} commands may have only plain `s' commands")
        else:
            self._lay_out(self.top)
        body = self.segments[0][1]
        if len(self.segments) > 1:
            body = [line for at, part in self.segments for line in statements("if at <= N: A", N=constant(at), A=part)]
        code = compile_module(statements(_RUN, SEGMENTS=body, **self.holes), "sed", Failure)
        return Script(code, self.commands, self.patterns, plain)

    def _lay_out(self, commands: list[Instruction]) -> None:
        """Start a segment wherever a branch can land. A block with a label in it becomes a branch over its body."""
        for command in commands:
            inner = list(_flattened(command.block))
            if command.name == ":":
                self.segments.append((self.numbers[command], []))
            elif any(each.name == ":" for each in inner):
                after = self.numbers[inner[-1]] + 1
                skip = statements("if not C:\n at = N\n continue", C=self._condition(command), N=constant(after))
                self.segments[-1][1].extend(skip)
                self._lay_out(command.block)
                self.segments.append((after, []))
            else:
                self.segments[-1][1].extend(self._guarded(command))

    def _guarded(self, command: Instruction) -> list[ast.stmt]:
        self.tick()
        if command.first == Address("line") and not command.last:
            return statements("if line == 1: e.copy_file(TEXT)", TEXT=constant(command.text))
        if command.first is None and not command.negated:
            return self._action(command)
        return statements("if C: A", C=self._condition(command), A=self._action(command))

    def _matches(self, pattern: Pattern | None) -> ast.expr:
        if pattern and pattern.literal is not None and not self.reuses_patterns:
            return expression("L in ps", L=constant(pattern.literal))
        if pattern is None:
            return expression("e.search(None, ps)")
        self.patterns.append(pattern)
        if self.reuses_patterns:
            return expression("e.search(N, ps)", N=constant(len(self.patterns) - 1))
        return expression("F(ps)", F=name(f"x{len(self.patterns) - 1}"))

    def _test(self, address: Address) -> ast.expr:
        if address.kind == "match":
            return self._matches(address.pattern)
        template = {"line": "line == N", "last": "e.is_last(line)", "step": "line >= N and not (line - N) % STEP"}
        return expression(template[address.kind], N=constant(address.number), STEP=constant(address.step))

    def _condition(self, command: Instruction) -> ast.expr:
        first, last = command.first, command.last
        test = constant(True) if first is None else self._test(first)
        if first and last:
            holes = {"S": name(f"s{self.numbers[command]}"), "N": constant(last.number)}
            if first.kind == "line":  # It opens even if `n` skipped that line, but only once.
                bound = constant(max(last.number, first.number) if last.kind == "line" else 1 << 62)
                test = expression("A <= line <= B and not S.used", A=constant(first.number), B=bound, **holes)
            if last.kind in _RANGE_OPENERS:
                # If `n` skips the last line, a range to +N takes in the next one, and a range to N does not.
                inside = "S.reach(line)" if last.kind == "line" else "S.close_if(line >= S.until)"
                template = f"{inside} if S.active else A and {_RANGE_OPENERS[last.kind]}"
                test = expression(template, A=test, **holes)
            else:
                opener = "S.open()" if last.kind == "match" else "S.open() and S.close_if(B)"
                test = expression(f"S.close_if(B) if S.active else A and {opener}", A=test, B=self._test(last), **holes)
        return expression("not A", A=test) if command.negated else test

    def _action(self, command: Instruction) -> list[ast.stmt]:
        number = self.numbers[command]
        holes = {"TEXT": constant(command.text), "NUMBER": constant(command.number), "COMMAND": name(f"c{number}")}
        if command.name == "{":
            return [statement for inner in command.block for statement in self._guarded(inner)]
        if command.name == "s":
            template = self._substitution(command)
        elif command.name == "c":
            template = "if not S.active: e.write(TEXT)\nbreak"
        elif command.name in "btT":
            jump = self._jump(command)
            branches = {
                "b": "JUMP",
                "t": "if replaced:\n replaced = False\n JUMP",
                "T": "if not replaced: JUMP\nreplaced = False",
            }
            return statements(branches[command.name], JUMP=jump)
        else:
            template = _TEMPLATES[command.name]
        required = command.substitution and command.substitution.pattern and command.substitution.pattern.required
        return statements(
            template, S=name(f"s{number}"), F=name(f"f{number}"), L=constant(required or ""), **holes, **self.holes
        )

    def _jump(self, command: Instruction) -> list[ast.stmt]:
        if not command.text:
            return statements("SHOW\nbreak", **self.holes)
        if command.text not in self.labels:
            raise Failure(f"can't find label for jump to `{command.text}'", 4)
        return statements("at = N\ne.beat()\ncontinue", N=constant(self.labels[command.text]))

    def _substitution(self, command: Instruction) -> str:
        assert command.substitution is not None
        pattern, flags = command.substitution.pattern, command.substitution.flags
        after = ["replaced = True", "len(ps) > 1024 and e.grown(ps)"]
        after += (["ps = e.execute('', ps)"] if "e" in flags else []) + (["e.put(ps)"] if "p" in flags else [])
        after += ["e.put_in(TEXT, ps)"] if "w" in flags else []
        if self.reuses_patterns:
            return f"ps, count = e.substitute(COMMAND, ps)\nif count: {'; '.join(after)}"
        guard = "L in ps" if pattern and not pattern.ignore_case else "True"
        return f"if {guard}:\n ps, count = F(process, ps)\n if count: {'; '.join(after)}"


def compile_script(
    budget: Budget, pieces: tuple[tuple[str, str], ...], dialect: Dialect, quiet: bool, separator: str, charset: Charset
) -> Script:
    source = "".join(text for _, text in pieces)
    if len(source) > MAX_SOURCE:
        raise Failure(f"script is longer than {MAX_SOURCE} characters")
    if is_small(source) and len(pieces) < 100:
        return _compile(pieces, dialect, quiet, separator, charset)
    budget.afford(500 * len(source) + 5000 * min(len(source), _MOST_COMMANDS))
    return _compile.__wrapped__(pieces, dialect, quiet, separator, charset, budget)


@remembered(128)
def _compile(
    pieces: tuple[tuple[str, str], ...],
    dialect: Dialect,
    quiet: bool,
    separator: str,
    charset: Charset,
    budget: Budget | None = None,
) -> Script:
    commands = interruptibly(budget, Parser(pieces, dialect, separator, charset).parse)
    return Compiler(commands, quiet or pieces[0][1].startswith("#n\n"), budget.tick if budget else bool).script()
