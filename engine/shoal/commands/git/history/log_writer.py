"""Writing commits one after another, with their diffs, beside a graph if there is one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain

from shoal.commands.git.diffs.combined import Combined, combined_paths, combined_text
from shoal.commands.git.diffs.pairs import Pair, tree_pairs
from shoal.commands.git.diffs.report import refined, report
from shoal.commands.git.diffs.settings import DiffSettings
from shoal.commands.git.history.graph import Graph
from shoal.commands.git.history.pretty import Pretty, Shown
from shoal.commands.git.options import Given
from shoal.commands.git.repository import Repository
from shoal.commands.git.store.objects import Commit
from shoal.commands.git.worktree.pathspec import Pathspec
from shoal.text.codec import encode

MERGE_DIFF_OPTIONS = "m c cc diff-merges="
_MERGE_STYLES = {
    "m": "separate",
    "on": "separate",
    "1": "first-parent",
    "c": "combined",
    "cc": "dense-combined",
    "none": "off",
}


class LogWriter:
    """`merges` is how a merge's diff is shown by default."""

    def __init__(
        self, repo: Repository, given: Given, pretty: Pretty, settings: DiffSettings, merges: str = "off"
    ) -> None:
        self._repo, self._git, self._pretty, self._settings = repo, repo.git, pretty, settings
        self.graph = Graph(repo.git) if "graph" in given else None
        chosen = given.last("m", "c", "cc", "diff-merges")
        style = given.text("diff-merges") if chosen == "diff-merges" else chosen
        if "first-parent" in given and style in (None, "m"):
            style = "first-parent"
        self._merges = "off" if given.denied("diff-merges") else _MERGE_STYLES.get(style or "", style or merges)
        if (
            chosen in ("c", "cc", "diff-merges")
            and self._merges != "off"
            and not settings.formats
            and not settings.is_silent
        ):
            settings.formats.add("patch")
        self._end = "\0" if "z" in given else "\n"
        self.has_written = False
        self._ended_line = True
        self.found_changes = False

    def pairs(self, commit: Commit, parent: str | None, spec: Pathspec) -> list[Pair]:
        old = self._repo.tree_of(parent)
        return refined(self._repo, self._settings, tree_pairs(self._repo, old, commit.tree, spec), old)

    def has_changes(self, commit: Commit, spec: Pathspec) -> bool:
        parents = commit.parents[: 1 if self._merges == "first-parent" else None] or (None,)
        return (len(parents) == 1 or self._merges != "off") and any(self.pairs(commit, each, spec) for each in parents)

    def write(self, shown: Shown, spec: Pathspec) -> None:
        commit, settings = shown.commit, self._settings
        if not settings.formats or (len(commit.parents) > 1 and self._merges == "off"):
            self.entry(shown)
        elif len(commit.parents) < 2 or self._merges == "first-parent":
            self.with_pairs(shown, self.pairs(commit, commit.parents[0] if commit.parents else None, spec))
        elif self._merges == "separate":
            diffs = [(parent, pairs) for parent in commit.parents if (pairs := self.pairs(commit, parent, spec))]
            for parent, pairs in diffs or [("", [])]:
                self.with_pairs(shown._replace(against=parent), pairs)
        else:
            each = [self.pairs(commit, parent, spec) for parent in commit.parents]
            self.entry(shown, self._combined(each[0], combined_paths(each)), "\n" if self._pretty.template else "")

    def _combined(self, first: list[Pair], paths: list[Combined]) -> Iterator[bytes]:
        settings = self._settings
        stats = settings.formats & {"stat", "numstat", "shortstat", "summary"}
        yield from report(self._repo, settings, first, stats, self.graph.width if self.graph else 0)
        if paths and stats and "patch" in settings.formats:
            yield b"\n"
        for path in paths:
            yield from combined_text(self._repo, settings, path, self._merges != "combined")

    def with_pairs(self, shown: Shown, pairs: list[Pair]) -> None:
        pretty, formats = self._pretty, self._settings.formats
        self.found_changes |= bool(pairs)
        gap = (
            ""
            if pretty.style == "oneline" or not pretty.template or not pairs
            else "---\n"
            if {"stat", "patch"} <= formats
            else "\n"
        )
        self.entry(
            shown, report(self._repo, self._settings, pairs, formats, self.graph.width if self.graph else 0), gap
        )

    def entry(self, shown: Shown, diff: Iterable[bytes] = (), gap: str = "") -> None:
        git, graph, pretty = self._git, self.graph, self._pretty
        if self.has_written and not pretty.terminates:
            git.put((graph.gap() if graph and self._ended_line else "") + self._end)
        self.has_written = True
        text = pretty.text(shown)
        self._ended_line = text.endswith("\n")
        terminator = self._end if pretty.terminates and pretty.template else ""
        if graph is None:
            git.put(text + terminator + gap)
            for piece in diff:
                git.write(piece)
            return
        git.put(self._beside_graph(graph, text) + (graph.row() if terminator and self._ended_line else "") + terminator)
        at_start = True
        for piece in chain([encode(gap)], diff):
            for line in _lines(piece):
                git.write(encode(graph.row()) + line if at_start else line)
                at_start = line.endswith(b"\n")

    def draw(self, commit: Commit, parents: list[str], mark: str) -> None:
        """Call before writing each commit."""
        if self.graph:
            self.graph.advance(commit.oid, parents, {"": "*", "-": "o", "+": "*"}.get(mark, mark))

    def _beside_graph(self, graph: Graph, text: str) -> str:
        rows = [graph.row() for _ in range(graph.rows_above)]
        graph.rows_above = 0
        rows += [graph.row() + line for line in self._git.split(text) or [""]]
        while graph.has_rows:
            rows.append(graph.row())
        return "\n".join(rows) + ("\n" if self._ended_line else "")


def _lines(piece: bytes) -> list[bytes]:
    *whole, rest = piece.split(b"\n")
    return [line + b"\n" for line in whole] + ([rest] if rest else [])
