"""Command analysis: whether a script only reads, and why not. What it cannot be sure of is never called read-only."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from shoal.kernel.access import absolute
from shoal.policy.arguments import Argument, argument
from shoal.policy.catalog import Kind, Verdict, classify
from shoal.policy.destructive import findings
from shoal.policy.wrappers import AS_ANOTHER_USER, program_name, unwrap
from shoal.text.paths import normal, within
from shoal_grammar import ParseError, TooComplex, children, nodes, parse

MOST_CHARACTERS, MOST_COMMANDS, MOST_NESTING, MOST_STEPS = 256 * 1024, 1000, 8, 40_000
_LONGEST_FOLDER = 1024

_SEVERITY: Sequence[Kind] = ("neutral", "read-only", "sed", "mutating")
_SINKS = frozenset({"/dev/null", "/dev/stdout", "/dev/stderr", "/dev/fd/1", "/dev/fd/2"})
# Any variable in capitals may change what a program loads or runs, but for these.
_HARMLESS_VARIABLE = re.compile(r"[a-z][a-z0-9_]*(?<!_proxy)|_|LC_[A-Z]+|LANG|TZ|NO_COLOR|TERM|COLUMNS|CI")
_DECLARERS = frozenset({"export", "local", "declare", "readonly", "read", "unset"})
_NUMERIC = re.compile(r"[-+]?\d+|\{-?\d+\.\.-?\d+\}|\$\(\(.*\)\)|\$[?#]|\$\{#\w+\}", re.DOTALL)

_WRAPPER_CODES = {
    **dict.fromkeys(AS_ANOTHER_USER, "privilege"),
    "trap": "shell-state",
    **dict.fromkeys(("nohup", "flock"), "mutating-command"),
}

_MESSAGES = {
    "mutating-command": "{} changes files or other state",
    "writing-option": "{} writes to a file",
    "sed-in-place": "{} edits files in place",
    "interpreter": "{} runs a program, which can do anything",
    "runs-code": "{} can run code that cannot be seen here",
    "network": "{} uses the network",
    "shell-state": "{} changes how later commands run",
    "unknown-command": "{} is not a command whose effects are known",
    "uncertain-argument": "{} may stand for an option that writes or runs something",
    "dynamic-command": "which command {} is depends on an expansion",
    "privilege": "{} runs a command as another user",
    "redirect": "output is redirected to {}",
    "redirect-expansion": "the target of a redirection, {}, depends on an expansion",
    "network-path": "{} is a network path",
    "outside-root": "it writes to {}, which is or may be outside the root",
    "process-substitution": "it uses process substitution",
    "command-substitution": "it uses command substitution",
    "assignment": "it sets {}, which can change what commands do",
    "function": "it defines the function {}",
    "evaluated-variable": "bash would evaluate the value of {}, which can run commands",
    "syntax-error": "it cannot be parsed: {}",
    "too-complex": "it is too large or too deeply nested to analyse",
}
_OPENINGS = {
    "neutral": "This neither reads nor changes files",
    "read-only": "This only reads",
    "sed": "This edits files with sed",
    "mutating": "This may change files or other state",
}


@dataclass(frozen=True, slots=True)
class Reason:
    code: str
    message: str


@dataclass(frozen=True, slots=True)
class AnalyzedCommand:
    """One command that may run. A word of `argv` that depends on an expansion is as it was written."""

    name: str
    argv: list[str]
    kind: Kind


@dataclass(frozen=True, slots=True)
class Analysis:
    kind: Kind
    commands: list[AnalyzedCommand]
    reasons: list[Reason]
    risk_text: str

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def analyze(script: str, *, root: str = "/workspace") -> Analysis:
    """Judge a script that starts in `root`, by its text alone. Names are taken to mean the usual commands."""
    survey = Survey(script, root)
    reasons = list(survey.reasons)
    details = "; ".join(reason.message for reason in reasons[:4]) + ("; and more" if len(reasons) > 4 else "")
    commands = [
        AnalyzedCommand(words[0], words, verdict.kind)
        for argv, verdict in survey.commands
        if (words := [each.text if each.value is None else each.value for each in argv])
    ]
    return Analysis(survey.kind, commands, reasons, f"{_OPENINGS[survey.kind]}{': ' if details else ''}{details}.")


class _OutOfSteps(Exception):
    """The analysis has done as much work as it may."""


class Survey:
    """One pass over a script, which the analysis and the allowlist both read. `tick` may raise to end it."""

    def __init__(self, script: str, root: str, tick: Callable[[], object] = bool) -> None:
        if not isinstance(script, str):
            raise TypeError(f"the script must be a str, not {type(script).__name__}")
        self.commands: list[tuple[Sequence[Argument], Verdict]] = []
        self.reasons: dict[Reason, None] = {}
        self.kind: Kind = "neutral"
        self._root = absolute("root", root)
        self._folders: set[str] | None = {self._root}  # wherever the script may be by now
        self._budget, self._steps, self._outer_tick = MOST_CHARACTERS, 0, tick
        self._numbers: set[str] = set()  # variables that have been given a number
        self._others: set[str] = set()  # those that are ever given something else
        self._evaluated: set[str] = set()
        try:
            self._script(script, 0)
        except (TooComplex, _OutOfSteps):
            self._reason("too-complex")
        for name in sorted(self._evaluated & self._others):
            self._reason("evaluated-variable", name)

    def _reason(self, code: str, subject: str = "", kind: Kind = "mutating") -> None:
        self._worsen(kind)
        self.reasons[Reason(code, _MESSAGES[code].format(" ".join(subject[:100].split())))] = None

    def _tick(self, steps: int = 1) -> None:
        self._outer_tick()
        self._steps += steps
        if self._steps > MOST_STEPS or len(self.commands) > MOST_COMMANDS:
            raise _OutOfSteps

    def _worsen(self, kind: Kind) -> None:
        self.kind = max(self.kind, kind, key=_SEVERITY.index)

    def _script(self, text: str, depth: int) -> None:
        self._budget -= len(text)
        if self._budget < 0 or depth > MOST_NESTING or "\0" in text:
            self._reason("too-complex")
            return
        try:
            tree = parse(text, progress=lambda tokens: self._tick(1024))
        except TooComplex:
            raise
        except ParseError as problem:
            self._reason("syntax-error", problem.message)
            return
        for finding in findings(tree, self._tick) if depth == 0 else ():
            if finding.applies(self._root):
                self.reasons[Reason(finding.code, finding.message)], self.kind = None, "mutating"
        todo: list[nodes.Node] = [tree]
        while todo:
            self._tick()
            self._node(node := todo.pop(), depth)
            todo += children(node)[::-1]

    def _node(self, node: nodes.Node, depth: int) -> None:
        match node:
            case nodes.SimpleCommand(words=words, redirects=redirects) if words:
                first = len(self.commands)
                self._command([argument(word) for word in words], depth)
                if any(_writes(redirect) for redirect in redirects) and first < len(self.commands):
                    argv, verdict = self.commands[first]
                    self.commands[first] = argv, verdict._replace(kind="mutating")
            case nodes.Redirect():
                self._redirect(node)
            case nodes.Assignment(name=name, subscript=subscript, value=value):
                self._assign(name, [value.text if isinstance(value, nodes.Word) else ""])
                self._arithmetic(subscript)
            case nodes.For(name=name, words=words):
                self._assign(name, [word.text for word in words] if words else [""])
            case nodes.ArithmeticFor(start=start, condition=condition, step=step):
                for expression in (start, condition, step):
                    self._arithmetic(expression)
            case nodes.ArithmeticCommand(expression=expression) | nodes.ArithmeticExpansion(expression=expression):
                self._arithmetic(expression)
            case nodes.ArrayElement(subscript=subscript):
                self._arithmetic(subscript)
            case nodes.Parameter():
                self._parameter(node)
            case nodes.Test(operator=operator, operands=operands):
                self._worsen("read-only" if len(operands) == 1 and operator not in ("-n", "-z") else "neutral")
                for operand in operands if operator in ("-eq", "-ne", "-lt", "-le", "-gt", "-ge") else ():
                    self._arithmetic(operand)
                if operator in ("-v", "-R") and not operands[0].text.isidentifier():
                    self._reason("evaluated-variable", operands[0].text)
            case nodes.FunctionDefinition(name=name) | nodes.Coprocess(name=name):
                self._reason("function", name)
            case nodes.ProcessSubstitution():
                self._reason("process-substitution", kind="neutral")
            case nodes.CommandSubstitution(body=body):
                self._reason("command-substitution", kind="neutral" if body is not None else "mutating")
            case nodes.BadSubstitution(message=message):
                self._reason("syntax-error", message)

    def _command(self, argv: Sequence[Argument], depth: int) -> None:
        if not argv or argv[0].value is None or depth > MOST_NESTING:
            self._record(argv, Verdict("mutating", "too-complex" if depth > MOST_NESTING else "dynamic-command"))
            return
        self._tick(len(argv) // 4)
        name, arguments = program_name(argv[0].value), argv[1:]
        wrapped = unwrap(name, arguments)
        if name in _DECLARERS:
            verdict = self._declare(name, arguments)
        elif wrapped is not None and wrapped.opaque:
            verdict = Verdict("mutating", "runs-code")
        elif wrapped is None or name == "find":
            verdict = classify(name, arguments)
        else:
            code = _WRAPPER_CODES.get(name)
            verdict = Verdict("mutating" if code else "neutral" if any(wrapped) else "read-only", code)
        position = len(self.commands)
        self._record(argv, verdict)
        if name in AS_ANOTHER_USER and verdict.code != "privilege":  # even if what it runs cannot be seen
            self._reason("privilege", argv[0].text)
        if name in ("cd", "pushd", "popd"):
            self._move(arguments[-1].value if arguments and name != "popd" else None)
        if wrapped is None:
            return
        if wrapped.login or "PWD" in wrapped.assigned:
            self._move(None)
        for variable in wrapped.assigned:
            self._assign(variable, [""])
        for inner in wrapped.commands:
            self._command(inner, depth + 1)
        for text in wrapped.scripts:
            self._script(text, depth + 1)
        worst = max((inner.kind for _, inner in self.commands[position:]), key=_SEVERITY.index)
        self.commands[position] = argv, verdict._replace(kind=worst)

    def _record(self, argv: Sequence[Argument], verdict: Verdict) -> None:
        self.commands.append((argv, verdict))
        self._worsen(verdict.kind)
        if verdict.code is not None:
            self._reason(verdict.code, f"{argv[0].text if argv else ''} {verdict.detail}", verdict.kind)
        for target in verdict.writes:
            self._write(target)
        for each in argv[1:]:
            if re.match(r"/dev/(tcp|udp)/|(//|\\\\)[\w.-]+[/\\]\w", each.prefix):
                self._reason("network-path", each.text)

    def _declare(self, name: str, arguments: Sequence[Argument]) -> Verdict:
        for each in arguments:
            variable = (each.value or each.text).partition("=")[0]
            if variable.isidentifier() and (each.value is not None or name != "read") and "=(" not in each.prefix:
                self._assign(variable, [each.text.partition("=")[2]])
            elif (name, each.value) != ("read", "-r"):
                return Verdict("mutating", "shell-state", each.text)
        return Verdict("neutral")

    def _assign(self, name: str, values: Sequence[str]) -> None:
        (self._numbers if all(_NUMERIC.fullmatch(value) for value in values) else self._others).add(name)
        if not _HARMLESS_VARIABLE.fullmatch(name) or name.startswith("npm_"):
            self._reason("assignment", name, "neutral" if name == "IFS" else "mutating")

    def _arithmetic(self, expression: nodes.Word | None) -> None:
        """A variable in arithmetic is itself evaluated, so it is safe only if this script made it a number."""
        text = "" if expression is None else re.sub(r"\$\{#\w+(\[[@*]\])?\}|\$[#?]", "0", expression.text)
        if re.search(r"\$(?![A-Za-z_]|\{[A-Za-z_]\w*\}|\(\()|`|\\|\w[$\"']+[\w{]", text):
            self._reason("evaluated-variable", text)
        for name, assigned in re.findall(r"(?<![\w#])([A-Za-z_]\w*)(\s*=(?!=))?", text):
            if assigned:
                self._assign(name, ["0"])
            self._evaluated.add(name)
            if name not in self._numbers and name not in ("RANDOM", "SECONDS", "LINENO"):
                self._others.add(name)

    def _parameter(self, parameter: nodes.Parameter) -> None:
        subscript = parameter.subscript
        whole = subscript is not None and subscript.text in ("@", "*")
        if parameter.operator == "@P" or (parameter.prefix == "!" and not whole):
            self._reason("evaluated-variable", parameter.name)
        if parameter.operator in ("=", ":="):
            self._assign(parameter.name, [""])
        for expression in (None if whole else subscript, *(parameter.operands if parameter.operator == ":" else ())):
            self._arithmetic(expression)

    def _redirect(self, redirect: nodes.Redirect) -> None:
        if isinstance(redirect.descriptor, str):
            self._reason("assignment", redirect.descriptor)
        target = argument(redirect.target)
        if redirect.operator.startswith("<<") or _is_process(redirect.target):
            return
        if target.value is None:
            self._reason("redirect-expansion", target.text)  # even for input, since it may be /dev/tcp
        if re.match(r"/dev/(tcp|udp)/|//[\w.-]+/", target.prefix):
            self._reason("network-path", target.text)
        if _writes(redirect):
            self._reason("redirect", target.text)
            self._write(target)
        elif redirect.operator == "<":
            self._worsen("read-only")

    def _move(self, target: str | None) -> None:
        if target is None or target == "-" or self._folders is None or len(self._folders) > 16:
            self._folders = None
        else:
            self._folders |= {normal(folder, target) for folder in self._folders}
            if max(map(len, self._folders)) > _LONGEST_FOLDER:
                self._folders = None

    def _write(self, target: Argument) -> None:
        folders = ["/"] if target.prefix.startswith("/") else self._folders
        inside = folders is not None and (target.value is not None or not re.search(r"[$`]|\.\.", target.text))
        for folder in folders or ():
            self._tick()
            path = normal(folder, target.prefix)
            inside = inside and (within(path, self._root) or path in _SINKS)
        if not inside:
            self._reason("outside-root", target.text)


def _is_process(word: nodes.Word) -> bool:
    return len(word.parts) == 1 and isinstance(word.parts[0], nodes.ProcessSubstitution)


def _writes(redirect: nodes.Redirect) -> bool:
    target = argument(redirect.target).value
    duplicates = redirect.operator == ">&" and re.fullmatch(r"[12]|-", target or "")
    return ">" in redirect.operator and not duplicates and target not in _SINKS and not _is_process(redirect.target)
