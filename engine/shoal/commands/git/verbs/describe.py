"""`git describe` and `git name-rev`: names for commits."""

from __future__ import annotations

from itertools import islice

from shoal.commands.git.errors import Fatal
from shoal.commands.git.history.ancestry import all_parents, between, newest_first
from shoal.commands.git.history.revisions import commit_named, need_commit
from shoal.commands.git.invocation import Git
from shoal.commands.git.options import Given, verb
from shoal.commands.git.repository import Repository, open_repository
from shoal.commands.git.store.refs import HEADS, TAGS, plain_name
from shoal.commands.git.worktree.scan import Scan, staged_changes
from shoal.text.globs import compile_glob

_MERGE_COST = 1 << 16


def _wanted(repo: Repository, given: Given, name: str) -> bool:
    matched, excluded = (
        any(compile_glob(each).matches(plain_name(name), repo.process) for each in given.texts(option))
        for option in ("match", "exclude")
    )
    return (matched or "match" not in given) and not excluded


@verb(
    "describe [<options>] [<commit-ish>...]",
    "contains all tags long first-parent abbrev? exact-match candidates= match= exclude= always dirty?",
)
def describe(git: Git, given: Given) -> int:
    repo = open_repository(git)
    if "dirty" in given and given.operands:
        raise Fatal("option '--dirty' and commit-ishes cannot be used together")
    refs = {
        name: oid
        for name, oid in repo.refs.all("refs/" if "all" in given else TAGS).items()
        if _wanted(repo, given, name)
    }
    # For each commit, its best name: an annotated tag, the newest, then any tag, then any ref.
    names: dict[str, tuple[int, int, str]] = {}
    for name, oid in refs.items():
        if commit := repo.objects.peeled(oid, "commit"):
            tagger = repo.objects.tag(oid).tagger if oid != commit else None
            rank = (
                2 if oid != commit else int(name.startswith(TAGS)),
                tagger.time if tagger else 0,
                name[5:] if "all" in given else plain_name(name),
            )
            names[commit] = rank if commit not in names or rank[:2] > names[commit][:2] else names[commit]
    if not names and "always" not in given:
        raise Fatal("No names found, cannot describe anything.")
    mark = (
        (given.text("dirty") or "-dirty") if "dirty" in given and (staged_changes(repo) or Scan(repo).changed) else ""
    )
    for word in given.operands or ["HEAD"]:
        oid = need_commit(repo, word)
        if "contains" not in given:
            git.say(_nearest(repo, given, oid, names) + mark)
        elif (found := _names_from(repo, refs).get(oid)) or "always" in given:
            git.say((found if "all" in given else found.removeprefix("tags/")) if found else repo.short(oid))
        else:
            raise Fatal(f"cannot describe '{oid}'")
    return 0


def _nearest(repo: Repository, given: Given, oid: str, names: dict[str, tuple[int, int, str]]) -> str:
    usable = {commit: name for commit, (rank, _, name) in names.items() if rank == 2 or given.any("tags", "all")}
    length, most = given.number("abbrev", repo.abbrev), 0 if "exact-match" in given else given.number("candidates", 10)
    if oid in usable and "long" not in given:
        return usable[oid]
    if oid not in usable and most <= 0:
        raise Fatal(f"no tag exactly matches '{oid}'")
    follows_first = "first-parent" in given
    history = newest_first(repo, [oid], (lambda commit: commit.parents[:1]) if follows_first else all_parents)
    found = list(
        islice(((number, commit.oid) for number, commit in enumerate(history) if commit.oid in usable), max(most, 1))
    )
    if not found:
        if "always" in given:
            return repo.short(oid, length or 40)
        if any(commit.oid in names for commit in newest_first(repo, [oid])):
            raise Fatal(f"No annotated tags can describe '{oid}'.\nHowever, there were unannotated tags: try --tags.")
        raise Fatal(f"No tags can describe '{oid}'.\nTry --always, or create some tags.")
    depth, _, commit = min(
        (number if follows_first else len(between(repo, [each], [oid])), number, each) for number, each in found
    )
    return f"{usable[commit]}-{depth}-g{repo.short(oid, length)}" if length else usable[commit]


def _names_from(repo: Repository, refs: dict[str, str]) -> dict[str, str]:
    """For each commit that a ref reaches, the way to it. The oldest tag is preferred, and then the shortest way."""
    best: dict[str, tuple[tuple[int, int, int], str]] = {}
    for ref, oid in refs.items():
        if (tip := repo.objects.peeled(oid, "commit")) is None:
            continue
        tagger, is_tag = repo.objects.tag(oid).tagger if oid != tip else None, ref.startswith(TAGS)
        date = tagger.time if tagger else repo.objects.commit(tip).time
        todo = [(tip, ref.removeprefix(HEADS).removeprefix("refs/"), 0, 0)]
        while todo:
            commit, base, steps, distance = todo.pop()
            rank = (0, date, distance) if is_tag else (1, distance, date)
            if commit not in best or rank < best[commit][0]:
                name = f"{base}~{steps}" if steps else base
                repo.process.reserve(0 if commit in best else 300 + len(name))
                best[commit] = rank, name + ("^0" if commit == tip != oid else "")
                for number, parent in reversed(list(enumerate(repo.objects.commit(commit).parents, 1))):
                    todo.append(
                        (parent, base, steps + 1, distance + 1)
                        if number == 1
                        else (parent, f"{name}^{number}", 0, distance + _MERGE_COST)
                    )
    return {oid: name for oid, (_, name) in best.items()}


@verb("name-rev [<options>] <commit>...", "name-only tags refs= always undefined")
def name_rev(git: Git, given: Given) -> int:
    repo = open_repository(git)
    refs, globs = (
        repo.refs.all(TAGS if "tags" in given else "refs/"),
        [compile_glob(each) for each in given.texts("refs") or ["*"]],
    )
    names = _names_from(
        repo,
        {
            name: oid
            for name, oid in refs.items()
            if any(glob.matches(name) or glob.matches(plain_name(name)) for glob in globs)
        },
    )
    for word in given.operands:
        if (oid := commit_named(repo, word)) is None:
            git.tell(f"Could not get sha1 for {word}. Skipping.")
            continue
        if oid not in names and given.denied("undefined") and "always" not in given:
            raise Fatal(f"cannot describe '{oid}'")
        name = names.get(oid, repo.short(oid) if given.denied("undefined") else "undefined")
        git.say(
            f"{word} {name}" if "name-only" not in given else name.removeprefix("tags/") if "tags" in given else name
        )
    return 0
