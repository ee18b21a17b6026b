"""Running the steps of a rebase. All that it knows is in `rebase-merge/`, as git keeps it, so either can go on."""

from __future__ import annotations

import re
from contextlib import suppress

from shoal.commands.git.errors import Exit, Refused
from shoal.commands.git.history.messages import commented, tidied, with_trailer
from shoal.commands.git.invocation import in_shell
from shoal.commands.git.merging.committing import (
    MERGE_STATE,
    PICK_STATE,
    commit_to_head,
    finished_message,
    show_commit_made,
)
from shoal.commands.git.merging.picking import apply_change, mainline_of
from shoal.commands.git.merging.stashes import apply_autostash
from shoal.commands.git.merging.todo import Step, parse_steps
from shoal.commands.git.merging.trees import conflicts_note
from shoal.commands.git.repository import Repository
from shoal.commands.git.store.objects import ZERO, Commit, Person
from shoal.commands.git.worktree.checkout import WouldLose, switch_trees
from shoal.commands.git.worktree.scan import Scan, needs_merge, staged_changes
from shoal.text.quoting import single_quote

FOLDER = "rebase-merge"
_CONFLICT_ADVICE = """Resolve all conflicts manually, mark them as resolved with
"git add/rm <conflicted_files>", then run "git rebase --continue".
You can instead skip this commit: run "git rebase --skip".
To abort and get back to the state before "git rebase", run "git rebase --abort"."""
_AMEND_ADVICE = (
    "You can amend the commit now, with\n\n  git commit --amend \n\n"
    "Once you are satisfied with your changes, run\n\n  git rebase --continue"
)
_STAGED_ADVICE = """you have staged changes in your working tree
If these changes are meant to be squashed into the previous commit, run:

  git commit --amend 

If they are meant to go into a new commit, run:

  git commit 

In both cases, once you're done, continue with:

  git rebase --continue
"""  # noqa: W291
_STOP_FILES = ("message", "author-script", "amend", "stopped-sha")


class Replay:
    def __init__(self, repo: Repository) -> None:
        self._repo, self._git = repo, repo.git
        self._action = repo.git.env.get("GIT_REFLOG_ACTION") or "rebase"

    def get(self, name: str) -> str:
        return self._repo.read(f"{FOLDER}/{name}").strip()

    def has(self, name: str) -> bool:
        return self._repo.has(f"{FOLDER}/{name}")

    def put(self, name: str, text: str = "") -> None:
        self._repo.save(f"{FOLDER}/{name}", text and text.removesuffix("\n") + "\n")

    def _forget(self, *names: str) -> None:
        self._repo.discard(*(f"{FOLDER}/{name}" for name in names))

    def steps(self) -> list[Step]:
        return parse_steps(self._repo, self.get("git-rebase-todo"), has_begun=self.has("done"))

    def put_steps(self, steps: list[Step]) -> None:
        self.put("git-rebase-todo", "".join(step.line() for step in steps))

    def mark_done(self, step: Step) -> None:
        self._git.append(self._repo.path(f"{FOLDER}/done"), step.line())

    def _progress(self, text: str = "") -> None:
        """With no text, it wipes the line."""
        wipe = "\r" + " " * 80 + "\r" if self._git.env.get("TERM", "dumb") == "dumb" else "\r\x1b[K"
        with suppress(OSError):
            self._repo.process.write(2, b"" if self.has("quiet") else (text or wipe).encode())

    def run(self) -> int:
        repo, steps = self._repo, self.steps()
        number = len(self._git.split(self.get("done")))
        self.put("end", str(total := number + len(steps)))
        while steps:
            step, *steps = steps
            self.put_steps(steps)
            self.mark_done(step)
            self.put("msgnum", str(number := number + 1))
            self._progress(f"Rebasing ({number}/{total})\r")
            self._forget(*_STOP_FILES)
            repo.discard("REBASE_HEAD", *(PICK_STATE if step.oid else ()))
            if step.command == "break":
                self._progress()
                self._git.tell(
                    f"Stopped at {repo.short(repo.head or '')} ({repo.objects.commit(repo.head or '').subject})"
                )
                return 0
            if step.command == "exec":
                self._execute(step.text)
                steps = self.steps()
            elif step.command == "update-ref":
                record = f"{step.text}\n{repo.refs.get(step.text) or ZERO}\n{repo.head}\n"
                self._git.append(repo.path(f"{FOLDER}/update-refs"), record)
            elif step.oid and step.command != "drop":
                try:
                    self._pick(step, steps)
                except WouldLose as problem:
                    self.put_steps([step, *steps])
                    advice = (
                        f"Could not execute the todo command\n\n    {step.line()}\n"
                        "It has been rescheduled; To edit the command before continuing, please\n"
                        "edit the todo list first:\n\n    git rebase --edit-todo\n    git rebase --continue"
                    )
                    raise Exit(1, f"{problem}\n" + "\n".join(f"hint: {line}" for line in advice.split("\n"))) from None
                if step.command == "edit":
                    self._stop_for_editing(step)
                    return 0
        return self._finish()

    def _execute(self, command: str) -> None:
        repo = self._repo
        self._progress()
        self._git.tell(f"Executing: {command}")
        status = self._git.run(in_shell(command), repo.root, env=repo.child_env).status
        repo.reload()
        left = "changes to the index and/or the working tree\n" if staged_changes(repo) or Scan(repo).changed else ""
        resume = "run\n\n  git rebase --continue\n\n"
        if status:
            raise Exit(
                1,
                (
                    f"warning: execution failed: {command}\n"
                    f"{left and 'and made ' + left}You can fix the problem, and then {resume}"
                ),
            )
        if left:
            raise Exit(
                1,
                (
                    f"warning: execution succeeded: {command}\n"
                    f"but left {left}Commit or stash your changes, and then {resume}"
                ),
            )

    def _note_stop(self, commit: Commit, message: str) -> None:
        author = commit.author
        fields = {"NAME": author.name, "EMAIL": author.email, "DATE": f"@{author.time} {author.zone}"}
        self.put(
            "author-script", "".join(f"GIT_AUTHOR_{name}={single_quote(value)}\n" for name, value in fields.items())
        )
        self.put("message", message)
        self.put("stopped-sha", commit.oid)
        self._repo.refs.set("REBASE_HEAD", commit.oid)

    def _stop_for_editing(self, step: Step) -> None:
        commit = self._repo.objects.commit(step.oid)
        self._note_stop(commit, commit.message)
        self.put("amend", self._repo.head or "")
        self._progress()
        self._git.tell(f"Stopped at {self._repo.short(step.oid)}...  {step.text}\n{_AMEND_ADVICE}")

    def _parents(self, amends: bool) -> list[str]:
        head = self._repo.head or ""
        return (
            list(self._repo.objects.commit(head).parents)
            if amends
            else []
            if head == self.get("squash-onto")
            else [head]
        )

    def _commit(self, message: str, author: Person, kind: str, *, amends: bool = False, edits: bool = False) -> None:
        repo = self._repo
        if edits and not (message := finished_message(repo, message, edits=True)):
            raise Exit(1, "Aborting commit due to empty commit message.")
        if self.has("ignore_date"):
            author = author._replace(time=(now := repo.person("author")).time, zone=now.zone)
        if self.has("cdate_is_adate"):
            self._git.env["GIT_COMMITTER_DATE"] = f"@{author.time} {author.zone}"
        oid = commit_to_head(
            repo, repo.index.write_tree(), self._parents(amends), message, f"{self._action} ({kind})", author
        )
        repo.discard(*MERGE_STATE)
        repo.hook("post-commit")
        if edits:
            show_commit_made(repo, oid, amends)

    def _pick(self, step: Step, following: list[Step]) -> None:
        repo, git, head = self._repo, self._git, self._repo.head or ""
        commit = repo.objects.commit(step.oid)
        parent, message = mainline_of(commit, 0), commit.message
        if not step.melds and (parent or self.get("squash-onto")) == head and not self.has("no-ff"):
            switch_trees(repo, repo.tree_of(head), commit.tree, "merge")
            repo.index.save()
            repo.refs.set("HEAD", commit.oid, "rebase: fast-forward")
        else:
            options = [word.removeprefix("--") for word in self.get("strategy_opts").split()]
            merged = apply_change(repo, commit, parent, options)
            if self.has("signoff"):
                message = with_trailer(message, f"Signed-off-by: {repo.person('committer').address}")
            message = self._melded(step, commit) if step.melds else message
            is_redundant = merged.tree == repo.tree_of(head) and commit.tree != repo.tree_of(parent) and not step.melds
            if is_redundant and not merged.conflicts and self.has("drop_redundant_commits"):
                git.tell(f"dropping {commit.oid} {step.text} -- patch contents already upstream")
                return
            if merged.conflicts or (is_redundant and not self.has("keep_redundant_commits")):
                self._note_stop(commit, message)
                repo.save("MERGE_MSG", message + conflicts_note(merged))
                if step.melds:
                    self.put("amend", head)
                raise self._trouble(step, merged.messages, bool(merged.conflicts))
            if step.melds:
                self._commit_melded(step.command, bool(following) and following[0].melds)
            else:
                self._commit(message, commit.author, step.command)
        if step.command == "reword":
            self.put("amend", repo.head or "")
            self._progress()
            self._commit(message, commit.author, "reword", amends=True, edits=True)
        self._git.append(repo.path(f"{FOLDER}/rewritten-list"), f"{commit.oid} {repo.head}\n")

    def _trouble(self, step: Step, messages: list[str], has_conflicts: bool) -> Exit:
        git, what = self._git, f"{self._repo.short(step.oid)}... {step.text}"
        if has_conflicts:
            git.put("".join(line + "\n" for line in messages))
            git.flush()
            git.error(f"could not apply {what}")
            git.hint(_CONFLICT_ADVICE)
        else:
            git.tell(
                "The previous cherry-pick is now empty, possibly due to conflict resolution.\n"
                "If you wish to commit it anyway, use:\n"
            )
            git.tell("    git commit --allow-empty\n\nOtherwise, please use 'git rebase --skip'")
        return Exit(1, f"Could not apply {what}")

    def _melded(self, step: Step, commit: Commit) -> str:
        """Add a commit's message to that of the chain of squashes and fixups that it joins."""
        repo, chain = self._repo, self._git.split(self.get("current-fixups"))
        first = "# This is the 1st commit message:\n\n" + repo.objects.commit(repo.head or "").message
        text, own = self.get("message-squash").partition("\n")[2] + "\n" if chain else first, commit.message
        if step.flag and not any(line.startswith("squash") for line in chain):
            text = re.sub(r"(?m)^(?=[^#\n])", "# ", text)
        if step.command == "fixup" and not step.flag:
            text += f"\n# The commit message #{len(chain) + 2} will be skipped:\n\n{commented(own)}"
        else:
            text += (
                f"\n# This is the commit message #{len(chain) + 2}:\n\n"
                + ("# " if re.match("(squash|fixup|amend)! ", own) else "")
                + own
            )
        self.put("message-squash", text := f"# This is a combination of {len(chain) + 2} commits.\n{text}")
        self.put(
            "current-fixups", "\n".join([*chain, f"{'squash' if step.flag == '-c' else step.command} {commit.oid}"])
        )
        return text

    def _commit_melded(self, kind: str, goes_on: bool) -> None:
        repo, message = self._repo, self.get("message-squash") + "\n"
        edits = not goes_on and "squash " in self.get("current-fixups")
        head = repo.objects.commit(repo.head or "")
        if not edits and not goes_on:
            is_replaced = "\n# This is the commit message #" in message
            message = (
                tidied(self._git, message, "#")
                if is_replaced or head.message.startswith("# This is a comb")
                else head.message
            )
        self.put("amend", head.oid)
        self._commit(message, head.author, kind, amends=True, edits=edits)
        if not goes_on:
            self._forget("message-squash", "current-fixups")

    def resume(self) -> int:
        """Commit what the user has resolved or amended, and go on."""
        repo, git = self._repo, self._git
        if repo.index.conflicts or Scan(repo).changed:
            git.put(needs_merge(repo))
            git.say("You must edit all merge conflicts and then\nmark them as resolved using git add")
            return 1
        steps, head = self.steps(), repo.objects.commit(repo.head or "")
        if staged_changes(repo):
            if self.has("amend") and self.get("amend") != head.oid:
                raise Refused(
                    "\nYou have uncommitted changes in your working tree. Please, commit them\n"
                    "first and then run 'git rebase --continue' again."
                )
            if self.has("current-fixups"):
                self._commit_melded("continue", bool(steps) and steps[0].melds)
            elif self.has("amend"):
                self._commit(head.message, head.author, "continue", amends=True, edits=True)
            elif stopped := self.get("stopped-sha"):
                self._commit(self.get("message") + "\n", repo.objects.commit(stopped).author, "continue", edits=True)
            else:
                raise Refused(_STAGED_ADVICE)
        elif not (steps and steps[0].melds):
            if self.has("current-fixups") and head.message.startswith("# This is a comb"):
                self._commit(tidied(git, head.message, "#"), head.author, "continue", amends=True)
            self._forget("message-squash", "current-fixups")
        repo.discard(*MERGE_STATE)
        return self.run()

    def _finish(self) -> int:
        repo, name = self._repo, self.get("head-name")
        if name.startswith("refs/"):
            repo.refs.set(name, repo.head or "", f"{self._action} (finish): {name} onto {self.get('onto')}")
            repo.refs.point("HEAD", name, f"{self._action} (finish): returning to {name}")
        if rewritten := self.get("rewritten-list"):
            repo.hook("post-rewrite", "rebase", stdin=rewritten.encode() + b"\n")
        apply_autostash(repo, f"{FOLDER}/autostash")
        if not self.has("quiet"):
            self._progress()
            self._git.tell(f"Successfully rebased and updated {name}.")
        fields = self.get("update-refs").split()
        moves = {ref: oid for ref, oid in zip(fields[::3], fields[2::3], strict=False) if oid != ZERO}
        for ref, oid in moves.items():
            repo.refs.set(ref, oid, "rewritten during rebase")
        if moves and not self.has("quiet"):
            self._git.tell("\n\t".join(["Updated the following refs with --update-refs:", *sorted(moves)]))
        repo.discard(FOLDER, "REBASE_HEAD")
        return 0
