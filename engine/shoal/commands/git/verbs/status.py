"""`git status`, and its short forms."""

from __future__ import annotations

from collections.abc import Iterator

from shoal.commands.git.diffs.pairs import Pair
from shoal.commands.git.errors import Fatal
from shoal.commands.git.invocation import Git
from shoal.commands.git.names import counted, in_order
from shoal.commands.git.options import Given, verb
from shoal.commands.git.remotes.tracking import standing_of
from shoal.commands.git.repository import Repository, open_work_tree
from shoal.commands.git.store.objects import ABSENT, SUBMODULE, canonical_mode
from shoal.commands.git.worktree.pathspec import Pathspec
from shoal.commands.git.worktree.status import Status, conflict_kind
from shoal.commands.git.worktree.status_text import StatusText


@verb(
    "status [<options>] [--] [<pathspec>...]",
    """s,short b,branch porcelain? long z,null u,untracked-files? ignored? renames v,verbose show-stash
    ignore-submodules?""",
)
def status(git: Git, given: Given) -> int:
    repo = open_work_tree(git)
    untracked = (given.text("untracked-files") or "all") if "untracked-files" in given else ""
    ignored = (given.text("ignored") or "traditional") if "ignored" in given else "no"
    renames = given.flag("renames", repo.config.text("status.renames", repo.config.text("diff.renames")) != "false")
    state = Status(repo, Pathspec(repo, given.operands), repo.head, untracked, ignored, renames)
    if (hidden := given.text("ignore-submodules")) not in (None, "none"):
        kept = [
            pair
            for pair in state.unstaged
            if pair.path not in state.dirt or (hidden in ("dirty", "untracked") and pair.old != pair.new)
        ]
        state.unstaged = kept + [
            pair for pair in state.unstaged if hidden == "untracked" and pair.is_dirty and pair not in kept
        ]
    show_status(repo, given, state)
    return 0


def show_status(repo: Repository, given: Given, state: Status, committing: bool = False) -> None:
    git, config = repo.git, repo.config
    form = given.last("short", "porcelain", "long") or (
        "porcelain" if "null" in given else "short" if config.flag("status.short") else "long"
    )
    if form == "long":
        git.put(StatusText(repo, state, committing=committing).text())
        if "verbose" in given:
            from shoal.commands.git.diffs.report import show_pairs  # a plain status starts faster without these
            from shoal.commands.git.diffs.settings import DiffSettings

            show_pairs(repo, DiffSettings(repo, None, ["patch"]), state.staged)
        if given.flag("show-stash", config.flag("status.showstash")) and (count := len(repo.refs.log("refs/stash"))):
            git.say(f"Your stash currently has {counted(count, 'entry', 'entries')}")
        return
    if (version := given.text("porcelain") or "v1") not in ("v1", "1", "v2", "2"):
        raise Fatal(f"unsupported porcelain version '{version}'")
    if (form == "porcelain" and "1" in version) or "null" in given:
        state.prefix = ""
    branch = given.flag("branch", form == "short" and config.flag("status.branch"))
    rows = (
        _second_version(repo, state, branch, "null" in given)
        if "2" in version
        else _short(repo, state, branch, "null" in given, form == "short")
    )
    git.put("".join(row + ("\0" if "null" in given else "\n") for row in rows))


def _tracked(state: Status) -> Iterator[tuple[str, Pair | None, Pair | None]]:
    staged, unstaged = ({pair.path: pair for pair in pairs} for pairs in (state.staged, state.unstaged))
    for path in in_order({*staged, *unstaged, *state.conflicts}):
        yield path, staged.get(path), unstaged.get(path)


def _short(repo: Repository, state: Status, branch: bool, raw: bool, for_people: bool) -> Iterator[str]:
    def shown(path: str) -> str:
        return path if raw else state.shown(path, True)

    if branch:
        line = (
            "HEAD (no branch)"
            if repo.branch is None
            else repo.branch
            if state.base
            else f"No commits yet on {repo.branch}"
        )
        standing = standing_of(repo, repo.branch)
        yield f"## {line}" + (
            f"...{standing.upstream}" + (standing.brief and f" [{standing.brief}]") if standing else ""
        )
    for path, staged, unstaged in _tracked(state):
        code = "".join(pair.status if pair else " " for pair in (staged, unstaged))
        source = next((pair.source for pair in (staged, unstaged) if pair and pair.source != path), None)
        name = shown(path) if source is None else f"{path}\0{source}" if raw else f"{shown(source)} -> {shown(path)}"
        if unstaged and path in state.dirt and unstaged.old == unstaged.new and for_people:
            code = code[0] + ("m" if state.dirt[path][0] else "?")
        yield f"{conflict_kind(state.conflicts[path])[0] if path in state.conflicts else code} {name}"
    yield from (f"?? {shown(path)}" for path in state.untracked)
    yield from (f"!! {shown(path)}" for path in state.ignored)


def _second_version(repo: Repository, state: Status, branch: bool, raw: bool) -> Iterator[str]:
    def shown(path: str) -> str:
        return path if raw else state.shown(path)

    if branch:
        yield from (f"# branch.oid {state.base or '(initial)'}", f"# branch.head {repo.branch or '(detached)'}")
        if standing := standing_of(repo, repo.branch):
            yield f"# branch.upstream {standing.upstream}"
            yield from [] if standing.is_gone else [f"# branch.ab +{standing.ahead} -{standing.behind}"]
    for path, staged, unstaged in _tracked(state):
        if path in state.conflicts:
            continue
        middle = staged.new if staged else unstaged.old if unstaged else ABSENT
        first, last = staged.old if staged else middle, unstaged.new if unstaged else middle
        code = "".join(pair.status if pair else "." for pair in (staged, unstaged))
        states = middle != last, *state.dirt.get(path, (False, False))
        inner = "S" + "".join(letter if holds else "." for letter, holds in zip("CMU", states, strict=True))
        fields = (
            f"{code} {inner if SUBMODULE in (first.mode, last.mode) else 'N...'} {first.mode:06o} {middle.mode:06o} "
            f"{last.mode:06o} {first.oid} {middle.oid}"
        )
        if moved := next((pair for pair in (staged, unstaged) if pair and pair.source != path), None):
            yield f"2 {fields} {moved.status}{moved.score} " + ("\0" if raw else "\t").join(
                [shown(path), shown(moved.source)]
            )
        else:
            yield f"1 {fields} {shown(path)}"
    for path, stages in state.conflicts.items():
        modes = [*(item.mode for item in stages), canonical_mode(inode.mode) if (inode := repo.work.lstat(path)) else 0]
        yield " ".join(
            [
                "u",
                conflict_kind(stages)[0],
                "N...",
                *(f"{mode:06o}" for mode in modes),
                *(item.oid for item in stages),
                shown(path),
            ]
        )
    yield from (f"? {shown(path)}" for path in state.untracked)
    yield from (f"! {shown(path)}" for path in state.ignored)
