"""The options of one subcommand of pip, uv or apt, declared as a command's are."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

from shoal.commands.kit import Option, Options
from shoal.commands.kit.options import Action, Parser
from shoal.kernel import Process


class Grammar:
    """A class of options lists in `inert` those that have nothing to do in a sandbox, as `Syntax.inert` does."""

    def __init__(self, holder: type[Options], *, permute: bool = True) -> None:
        self._holder, self._permute = holder, permute

    @cached_property
    def parser(self) -> Parser:
        return Parser(self._actions(), self._permute)

    def _actions(self) -> Iterator[Action]:
        for base in reversed(self._holder.__mro__):
            for target, annotation in getattr(base, "__annotations__", {}).items():
                for option in getattr(annotation, "__metadata__", ()):
                    yield Action(target, annotation.__origin__, option)
            for spellings in vars(base).get("inert", "").split():
                option = Option(*spellings.rstrip("=").split(","), help="accepted; it would change nothing here")
                yield Action("_inert", str if spellings.endswith("=") else bool, option)

    def parse(self, process: Process, words: Sequence[str]) -> tuple[list[str], Any]:
        """The operands and the options. Raises `UsageError`."""
        values, operands = self.parser.parse(words, process.tick)
        options = self._holder()
        vars(options).update(values)
        return operands, options


class Subcommand(Grammar):
    """`run` takes the process, the operands and `options`, whose type says which. Its docstring is the summary."""

    def __init__(self, run: Callable[[Process, list[str], Any], int], usage: str = "", *, permute: bool = True) -> None:
        super().__init__(run.__annotations__["options"], permute=permute)
        self.run, self.usage, self.summary = run, usage, (run.__doc__ or "").strip()

    def help(self, name: str) -> str:
        rows = [f"  {spelling:<34}  {meaning}" for spelling, meaning in self.parser.help_rows()]
        return "\n".join([f"Usage: {name} [options] {self.usage}".rstrip(), self.summary, "", *rows])


def overview(usage: str, subcommands: dict[str, Subcommand]) -> str:
    rows = [f"  {name:<16}{each.summary}" for name, each in subcommands.items()]
    return "\n".join([f"Usage: {usage}", "", "Commands:", *rows])
