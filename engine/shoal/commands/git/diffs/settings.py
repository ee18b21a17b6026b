"""The options that all the verbs that show diffs share."""

from __future__ import annotations

import re
from collections.abc import Sequence

from shoal.commands.git.colors import Palette
from shoal.commands.git.diffs.lines import WHITESPACE_KEYS, Lines, line_changes
from shoal.commands.git.errors import Fatal, Refused, Unsupported
from shoal.commands.git.options import Given, whole_number
from shoal.commands.git.repository import Repository
from shoal.commands.git.store.objects import ZERO
from shoal.text.diff import Change

DIFF_OPTIONS = """EXACT
    p,u,patch s,no-patch U,unified? raw patch-with-raw patch-with-stat stat? stat-width=
    stat-name-width= stat-graph-width= stat-count= compact-summary numstat shortstat dirstat? summary name-only
    name-status z check binary full-index abbrev? M,find-renames? C,find-copies? find-copies-harder no-renames l=
    diff-filter= S= G= pickaxe-regex pickaxe-all R relative? a,text w,ignore-all-space b,ignore-space-change
    ignore-space-at-eol ignore-cr-at-eol ignore-blank-lines I,ignore-matching-lines= inter-hunk-context=
    W,function-context exit-code quiet color? word-diff? word-diff-regex= color-words? src-prefix= dst-prefix=
    no-prefix minimal patience histogram diff-algorithm= indent-heuristic ext-diff textconv ignore-submodules?
    submodule? D,irreversible-delete output="""
_IMPLIED = {
    **{name: {name} for name in "patch raw stat numstat shortstat dirstat summary".split()},
    **{name: {"stat"} for name in "stat-width stat-name-width stat-graph-width stat-count compact-summary".split()},
    **{name: {"patch"} for name in ("unified", "binary")},
    "patch-with-raw": {"patch", "raw"},
    "patch-with-stat": {"patch", "stat"},
}


def similarity(text: str) -> float:
    """From "50%", or from "5", which is read as 0.5."""
    if not re.fullmatch(r"[0-9]{0,9}(\.[0-9]{1,9})?%?", text) or text == "%":
        raise Refused("invalid argument to find-renames", 129)
    return (
        0.5
        if not text
        else float(text[:-1]) / 100
        if text.endswith("%")
        else float(text if "." in text else f"0.{text}")
    )


class DiffSettings:
    """`formats` has what to show: `default`, unless something is asked for. Plumbing ignores the configuration."""

    def __init__(
        self, repo: Repository, given: Given | None = None, default: Sequence[str] = (), *, plumbing: bool = False
    ) -> None:
        self._repo, config = repo, repo.config
        self.given = given = given or Given([])
        self.is_plumbing = plumbing
        self.formats = {each for name in _IMPLIED if name in given for each in _IMPLIED[name]}
        if len(alone := [name for name in ("name-only", "name-status", "check", "no-patch") if name in given]) > 1:
            raise Fatal("options '--name-only', '--name-status', '--check', and '-s' cannot be used together")
        self.is_silent = given.any("no-patch", "quiet")
        self.formats = set() if self.is_silent else set(alone) or self.formats or set(default)
        self.context = max(given.number("unified", 3 if plumbing else config.number("diff.context", 3)), 0)
        self.paint = Palette(
            config,
            Given([("color", "")]) if "color-words" in given or given.text("word-diff") == "color" else given,
            "diff",
        )
        self.key = next((key for name, key in WHITESPACE_KEYS.items() if name in given), None)
        chosen = given.last("minimal", "patience", "histogram", "diff-algorithm")
        self.algorithm = given.text(chosen) or chosen if chosen else config.text("diff.algorithm")
        renames = "" if plumbing else config.text("diff.renames", "true")
        chosen = given.last("find-renames", "find-copies", "find-copies-harder", "no-renames")
        self.finds_renames = (
            chosen != "no-renames"
            if chosen
            else renames.startswith("cop") or (bool(renames) and config.flag("diff.renames", True))
        )
        self.finds_copies = "copies" in chosen if chosen else renames.startswith("cop")
        self.threshold = similarity(given.text("find-copies") or given.text("find-renames") or "")
        bare = "no-prefix" in given or (not plumbing and config.flag("diff.noprefix"))
        prefixes = [
            ("" if bare else usual) if (text := given.text(f"{side}-prefix")) is None else text
            for side, usual in (("src", "a/"), ("dst", "b/"))
        ]
        self.prefixes = prefixes[::-1] if "R" in given else prefixes
        self.relative = (
            (given.text("relative") or repo.prefix).rstrip("/")
            if given.flag("relative", config.flag("diff.relative"))
            else ""
        )
        self.end = "\0" if "z" in given else "\n"
        if given.text("submodule") not in (None, "short"):
            raise Unsupported("--submodule, other than --submodule=short,")
        if (name := given.text("output")) is not None:
            repo.git.flush()
            repo.process.install(1, repo.git.fs.open_file(name, "w"))

    def changes(self, old: Lines, new: Lines) -> list[Change]:
        by_indent = self.given.flag("indent-heuristic", self._repo.config.flag("diff.indentheuristic", True))
        return line_changes(self._repo.process, old, new, self.key, self.algorithm, by_indent)

    def short(self, oid: str, full: bool = False) -> str:
        length = self.given.number("abbrev", 0)
        if full or self.given.denied("abbrev"):
            return oid
        return ZERO[: length or self._repo.abbrev] if oid == ZERO else self._repo.short(oid, length)

    def quote(self, path: str) -> str:
        return path if self.end == "\0" else self._repo.quote(path)

    def stat_limits(self) -> list[int]:
        """The widths of the whole and of the names, and the number of lines. Zero is no limit."""
        typed = [whole_number(part) or 0 for part in (self.given.text("stat") or "").split(",")] + [0, 0]
        names = "stat-width", "stat-name-width", "stat-count"
        return [self.given.number(name, default) for name, default in zip(names, typed, strict=False)]
