"""The `@command` decorator, which turns an annotated function into a program with options and --help."""

from __future__ import annotations

import errno
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from shoal.commands.declaration import DECLARED, Effect, declare
from shoal.commands.kit.errors import Failure, UsageError, quote_if_needed, reason, say, tell, warn
from shoal.commands.kit.options import Action, Option, Options, Parser
from shoal.kernel import Process
from shoal.text.paths import base_name

Operands = list[str]
_INERT, _HELP, _VERSION = "<inert>", "<help>", "<version>"
_LONGEST_WORD = 1 << 17


class Syntax(NamedTuple):
    """How a command reads its arguments, and what it says of bad ones.

    trouble:  the status after a bad option or a `Failure`.
    misused:  the status after a `UsageError`, if that is another.
    permute:  whether options may follow operands.
    abbreviate: whether a long option may be cut short.
    raw:      the command parses its own arguments, but for a lone --help or --version.
    own_version: a raw command answers --version too, since scripts read its number.
    inert:    options that have nothing to do in a sandbox, such as "-u -S,--buffer-size=" (`=` takes an argument).
    rewrite:  turns obsolete syntax into options.
    short:    "h" and "V" if the original has those for --help and --version.
    advice:   what the original prints before "Try --help".
    """

    trouble: int = 1
    misused: int | None = None
    permute: bool = True
    abbreviate: bool = True
    raw: bool = False
    own_version: bool = False
    inert: str = ""
    rewrite: Callable[[list[str]], list[str]] | None = None
    short: str = ""
    advice: str = ""


class Utility:
    """A program made from a function of a process, its operands and its options."""

    def __init__(self, function: Callable[..., int], name: str, summary: str, usage: str, syntax: Syntax) -> None:
        self.function, self.name, self.summary, self.usage, self.syntax = function, name, summary, usage, syntax
        self.variant_of: str | None = None
        self._parser: Parser | None = None
        self._holder: type[Options] | None = None

    def variant(self, name: str, summary: str, *preset: str, effect: Effect) -> Utility:
        """Declare the same command under another name, with some options given already."""
        rewrite = self.syntax.rewrite or list
        syntax = self.syntax._replace(rewrite=lambda words: [*preset, *rewrite(words)], short="")
        variant = Utility(self.function, name, summary, self.usage, syntax)
        variant.variant_of = self.name
        declare(name, effect, module=self.function.__module__)(variant)
        return variant

    @property
    def parser(self) -> Parser:
        if self._parser is None:
            self._parser = Parser(self._actions(), self.syntax.permute, self.syntax.abbreviate)
        return self._parser

    def _actions(self) -> Iterator[Action]:
        annotations = dict(self.function.__annotations__)
        holder = annotations.get("options")
        if isinstance(holder, type) and issubclass(holder, Options):
            self._holder = holder
            for base in reversed(holder.__mro__):
                annotations.update(getattr(base, "__annotations__", {}))
        for target, annotation in annotations.items():
            for option in getattr(annotation, "__metadata__", ()):
                yield Action(target, annotation.__origin__, option)
        for spellings in self.syntax.inert.split():
            kind = str if spellings.endswith("=") else bool
            names = spellings.rstrip("=").split(",")
            yield Action(_INERT, kind, Option(*names, help="accepted; it would change nothing here"))
        for target, letter, name in ((_HELP, "h", "help"), (_VERSION, "V", "version")):
            short = [f"-{letter}"] if letter in self.syntax.short else []
            yield Action(
                target,
                bool,
                Option(*short, f"--{name}", help="show this help" if letter == "h" else "show the version"),
            )

    def help(self, name: str = "") -> str:
        lines = [f"Usage: {name or self.name} {self.usage}".rstrip(), self.summary, ""]
        if details := self.function.__doc__:
            lines += [line.strip() for line in details.strip().splitlines()] + [""]
        lines += [f"  {spelling:<30}  {meaning}" for spelling, meaning in self.parser.help_rows()]
        return "\n".join(lines)

    def __call__(self, process: Process) -> int:
        try:
            words = list(process.argv[1:])
            if sum(map(len, words)) > _LONGEST_WORD:
                _check_lengths(process, words)
            if self.syntax.rewrite:
                words = self.syntax.rewrite(words)
            values: dict[str, Any] = {}
            if not self.syntax.raw or words == ["--help"] or (words == ["--version"] and not self.syntax.own_version):
                values, words = (self._parser or self.parser).parse(words, process.tick)
            if _HELP in values or _VERSION in values:
                name = base_name(process.argv[0])
                name = name if name in DECLARED and DECLARED[name][1] is self else self.name
                version = f"{name} (shoal, GNU-compatible)"  # Scripts look for "GNU" in both.
                say(process, f"{self.help(name)}\n\n{version}" if _HELP in values else version)
                return 0
            values.pop(_INERT, None)
            if self._holder is None:
                return self.function(process, words, **values)
            options = self._holder()
            options.__dict__ = values
            return self.function(process, words, options)
        except Failure as failure:
            if str(failure):
                warn(process, str(failure))
            if isinstance(failure, UsageError):
                tell(
                    process, f"{self.syntax.advice}Try '{self.variant_of or self.name} --help' for more information.\n"
                )
                if failure.status is None and self.syntax.misused is not None:
                    return self.syntax.misused
            return self.syntax.trouble if failure.status is None else failure.status
        except OSError as error:
            subject = quote_if_needed(error.filename) if isinstance(error.filename, str) else _direction(process, error)
            warn(process, f"{subject}: {reason(error)}")
        except RecursionError:
            warn(process, "input is nested too deeply")
        except MemoryError:
            warn(process, "memory exhausted")
        return self.syntax.trouble


def _check_lengths(process: Process, words: list[str]) -> None:
    """Linux passes no argument of over 128 KiB, so a command may work on one without a tick or a charge."""
    most = max(_LONGEST_WORD, process.call.ceilings.argument_bytes // 32)
    if max(map(len, words)) > most:
        process.call.note_limit("argument_bytes")
        raise Failure(f"Argument list too long: one argument may have at most {most} characters", 126)


def command(
    names: str,
    summary: str,
    usage: str = "[OPTION]... [FILE]...",
    *,
    effect: Effect,
    destroys: bool = False,
    **syntax: Any,
) -> Callable[[Callable[..., int]], Utility]:
    """Declare a command. Its module must not use `from __future__ import annotations`, as options are read from them.

    The function takes the process, the operands, and then either one annotated parameter for each option,
    or a parameter `options` whose type is a subclass of `Options`. Its docstring becomes part of --help.
    The other keywords are the fields of `Syntax`.
    """

    def made(function: Callable[..., int]) -> Utility:
        utility = Utility(function, names.split()[0], summary, usage, Syntax(**syntax))
        declare(names, effect, destroys=destroys, module=function.__module__)(utility)
        return utility

    return made


def _direction(process: Process, error: OSError) -> str:
    """Of an error that names no file, and so is one of stdin or of stdout."""
    closed = error.errno == errno.EBADF and not (0 in process.fds and process.fds[0].readable)
    return "read error" if closed or error.errno == errno.EISDIR else "write error"
