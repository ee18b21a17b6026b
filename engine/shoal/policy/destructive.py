"""The patterns that are almost never meant: wiping the root or home, fork bombs, and code run unseen."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from shoal.kernel.system import HOME, ROOT_HOME
from shoal.policy.arguments import UNKNOWN, Argument, as_code, guesses, known
from shoal.policy.inert import INERT
from shoal.policy.wrappers import SHELLS, WRAPPERS, unwrap
from shoal.text.globs import compile_glob
from shoal.text.paths import normal
from shoal_grammar import ParseError, children, nodes, parse, walk

_BLOCK_DEVICE = re.compile(r"/dev/((sd|hd|vd|xvd)[a-z]+\d*|(nvme|mmcblk|md|loop|dm-|r?disk)\d\w*|(mapper|disk)/.+)")
_DEVICE_WRITERS = frozenset({"tee", "shred", "wipefs", "mkswap", "blkdiscard", "mke2fs", "truncate"})
_MOVERS = frozenset({"cd", "pushd", "popd"})
_DECLARERS = frozenset({"export", "declare", "local", "readonly", "unset", "read"})
# With `mkfs*`, all the commands that the scan has anything to say about.
_NOTED = WRAPPERS | _DEVICE_WRITERS | _MOVERS | _DECLARERS | {"rm", "find", "dd", "cp"}
_NAME = re.compile(r"(?!mkfs)[\w.:-]+", re.ASCII)
_HOMES = [home[1:].split("/") for home in (HOME, ROOT_HOME)]
_OWN_FOLDER = frozenset({nodes.Subshell, nodes.CommandSubstitution, nodes.FunctionDefinition})
_ONLY_COMMANDS = frozenset({nodes.Sequence, nodes.AndOr, nodes.Group, nodes.If, nodes.Branch, nodes.While})
_MOST_NESTING = 8
_MOST_CHARACTERS = 100_000  # of one command, once its variables and braces are expanded
_MOST_VARIABLES = 1000


class Finding(NamedTuple):
    """With `relative`, it holds only if that path, from the folder in which the script starts, is the root or home."""

    code: str
    message: str
    relative: str | None = None

    def applies(self, cwd: str | None) -> bool:
        return self.relative is None or (cwd is not None and _precious(posixpath.join(cwd, self.relative)))


def findings(script: nodes.Node, tick: Callable[[], object] = bool) -> tuple[Finding, ...]:
    """`tick` is called at each step, and may raise."""
    scan = _Scan(tick)
    scan.script(script, 0)
    return tuple(scan.found)


def _precious(path: str) -> bool:
    """Whether a path or glob takes in the whole root, or the whole of a home folder."""
    steps = [step for step in normal("/", path).split("/") if step]
    while steps and not steps[-1].strip("*?") and "*" in steps[-1]:
        steps.pop()
    return any(
        len(steps) <= len(home) and all(compile_glob(step[:64]).matches(home[at]) for at, step in enumerate(steps))
        for home in _HOMES
    )


def _is_passed_over(name: str) -> bool:
    """Whether a command's first word, as written, shows that its arguments need not be guessed."""
    return name in INERT or (name not in _NOTED and _NAME.fullmatch(name) is not None)


class _Scan:
    """Goes through the commands in the order written, following `cd` and plain assignments as if every one ran."""

    def __init__(self, tick: Callable[[], object]) -> None:
        self._tick = tick
        self.found: dict[Finding, None] = {}
        self._variables = {"HOME": HOME}
        self._cwd: str | None = "."

    def _report(self, code: str, message: str, relative: str | None = None) -> None:
        if len(self.found) < 32 or (relative is None and len(self.found) < 64):
            self.found[Finding(code, message, relative)] = None

    def _parsed(self, tokens: int) -> None:
        self._tick()

    def script(self, script: nodes.Node, depth: int) -> None:
        functions: list[nodes.FunctionDefinition] = []
        todo: list[nodes.Node | str | None] = [script]
        while todo:
            self._tick()
            node = todo.pop()
            if type(node) is nodes.SimpleCommand:
                assignments, words, redirects, _ = node
                if not words or not _is_passed_over(words[0].text):
                    self._simple(node, depth)
                if redirects:
                    todo += redirects[::-1]
                for word in words[::-1]:
                    if ("(" in word.text or "`" in word.text) and word.may_hold_commands():
                        todo.append(word)
                for assignment in assignments[::-1]:
                    if assignment.subscript or type(assignment.value) is not nodes.Word:
                        todo.append(assignment)
                    elif assignment.value.may_hold_commands():
                        todo.append(assignment.value)
                continue
            if node is None or isinstance(node, str):
                self._cwd = node  # the end of a subshell
                continue
            if type(node) in _ONLY_COMMANDS:
                todo += children(node)[::-1]
                continue
            if type(node) in _OWN_FOLDER:
                todo.append(self._cwd)
            if type(node) is nodes.Pipeline:
                self._pipeline(node)
            elif type(node) is nodes.Redirect and ">" in node.operator:
                self._device(guesses(node.target, self._variables) or [])
            elif type(node) is nodes.FunctionDefinition:
                functions.append(node)
                self._cwd = None  # it runs wherever it is called
            elif type(node) is nodes.For:
                self._variables.pop(node.name, None)
            todo += nodes.command_children(node)[::-1]
        if functions and (name := _fork_bomb(functions, self._tick)):
            self._report("fork-bomb", f"the function {name} starts copies of itself without end")

    def _fields(self, command: nodes.SimpleCommand) -> list[str | None]:
        """None stands for what cannot be guessed."""
        found: list[str | None] = []
        room = _MOST_CHARACTERS
        for word in command.words:
            self._tick()
            fields = guesses(word, self._variables)
            found += [None] if fields is None else fields
            if (room := room - (sum(map(len, fields)) + 16 * len(fields) if fields else 16)) < 0:
                return [*found, None]
        return found

    def _arguments(self, command: nodes.SimpleCommand) -> list[Argument]:
        return [UNKNOWN if field is None else known(field) for field in self._fields(command)]

    def _commands(self, argv: Sequence[Argument], depth: int = 0) -> Iterator[tuple[str, Sequence[Argument]]]:
        """A command and those that it wraps, each as its name and arguments."""
        if argv and argv[0].value is not None and depth < _MOST_NESTING:
            self._tick()
            name = posixpath.basename(argv[0].value)
            yield name, argv[1:]
            wrapped = unwrap(name, argv[1:])
            for inner in wrapped.commands if wrapped else ():
                yield from self._commands(inner, depth + 1)

    def _simple(self, command: nodes.SimpleCommand, depth: int) -> None:
        if not command.words:
            self._assign(command.assignments)
            return
        if command.words[0].text in _DECLARERS:
            self._command(command.words[0].text, self._fields(command)[1:])
            return
        if _hides_behind_ifs(command.words[0]):
            self._report("ifs-obfuscation", "a command is spelled with $IFS, which hides what it is")
        cwd, login = self._cwd, False
        for name, arguments in self._commands(self._arguments(command)):
            self._command(name, [each.value for each in arguments])
            wrapped = unwrap(name, arguments)
            if wrapped and wrapped.login:
                self._cwd, login = ROOT_HOME, True
            for text in wrapped.scripts if wrapped and depth < _MOST_NESTING else ():
                with suppress(ParseError):
                    self.script(parse(as_code(text), progress=self._parsed), depth + 1)
            if name in SHELLS or name in ("eval", "source", ".", "su", "runuser"):
                self._fed(_code_words(name, command))
        if login:
            self._cwd = cwd

    def _assign(self, assignments: Sequence[nodes.Assignment]) -> None:
        for assignment in assignments:
            value = guesses(assignment.value, self._variables) if isinstance(assignment.value, nodes.Word) else None
            self._variables.pop(assignment.name, None)
            plain = not assignment.append and assignment.subscript is None
            if value and plain and len(self._variables) < _MOST_VARIABLES:
                self._variables[assignment.name] = " ".join(value)[:4097]

    def _command(self, name: str, words: list[str | None]) -> None:
        options = [word for word in words if word and word.startswith("-")]
        operands = [word for word in words if word and not word.startswith("-")]
        if name in _MOVERS:
            target = None if None in words or "-" in words or name == "popd" else operands[0] if operands else "~"
            target = self._variables.get("HOME") if target == "~" else target
            lost = target is None or (self._cwd is None and not target.startswith("/"))
            self._cwd = None if lost else posixpath.join(self._cwd or "", target or "")[:4096]
        elif name in _DECLARERS:
            for variable, equals, value in (operand.partition("=") for operand in operands):
                self._variables.pop(variable, None)
                self._variables.update({variable: value} if equals and len(self._variables) < _MOST_VARIABLES else {})
            if None in words:
                self._variables.clear()
        elif name == "rm" and any(map(_is_recursive, options)):
            self._removal(operands)
        elif name == "find" and _find_removes_all(words):
            starts = words[: next(index for index, word in enumerate(words) if word and word.startswith("-"))]
            self._removal([word for word in starts if word] if starts else ["."])
        elif name == "dd":
            self._device([word[3:] for word in operands if word.startswith("of=")])
        elif name in _DEVICE_WRITERS or name.startswith("mkfs") or name == "cp":
            self._device(operands[-1:] if name == "cp" else operands)

    def _removal(self, paths: Sequence[str]) -> None:
        message = "this would remove the root or the home folder, with all that is in it"
        for path in paths:
            self._tick()
            if path.startswith("/") or self._cwd is not None:
                full = posixpath.normpath(posixpath.join(self._cwd or "", path))
                if not full.startswith("/"):
                    if full.rpartition("/")[2].strip("*?") in ("", ".", "..", "home", "user", "root"):
                        self._report("recursive-removal", message, full)
                elif _precious(full):
                    self._report("recursive-removal", message)

    def _device(self, paths: Sequence[str]) -> None:
        for path in paths:
            if path.startswith("/") and _BLOCK_DEVICE.fullmatch(normal("/", path)):
                self._report("block-device-write", f"this writes to the disk {path}")

    def _pipeline(self, pipeline: nodes.Pipeline) -> None:
        for index, stage in reversed(list(enumerate(pipeline.commands))):
            while isinstance(stage, nodes.Group | nodes.Subshell):
                stage = stage.body
            if not isinstance(stage, nodes.SimpleCommand) or (stage.words and _is_passed_over(stage.words[0].text)):
                continue
            if any(_runs_its_input(name, arguments) for name, arguments in self._commands(self._arguments(stage))):
                self._fed(pipeline.commands[:index])
                return

    def _fed(self, sources: Sequence[nodes.Node]) -> None:
        """These give a shell its code."""
        for node in (node for source in sources for node in walk(source)):
            self._tick()
            argv = self._arguments(node) if isinstance(node, nodes.SimpleCommand) else []
            for name, arguments in self._commands(argv):
                if name in ("curl", "wget", "nc", "ncat"):
                    self._report("download-to-shell", f"what {name} downloads would run unseen; save and read it first")
                elif _decodes(name, [each.value or "" for each in arguments]):
                    self._report("decode-to-shell", f"what {name} decodes would run unseen; write the commands out")


def _is_recursive(option: str) -> bool:
    if option.startswith("--"):
        return len(option) > 2 and "--recursive".startswith(option)
    return "r" in option.lower()


def _find_removes_all(words: list[str | None]) -> bool:
    """`find` with a removal, and no test that narrows it."""
    unselective = {"-delete", "-exec", "-execdir", "-depth", "-mindepth", "-maxdepth", "-xdev", "-type", "-print"}
    own = words[: words.index("-exec") + 1] if "-exec" in words else words
    removes = "-delete" in own or ("-exec" in own and "rm" in [posixpath.basename(word or "") for word in words])
    return removes and None not in own and all(word in unselective for word in own if word and word.startswith("-"))


def _hides_behind_ifs(word: nodes.Word) -> bool:
    return len(word.parts) > 1 and any(isinstance(part, nodes.Parameter) and part.name == "IFS" for part in word.parts)


def _runs_its_input(name: str, arguments: Sequence[Argument]) -> bool:
    words = [each.value or "?" for each in arguments]
    if (wrapped := unwrap(name, arguments)) and wrapped.reads_code:
        return True
    if name in ("source", "."):
        return words[:1] in (["/dev/stdin"], ["/dev/fd/0"])
    letters = "".join(word[1:] for word in words if word.startswith("-") and not word.startswith("--"))
    operands = [word for word in words if not word.startswith("-") and word not in ("/dev/stdin", "pipefail")]
    return name in SHELLS and "n" not in letters and ("s" in letters or ("c" not in letters and not operands))


def _code_words(name: str, command: nodes.SimpleCommand) -> list[nodes.Node]:
    """The parts of a shell's command line that are code, not data for a script."""
    words = command.words[1:]
    if name in ("su", "runuser"):
        words = tuple(word for before, word in pairwise(command.words) if before.text in ("-c", "-lc", "--command"))
    elif name != "eval":
        at = next((n for n, word in enumerate(command.words) if posixpath.basename(word.constant() or "") == name), 0)
        words = tuple(word for word in command.words[at + 1 :] if not word.text.startswith("-"))[:1]
    return [*words, *(redirect for redirect in command.redirects if not words and redirect.operator[0] == "<")]


def _decodes(name: str, words: list[str]) -> bool:
    short = "".join(word for word in words if word.startswith("-") and not word.startswith("--")).lower()
    if name in ("base64", "base32", "basenc", "openssl"):
        return "d" in short or any(len(word) > 2 and "--decode".startswith(word) for word in words)
    return (name == "xxd" and "r" in short) or name == "uudecode"


def _fork_bomb(functions: Sequence[nodes.FunctionDefinition], tick: Callable[[], object]) -> str | None:
    """A function that, with nothing to stop it, reaches itself again in two processes at once."""
    # Finding the ways out takes a look at every word, so it waits until there seems to be a bomb without them.
    if not _multiplying({each.name: _unconditional_calls(each.body, tick, None) for each in functions}, tick):
        return None
    return _multiplying({each.name: _unconditional_calls(each.body, tick, _may_leave) for each in functions}, tick)


def _multiplying(calls: dict[str, list[tuple[str, bool]]], tick: Callable[[], object]) -> str | None:
    callers: dict[str, set[str]] = {}
    for name, made in calls.items():
        for callee, _ in made:
            callers.setdefault(callee, set()).add(name)
    for name, made in calls.items():
        leading_here, todo = {name}, [name] if any(forked for _, forked in made) else []
        while todo:
            tick()
            found = callers.get(todo.pop(), set()) - leading_here
            todo += found
            leading_here |= found
        again = [forked for callee, forked in made if callee in leading_here]
        if len(again) > 1 and any(again):
            return name
    return None


def _may_leave(node: nodes.Node) -> bool:
    return any(word.text in ("return", "exit") for word in nodes.words_in(node))


def _unconditional_calls(
    body: nodes.Node, tick: Callable[[], object], may_leave: Callable[[nodes.Node], bool] | None
) -> list[tuple[str, bool]]:
    """Each command that is sure to be reached, and whether it is in a process of its own."""
    found: list[tuple[str, bool]] = []
    todo = [(body, False)]
    for _ in range(1000):  # a bomb is short
        if not todo:
            break
        tick()
        node, forked = todo.pop()
        if isinstance(node, nodes.SimpleCommand):
            found += [(word.constant() or "", forked) for word in node.words[:1]]
        elif isinstance(node, (nodes.If, nodes.Case, nodes.AndOr)):
            if may_leave is not None and may_leave(node):
                break
        elif isinstance(node, nodes.While) and isinstance(test := node.condition, nodes.SimpleCommand):
            todo += [(node.body, forked)] * 2 * (bool(test.words) and test.words[0].text in (":", "true"))
        elif isinstance(node, (nodes.Sequence, nodes.Group, nodes.Subshell, nodes.Redirected)):
            todo += [(child, forked) for child in children(node)[::-1]]
        elif isinstance(node, (nodes.Background, nodes.Pipeline)):
            todo += [(child, True) for child in children(node)[::-1]]
    return found
