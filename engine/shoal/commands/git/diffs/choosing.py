"""`git add -p`, answered from standard input."""

from __future__ import annotations

from collections.abc import Iterator

from shoal.commands.git.diffs.pairs import Pair, unstaged_pairs
from shoal.commands.git.diffs.patch import hunks_text, patch_text
from shoal.commands.git.diffs.settings import DiffSettings
from shoal.commands.git.diffs.sides import Sides
from shoal.commands.git.errors import Unsupported
from shoal.commands.git.repository import Repository
from shoal.commands.git.store.objects import Item
from shoal.commands.git.worktree.pathspec import Pathspec
from shoal.commands.git.worktree.scan import Scan
from shoal.commands.git.worktree.staging import stage_files
from shoal.text.diff import Change
from shoal.text.diff_hunks import Group


def _split(hunk: Group) -> list[Group]:
    """One hunk for each change, with all the lines between it and its neighbours as context."""
    span, changes = hunk
    starts = [(span.old, span.new), *((each.old_end, each.new_end) for each in changes)]
    ends = [*((each.old, each.new) for each in changes[1:]), (span.old_end, span.new_end)]
    return [Group(Change(a[0], b[0], a[1], b[1]), [each]) for a, b, each in zip(starts, ends, changes, strict=False)]


def _ask(repo: Repository, question: str, answers: Iterator[str]) -> str:
    repo.git.put(question)
    repo.git.flush()
    answer = next(answers, "q").strip()[:1].lower()
    if answer and answer not in "ynqads":
        raise Unsupported(f"the answer '{answer}' to git add -p (use y, n, q, a, d or s)")
    return answer


def _choose(repo: Repository, settings: DiffSettings, pair: Pair, answers: Iterator[str]) -> bool:
    """Returns whether to go on to the next file."""
    git, sides = repo.git, Sides(repo, settings, pair)
    header, *body = patch_text(repo, settings, pair)
    git.write(header)
    if pair.status != "M" or not sides.hunks:
        git.write(b"".join(body))
        what = {"A": "addition", "D": "deletion"}.get(pair.status, "mode change")
        answer = _ask(repo, f"(1/1) Stage {what} [y,n,q,a,d,?]? ", answers)
        stage_files(repo, [pair.path] if answer in ("y", "a") else [])
        return answer != "q"
    hunks, chosen, at, answer = sides.hunks, list[Change](), 0, ""
    while at < len(hunks) and answer not in ("q", "a", "d"):
        sides.hunks = [hunks[at]]
        git.write(b"".join(hunks_text(repo, settings, sides)))
        choices = ("K," if at else "") + ("j,J," if at + 1 < len(hunks) else "") + ("g,/," if len(hunks) > 1 else "")
        choices += "s," if len(hunks[at].changes) > 1 else ""
        answer = _ask(repo, f"({at + 1}/{len(hunks)}) Stage this hunk [y,n,q,a,d,{choices}e,?]? ", answers)
        if answer == "s" and len(hunks[at].changes) > 1:
            git.say(f"Split into {len(hunks[at].changes)} hunks.")
            hunks[at : at + 1] = _split(hunks[at])
        elif answer in ("y", "a", "n"):
            taken = hunks[at:] if answer == "a" else hunks[at : at + 1] if answer == "y" else []
            chosen, at = chosen + [change for hunk in taken for change in hunk.changes], at + 1
    lines = list(sides.old)
    for change in reversed(chosen):
        lines[change.old : change.old_end] = sides.new[change.new : change.new_end]
    repo.index.put(pair.path, Item(pair.old.mode, repo.objects.write("blob", b"".join(lines))))
    return answer != "q"


def stage_chosen(repo: Repository, spec: Pathspec) -> int:
    settings, answers = DiffSettings(repo, None, ["patch"]), repo.git.requests()
    pairs = unstaged_pairs(repo, Scan(repo, spec))
    texts = [pair for pair in pairs if not Sides(repo, settings, pair).is_binary]
    if not texts:
        repo.git.tell("Only binary files changed." if pairs else "No changes.")
    for pair in texts:
        goes_on = _choose(repo, settings, pair, answers)
        repo.git.say()
        if not goes_on:
            break
    repo.index.save()
    return 0
