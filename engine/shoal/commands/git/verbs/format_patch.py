"""`git format-patch`."""

from __future__ import annotations

from collections.abc import Iterator

from shoal.commands.git.diffs.pairs import tree_pairs
from shoal.commands.git.diffs.report import refined, report
from shoal.commands.git.diffs.settings import DIFF_OPTIONS, DiffSettings
from shoal.commands.git.history.mail import mail_head
from shoal.commands.git.history.messages import as_file_name, with_trailer
from shoal.commands.git.history.pretty import wrapped
from shoal.commands.git.history.selection import End, Selection
from shoal.commands.git.history.walk import WALK_OPTIONS, Walk
from shoal.commands.git.invocation import Git
from shoal.commands.git.options import Given, verb
from shoal.commands.git.repository import Repository, open_repository
from shoal.commands.git.store.objects import ZERO, Commit, Person, split_message
from shoal.text.codec import encode
from shoal.text.paths import inside

_OPTIONS = """n,numbered N,no-numbered s,signoff stdout cover-letter numbered-files suffix= start-number=
    v,reroll-count= rfc subject-prefix= o,output-directory= k,keep-subject zero-commit p,no-stat signature= q,quiet
    root to= cc="""


@verb("format-patch [<options>] [<since> | <revision-range>]", f"{WALK_OPTIONS} {DIFF_OPTIONS} {_OPTIONS}")
def format_patch(git: Git, given: Given) -> int:
    repo = open_repository(git)
    selection = Selection(repo, given)
    if selection.is_empty and not given.any("max-count", "root"):
        return 0
    if len(selection.ends) == 1 and not given.any("max-count", "root") and repo.head:
        selection.ends = [selection.ends[0]._replace(excluded=True), End(repo.head, "HEAD")]
    selection.default_to_head()
    commits = list(Walk(repo, Given([*given.events, ("no-merges", "")]), selection))[::-1]
    series = _Series(repo, given, selection, len(commits))
    mails = [
        (number, commit.subject, series.patch(commit, number))
        for number, commit in enumerate(commits, given.number("start-number", 1))
    ]
    if "cover-letter" in given and commits:
        mails.insert(0, (0, "cover-letter", series.cover(commits)))
    folder, suffix = given.text("output-directory") or "", given.text("suffix") or ".patch"
    gap = b""
    for number, subject, pieces in mails:
        if "stdout" in given:
            text = b"".join(pieces)
            git.write(text and gap + text)
            gap = b"\n" if text and number else gap
            continue
        stem = (
            f"v{given.text('reroll-count')}-" if "reroll-count" in given else ""
        ) + f"{number:04}-{as_file_name(subject)}"
        name = inside(folder, str(number) if "numbered-files" in given else stem[: 63 - len(suffix)] + suffix)
        git.save(name, b"".join(pieces))
        git.put("" if "quiet" in given else name + "\n")
    return 0


class _Series:
    def __init__(self, repo: Repository, given: Given, selection: Selection, count: int) -> None:
        self._repo, self._given, self._spec = repo, given, selection.spec
        self._last = count + given.number("start-number", 1) - 1
        self._is_numbered = "no-numbered" not in given and (count > 1 or given.any("numbered", "cover-letter"))
        events = [event for event in given.events if event[0] != "quiet"]
        self._settings = DiffSettings(
            repo, Given([("binary", ""), *([] if given.text("stat") else [("stat-width", "72")]), *events])
        )

    def _headers(self, oid: str, sender: Person, number: int, subject: str, body: str) -> bytes:
        repo, given = self._repo, self._given
        words = [
            "RFC PATCH"
            if "rfc" in given
            else given.text("subject-prefix") or repo.config.text("format.subjectprefix", "PATCH")
        ]
        words += [f"v{given.text('reroll-count')}"] if "reroll-count" in given else []
        words += [f"{number:0{len(str(self._last))}}/{self._last}"] if self._is_numbered else []
        prefix = "" if "keep-subject" in given else f"[{' '.join(words)}] "
        more = [f"{name.title()}: " + ",\n    ".join(given.texts(name)) for name in ("to", "cc") if name in given]
        return encode(mail_head(repo.git, ZERO if "zero-commit" in given else oid, sender, prefix, subject, body, more))

    def _signature(self) -> bytes:
        text = self._given.text("signature")
        text = self._repo.config.text("format.signature", "2.39.5") if text is None else text
        return encode(f"-- \n{text}\n\n") if text and not self._given.denied("signature") else b""

    def _diff(self, old: str | None, new: Commit, formats: set[str]) -> list[bytes]:
        repo = self._repo
        return list(
            report(
                repo,
                self._settings,
                refined(repo, self._settings, tree_pairs(repo, repo.tree_of(old), new.tree, self._spec)),
                formats,
            )
        )

    def patch(self, commit: Commit, number: int) -> Iterator[bytes]:
        message, has_stat = commit.message, "no-stat" not in self._given
        if "signoff" in self._given:
            message = with_trailer(message, f"Signed-off-by: {self._repo.person('committer').address}")
        if diff := self._diff(
            commit.parents[0] if commit.parents else None,
            commit,
            {"stat", "summary", "patch"} if has_stat else {"patch"},
        ):
            yield self._headers(commit.oid, commit.author, number, *split_message(message))
            yield from (b"---\n" if has_stat else b"\n", *diff, self._signature())

    def cover(self, commits: list[Commit]) -> Iterator[bytes]:
        authors: dict[str, list[str]] = {}
        for commit in commits:
            authors.setdefault(commit.author.name, []).append(wrapped(self._repo, commit.subject, 72, 2, 4) + "\n")
        listing = "".join(f"{name} ({len(lines)}):\n{''.join(lines)}\n" for name, lines in sorted(authors.items()))
        yield self._headers(
            commits[-1].oid,
            self._repo.person("committer"),
            0,
            "*** SUBJECT HERE ***",
            f"*** BLURB HERE ***\n\n{listing}",
        )
        yield from (
            [*self._diff(commits[0].parents[0], commits[-1], {"stat", "summary"}), b"\n"] if commits[0].parents else []
        )
        yield self._signature()
