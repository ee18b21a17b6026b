"""The `@command` decorator, which turns an annotated function into a program with options and --help."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from shoal.commands.kit.errors import Failure, UsageError, quote_if_needed, reason, say, tell, warn
from shoal.commands.kit.options import Action, Option, Options, Parser

if TYPE_CHECKING:
    from shoal.kernel import Process

Operands = list[str]
_INERT, _HELP, _VERSION = "<inert>", "<help>", "<version>"
# Where the original has these short forms too. Elsewhere they mean something else, or are refused.
_SHORT_HELP = ("awk", "bc", "bzip2", "column", "getopt", "gzip", "hexdump", "rg", "unzip", "xxd", "xz", "zip")
_SHORT_VERSION = ("awk", "bzip2", "column", "getopt", "grep", "gzip", "hexdump", "rg", "xz")


class Command:
    """A program made from a function of a process, its operands and its options."""

    def __init__(
        self,
        function: Callable[..., int],
        name: str,
        summary: str,
        usage: str,
        trouble: int,
        permute: bool,
        raw: bool,
        inert: str,
        rewrite: Callable[[list[str]], list[str]] | None,
    ) -> None:
        self.function, self.name, self.summary, self.usage = function, name, summary, usage
        self.trouble, self.permute, self.raw, self.inert, self.rewrite = trouble, permute, raw, inert, rewrite
        self.variant_of: str | None = None
        self._parser: Parser | None = None
        self._holder: type[Options] | None = None

    def variant(self, name: str, summary: str, *preset: str) -> Command:
        """The same command under another name, with some options given already."""
        rewrite = self.rewrite or list
        settings = (self.usage, self.trouble, self.permute, self.raw, self.inert)
        variant = Command(self.function, name, summary, *settings, lambda words: [*preset, *rewrite(words)])
        variant.variant_of = self.name
        return variant

    @property
    def parser(self) -> Parser:
        if self._parser is None:
            self._parser = Parser(self._actions(), self.permute)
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
        for spellings in self.inert.split():
            kind = str if spellings.endswith("=") else bool
            names = spellings.rstrip("=").split(",")
            yield Action(_INERT, kind, Option(*names, help="accepted; it would change nothing here"))
        yield Action(_HELP, bool, Option(*["-h"] * (self.name in _SHORT_HELP), "--help", help="show this help"))
        yield Action(
            _VERSION, bool, Option(*["-V"] * (self.name in _SHORT_VERSION), "--version", help="show the version")
        )

    def help(self) -> str:
        lines = [f"Usage: {self.name} {self.usage}".rstrip(), self.summary, ""]
        if details := self.function.__doc__:
            lines += [line.strip() for line in details.strip().splitlines()] + [""]
        lines += [f"  {spelling:<30}  {meaning}" for spelling, meaning in self.parser.help_rows()]
        return "\n".join(lines)

    def _advice(self) -> str:
        name = self.variant_of or self.name
        lead = {"grep": f"Usage: grep {self.usage}\n", "diff": "diff: ", "cmp": "cmp: ", "patch": "patch: "}
        return f"{lead.get(name, '')}Try '{name} --help' for more information.\n"

    def __call__(self, process: Process) -> int:
        try:
            words = list(process.argv[1:])
            if self.rewrite:
                words = self.rewrite(words)
            values: dict[str, Any] = {}
            if not self.raw or words in (["--help"], ["--version"]):
                values, words = (self._parser or self.parser).parse(words)
            if _HELP in values or _VERSION in values:
                say(process, self.help() if _HELP in values else f"{self.name} (shoal, GNU-compatible)")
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
                tell(process, self._advice())
            return self.trouble if failure.status is None else failure.status
        except OSError as error:
            subject = quote_if_needed(error.filename) if isinstance(error.filename, str) else "write error"
            warn(process, f"{subject}: {reason(error)}")
        except RecursionError:
            warn(process, "input is nested too deeply")
        except (MemoryError, OverflowError):
            warn(process, "memory exhausted")
        return self.trouble


def command(
    name: str,
    summary: str,
    usage: str = "[OPTION]... [FILE]...",
    *,
    trouble: int = 1,
    permute: bool = True,
    raw: bool = False,
    inert: str = "",
    rewrite: Callable[[list[str]], list[str]] | None = None,
) -> Callable[[Callable[..., int]], Command]:
    """Declare a command. Its module must not use `from __future__ import annotations`, as options are read from them.

    The function takes the process, the operands, and then either one annotated parameter for each option,
    or a parameter `options` whose type is a subclass of `Options`. Its docstring becomes part of --help.

    trouble:  the status after a bad option or a `Failure`.
    permute:  whether options may follow operands.
    raw:      the command parses its own arguments.
    inert:    options that have nothing to do in a sandbox, such as "-u -S,--buffer-size=" (`=` takes an argument).
    rewrite:  turns obsolete syntax into options.
    """
    return lambda function: Command(function, name, summary, usage, trouble, permute, raw, inert, rewrite)
