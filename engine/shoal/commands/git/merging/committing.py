"""Making a commit: its message, its hooks and its summary."""

from __future__ import annotations

from collections.abc import Sequence

from shoal.commands.git.dates import show_date
from shoal.commands.git.diffs.report import show_changes
from shoal.commands.git.errors import Exit, Fatal, Refused, Unsupported
from shoal.commands.git.history.messages import SCISSORS, commented, tidied
from shoal.commands.git.repository import Repository
from shoal.commands.git.store.objects import ZERO, Person, commit_bytes

MERGE_STATE = ("MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "AUTO_MERGE", "SQUASH_MSG")
PICK_STATE = ("CHERRY_PICK_HEAD", "REVERT_HEAD")
_INSTRUCTIONS = """Please enter the commit message for your changes. Lines starting
with '{}' will be ignored, and an empty message aborts the commit.
"""


def comment_char(repo: Repository) -> str:
    return char if len(char := repo.config.text("core.commentchar")) == 1 else "#"


def unmerged_failure(repo: Repository, doing: str, last: str = "Exiting because of an unresolved conflict.") -> Exit:
    repo.git.error(f"{doing} is not possible because you have unmerged files.")
    advice = (
        "Fix them up in the work tree, and then use 'git add/rm <file>'\n"
        "as appropriate to mark resolution and make a commit."
    )
    repo.advise("resolveConflict", advice)
    return Fatal(last)


def finished_message(
    repo: Repository,
    text: str,
    *,
    edits: bool = False,
    cleanup: str = "default",
    verifies: bool = True,
    source: Sequence[str] = ("message",),
    status: str = "",
    file: str = "COMMIT_EDITMSG",
) -> str:
    """Pass a message through the hooks and the editor. `status` is shown below it, as comments."""
    git, comment, path = repo.git, comment_char(repo), repo.path(file)
    cleanup = ("strip" if edits else "whitespace") if cleanup == "default" else cleanup
    if cleanup not in ("strip", "whitespace", "verbatim", "scissors"):
        raise Fatal(f"Invalid cleanup mode {cleanup}")
    if edits:
        notes = f"{SCISSORS}\n" if cleanup == "scissors" else _INSTRUCTIONS.format(comment)
        text += "\n" + commented(f"{notes}\n{status}", comment)
    git.save(path, text)
    shown = path.removeprefix(f"{repo.root}/")
    if repo.hook("prepare-commit-msg", shown, *source):
        raise Exit(1)
    if edits:
        try:
            repo.edit(path)
        except Refused as problem:
            raise Exit(1, f"{problem}\nPlease supply the message using either -m or -F option.") from None
    if verifies and repo.hook("commit-msg", shown):
        raise Exit(1)
    text = git.text(path)
    text = text.partition(f"{comment} {SCISSORS}\n")[0] if edits else text
    return text if cleanup == "verbatim" else tidied(git, text, comment if cleanup == "strip" else "")


def write_commit(
    repo: Repository, tree: str, parents: Sequence[str], message: str, author: Person | None = None
) -> str:
    if "\0" in message:
        raise Refused("a NUL byte in commit log message not allowed.", 128)
    author = author or repo.person("author")
    return repo.objects.write("commit", commit_bytes(tree, list(parents), author, repo.person("committer"), message))


def commit_to_head(
    repo: Repository,
    tree: str,
    parents: Sequence[str],
    message: str,
    action: str,
    author: Person | None = None,
    *,
    signs: bool | None = None,
    logged: str = "",
) -> str:
    """`action` begins its line in the reflog, and the subject or else `logged` ends it."""
    if repo.config.flag("commit.gpgsign") if signs is None else signs:
        raise Unsupported("signing a commit (pass --no-gpg-sign, or set commit.gpgSign to false)")
    old, oid = repo.head, write_commit(repo, tree, parents, message, author)
    first_line = message.partition("\n")[0]
    repo.refs.set("HEAD", oid, f"{action}: {logged or first_line}", expected=old or ZERO)
    return oid


def show_commit_made(repo: Repository, oid: str, dated: bool = False, is_first: bool = False) -> None:
    git, commit = repo.git, repo.objects.commit(oid)
    git.say(
        f"[{repo.branch or 'detached HEAD'}{' (root-commit)' if is_first else ''} {repo.short(oid)}] {commit.subject}"
    )
    if commit.author.address != commit.committer.address:
        git.say(f" Author: {commit.author.address}")
    if dated:
        git.say(f" Date: {show_date(git, commit.author.time, commit.author.zone)}")
    if len(commit.parents) < 2:
        show_changes(
            repo, repo.tree_of(commit.parents[0] if commit.parents else None), commit.tree, "shortstat", "summary"
        )
    git.flush()
