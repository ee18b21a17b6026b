"""`git apply`."""

from __future__ import annotations

from shoal.commands.git.diffs.applying import APPLY_OPTIONS, Applier
from shoal.commands.git.diffs.pairs import Pair
from shoal.commands.git.diffs.patch_reader import FilePatch, PatchReader
from shoal.commands.git.diffs.stats import Row, summary_lines, totals
from shoal.commands.git.errors import Refused
from shoal.commands.git.invocation import Git
from shoal.commands.git.options import Given, verb
from shoal.commands.git.repository import Repository, find_repository, open_or_stand_in
from shoal.commands.git.store.objects import Item
from shoal.text.globs import compile_glob
from shoal.text.paths import inside


def read_patches(repo: Repository, given: Given, data: bytes, prefix: str = "") -> list[FilePatch]:
    """With their paths from the top of the work tree. `prefix` is the folder outside which all is left alone."""
    patches = PatchReader(repo.process, data, max(given.number("p", 1), 0), "recount" in given).patches()
    if not patches and "allow-empty" not in given:
        raise Refused('No valid patches in input (allow with "--allow-empty")', 128)
    rules = [
        (name == "include", compile_glob(value))
        for name, value in given.events
        if name in ("include", "exclude") and value
    ]
    chosen = []
    for patch in patches:
        folder = ("" if patch.is_git else prefix) + (given.text("directory") or "")
        patch.old, patch.new = patch.old and inside(folder, patch.old), patch.new and inside(folder, patch.new)
        path = patch.new or patch.old
        if path.startswith(prefix) and next(
            (includes for includes, glob in rules if glob.matches(path, repo.process)), "include" not in given
        ):
            chosen.append(patch)
    for patch in chosen if "reverse" in given else ():
        patch.reverse()
    return chosen[::-1] if "reverse" in given else chosen


@verb(
    "apply [<options>] [<patch>...]",
    f"""{APPLY_OPTIONS} stat numstat summary check index cached apply R,reverse unidiff-zero v,verbose q,quiet
    recount allow-empty""",
)
def apply(git: Git, given: Given) -> int:
    for option in ("index", "cached", "3way"):
        if option in given and find_repository(git) is None:
            raise Refused(f"'--{option}' outside a repository", 128)
    repo = open_or_stand_in(git)
    for name in given.operands or ["-"]:
        if name != "-" and not git.fs.exists(name):
            raise Refused(f"can't open patch '{name}': No such file or directory", 128)
        patches = read_patches(repo, given, git.given_file(name, "can't open patch '{}'"), repo.prefix)
        if given.any("apply", "check") or not given.any("stat", "numstat", "summary"):
            if Applier(repo, given).run(patches, "<stdin>" if name == "-" else name):
                return 1
        _describe(
            repo,
            given,
            [Row(_pair_of(patch), patch.count(b"+"), patch.count(b"-"), patch.is_binary) for patch in patches],
        )
    return 0


def _pair_of(patch: FilePatch) -> Pair:
    status = (
        "A"
        if not patch.old
        else "D"
        if not patch.new
        else "M"
        if patch.old == patch.new
        else "C"
        if patch.is_copy
        else "R"
    )
    return Pair(
        status,
        patch.new or patch.old,
        Item(patch.old_mode, ""),
        Item(patch.new_mode, ""),
        patch.old or patch.new,
        patch.score,
    )


def _describe(repo: Repository, given: Given, rows: list[Row]) -> None:
    git = repo.git
    if "stat" in given:
        width = min(
            max((len(repo.quote(name)) for row in rows for name in (row.pair.path, row.pair.source)), default=0), 50
        )
        most = max([1, *(row.added + row.removed for row in rows)])
        room = min(most, 70 - width)
        for pair, added, removed, is_binary in rows:
            name = repo.quote(pair.path)
            if len(name) > width:
                name = "..." + name[max(name.find("/", 3 - width), len(name) + 3 - width) :]
            total, plus = ((count * room + most // 2) // most for count in (added + removed, added))
            git.say(
                f" {name:{width}} |"
                + ("  Bin" if is_binary else f"{added + removed:5} {'+' * plus}{'-' * (total - plus)}")
            )
        git.put(totals(rows))
    for pair, added, removed, is_binary in rows if "numstat" in given else ():
        git.say(("-\t-\t" if is_binary else f"{added}\t{removed}\t") + repo.quote(pair.path))
    if "summary" in given:
        git.put("".join(summary_lines(repo, [row.pair for row in rows])).replace(" mode 000000", ""))
