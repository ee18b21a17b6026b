"""`git log`, `git show` and `git whatchanged`."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from shoal.commands.git.diffs.pairs import tree_pairs
from shoal.commands.git.diffs.renames import with_renames
from shoal.commands.git.diffs.settings import DIFF_OPTIONS, DiffSettings
from shoal.commands.git.errors import Fatal
from shoal.commands.git.history.log_writer import MERGE_DIFF_OPTIONS, LogWriter
from shoal.commands.git.history.pretty import PRETTY_OPTIONS, Pretty, Shown, Visit
from shoal.commands.git.history.revisions import log_named
from shoal.commands.git.history.selection import End, Selection
from shoal.commands.git.history.walk import WALK_OPTIONS, Walk
from shoal.commands.git.invocation import Git
from shoal.commands.git.options import Given, verb
from shoal.commands.git.repository import Repository, open_repository
from shoal.commands.git.store.objects import FOLDER, ZERO, Commit
from shoal.commands.git.store.trees import files_of
from shoal.commands.git.worktree.pathspec import Pathspec

LOG_OPTIONS = (
    f"{WALK_OPTIONS} {DIFF_OPTIONS} {PRETTY_OPTIONS} {MERGE_DIFF_OPTIONS} merge source follow full-diff g,walk-reflogs "
    "grep-reflog= L= root q,quiet"
)


class Log:
    def __init__(self, repo: Repository, given: Given, formats: tuple[str, ...] = (), merges: str = "off") -> None:
        self.repo, self._given = repo, given
        self.selection = Selection(repo, given)
        self.selection.default_to_head()
        self.settings, self.pretty = DiffSettings(repo, given, formats), Pretty(repo, given)
        self.writer = LogWriter(repo, given, self.pretty, self.settings, merges)
        self.spec = Pathspec(repo) if "full-diff" in given else self.selection.spec
        self.needs_changes = given.any("S", "G", "diff-filter")

    def write(self, walk: Walk, commit: Commit, visit: Visit | None = None) -> None:
        mark = walk.mark(commit)
        if self.writer.graph:
            self.writer.draw(commit, walk.drawn_parents(commit), mark)
        shown = Shown(commit, tuple(walk.parents(commit)), "" if self.writer.graph else mark, visit)
        self.writer.write(shown._replace(source=walk.sources.get(commit.oid, "")), self.spec)

    def run(self) -> int:
        given, walk = self._given, Walk(self.repo, self._given, self.selection)
        if "walk-reflogs" in given:
            skip = max(given.number("skip", 0), 0)
            for commit, visit in islice(self._visits(walk), skip, skip + walk.limit):
                self.write(walk, commit, visit)
        elif "L" in given:
            from shoal.commands.git.history.line_log import follow_lines  # rarely needed

            follow_lines(self.repo, given, walk, self.writer, self.settings)
        elif "follow" in given:
            self._follow(walk)
        else:
            commits = walk.candidates()
            if self.needs_changes:
                commits = (commit for commit in commits if self.writer.has_changes(commit, self.spec))
            for commit in walk.counted(commits):
                self.write(walk, commit)
        return int("exit-code" in given and self.writer.found_changes)

    def _visits(self, walk: Walk) -> Iterator[tuple[Commit, Visit]]:
        from shoal.commands.git.matching import regex  # the patterns are slow to import

        repo, visits = self.repo, list[Visit]()
        for end in self.selection.ends:
            name, _, position = end.name.removesuffix("}").partition("@{")
            ref = log_named(repo, name) or ""
            entries = list(enumerate(reversed(repo.refs.log(ref))))[int(position) if position.isdecimal() else 0 :]
            visits += [Visit(name or ref, number, entry) for number, entry in entries if entry.new != ZERO]
        if len(self.selection.ends) > 1:
            visits.sort(key=lambda visit: -visit.entry.who.time)
        patterns = [regex(repo.git, text, "basic") for text in self._given.texts("grep-reflog")]
        for visit in visits:
            if repo.objects.has(visit.entry.new) and walk.is_shown(commit := repo.objects.commit(visit.entry.new)):
                if not patterns or any(pattern.search(repo.process, visit.entry.message) for pattern in patterns):
                    if not (self.selection.spec or self.needs_changes) or self.writer.has_changes(commit, self.spec):
                        yield commit, visit

    def _follow(self, walk: Walk) -> None:
        repo = self.repo
        if len(self.spec.patterns) != 1:
            raise Fatal("--follow requires exactly one pathspec")
        walk.spec, found = Pathspec(repo), {}

        def touching() -> Iterator[Commit]:
            spec = self.spec
            for commit in (commit for commit in walk.candidates() if len(commit.parents) < 2):
                parent = commit.parents[0] if commit.parents else None
                pairs = self.writer.pairs(commit, parent, spec)
                if [pair.status for pair in pairs] == ["A"] and parent:
                    every = tree_pairs(repo, repo.tree_of(parent), commit.tree)
                    candidates = [pair for pair in every if pair.status != "A"] + pairs
                    older = files_of(repo.process, repo.objects, repo.tree_of(parent))
                    limit = len(older)  # one file against all of them is never too many
                    paired = with_renames(
                        repo, candidates, self.settings.threshold, copies=True, unchanged=older, limit=limit
                    )
                    pairs = [pair for pair in paired if pair.path == pairs[0].path]
                    spec = Pathspec(repo, [f":(top,literal){pairs[0].source}"])
                if pairs:
                    found[commit.oid] = pairs
                    yield commit

        for commit in walk.counted(touching()):
            self.writer.draw(commit, list(commit.parents[:1]), "")
            self.writer.with_pairs(
                Shown(commit, commit.parents), found.pop(commit.oid) if self.settings.formats else []
            )


@verb("log [<options>] [<revision-range>] [[--] <path>...]", LOG_OPTIONS)
def log(git: Git, given: Given) -> int:
    return Log(open_repository(git), given, ("patch",) if "L" in given else ()).run()


@verb("whatchanged [<options>] [<revision-range>] [[--] <path>...]", LOG_OPTIONS)
def whatchanged(git: Git, given: Given) -> int:
    history = Log(open_repository(git), given, ("raw",))
    history.needs_changes = True
    return history.run()


@verb("show [<options>] <object>...", LOG_OPTIONS)
def show(git: Git, given: Given) -> int:
    given = Given([("no-walk", "unsorted"), *given.events])
    history = Log(open_repository(git), given, ("patch",), "dense-combined")
    walk = Walk(history.repo, given, history.selection)
    if walk.walks:
        return history.run()
    shown: set[str] = set()
    for end in history.selection.ends:
        _show_object(history, walk, end, shown)
    return 0


def _show_object(history: Log, walk: Walk, end: End, shown: set[str]) -> None:
    repo, writer, pretty, oid = history.repo, history.writer, history.pretty, end.oid
    git = repo.git
    while (kind := repo.objects.kind(oid)) == "tag":
        tag = repo.objects.tag(oid)
        people = pretty.person_lines("Tagger", tag.tagger) if tag.tagger and pretty.style != "oneline" else []
        git.put("\n" if writer.has_written else "")
        git.put("\n".join([pretty.paint("yellow", f"tag {tag.name}"), *people, "", tag.message]))
        oid, writer.has_written = tag.target, True
    if kind == "blob":
        git.write(repo.objects.blob(oid))
    elif kind == "tree":
        git.put(("\n" if writer.has_written else "") + f"tree {end.name}\n\n")
        git.put(
            "".join(name + ("/\n" if item.mode == FOLDER else "\n") for name, item in repo.objects.tree(oid).items())
        )
        writer.has_written = True
    elif oid not in shown:
        shown.add(oid)
        commit = repo.objects.commit(oid)
        if walk.is_shown(commit) and (
            not (history.spec or history.needs_changes) or writer.has_changes(commit, history.spec)
        ):
            history.write(walk, commit)
