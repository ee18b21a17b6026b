"""The long form of `git status`, which `git commit` and others show too."""

from __future__ import annotations

import re

from shoal.commands.git.diffs.pairs import Pair
from shoal.commands.git.names import counted
from shoal.commands.git.remotes.tracking import standing_lines
from shoal.commands.git.repository import Repository
from shoal.commands.git.store.objects import is_id
from shoal.commands.git.store.refs import HEADS, REMOTES, TAGS, plain_name
from shoal.commands.git.worktree.pathspec import Pathspec
from shoal.commands.git.worktree.status import Status, conflict_kind

_LABELS = {"A": "new file", "C": "copied", "D": "deleted", "M": "modified", "R": "renamed", "T": "typechange"}


def detached_text(repo: Repository) -> str | None:
    """Such as "HEAD detached at v1.0"."""
    for entry in reversed(repo.refs.log("HEAD")):
        if move := re.match(r"checkout: moving from \S++ to (.*)", entry.message):
            refs = [] if move[1] == "HEAD" else repo.refs.expand(move[1])
            is_there = len(refs) == 1 and repo.objects.peeled(repo.refs.get(refs[0]) or "") == entry.new
            name = refs[0].removeprefix(TAGS).removeprefix(REMOTES) if is_there else repo.short(entry.new)
            return f"HEAD detached {'at' if repo.head == entry.new else 'from'} {name}"
    return None


def rebased_branch(repo: Repository) -> str | None:
    """While a rebase is under way: its branch, or "" if it has none."""
    for folder in ("rebase-merge", "rebase-apply"):
        if repo.has(f"{folder}/head-name"):
            name = repo.read(f"{folder}/head-name").strip()
            return name.removeprefix(HEADS) if name.startswith(HEADS) else ""
    return None


class StatusText:
    """`for_editor` leaves out the hints and the last line, as in a commit's template."""

    def __init__(self, repo: Repository, status: Status, *, committing: bool = False, for_editor: bool = False) -> None:
        self._repo, self._status, self._committing, self._for_editor = repo, status, committing, for_editor
        self._advises = repo.config.advises("statusHints") and not for_editor
        self._lines: list[str] = []

    def _hints(self, *hints: str) -> None:
        self._lines += [f"  ({hint})" for hint in hints if self._advises]

    def _state(self, line: str, *hints: str) -> None:
        self._lines.append(line)
        self._hints(*hints)
        self._lines.append("")

    def text(self, amending: bool = False) -> str:
        repo, status, lines = self._repo, self._status, self._lines
        if repo.branch is not None:
            lines.append(f"On branch {repo.branch}")
            lines += [*standing, ""] if status.base and (standing := standing_lines(repo, repo.branch)) else []
        elif rebased_branch(repo) is not None:
            lines.append(
                f"{'interactive ' if repo.has('rebase-merge/interactive') else ''}rebase in progress; onto "
                f"{self._onto()}"
            )
        else:
            lines.append(detached_text(repo) or "Not currently on any branch.")
        self._under_way()
        if status.base is None:
            lines += ["", "Initial commit" if self._committing else "No commits yet", ""]
        self._sections(amending)
        if not status.staged and not self._for_editor and not (repo.has("MERGE_HEAD") and not status.conflicts):
            lines.append("No changes" if amending else self._verdict())
        return "".join(line + "\n" for line in lines)

    def _onto(self) -> str:
        onto = (self._repo.read("rebase-merge/onto") or self._repo.read("rebase-apply/onto")).strip()
        return self._repo.short(onto) if is_id(onto) else onto

    def _under_way(self) -> None:
        repo, conflicts = self._repo, self._status.conflicts
        if repo.has("MERGE_HEAD"):
            if repo.has("rebase-merge/interactive"):
                self._todo()
                self._lines.append("")
            if conflicts:
                self._state(
                    "You have unmerged paths.",
                    'fix conflicts and run "git commit"',
                    'use "git merge --abort" to abort the merge',
                )
            else:
                self._state("All conflicts fixed but you are still merging.", 'use "git commit" to conclude merge')
        elif repo.has("rebase-apply/applying"):
            hints = 'use "git am --skip" to skip this patch', 'use "git am --abort" to restore the original branch'
            self._state(
                "You are in the middle of an am session.", 'fix conflicts and then run "git am --continue"', *hints
            )
        elif (branch := rebased_branch(repo)) is not None:
            self._rebase(branch)
        elif repo.has("CHERRY_PICK_HEAD") or repo.read("sequencer/todo").startswith("pick"):
            self._picking("cherry-pick", "cherry-picking", "CHERRY_PICK_HEAD")
        elif repo.has("REVERT_HEAD") or repo.read("sequencer/todo").startswith("revert"):
            self._picking("revert", "reverting", "REVERT_HEAD")
        if repo.has("BISECT_LOG"):
            start = repo.read("BISECT_START").strip()
            line = (
                "You are currently bisecting, started from branch "
                f"'{repo.short(start) if is_id(start) else plain_name(start)}'."
            )
            self._state(line, 'use "git bisect reset" to get back to the original branch')

    def _picking(self, name: str, doing: str, ref: str) -> None:
        oid, resume = self._repo.refs.get(ref), f'run "git {name} --continue"'
        if self._repo.has("sequencer/todo"):
            oid = None
        line = (
            f"You are currently {doing} commit {self._repo.short(oid)}."
            if oid
            else f"{name.capitalize()} currently in progress."
        )
        first = (
            f"fix conflicts and {resume}"
            if self._status.conflicts
            else f"all conflicts fixed: {resume}"
            if oid
            else f"{resume} to continue"
        )
        self._state(
            line,
            first,
            f'use "git {name} --skip" to skip this patch',
            f'use "git {name} --abort" to cancel the {name} operation',
        )

    def _steps(self, name: str) -> list[str]:
        lines = self._repo.git.split(self._repo.read(f"rebase-merge/{name}"))
        steps = (line.strip() for line in lines if line.strip() and not line.startswith("#"))
        return [re.sub(r"(?<= )[0-9a-f]{40}\b", lambda oid: self._repo.short(oid[0]), step, count=1) for step in steps]

    def _todo(self) -> None:
        done, todo, lines = self._steps("done"), self._steps("git-rebase-todo"), self._lines
        heading = f"Last command{'s' if len(done) > 1 else ''} done ({counted(len(done), 'command')} done):"
        lines += [heading if done else "No commands done.", *(f"   {step}" for step in done[-2:])]
        self._hints(
            *[f"see more in file {self._repo.path('rebase-merge/done').removeprefix(f'{self._repo.root}/')}"][
                : len(done) > 2
            ]
        )
        heading = f"Next command{'s' if len(todo) > 1 else ''} to do ({counted(len(todo), 'remaining command')}):"
        lines += [heading if todo else "No commands remaining.", *(f"   {step}" for step in todo[:2])]
        self._hints(*['use "git rebase --edit-todo" to view and edit'][: len(todo)])

    def _rebase(self, branch: str) -> None:
        repo, resume = self._repo, '"git rebase --continue"'
        if repo.has("rebase-merge/interactive"):
            self._todo()
        where = f"rebasing branch '{branch}' on '{self._onto()}'." if branch else "rebasing."
        during = f"while {where}" if branch else "during a rebase."
        if self._status.conflicts:
            hints = (
                'use "git rebase --skip" to skip this patch',
                'use "git rebase --abort" to check out the original branch',
            )
            self._state(f"You are currently {where}", f"fix conflicts and then run {resume}", *hints)
        elif repo.has("rebase-apply") or repo.has("MERGE_MSG"):
            self._state(f"You are currently {where}", f"all conflicts fixed: run {resume}")
        elif self._status.unstaged and repo.read("rebase-merge/amend").strip() not in ("", repo.head):
            self._state(
                f"You are currently splitting a commit {during}", f"Once your working directory is clean, run {resume}"
            )
        else:
            hints = (
                'use "git commit --amend" to amend the current commit',
                f"use {resume} once you are satisfied with your changes",
            )
            self._state(f"You are currently editing a commit {during}", *hints)

    def _change(self, pair: Pair, in_work_tree: bool) -> str:
        shown, notes = self._status.shown, []
        name = f"{shown(pair.source)} -> {shown(pair.path)}" if pair.status in "RC" else shown(pair.path)
        if in_work_tree and pair.path in self._status.dirt:
            states = pair.old != pair.new, *self._status.dirt[pair.path]
            notes = [
                note
                for note, holds in zip(("new commits", "modified content", "untracked content"), states, strict=True)
                if holds
            ]
        return f"\t{_LABELS[pair.status] + ':':12}{name}" + (f" ({', '.join(notes)})" if notes else "")

    def _section(self, heading: str, hints: list[str], rows: list[str]) -> None:
        if rows:
            self._lines.append(heading)
            self._hints(*hints)
            self._lines += [*rows, ""]

    def _sections(self, amending: bool) -> None:
        repo, status = self._repo, self._status
        source = "--source=HEAD^1 " if amending else ""
        unstage = [
            f'use "git restore {source}--staged <file>..." to unstage'
            if status.base
            else 'use "git rm --cached <file>..." to unstage'
        ]
        unstage = [] if repo.has("MERGE_HEAD") or repo.has("CHERRY_PICK_HEAD") else unstage
        self._section("Changes to be committed:", unstage, [self._change(pair, False) for pair in status.staged])
        kinds = {path: conflict_kind(stages) for path, stages in status.conflicts.items()}
        codes = {code for code, _ in kinds.values()}
        resolve = (
            '"git rm <file>..."'
            if codes == {"DD"}
            else '"git add/rm <file>..." as appropriate'
            if codes & {"DD", "UD", "DU"}
            else '"git add <file>..."'
        )
        rows = [f"\t{words + ':':17}{status.shown(path)}" for path, (_, words) in kinds.items()]
        self._section("Unmerged paths:", [*unstage, f"use {resolve} to mark resolution"], rows)
        hints = [
            (
                f'use "git add{"/rm" if any(pair.status == "D" for pair in status.unstaged) else ""} <file>..." to '
                "update what will be committed"
            ),
            'use "git restore <file>..." to discard changes in working directory',
        ]
        hints += (
            ["commit or discard the untracked or modified content in submodules"]
            if any(map(any, status.dirt.values()))
            else []
        )
        self._section("Changes not staged for commit:", hints, [self._change(pair, True) for pair in status.unstaged])
        for heading, add, paths in (("Untracked", "add", status.untracked), ("Ignored", "add -f", status.ignored)):
            hints = [f'use "git {add} <file>..." to include in what will be committed']
            self._section(f"{heading} files:", hints, [f"\t{status.shown(path)}" for path in paths])
        if status.untracked_mode == "no" and status.staged:
            self._lines.append(
                "Untracked files not listed" + (" (use -u option to show untracked files)" if self._advises else "")
            )

    def _verdict(self) -> str:
        status = self._status
        if status.unstaged or status.conflicts:
            text, hint = "no changes added to commit", 'use "git add" and/or "git commit -a"'
        elif status.untracked:
            text, hint = "nothing added to commit but untracked files present", 'use "git add" to track'
        elif status.base is None:
            text, hint = "nothing to commit", 'create/copy files and use "git add" to track'
        elif status.untracked_mode == "no":
            text, hint = "nothing to commit", "use -u to show untracked files"
        else:
            return "nothing to commit, working tree clean"
        return f"{text} ({hint})" if self._advises else text


def long_status(repo: Repository) -> str:
    return StatusText(repo, Status(repo, Pathspec(repo), repo.head)).text()
