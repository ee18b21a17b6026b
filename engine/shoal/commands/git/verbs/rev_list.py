"""`git rev-list`, `git shortlog` and `git cherry`: lists of commits."""

from __future__ import annotations

from collections import Counter

from shoal.commands.git.diffs.pairs import patch_id
from shoal.commands.git.diffs.settings import DiffSettings
from shoal.commands.git.errors import Fatal, Unsupported
from shoal.commands.git.history.ancestry import between, contents_of
from shoal.commands.git.history.log_writer import LogWriter
from shoal.commands.git.history.mailmap import Mailmap
from shoal.commands.git.history.messages import trailers
from shoal.commands.git.history.pretty import PRETTY_OPTIONS, Pretty, Shown
from shoal.commands.git.history.revisions import need_commit
from shoal.commands.git.history.selection import Selection
from shoal.commands.git.history.walk import WALK_OPTIONS, Walk
from shoal.commands.git.invocation import Git
from shoal.commands.git.names import in_order
from shoal.commands.git.options import Given, verb
from shoal.commands.git.repository import Repository, open_repository
from shoal.commands.git.store.objects import Commit, Person


@verb(
    "rev-list [<options>] <commit>... [--] [<path>...]",
    f"{WALK_OPTIONS} {PRETTY_OPTIONS} abbrev? count objects object-names quiet commit-header timestamp",
)
def rev_list(git: Git, given: Given) -> int:
    repo = open_repository(git)
    selection = Selection(repo, given)
    if selection.is_empty:
        raise given.misuse()
    walk, pretty = Walk(repo, given, selection), Pretty(repo, given)
    commits = list(walk)
    others = _other_objects(repo, walk, commits) if "objects" in given else []
    if "count" in given:
        marks = Counter(map(walk.mark, commits))
        counts = [marks["<"], marks[">"]] if "left-right" in given else [len(commits) + len(others) - marks["="]]
        git.say("\t".join(map(str, counts + ([marks["="]] if given.any("cherry-mark", "cherry") else []))))
    if given.any("count", "quiet"):
        return 0
    is_pretty, writer = given.any("pretty", "oneline"), LogWriter(repo, given, pretty, DiffSettings(repo))
    for commit in commits:
        shown = Shown(commit, tuple(walk.parents(commit)), walk.mark(commit))
        line = shown.mark + " ".join([pretty.name(commit.oid), *(shown.parents if "parents" in given else ())])
        if "graph" in given and not pretty.style == "oneline":
            raise Unsupported("rev-list --graph without --oneline (use git log --graph)")
        if pretty.style == "oneline":
            writer.draw(commit, walk.drawn_parents(commit), shown.mark)
            writer.write(shown, walk.spec)
        elif not is_pretty:
            git.say(f"{commit.time} {line}" if "timestamp" in given else line)
        else:
            text = pretty.text(shown)
            git.put(
                ("" if pretty.style or given.denied("commit-header") else f"commit {line}\n") + (text and text + "\n")
            )
    for oid, path in others:
        git.say(oid if given.denied("object-names") else f"{oid} " + path.partition("\n")[0])
    return 0


def _other_objects(repo: Repository, walk: Walk, commits: list[Commit]) -> list[tuple[str, str]]:
    edge = {oid for commit in commits for oid in commit.parents if oid in walk.hidden} | {*walk.selection.commits(True)}
    known = {oid for oid, _ in contents_of(repo, ((repo.tree_of(oid), "") for oid in edge), lambda oid: False)}
    kinds = [(end.oid, repo.objects.kind(end.oid)) for end in walk.selection.ends if not end.excluded]
    tags = [(oid, repo.objects.tag(oid).name) for oid, kind in kinds if kind == "tag"]
    roots = [oid for oid, kind in kinds if kind == "tree"] + [commit.tree for commit in commits]
    found = contents_of(repo, ((oid, "") for oid in roots), known.__contains__)
    return tags + [(oid, path) for oid, path in found if not path or walk.spec.matches(path) or walk.spec.enters(path)]


@verb(
    "shortlog [<options>] [<revision-range>] [[--] <path>...]",
    f"{WALK_OPTIONS} n,numbered s,summary e,email c,committer group= format,pretty?medium date=",
)
def shortlog(git: Git, given: Given) -> int:
    repo = open_repository(git)
    selection, mailmap = Selection(repo, given), Mailmap(repo)
    group = "committer" if "committer" in given else given.text("group") or "author"
    if group not in ("author", "committer") and not group.startswith("trailer:"):
        raise Unsupported(f"--group={group}")
    entries: list[tuple[Person, str]] = []
    if selection.is_empty:
        # As in git, standard input is read in place of HEAD, since it is not a terminal.
        person = None
        for line in git.split(git.decoded(git.stdin())):
            if line.startswith(("Author: ", "author ") if group == "author" else ("Commit: ", "committer ")):
                person = Person.parse(line.partition(" ")[2])
            elif person and line.startswith("    "):
                entries, person = [*entries, (person, line.strip())], None
    else:
        pretty = Pretty(repo, given) if "pretty" in given else None
        for commit in Walk(repo, Given([event for event in given.events if event[0] != "committer"]), selection):
            named = [
                Person.parse(value)
                for key, value in trailers(commit.message)
                if f"trailer:{key}".lower() == group.lower()
            ]
            text = pretty.text(Shown(commit, commit.parents)) if pretty else commit.subject
            entries += [(each, text) for each in (named if ":" in group else [getattr(commit, group)])]
    groups: dict[str, list[str]] = {}
    for person, text in entries:
        groups.setdefault(mailmap(person).address if "email" in given else mailmap(person).name, []).append(text)
    for name in sorted(in_order(groups), key=lambda name: -len(groups[name]) if "numbered" in given else 0):
        if "summary" in given:
            git.say(f"{len(groups[name]):6}\t{name}")
        else:
            git.say(
                f"{name} ({len(groups[name])}):\n"
                + "".join(f"      {text or '<none>'}\n" for text in reversed(groups[name]))
            )
    return 0


@verb("cherry [-v] [<upstream> [<head> [<limit>]]]", "v,verbose abbrev?")
def cherry(git: Git, given: Given) -> int:
    repo, words = open_repository(git), given.expect(0, 3)
    try:
        upstream, head, *limit = (
            need_commit(repo, word, "unknown commit {}") for word in (*words, *["@{u}", "HEAD"][len(words) :])
        )
    except Fatal:
        if words:
            raise
        raise given.misuse("Could not find a tracked remote branch, please specify <upstream> manually.") from None
    theirs = {patch_id(repo, commit) for commit in between(repo, [head], [upstream]) if len(commit.parents) < 2}
    for commit in reversed(between(repo, [upstream, *limit], [head])):
        if len(commit.parents) < 2:
            name = repo.short(commit.oid, given.number("abbrev", 0)) if "abbrev" in given else commit.oid
            git.say(
                f"{'-' if patch_id(repo, commit) in theirs else '+'} {name}"
                + (f" {commit.subject}" if "verbose" in given else "")
            )
    return 0
