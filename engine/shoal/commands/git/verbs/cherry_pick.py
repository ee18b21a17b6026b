"""`git cherry-pick` and `git revert`. What is left of a series is kept in `sequencer/`, as git keeps it."""

from __future__ import annotations

from shoal.commands.git.errors import Exit, Fatal, Refused, Unsupported
from shoal.commands.git.history.messages import with_trailer
from shoal.commands.git.history.revisions import need_commit
from shoal.commands.git.history.selection import Selection
from shoal.commands.git.history.walk import Walk
from shoal.commands.git.invocation import Git
from shoal.commands.git.merging.committing import commit_to_head, finished_message, show_commit_made, unmerged_failure
from shoal.commands.git.merging.picking import apply_change, first_line, mainline_of
from shoal.commands.git.merging.trees import conflicts_note
from shoal.commands.git.options import DASHES, OPERAND, Given, verb
from shoal.commands.git.repository import Repository, open_work_tree
from shoal.commands.git.store.config import Config, ConfigFile
from shoal.commands.git.store.objects import Commit
from shoal.commands.git.verbs.commit import EMPTY_PICK, commit
from shoal.commands.git.verbs.reset import forget_operation, reset
from shoal.commands.git.worktree.checkout import WouldLose, switch_trees
from shoal.commands.git.worktree.scan import staged_changes
from shoal.commands.git.worktree.status_text import long_status

_OPTIONS = (
    "quit continue abort skip n,no-commit e,edit s,signoff m,mainline= strategy= X,strategy-option= no-merges "
    "no-gpg-sign"
)
_KEPT = (
    "no-commit edit signoff mainline strategy-option record-origin allow-ff allow-empty keep-redundant-commits "
    "no-gpg-sign"
).split()
_CONFLICT_ADVICE = """After resolving the conflicts, mark them with
"git add/rm <pathspec>", then run
"git {0} --continue".
You can instead skip this commit with "git {0} --skip".
To abort and get back to the state before "git {0}",
run "git {0} --abort"."""
_UNCOMMITTED_ADVICE = (
    "after resolving the conflicts, mark the corrected paths\nwith 'git add <paths>' or 'git rm <paths>'"
)


@verb(
    "cherry-pick [<options>] <commit-ish>...",
    f"{_OPTIONS} x,record-origin ff,allow-ff allow-empty keep-redundant-commits",
)
def cherry_pick(git: Git, given: Given) -> int:
    return _Series(open_work_tree(git), given, "cherry-pick").run()


@verb("revert [<options>] <commit-ish>...", _OPTIONS)
def revert(git: Git, given: Given) -> int:
    return _Series(open_work_tree(git), given, "revert").run()


class _Series:
    def __init__(self, repo: Repository, given: Given, name: str) -> None:
        self._repo, self._git, self._given, self._name = repo, repo.git, given, name
        self._reverts = name == "revert"
        self._marker = "REVERT_HEAD" if self._reverts else "CHERRY_PICK_HEAD"
        if given.text("strategy") not in (None, "ort", "recursive"):
            raise Unsupported(f"{name} --strategy={given.text('strategy')}")

    def run(self) -> int:
        try:
            action = self._given.last("quit", "continue", "abort", "skip")
            return self._resume(action) if action else self._start()
        except (Refused, WouldLose) as problem:
            raise Exit(128, f"{problem}\nfatal: {self._name} failed") from None

    def _start(self) -> int:
        repo, given = self._repo, self._given
        given.expect(1, 1 << 30)
        words = [
            (name, "@{-1}" if value == "-" else value) for name, value in given.events if name in (OPERAND, "no-merges")
        ]
        listed = Given([("no-walk", "unsorted"), *words, (DASHES, "")])
        walk = Walk(repo, listed, Selection(repo, listed))
        commits = list(walk)[:: -1 if walk.walks and not self._reverts else 1]
        if not commits:
            raise Refused("empty commit set passed")
        if len(commits) == 1 and not walk.walks:
            return self._pick(commits[0])
        if repo.has("sequencer"):
            doing = "revert" if repo.read("sequencer/todo").startswith("revert") else "cherry-pick"
            skip = "--skip | " if repo.has("CHERRY_PICK_HEAD") or repo.has("REVERT_HEAD") else ""
            raise Refused(
                f'{doing} is already in progress\nhint: try "git {doing} (--continue | {skip}--abort | --quit)"'
            )
        repo.save("sequencer/head", f"{repo.head}\n")
        for name, value in given.events:
            if name in _KEPT and value is not None:
                ConfigFile(self._git, repo.path("sequencer/opts")).add(f"options.{name}", value or "true")
        return self._pick_all(commits)

    def _pick_all(self, commits: list[Commit]) -> int:
        repo, word = self._repo, "revert" if self._reverts else "pick"
        steps = [f"{word} {repo.short(each.oid)} {first_line(each)}\n" for each in commits]
        for number, each in enumerate(commits):
            repo.save("sequencer/todo", "".join(steps[number:]))
            repo.save("sequencer/abort-safety", f"{repo.head}\n")
            if status := self._pick(each):
                return status
        repo.discard("sequencer")
        return 0

    def _resume(self, action: str) -> int:
        repo, git = self._repo, self._git
        is_stopped, todo = (
            repo.has("CHERRY_PICK_HEAD") or repo.has("REVERT_HEAD"),
            git.split(repo.read("sequencer/todo")),
        )
        if action == "quit":
            repo.discard("sequencer")
            forget_operation(repo)
            return 0
        if not is_stopped and not todo:
            raise Refused(
                f"no {self._name} in progress" if action == "skip" else "no cherry-pick or revert in progress"
            )
        if action == "abort":
            if todo and repo.read("sequencer/abort-safety").strip() != repo.head:
                git.warn("You seem to have moved HEAD. Not rewinding, check your HEAD!")
            else:
                reset(git, ["--merge", repo.read("sequencer/head").strip() or repo.head or "HEAD"])
            repo.discard("sequencer")
            return 0
        saved = Config(git)
        saved.read(repo.path("sequencer/opts"), "command")
        self._given = Given(
            [(each.key.removeprefix("options."), each.value or "") for each in saved.settings if each.value != "false"]
        )
        if action == "skip":
            reset(git, ["--merge", repo.head or "HEAD"])
        elif is_stopped and (status := commit(git, ["--no-edit", "--cleanup=strip"])):
            return status
        repo.reload()
        if todo and staged_changes(repo):
            raise self._dirty()
        return self._pick_all([repo.objects.commit(need_commit(repo, [*line.split(), ""][1])) for line in todo[1:]])

    def _dirty(self) -> Exit:
        if self._repo.index.conflicts:
            unmerged_failure(self._repo, "Reverting" if self._reverts else "Cherry-picking")
            return Fatal(f"{self._name} failed")
        return Refused(
            f"your local changes would be overwritten by {self._name}.\n"
            "hint: commit your changes or stash them to proceed."
        )

    def _message(self, each: Commit, parent: str | None) -> str:
        text = each.message
        if self._reverts:
            text = f'Revert "{first_line(each)}"\n\nThis reverts commit {each.oid}'
            text += f", reversing\nchanges made to {parent}.\n" if len(each.parents) > 1 else ".\n"
        if "record-origin" in self._given:
            text = with_trailer(text, f"(cherry picked from commit {each.oid})")
        return (
            with_trailer(text, f"Signed-off-by: {self._repo.person('committer').address}")
            if "signoff" in self._given
            else text
        )

    def _pick(self, each: Commit) -> int:
        repo, git, given, head = self._repo, self._git, self._given, self._repo.head
        commits = "no-commit" not in given
        if repo.index.conflicts or (commits and staged_changes(repo)):
            raise self._dirty()
        parent = mainline_of(each, given.number("mainline", 0))
        if "allow-ff" in given and parent == head:
            switch_trees(repo, repo.tree_of(head), each.tree, "merge")
            repo.index.save()
            repo.refs.set("HEAD", each.oid, "cherry-pick: fast-forward")
            return 0
        message = self._message(each, parent)
        merged = apply_change(repo, each, parent, given.texts("strategy-option"), reverts=self._reverts)
        git.put("".join(line + "\n" for line in merged.messages))
        git.flush()
        repo.save("MERGE_MSG", message + conflicts_note(merged))
        if (self._reverts and (merged.conflicts or not commits)) or (commits and not self._reverts):
            repo.refs.set(self._marker, each.oid)
        if merged.conflicts:
            git.error(
                f"could not {'revert' if self._reverts else 'apply'} {repo.short(each.oid)}... {first_line(each)}"
            )
            git.hint(_CONFLICT_ADVICE.format(self._name) if commits else _UNCOMMITTED_ADVICE)
            return 1
        if not commits:
            return 0
        may_be_empty = "keep-redundant-commits" in given or (
            "allow-empty" in given and each.tree == repo.tree_of(parent)
        )
        if merged.tree == repo.tree_of(head) and not may_be_empty:
            git.put(long_status(repo))
            raise Exit(1, EMPTY_PICK.format("cherry-pick") if repo.has("CHERRY_PICK_HEAD") else "")
        message = finished_message(
            repo, message, edits="edit" in given, cleanup="default" if "edit" in given else "verbatim", verifies=False
        )
        author, signs = None if self._reverts else each.author, False if "no-gpg-sign" in given else None
        oid = commit_to_head(repo, merged.tree, [head] if head else [], message, self._name, author, signs=signs)
        repo.discard("MERGE_MSG", "CHERRY_PICK_HEAD", *(["REVERT_HEAD"] if "edit" in given else []))
        repo.hook("post-commit")
        show_commit_made(repo, oid, "edit" not in given or not self._reverts)
        return 0
