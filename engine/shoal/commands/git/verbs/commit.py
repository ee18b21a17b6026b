"""`git commit`."""

from __future__ import annotations

import re

from shoal.commands.git.dates import exact_date, now, rough_date, show_date
from shoal.commands.git.errors import Exit, Fatal, Refused
from shoal.commands.git.history.ancestry import independent, newest_first
from shoal.commands.git.history.messages import tidied, typed_trailer, with_trailer
from shoal.commands.git.history.revisions import need_commit
from shoal.commands.git.identity import tidy
from shoal.commands.git.invocation import Git
from shoal.commands.git.merging.committing import (
    MERGE_STATE,
    PICK_STATE,
    commit_to_head,
    finished_message,
    show_commit_made,
    unmerged_failure,
)
from shoal.commands.git.names import in_order
from shoal.commands.git.options import Given, verb
from shoal.commands.git.repository import Repository, open_work_tree
from shoal.commands.git.store.config import expand_home
from shoal.commands.git.store.objects import Commit, Person
from shoal.commands.git.store.trees import files_of
from shoal.commands.git.verbs.status import show_status
from shoal.commands.git.worktree.checkout import reset_index
from shoal.commands.git.worktree.pathspec import FROM_FILE, Pathspec, typed_paths
from shoal.commands.git.worktree.staging import stage_files, stage_tracked
from shoal.commands.git.worktree.status import Status
from shoal.commands.git.worktree.status_text import StatusText

EMPTY_PICK = """The previous cherry-pick is now empty, possibly due to conflict resolution.
If you wish to commit it anyway, use:

    git commit --allow-empty

Otherwise, please use 'git {} --skip'"""
_EMPTY_AMEND = """You asked to amend the most recent commit, but doing so would make
it empty. You can repeat your command with --allow-empty, or you can
remove the commit entirely with "git reset HEAD^"."""


@verb(
    "commit [<options>] [--] [<pathspec>...]",
    f"""q,quiet v,verbose F,file= author= date= m,message= c,reedit-message= C,reuse-message= fixup= squash=
    reset-author trailer= s,signoff t,template= e,edit cleanup= status S,gpg-sign? a,all i,include o,only
    n,no-verify verify dry-run short branch porcelain long z,null amend u,untracked-files? allow-empty
    allow-empty-message {FROM_FILE}""",
)
def commit(git: Git, given: Given) -> int:
    repo = open_work_tree(git)
    return _Committing(repo, given).run()


class _Committing:
    def __init__(self, repo: Repository, given: Given) -> None:
        self._repo, self._git, self._given = repo, repo.git, given
        self._head, self._amends = repo.head, "amend" in given
        self._spec = Pathspec(repo, typed_paths(repo, given, given.operands))
        self._merged = repo.read("MERGE_HEAD").split()
        self._picked = repo.refs.get("CHERRY_PICK_HEAD")
        self._is_partial = "include" not in given and (bool(self._spec) or "only" in given)
        self._named: list[str] = []
        self._check()
        reused = (
            given.text("reuse-message") or given.text("reedit-message") or ("HEAD" if self._amends else self._picked)
        )
        self._model = repo.objects.commit(need_commit(repo, reused, "could not lookup commit {}")) if reused else None
        self._parents = (
            list(repo.objects.commit(self._head).parents)
            if self._amends and self._head
            else [*filter(None, [self._head]), *self._merged]
        )
        if self._merged and repo.read("MERGE_MODE").strip() != "no-ff":
            self._parents = independent(repo, self._parents)

    def _check(self) -> None:
        given, doing = self._given, "merge" if self._merged else "cherry-pick" if self._picked else ""
        if "message" in given and "file" in given:
            raise Fatal("options '-m' and '-F' cannot be used together")
        if "all" in given and self._spec:
            raise Fatal(f"paths '{self._spec.patterns[0].word} ...' with -a does not make sense")
        if self._amends and (doing or not self._head):
            raise Fatal(
                f"You are in the middle of a {doing} -- cannot amend." if doing else "You have nothing to amend."
            )
        if self._is_partial and doing:
            raise Fatal(f"cannot do a partial commit during a {doing}.")

    def _stage(self) -> None:
        """Make the index, in memory, what is to be committed."""
        repo, spec = self._repo, self._spec
        if self._is_partial or spec:
            tree = repo.tree_of(self._head)
            known = {*repo.index.paths(), *files_of(repo.process, repo.objects, tree, spec.enters)}
            if unmatched := spec.unmatched(known):
                raise Exit(
                    1,
                    "\n".join(
                        f"error: pathspec '{each.word}' did not match any file(s) known to git" for each in unmatched
                    ),
                )
            self._named = in_order(spec.select(known)) if spec else []
            if self._is_partial:
                reset_index(repo, tree)
            stage_files(repo, self._named)
        elif "all" in self._given:
            stage_tracked(repo)

    def _status(self) -> Status:
        untracked = (self._given.text("untracked-files") or "all") if "untracked-files" in self._given else ""
        return Status(self._repo, Pathspec(self._repo), self._parents[0] if self._parents else None, untracked)

    def _pre_commit(self) -> None:
        """The hook sees what is about to be committed, which is not to be staged for good unless it is."""
        repo = self._repo
        if not repo.index.changed or repo.hook_path("pre-commit", quiet=True) is None:
            failed = repo.hook("pre-commit")
        else:
            temporary = repo.path(f"next-index-{repo.process.pid}")
            repo.index.save(temporary)
            try:
                failed = repo.hook("pre-commit", env={"GIT_INDEX_FILE": temporary})
                repo.index.take_from(temporary)
            finally:
                self._git.delete(temporary)
        if failed:
            raise Exit(1)

    def run(self) -> int:
        repo, git, given = self._repo, self._git, self._given
        repo.index.check_unlocked()
        self._stage()
        if given.any("dry-run", "short", "porcelain", "long"):
            show_status(repo, given, status := self._status(), committing=True)
            return int(not status.staged)
        author, verifies = self._author(), given.last("no-verify", "verify") != "no-verify"
        repo.person("committer")
        if repo.index.conflicts:
            git.put("".join(f"U\t{path}\n" for path in in_order(repo.index.conflicts)))
            raise unmerged_failure(repo, "Committing")
        if verifies:
            self._pre_commit()
        is_empty = repo.index.tree() == repo.tree_of(self._parents[0] if self._parents else None)
        if is_empty and len(self._parents) < 2 and not self._merged and not self._allows_empty():
            git.put(StatusText(repo, self._status(), committing=True).text(self._amends))
            raise Exit(1, _EMPTY_AMEND if self._amends else EMPTY_PICK.format("cherry-pick") if self._picked else "")
        message, tree = self._message(author, verifies), repo.index.write_tree()
        kind = (
            "amend"
            if self._amends
            else "merge"
            if self._merged
            else "cherry-pick"
            if self._picked
            else ""
            if self._head
            else "initial"
        )
        action = git.env.get("GIT_REFLOG_ACTION") or (f"commit ({kind})" if kind else "commit")
        signs = True if "gpg-sign" in given else False if given.denied("gpg-sign") else None
        oid = commit_to_head(repo, tree, self._parents, message, action, author, signs=signs)
        if self._is_partial:
            del repo.index
            stage_files(repo, self._named)
        repo.index.save()
        was_picking = self._picked or repo.has("REVERT_HEAD")
        repo.discard(*MERGE_STATE, *PICK_STATE)
        if was_picking and len(git.split(repo.read("sequencer/todo"))) == 1:
            repo.discard("sequencer")
        repo.hook("post-commit")
        if self._amends:
            repo.hook("post-rewrite", "amend", stdin=f"{self._head} {oid}\n".encode())
        if "quiet" not in given:
            show_commit_made(repo, oid, self._is_dated, not self._head)
        return 0

    def _allows_empty(self) -> bool:
        return "allow-empty" in self._given or (self._given.text("fixup") or "").startswith("reword:")

    def _author(self) -> Person:
        repo, given = self._repo, self._given
        author = self._model.author if self._model and "reset-author" not in given else None
        if (text := given.text("author")) is not None:
            if not (found := re.fullmatch(r"([^<]*+)<([^>]*+)>.*", text)):
                found = re.fullmatch(r"([^<]*+)<([^>]*+)>", self._known_author(text))
            assert found
            self._git.env.update(GIT_AUTHOR_NAME=found[1], GIT_AUTHOR_EMAIL=found[2])
            author = author and author._replace(name=tidy(found[1]), email=tidy(found[2]))
        author = author or repo.person("author")
        if (text := given.text("date")) is not None:
            if (moment := exact_date(self._git, text)) is None and (seconds := rough_date(self._git, text)) is not None:
                moment = seconds, now(self._git)[1]
            if moment is None:
                raise Fatal(f"invalid date format: {text}")
            author = author._replace(time=moment[0], zone=moment[1])
        return author

    def _known_author(self, text: str) -> str:
        tips = filter(None, (self._repo.objects.peeled(oid, "commit") for oid in self._repo.refs.all().values()))
        for each in newest_first(self._repo, tips):
            if text.lower() in each.author.address.lower():
                return each.author.address
        raise Fatal(f"--author '{text}' is not 'Name <email>' and matches no existing author")

    def _draft(self) -> tuple[str, list[str]]:
        """The message before any editing, and where a hook is told that it came from."""
        repo, given = self._repo, self._given
        typed = "\n\n".join(given.texts("message")) + "\n" if "message" in given else ""
        if name := given.text("file"):
            typed = self._git.decoded(self._git.given_file(name, "could not read log file '{}'"))
        if target := given.text("fixup") or given.text("squash"):
            kind, _, name = target.partition(":") if re.match("amend:|reword:", target) else ("", "", target)
            other: Commit = repo.objects.commit(need_commit(repo, name, "could not lookup commit {}"))
            prefix = "amend" if kind else "fixup" if "fixup" in given else "squash"
            return f"{prefix}! {other.subject}\n\n{other.message if kind else typed}", ["message"]
        if given.any("message", "file"):
            return typed, ["message"]
        if self._model and not (self._picked and self._model.oid == self._picked and repo.has("MERGE_MSG")):
            return self._model.message, ["commit", "HEAD" if self._amends else self._model.oid]
        if prepared := repo.read("SQUASH_MSG") + repo.read("MERGE_MSG"):
            return prepared, ["squash" if repo.has("SQUASH_MSG") else "merge"]
        if template := given.text("template") or expand_home(self._git, repo.config.text("commit.template")):
            return self._git.decoded(self._git.given_file(template, "could not read '{}'")), ["template"]
        return "", []

    @property
    def _is_dated(self) -> bool:
        """Whether the author's date may be other than now."""
        return "date" in self._given or bool(self._model and "reset-author" not in self._given)

    def _authorship(self, author: Person) -> str:
        name = f"Author:    {author.address}\n" if author.address != self._repo.person("committer").address else ""
        return name + (f"Date:      {show_date(self._git, author.time, author.zone)}\n" if self._is_dated else "")

    def _message(self, author: Person, verifies: bool) -> str:
        repo, given = self._repo, self._given
        text, source = self._draft()
        is_given = given.any("message", "file", "reuse-message") or ("fixup" in given and not text.startswith("amend!"))
        edits = given.flag("edit", not is_given)
        cleanup = given.text("cleanup") or repo.config.text("commit.cleanup", "default")
        text = text if cleanup == "verbatim" else tidied(self._git, text)
        if "signoff" in given:
            text = with_trailer(text, f"Signed-off-by: {repo.person('committer').address}")
        for trailer in given.texts("trailer"):
            text = with_trailer(text, typed_trailer(trailer))
        shows = edits and given.flag("status", True)
        status = StatusText(repo, self._status(), committing=True, for_editor=True).text() if shows else ""
        if shows and (notes := self._authorship(author)):
            status = f"{notes}\n{status}"
        message = finished_message(
            repo, text, edits=edits, cleanup=cleanup, verifies=verifies, source=source, status=status
        )
        if "allow-empty-message" not in given:
            if not re.sub(r"(?m)^Signed-off-by: .*", "", message).strip():
                raise Exit(1, "Aborting commit due to empty commit message.")
            if source == ["template"] and message == tidied(self._git, text, "#"):
                raise Refused("Aborting commit; you did not edit the message.")
        return message
