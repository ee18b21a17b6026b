"""`git blame`."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

from shoal.commands.git.dates import now, rough_date, show_date
from shoal.commands.git.diffs.lines import WHITESPACE_KEYS, lines_of
from shoal.commands.git.errors import Fatal
from shoal.commands.git.history.ancestry import hidden_by
from shoal.commands.git.history.blaming import Origin, origins
from shoal.commands.git.history.line_ranges import line_range
from shoal.commands.git.history.mailmap import Mailmap
from shoal.commands.git.history.revisions import need_commit
from shoal.commands.git.history.selection import Selection
from shoal.commands.git.invocation import Git
from shoal.commands.git.merging.picking import first_line
from shoal.commands.git.options import DASHES, OPERAND, Given, verb
from shoal.commands.git.repository import Repository, open_repository
from shoal.commands.git.store.objects import ZERO, Commit, Person, commit_bytes
from shoal.commands.git.store.trees import lookup
from shoal.commands.git.worktree.pathspec import from_top
from shoal.commands.kit import display_width

_Row = tuple[int, Origin, int]


@verb(
    "blame [<options>] [<rev>] [--] <file>",
    """b root f,show-name n,show-number p,porcelain line-porcelain t l s e,show-email w L= ignore-rev=
    ignore-revs-file= abbrev? date= first-parent since=""",
)
def blame(git: Git, given: Given) -> int:
    repo = open_repository(git)
    *revisions, name = given.expect(1, 1 << 30)
    if given.dashes is None and len(revisions) == 1 and git.fs.exists(revisions[0]) and not git.fs.exists(name):
        revisions, name = [name], revisions[0]
    selection, path = (
        Selection(repo, Given([*((OPERAND, word) for word in revisions), (DASHES, "")])),
        from_top(repo, name),
    )
    if tips := selection.commits():
        start = repo.objects.commit(tips[0])
        if (item := lookup(repo.objects, start.tree, path)).kind != "blob" or not item.mode:
            raise Fatal(f"no such path {path} in {next(end.name for end in selection.ends if not end.excluded)}")
        blob = item.oid
    else:
        start, blob = _uncommitted(repo, path)
    lines = lines_of(repo.process, repo.objects.blob(blob))
    ranges = [line_range(repo, text, lines, path) for text in given.texts("L")] or [range(len(lines))]
    hidden = hidden_by(repo, selection.commits(True), tips or list(start.parents))
    since = rough_date(git, given.text("since") or "never") or 0

    def parents(commit: Commit) -> Sequence[str]:
        return (
            ()
            if commit.oid in hidden or commit.time < since
            else commit.parents[: 1 if "first-parent" in given else None]
        )

    key = WHITESPACE_KEYS["ignore-all-space"] if "w" in given else None
    found = origins(repo, start, path, blob, sorted(set().union(*ranges)), parents, key, _ignored(repo, given))
    rows = sorted(found, key=lambda row: row[0])
    edge = {
        row[1].commit.oid
        for row in rows
        if not parents(row[1].commit) and (row[1].commit.parents or "root" not in given)
    }
    texts = git.split(git.decoded(repo.objects.blob(blob)))
    if given.any("porcelain", "line-porcelain"):
        _porcelain(repo, rows, texts, edge, "line-porcelain" in given)
    else:
        _annotated(repo, given, rows, texts, edge, path)
    return 0


def _uncommitted(repo: Repository, path: str) -> tuple[Commit, str]:
    """The file as it is on disk, in a commit that is never stored."""
    head = need_commit(repo, "HEAD", "no such ref: {}")
    if path not in repo.index and not lookup(repo.objects, repo.tree_of(head), path).is_regular:
        raise Fatal(f"no such path '{path}' in HEAD")
    if (inode := repo.work.lstat(path)) is None or inode.is_dir:
        raise Fatal(f"Cannot lstat '{path}': No such file or directory")
    nobody = Person("Not Committed Yet", "not.committed.yet", *now(repo.git))
    data = commit_bytes(
        repo.index.tree(), [head, *repo.read("MERGE_HEAD").split()], nobody, nobody, f"Version of {path} from {path}\n"
    )
    return Commit(ZERO, data), repo.objects.hold("blob", repo.work.content(path, inode, repo.index.item(path)))


def _ignored(repo: Repository, given: Given) -> set[str]:
    files = [f"{repo.root}/{name}" for name in repo.config.texts("blame.ignorerevsfile")] + given.texts(
        "ignore-revs-file"
    )
    texts = (
        repo.git.decoded(repo.git.given_file(name, "could not open object name list: {}")) for name in files if name
    )
    listed = {line.partition("#")[0].strip() for text in texts for line in repo.git.split(text)}
    return listed | {need_commit(repo, name, "cannot find revision {} to ignore") for name in given.texts("ignore-rev")}


def _annotated(repo: Repository, given: Given, rows: list[_Row], texts: list[str], edge: set[str], path: str) -> None:
    mailmap, commits = Mailmap(repo), {origin.commit.oid: origin.commit for _, origin, _ in rows}
    people = {oid: mailmap(commit.author) for oid, commit in commits.items()}
    names = {oid: f"<{person.email}>" if "show-email" in given else person.name for oid, person in people.items()}
    style = "raw" if "t" in given else given.text("date") or repo.config.text("blame.date", "iso")
    dates = {
        oid: show_date(repo.git, person.time, person.zone, style).ljust({"relative": 22, "default": 30}.get(style, 0))
        for oid, person in people.items()
    }
    length = (
        40 if "l" in given else 1 + max((len(repo.short(oid, given.number("abbrev", 0))) for oid in commits), default=0)
    )
    shows_paths = "show-name" in given or any(origin.path != path for _, origin, _ in rows)
    path_width, name_width = (
        max((len(row[1].path) for row in rows), default=0),
        max(map(display_width, names.values()), default=0),
    )
    final_width, number_width = (len(str(max((row[field] for row in rows), default=0) + 1)) for field in (0, 2))  # type: ignore[operator]
    for final, origin, number in rows:
        oid = origin.commit.oid
        line = (oid if oid not in edge else " " * 40 if "b" in given else "^" + oid)[:length]
        line += f" {origin.path:{path_width}}" if shows_paths else ""
        line += f" {number + 1:{number_width}}" if "show-number" in given else ""
        line += "" if "s" in given else f" ({names[oid]}{' ' * (name_width - display_width(names[oid]))} {dates[oid]}"
        repo.git.say(f"{line} {final + 1:{final_width}}) {texts[final]}")


def _porcelain(repo: Repository, rows: list[_Row], texts: list[str], edge: set[str], repeats: bool) -> None:
    git, mailmap, seen = repo.git, Mailmap(repo), set()
    for _, run in groupby(
        enumerate(rows), lambda each: (each[1][1].commit.oid, each[1][0] - each[0], each[1][2] - each[0])
    ):
        group = [row for _, row in run]
        for final, (commit, path, previous), number in group:
            git.say(f"{commit.oid} {number + 1} {final + 1}" + (f" {len(group)}" if final == group[0][0] else ""))
            if repeats or commit.oid not in seen:
                seen.add(commit.oid)
                for role, person in (("author", mailmap(commit.author)), ("committer", mailmap(commit.committer))):
                    git.say(
                        f"{role} {person.name}\n{role}-mail <{person.email}>\n{role}-time {person.time}\n"
                        f"{role}-tz {person.zone}"
                    )
                git.say(f"summary {first_line(commit)}" + ("\nboundary" if commit.oid in edge else ""))
                git.put(f"previous {previous[0]} {repo.quote(previous[1])}\n" if previous else "")
                git.say(f"filename {repo.quote(path)}")
            git.say(f"\t{texts[final]}")
