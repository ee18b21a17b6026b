"""Searches a run of a folder's small text files, and writes once: a fast path beside grep's search of each file."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from shoal.commands.kit import Visit, inside
from shoal.commands.search.printer import Printer
from shoal.commands.search.scanner import Scanner, is_undecodable
from shoal.kernel import BLOCK
from shoal.kernel.bulk import read_files
from shoal.kernel.host_reading import HeldFolder


class RunSearch:
    """`report` is "lines", "count", or "with" or "without" for the names of files. With none, a match ends the run."""

    def __init__(
        self,
        scanner: Scanner,
        printer: Printer,
        report: str | None,
        shows_names: bool,
        wants: Callable[[str], bool] | None,
        held: HeldFolder,
    ) -> None:
        self.matched = False
        self._scanner, self._printer, self._report, self._shows_names = scanner, printer, report, shows_names
        self._wants, self._held = wants, held
        self._find = scanner.matcher.find_others if scanner.invert else scanner.matcher.find
        self._prefix = ""
        self._pending: list[str] = []
        self._length = 0

    def search(self, folder: Visit, names: Sequence[str]) -> int:
        """How many of these files, from the first, it has dealt with."""
        self._prefix, self._pending, self._length = inside(folder.path, ""), [], 0
        done = read_files(self._scanner.matcher.process, folder.path or ".", names, self._wants, self._take, self._held)
        if self._pending:
            self._printer.output.write(self._scanner.charset.encode("".join(self._pending)))
        return done

    def _take(self, name: str, data: bytes) -> bool:
        scanner, report = self._scanner, self._report
        lines: list[str] = []
        indexes: list[int] = []
        if data and not scanner.rules_out(data):
            text = scanner.charset.decode(data).removesuffix("\n")
            if report is None or self._length > BLOCK or 0 in data or is_undecodable(text):
                return False
            lines, indexes = self._find(text, scanner.numbered)
        if lines:
            self.matched = True
        elif report not in ("count", "without"):
            return True
        if shown := self._shown(scanner.charset.from_argument(self._prefix + name), lines, indexes):
            self._pending.append(shown)
            self._length += len(shown)
        return True

    def _shown(self, path: str, lines: list[str], indexes: list[int]) -> str:
        printer, name = self._printer, path if self._shows_names else None
        if self._report == "lines":
            return printer.plain_rows(name, lines, indexes, 1)
        if self._report == "count":
            return f"{printer.prefix(name, ':')}{len(lines)}\n"
        return path + (printer.name_end or "\n") if bool(lines) == (self._report == "with") else ""
