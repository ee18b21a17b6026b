"""From the pairs that differ to the output that was asked for."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from shoal.commands.git.diffs import stats
from shoal.commands.git.diffs.pairs import Pair, tree_pairs
from shoal.commands.git.diffs.patch import check_text, patch_text
from shoal.commands.git.diffs.renames import with_renames
from shoal.commands.git.diffs.settings import DiffSettings
from shoal.commands.git.diffs.sides import Sides
from shoal.commands.git.errors import Refused
from shoal.commands.git.repository import Repository
from shoal.commands.git.store.objects import SUBMODULE, ZERO
from shoal.commands.git.store.trees import files_of
from shoal.text.codec import decode, encode


def refined(repo: Repository, settings: DiffSettings, pairs: list[Pair], old_tree: str | None = None) -> list[Pair]:
    """With renames found, and only the pairs that the options ask for."""
    given = settings.given
    if (which := given.text("ignore-submodules")) in ("", "all", "dirty"):
        pairs = [pair._replace(is_dirty=False) for pair in pairs if pair.old != pair.new]
        pairs = [pair for pair in pairs if which == "dirty" or SUBMODULE not in (pair.old.mode, pair.new.mode)]
    if "R" in given:
        pairs = [pair.reversed() for pair in pairs]
    if settings.relative:
        skip = len(prefix := settings.relative + "/")
        pairs = [
            pair._replace(path=pair.path[skip:], source=pair.path[skip:])
            for pair in pairs
            if pair.path.startswith(prefix)
        ]
    if settings.finds_renames:
        harder = "find-copies-harder" in given or len(given.texts("find-copies")) > 1
        unchanged = files_of(repo.process, repo.objects, old_tree) if harder and old_tree else None
        limit = given.number("l", repo.config.number("diff.renamelimit", 1000))
        pairs = with_renames(
            repo, pairs, settings.threshold, copies=settings.finds_copies, unchanged=unchanged, limit=limit
        )
    if given.any("S", "G"):
        picked = _picked(repo, settings, pairs)
        pairs = pairs if picked and "pickaxe-all" in given else picked
    if letters := given.text("diff-filter"):
        if unknown := set(letters.upper()) - set("ACDMRTUXB*"):
            raise Refused(f"unknown change class '{min(unknown)}' in --diff-filter={letters}", 129)
        pairs = [
            pair
            for pair in pairs
            if pair.status.lower() not in letters and (pair.status in letters or letters.islower())
        ]
    return pairs


def _picked(repo: Repository, settings: DiffSettings, pairs: list[Pair]) -> list[Pair]:
    from shoal.commands.git.matching import regex  # the patterns are slow to import

    given, process = settings.given, repo.process
    dialect = "extended" if given.any("G", "pickaxe-regex") else "fixed"
    pattern = regex(repo.git, given.text("G") or given.text("S") or "", dialect, "regexp-ignore-case" in given)

    def is_picked(sides: Sides) -> bool:
        if "G" not in given:
            old, new = (sum(1 for _ in pattern.matches(process, repo.git.decoded(data))) for data in sides.data)
            return old != new
        changes = () if sides.is_binary else (change for hunk in sides.hunks for change in hunk.changes)
        lines = (
            line for each in changes for line in sides.old[each.old : each.old_end] + sides.new[each.new : each.new_end]
        )
        return any(pattern.search(process, decode(line)) for line in lines)

    return [pair for pair in pairs if pair.status != "U" and is_picked(Sides(repo, settings, pair, converts=True))]


def _listed(settings: DiffSettings, pair: Pair, formats: Collection[str]) -> str:
    if "name-only" in formats:
        return settings.quote(pair.path) + settings.end
    fields = [f"{pair.status}{pair.score:03}", settings.quote(pair.source)] if pair.status in "RC" else [pair.status]
    if "raw" in formats:
        full = settings.is_plumbing and "abbrev" not in settings.given
        old, new = settings.short(pair.old.oid, full), settings.short(ZERO if pair.on_disk else pair.new.oid, full)
        fields[0] = f":{pair.old.mode:06o} {pair.new.mode:06o} {old} {new} {fields[0]}"
    return ("\t" if settings.end == "\n" else "\0").join([*fields, settings.quote(pair.path)]) + settings.end


def report(
    repo: Repository, settings: DiffSettings, pairs: Sequence[Pair], formats: set[str], margin: int = 0
) -> Iterator[bytes]:
    lines = (
        [_listed(settings, pair, formats) for pair in pairs] if formats & {"raw", "name-only", "name-status"} else []
    )
    if formats & {"stat", "numstat", "shortstat"} and (rows := stats.rows_of(repo, settings, pairs)):
        lines += stats.numstat_lines(repo, settings, rows) if "numstat" in formats else ()
        lines += stats.stat_lines(repo, settings, rows, margin) if "stat" in formats else ()
        lines += [stats.totals(rows)] if "shortstat" in formats else []
    lines += stats.dirstat_lines(repo, settings, pairs) if "dirstat" in formats else ()
    lines += stats.summary_lines(repo, pairs) if "summary" in formats else ()
    if lines:
        yield encode("".join(lines) + (settings.end if "patch" in formats else ""))
    for pair in pairs if formats & {"patch", "check"} else ():
        yield from (patch_text if "patch" in formats else check_text)(repo, settings, pair)


def show_pairs(repo: Repository, settings: DiffSettings, pairs: Sequence[Pair]) -> int:
    """Print them, and return the status that the options call for."""
    wrote = False
    for piece in report(repo, settings, pairs, settings.formats):
        repo.git.write(piece)
        wrote = True
    if "check" in settings.formats and wrote:
        return 3 if "exit-code" in settings.given else 2
    if not settings.given.any("exit-code", "quiet"):
        return 0
    ignores = settings.key or settings.given.any("ignore-blank-lines", "ignore-matching-lines")
    return int(bool(stats.rows_of(repo, settings, pairs) if ignores else pairs))


def show_changes(repo: Repository, old: str, new: str, *formats: str) -> None:
    """What a commit or a merge has done, from one tree to another."""
    settings = DiffSettings(repo, None, formats)
    show_pairs(repo, settings, with_renames(repo, tree_pairs(repo, old, new)))
