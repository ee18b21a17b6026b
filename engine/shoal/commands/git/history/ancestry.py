"""Which commits lead to which."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from heapq import heappop, heappush
from itertools import count

from shoal.commands.git.repository import Repository
from shoal.commands.git.store.objects import FOLDER, SUBMODULE, Commit

Parents = Callable[[Commit], Sequence[str]]
_SKEW = 86_400  # how far a commit's date may be before its parent's without misleading a walk


def all_parents(commit: Commit) -> Sequence[str]:
    return commit.parents


def newest_first(
    repo: Repository, tips: Iterable[str], parents: Parents = all_parents, hidden: Container[str] = ()
) -> Iterator[Commit]:
    """Commits of the same date come in the order in which they were met."""
    queue: list[tuple[int, int, Commit]] = []
    seen, order, load = set(), count(), repo.objects.commit
    while True:
        for oid in tips:
            if oid not in seen and oid not in hidden:
                seen.add(oid)
                commit = load(oid)
                heappush(queue, (-commit.time, next(order), commit))
        if not queue:
            return
        commit = heappop(queue)[2]
        tips = parents(commit)
        yield commit


def _painted(repo: Repository, first: Iterable[str], second: Iterable[str], settled: set[int]) -> dict[str, int]:
    """Marks commits 1 if the first tips reach them, 2 if the second do, and 4 if a commit with both does.

    It stops once all that is left to look at has a `settled` mark, and is too old to lead to one that has not.
    """
    marks: dict[str, int] = {}
    queue: list[tuple[int, int, str]] = []
    unsettled, order, oldest = set[str](), count(), 1 << 62

    def mark(oid: str, bits: int) -> None:
        if bits & ~marks.get(oid, 0):
            marks[oid] = bits = bits | marks.get(oid, 0)
            heappush(queue, (-repo.objects.commit(oid).time, next(order), oid))
            (unsettled.discard if bits in settled else unsettled.add)(oid)

    for bit, tips in ((1, first), (2, second)):
        for oid in tips:
            mark(oid, bit)
    while queue and (unsettled or -queue[0][0] >= oldest - _SKEW):
        commit = repo.objects.commit(heappop(queue)[2])
        if commit.oid in unsettled:
            unsettled.remove(commit.oid)
            oldest = min(oldest, commit.time)
        for parent in commit.parents:
            mark(parent, 7 if marks[commit.oid] == 3 else marks[commit.oid])
    return marks


def hidden_by(repo: Repository, excluded: Sequence[str], tips: Sequence[str]) -> set[str]:
    """Enough of what the excluded commits reach to stop a walk from the tips."""
    marks = _painted(repo, tips, excluded, {2, 3, 6, 7}) if excluded else {}
    return {oid for oid, bits in marks.items() if bits & 2}


def between(repo: Repository, excluded: Sequence[str], tips: Sequence[str]) -> list[Commit]:
    return list(newest_first(repo, tips, all_parents, hidden_by(repo, excluded, tips)))


def is_ancestor(repo: Repository, older: str, newer: str) -> bool:
    return older == newer or older in hidden_by(repo, [newer], [older])


def merge_bases(repo: Repository, one: str, *others: str) -> list[str]:
    """The best common ancestors, the newest first."""
    found = [oid for oid, bits in _painted(repo, [one], others, {7}).items() if bits == 3]
    return sorted(independent(repo, found), key=lambda oid: -repo.objects.commit(oid).time)


def fork_point(repo: Repository, ref: str, commit: str) -> str | None:
    """The newest value that a ref has ever had which a commit was built on."""
    values = [
        oid
        for oid in (*(entry.new for entry in repo.refs.log(ref)), repo.refs.get(ref))
        if oid and repo.objects.has(oid)
    ]
    bases = merge_bases(repo, commit, *values)
    return bases[0] if len(bases) == 1 and bases[0] in values else None


def independent(repo: Repository, commits: Sequence[str]) -> list[str]:
    """Those that no other of them reaches."""
    if len(commits) < 2:
        return list(commits)
    hidden = hidden_by(repo, [parent for oid in commits for parent in repo.objects.commit(oid).parents], commits)
    return [oid for oid in dict.fromkeys(commits) if oid not in hidden]


def children_first(
    commits: Sequence[Commit], parents: Parents, date: Callable[[Commit], int] | None = None
) -> list[Commit]:
    """A topological order: by `date` where there is a choice, or with none, one line of history at a time."""
    known = {commit.oid: commit for commit in commits}
    waiting = dict.fromkeys(known, 0)
    for parent in (parent for commit in commits for parent in parents(commit) if parent in known):
        waiting[parent] += 1
    queue: list[tuple[int, int, Commit]] = []
    order, result = count(), []
    ready = [commit for commit in commits if not waiting[commit.oid]][:: 1 if date else -1]
    while ready or queue:
        for commit in ready:
            heappush(queue, (-date(commit), next(order), commit) if date else (0, -next(order), commit))
        result.append(commit := heappop(queue)[2])
        ready = []
        for parent in filter(known.__contains__, parents(commit)):
            waiting[parent] -= 1
            ready += [] if waiting[parent] else [known[parent]]
    return result


def contents_of(
    repo: Repository, roots: Iterable[tuple[str, str]], known: Callable[[str], bool]
) -> Iterator[tuple[str, str]]:
    """Trees, given with their paths, and all that is in them, once each. What is `known` is passed over whole."""
    seen = set()
    for root, name in roots:
        todo = [(root, name, True)]
        while todo:
            oid, path, is_tree = todo.pop()
            if oid not in seen and not known(oid):
                seen.add(oid)
                repo.process.reserve(250 + len(path))
                yield oid, path
                for name, item in reversed(repo.objects.tree(oid).items()) if is_tree else ():
                    if item.mode != SUBMODULE and item.oid not in seen:
                        todo.append((item.oid, f"{path}/{name}" if path else name, item.mode == FOLDER))


def objects_needed(
    repo: Repository, tips: Iterable[str], known: Callable[[str], bool], parents: Parents = all_parents
) -> list[tuple[str, str]]:
    """All that the tips reach and is not `known`, each with a path."""
    found, starts, trees = dict[str, str](), [], []
    for oid in tips:
        while (kind := repo.objects.kind(oid)) == "tag":
            found.update({} if known(oid) else {oid: ""})
            oid = repo.objects.tag(oid).target
        if kind == "commit":
            starts += [] if known(oid) else [oid]
        elif kind == "tree":
            trees.append(oid)
        elif not known(oid):
            found[oid] = ""
    for commit in newest_first(repo, starts, lambda commit: [oid for oid in parents(commit) if not known(oid)]):
        found[commit.oid] = ""
        trees.append(commit.tree)
    roots = ((tree, "") for tree in trees)
    found.update(contents_of(repo, roots, known))
    return list(found.items())
