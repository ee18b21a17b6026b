"""Which commits a log shows, and in what order."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from shoal.commands.git.dates import rough_date
from shoal.commands.git.diffs.pairs import patch_id
from shoal.commands.git.errors import Fatal
from shoal.commands.git.history.ancestry import between, children_first, hidden_by, newest_first
from shoal.commands.git.history.mailmap import Mailmap
from shoal.commands.git.history.selection import REF_SETS, Selection
from shoal.commands.git.options import Given, whole_number
from shoal.commands.git.repository import Repository
from shoal.commands.git.store.objects import EMPTY_TREE, Commit
from shoal.commands.git.store.trees import differences

WALK_OPTIONS = f"""{REF_SETS} stdin NUM,n,max-count= skip= after,since= before,until= author= committer= grep= all-match
    invert-grep i,regexp-ignore-case E,extended-regexp F,fixed-strings P,perl-regexp basic-regexp merges no-merges
    min-parents= max-parents= first-parent topo-order date-order author-date-order reverse no-walk? do-walk left-right
    left-only right-only cherry-pick cherry-mark cherry boundary ancestry-path full-history simplify-by-decoration
    parents graph"""
_UNLIMITED = 1 << 62


class Walk:
    """`spec` may be taken away before the walk, by a caller that picks among the commits itself."""

    def __init__(self, repo: Repository, given: Given, selection: Selection) -> None:
        self._repo, self._given, self.selection, self.spec = repo, given, selection, selection.spec
        self.tips = selection.commits()
        self.hidden = hidden_by(repo, selection.commits(excluded=True), self.tips)
        if (text := given.text("max-count")) is not None and whole_number(text) is None:
            raise Fatal(f"'{text}': not an integer")
        self.limit = _UNLIMITED if given.number("max-count", -1) < 0 else given.number("max-count", -1)
        self.walks = given.last("no-walk", "do-walk") != "no-walk" or bool(self.hidden) or text is not None
        self._since, self._until = self._date("since", -1), self._date("until", _UNLIMITED)
        self._fewest = given.number("min-parents", 2 if "merges" in given else 0)
        self._most = given.number("max-parents", 1 if given.any("no-merges", "cherry") else -1) % _UNLIMITED
        self._accepts = self._text_filter() if given.any("grep", "author", "committer") else None
        self._followed: dict[str, Sequence[str]] = {}
        self._dull: set[str] = set()  # they change none of the paths, so their children are joined to their parents
        self._dropped: set[str] = set()
        # With --source, the name by which each commit was reached.
        ends = reversed(selection.ends) if "source" in given else ()
        self.sources = {repo.objects.peeled(end.oid) or "": end.name for end in ends}
        self._left: set[str] = set()
        self._edge: set[str] = set()
        self._twinned: set[str] = set()
        self._decorated: set[str | None] | None = None
        if "simplify-by-decoration" in given:
            self._decorated = {repo.head, *map(repo.objects.peeled, repo.refs.all().values())}
        if "graph" in given and "reverse" in given:
            raise Fatal("options '--reverse' and '--graph' cannot be used together")

    def _date(self, option: str, default: int) -> int:
        if (text := self._given.text(option)) is None:
            return default
        return int(time.time()) if (moment := rough_date(self._repo.git, text)) is None else moment

    def _text_filter(self) -> Callable[[Commit], bool]:
        from shoal.commands.git.matching import dialect_of, regex  # the patterns are slow to import

        given, process, mailmap = self._given, self._repo.process, Mailmap(self._repo)
        patterns = {
            name: [
                regex(self._repo.git, text, dialect_of(given), "regexp-ignore-case" in given)
                for text in given.texts(name)
            ]
            for name in ("grep", "author", "committer")
        }

        def accepts(commit: Commit) -> bool:
            for name, person in (("author", commit.author), ("committer", commit.committer)):
                if patterns[name] and not any(each.search(process, mailmap(person).address) for each in patterns[name]):
                    return False
            hits = (each.search(process, commit.message) for each in patterns["grep"])
            return not patterns["grep"] or (all if "all-match" in given else any)(hits) != ("invert-grep" in given)

        return accepts

    def _is_same(self, old: str, new: str) -> bool:
        changed = differences(self._repo.process, self._repo.objects, old, new, self.spec.enters)
        return not any(self.spec.matches(path, item.kind == "commit") for path, _, item in changed)

    def _follow(self, commit: Commit) -> Sequence[str]:
        """The parents to walk on to. A commit that took the paths unchanged from one parent hides the others."""
        if commit.oid in self._followed:
            return self._followed[commit.oid]
        parents: Sequence[str] = commit.parents[:1] if "first-parent" in self._given else commit.parents
        if self._decorated is not None:
            if commit.oid not in self._decorated and parents:
                self._dull.add(commit.oid)
        elif self.spec:
            relevant = [oid for oid in parents if oid not in self.hidden or oid in self.selection.commits(True)]
            same = [oid for oid in relevant or parents if self._is_same(self._repo.tree_of(oid), commit.tree)]
            simplifies = not self._given.any("full-history", "ancestry-path")
            if same and simplifies and relevant:
                parents = same[:1]
            if len(same) >= len(parents) and (parents or self._is_same(EMPTY_TREE, commit.tree)):
                self._dull.add(commit.oid)
            elif same and len(same) == len(relevant):
                self._dull.add(commit.oid)
        self._followed[commit.oid] = parents
        return parents

    def _onward(self, commit: Commit) -> Sequence[str]:
        parents = self._follow(commit)
        for oid in parents if self.sources else ():
            self.sources.setdefault(oid, self.sources.get(commit.oid, ""))
        return parents if self.walks and commit.time >= self._since else ()

    def is_shown(self, commit: Commit) -> bool:
        if commit.oid in self._dull or commit.oid in self.hidden or commit.oid in self._dropped:
            return False
        if not (self._since <= commit.time <= self._until and self._fewest <= len(commit.parents) <= self._most):
            return False
        return self._accepts is None or self._accepts(commit)

    def parents(self, commit: Commit) -> Sequence[str]:
        """As they are shown: where a graph is drawn or they are listed, the nearest ancestors that matter."""
        if not (self.spec or self._decorated) or not self._given.any("graph", "parents"):
            return commit.parents
        found, seen, todo = [], set(), list(reversed(self._follow(commit)))
        while todo:
            if (oid := todo.pop()) not in seen:
                seen.add(oid)
                further = () if oid in self.hidden else self._follow(self._repo.objects.commit(oid))
                found += [] if oid in self._dull else [oid]
                todo += reversed(further) if oid in self._dull else ()
        return found

    def drawn_parents(self, commit: Commit) -> list[str]:
        parents = self.parents(commit)[: 1 if "first-parent" in self._given else None]
        if "boundary" in self._given:
            return [oid for oid in parents if commit.oid not in self.hidden or oid in self._edge]
        return [oid for oid in parents if self.is_shown(self._repo.objects.commit(oid))]

    def mark(self, commit: Commit) -> str:
        if commit.oid in self.hidden:
            return "-"
        if commit.oid in self._twinned:
            return "="
        if "left-right" in self._given:
            return "<" if commit.oid in self._left else ">"
        return "+" if self._given.any("cherry-mark", "cherry") else ""

    def _compare_sides(self, commits: list[Commit]) -> None:
        repo, given = self._repo, self._given
        lefts = self.selection.commits(role="left")
        self._left = {commit.oid for commit in between(repo, self.selection.commits(True), lefts)}
        if given.any("cherry-pick", "cherry-mark", "cherry") and 0 < len(self._left) < len(commits):
            ids = {commit.oid: patch_id(repo, commit) for commit in commits if len(commit.parents) < 2}
            sides = [{ids[oid] for oid in ids if (oid in self._left) == side} for side in (True, False)]
            self._twinned = {oid for oid in ids if ids[oid] in sides[0] and ids[oid] in sides[1]}
            self._dropped |= self._twinned if "cherry-pick" in given else set()
        if given.any("left-only", "right-only", "cherry"):
            self._dropped |= {each.oid for each in commits if (each.oid in self._left) != ("left-only" in given)}

    def _descendants(self, commits: list[Commit]) -> list[Commit]:
        if not (reached := set(self.selection.commits(excluded=True))):
            raise Fatal("--ancestry-path given but there are no bottom commits")
        for commit in reversed(children_first(commits, self._follow)):
            (self._dropped if reached.isdisjoint(commit.parents) else reached).add(commit.oid)
        return commits

    def reachable(self) -> list[Commit]:
        """All that the range holds, whether or not they are shown."""
        return list(newest_first(self._repo, self.tips, self._onward, self.hidden))

    def candidates(self) -> Iterator[Commit]:
        """All that are shown, before any are counted off."""
        given = self._given
        commits: Iterable[Commit] = newest_first(self._repo, self.tips, self._onward, self.hidden)
        if given.text("no-walk") == "unsorted" and not self.walks:
            return filter(self.is_shown, map(self._repo.objects.commit, dict.fromkeys(self.tips)))
        if given.any("left-right", "left-only", "right-only", "cherry-pick", "cherry-mark", "cherry"):
            self._compare_sides(commits := list(commits))
        if "ancestry-path" in given:
            commits = self._descendants(list(commits))
        order = given.last("topo-order", "date-order", "author-date-order")
        if order or given.any("graph", "simplify-by-decoration"):
            dates: dict[str | None, Callable[[Commit], int]] = {
                "date-order": lambda commit: commit.time,
                "author-date-order": lambda commit: commit.author.time,
            }
            commits = children_first(list(commits), self._follow, dates.get(order))
        return filter(self.is_shown, commits)

    def counted(self, commits: Iterable[Commit]) -> Iterator[Commit]:
        skip = max(self._given.number("skip", 0), 0)
        chosen: Iterator[Commit] = islice(commits, skip, skip + self.limit)
        if "boundary" in self._given:
            shown = list(chosen)
            parents = dict.fromkeys(oid for commit in shown for oid in self._follow(commit))
            self._edge = parents.keys() - {commit.oid for commit in shown}
            self.hidden |= self._edge
            outside = [self._repo.objects.commit(oid) for oid in reversed(parents) if oid in self._edge]
            chosen = iter(shown + children_first(outside, lambda commit: commit.parents))
        return reversed(list(chosen)) if "reverse" in self._given else chosen

    def __iter__(self) -> Iterator[Commit]:
        return self.counted(self.candidates())
