"""`git checkout`, and its two halves: `git switch` and `git restore`."""

from __future__ import annotations

from collections.abc import Sequence

from shoal.commands.git.diffs.pairs import working_pairs
from shoal.commands.git.errors import Exit, Fatal
from shoal.commands.git.history.ancestry import between, merge_bases
from shoal.commands.git.history.branches import check_new_branch, create_branch, remote_namesake
from shoal.commands.git.history.revisions import commit_named, need_tree, ref_named, spelled_out, tree_named
from shoal.commands.git.invocation import Git
from shoal.commands.git.merging.contents import MergeOptions, merge_blobs
from shoal.commands.git.merging.trees import check_out_merge, merge_trees
from shoal.commands.git.names import counted
from shoal.commands.git.options import Given, verb
from shoal.commands.git.remotes.tracking import standing_lines
from shoal.commands.git.repository import Repository, open_work_tree
from shoal.commands.git.store.index_format import INTENT_TO_ADD
from shoal.commands.git.store.objects import ABSENT, ZERO, Item
from shoal.commands.git.store.refs import HEADS, REMOTES, TAGS
from shoal.commands.git.store.trees import files_of
from shoal.commands.git.verbs.reset import forget_operation
from shoal.commands.git.worktree.checkout import WouldLose, reset_hard, reset_index, switch_trees, write_files
from shoal.commands.git.worktree.linked import check_not_held
from shoal.commands.git.worktree.pathspec import FROM_FILE, Pathspec, typed_paths
from shoal.commands.git.worktree.scan import needs_merge, staged_changes
from shoal.commands.git.worktree.staging import stage_tracked

_SWITCHING = "q,quiet m,merge conflict= d,detach t,track? f,force orphan= guess ignore-other-worktrees progress"
_RESTORING = f"q,quiet m,merge conflict= 2,ours 3,theirs overlay {FROM_FILE}"
DETACHED_ADVICE = """Note: switching to '{}'.

You are in 'detached HEAD' state. You can look around, make experimental
changes and commit them, and you can discard any commits you make in this
state without impacting any branches by switching back to a branch.

If you want to create a new branch to retain commits you create, you may
do so (now or later) by using -c with the switch command. Example:

  git switch -c <new-branch-name>

Or undo this operation with:

  git switch -

Turn off this advice by setting config variable advice.detachedHead to false
"""
_UNDER_WAY = {
    "MERGE_HEAD": ("merging", "merge"),
    "rebase-apply": ("in the middle of an am session", "am"),
    "rebase-merge": ("rebasing", "rebase"),
    "CHERRY_PICK_HEAD": ("cherry-picking", "cherry-pick"),
    "REVERT_HEAD": ("reverting", "revert"),
}


def _commit_for(repo: Repository, name: str) -> str | None:
    """A branch comes before a tag of the same name, and `a...b` is their merge base."""
    one, dots, other = name.partition("...")
    if dots and (left := commit_named(repo, one or "HEAD")) and (right := commit_named(repo, other or "HEAD")):
        return next(iter(merge_bases(repo, left, right)), None)
    return repo.refs.get(HEADS + name) or commit_named(repo, name)


def _typed_name(repo: Repository, word: str) -> str:
    return spelled_out(repo, "@{-1}" if word == "-" else word)


@verb("checkout [<options>] [<branch>] [--] [<file>...]", f"{_SWITCHING} {_RESTORING} b= B=")
def checkout(git: Git, given: Given) -> int:
    repo, words = open_work_tree(git), given.operands
    new = given.text("b") or given.text("B") or given.text("orphan")
    name = _typed_name(repo, words[0]) if words and given.dashes != 0 else None
    if name is not None and not (_commit_for(repo, name) or tree_named(repo, name)):
        if len(words) == 1 and not new and given.flag("guess", True) and (guess := remote_namesake(repo, name)):
            if given.dashes is None and git.fs.exists(name):
                advice = "Please use -- (and optionally --no-guess) to disambiguate"
                raise Fatal(f"'{name}' could be both a local file and a tracking branch.\n{advice}")
            return _Switch(repo, given, guess, name).run()
        if given.dashes is not None:
            raise Fatal(f"invalid reference: {words[0]}")
        name = None
    paths = typed_paths(repo, given, words[name is not None :])
    if not paths:
        if given.any("ours", "theirs"):
            raise Fatal("'--ours/--theirs' cannot be used with switching branches")
        return _Switch(repo, given, name, new, resets="B" in given).run()
    if new and name is None and len(paths) == 1:
        raise Fatal(f"'{paths[0]}' is not a commit and a branch '{new}' cannot be created from it")
    if new or "detach" in given:
        raise Fatal(
            f"Cannot update paths and switch to branch '{new}' at the same time."
            if new
            else f"git checkout: --detach does not take a path argument '{paths[0]}'"
        )
    tree = need_tree(repo, name) if name else None
    written, recreated = _restore(
        repo, given, paths, tree, to_index=True, to_files=True, overlay=given.flag("overlay", True)
    )
    if given.dashes is None and "quiet" not in given:
        if recreated:
            git.tell(f"Recreated {counted(recreated, 'merge conflict')}")
        if written or not recreated:
            git.tell(f"Updated {counted(written, 'path')} from {repo.short(tree) if tree else 'the index'}")
    return repo.hook("post-checkout", repo.head or ZERO, repo.head or ZERO, "0")


@verb("switch [<options>] [<branch>]", f"{_SWITCHING} c,create= C,force-create= discard-changes")
def switch(git: Git, given: Given) -> int:
    repo = open_work_tree(git)
    if len(given.operands) > 1:
        raise Fatal("only one reference expected")
    new = given.text("create") or given.text("force-create") or given.text("orphan")
    name = _typed_name(repo, given.operands[0]) if given.operands else None
    if name is not None and not _commit_for(repo, name):
        if new or not given.flag("guess", True) or not (guess := remote_namesake(repo, name)):
            raise Fatal(f"invalid reference: {'@{-1}' if given.operands[0] == '-' else given.operands[0]}")
        name, new = guess, name
    if not new and not given.any("detach", "track"):
        if name is None:
            raise Fatal("missing branch or commit argument")
        if not repo.refs.get(HEADS + name):
            ref = ref_named(repo, name) or ""
            kind = (
                "tag "
                if ref.startswith(TAGS)
                else "remote branch "
                if ref.startswith(REMOTES)
                else ""
                if ref
                else "commit "
            )
            git.tell(f"fatal: a branch is expected, got {kind}'{name}'")
            repo.advise(
                "suggestDetachingHead", "If you want to detach HEAD at the commit, try again with the --detach option."
            )
            return 128
    for file, (doing, command) in _UNDER_WAY.items():
        if repo.has(file):
            raise Fatal(
                f"cannot switch branch {'' if command == 'am' else 'while '}{doing}\n"
                f'Consider "git {command} --quit" or "git worktree add".'
            )
    return _Switch(repo, given, name, new, resets="force-create" in given, empties="orphan" in given).run()


class _Switch:
    """To the branch or commit `name`, or to a branch `new` that is made there."""

    def __init__(
        self,
        repo: Repository,
        given: Given,
        name: str | None,
        new: str | None,
        *,
        resets: bool = False,
        empties: bool = False,
    ) -> None:
        self._repo, self._git, self._given, self._name = repo, repo.git, given, name or "HEAD"
        if "track" in given and not new:
            if not (new := self._name.removeprefix("refs/").removeprefix("remotes/").partition("/")[2]):
                raise Fatal("missing branch name; try -b")
        self._new, self._old, self._old_branch = new, repo.head, repo.branch
        self._target = None if empties else _commit_for(repo, self._name)
        if name and self._target is None and not empties:
            raise Fatal(
                f"reference is not a tree: {name}"
                if not tree_named(repo, name)
                else f"Cannot switch branch to a non-commit '{name}'"
            )
        self._existed = bool(new and repo.refs.get(check_new_branch(repo, new, resets, may_be_current=True)))
        self._stays = self._name == "HEAD" and not new and "detach" not in given
        self._branch = new or (self._name if "detach" not in given and repo.refs.get(HEADS + self._name) else None)
        if self._branch and not new and "ignore-other-worktrees" not in given and self._branch != self._old_branch:
            check_not_held(repo, HEADS + self._branch)
        if self._target is None and not new:
            raise Fatal("You are on a branch yet to be born")

    def _tell(self, line: str) -> None:
        if "quiet" not in self._given:
            self._git.tell(line)

    def run(self) -> int:
        repo, given = self._repo, self._given
        if self._new:
            repo.refs.check_room(HEADS + self._new)
        only_names = (
            self._new
            and self._name == "HEAD"
            and not given.any("force", "discard-changes", "merge", "orphan", "B")
            and self._target == self._old
        )
        if not only_names:
            self._move_files()
        if self._old and self._old_branch is None and self._old != self._target and "quiet" not in given:
            self._leave_detached(self._old)
        if self._new and self._target and "orphan" not in given:
            create_branch(repo, self._new, self._name, given, self._target)
        if not self._stays:
            self._move_head()
        for file, doing in (("CHERRY_PICK_HEAD", "cherry picking"), ("REVERT_HEAD", "revert")):
            if repo.has(file):
                self._tell(f"warning: cancelling a {doing} in progress")
        forget_operation(repo)
        if "quiet" not in given and (not self._new or self._existed):
            self._git.put("".join(line + "\n" for line in standing_lines(repo, repo.branch)))
        return repo.hook("post-checkout", self._old or ZERO, repo.head or ZERO, "1")

    def _move_files(self) -> None:
        repo, given = self._repo, self._given
        old, new = repo.tree_of(self._old), repo.tree_of(self._target)
        if given.any("force", "discard-changes"):
            reset_hard(repo, new)
            return
        if repo.index.conflicts:
            self._git.put(needs_merge(repo))
            raise Exit(1, "error: you need to resolve your current index first")
        try:
            switch_trees(repo, old, new)
        except WouldLose:
            if not given.any("merge", "conflict"):
                raise
            self._merge_edits(old, new)
        repo.index.save()
        if "quiet" not in given and self._target:
            pairs = working_pairs(repo, new, Pathspec(repo))
            self._git.put("".join(f"{pair.status}\t{repo.quote(pair.path)}\n" for pair in pairs))

    def _merge_edits(self, old: str, new: str) -> None:
        repo = self._repo
        if staged := staged_changes(repo):
            raise Fatal("cannot continue with staged changes in the following files:\n" + " ".join(staged))
        stage_tracked(repo)
        edited = repo.index.write_tree()
        options = MergeOptions(
            self._name, "local", self._old_branch or repo.short(self._old or ZERO), self._given.text("conflict") or ""
        )
        merged = merge_trees(repo, old, new, edited, options)
        check_out_merge(repo, edited, merged._replace(conflicts={}), saves=False)
        reset_index(repo, new)
        for path, stages in merged.conflicts.items():
            repo.index.put_conflict(path, stages)

    def _leave_detached(self, old: str) -> None:
        repo = self._repo
        tips = [
            oid
            for each in (*repo.refs.all().values(), self._target)
            if each and (oid := repo.objects.peeled(each, "commit"))
        ]
        if not (lost := between(repo, tips, [old])):
            self._tell(f"Previous HEAD position was {repo.summary(old)}")
            return
        listed = [f"  {repo.summary(commit.oid)}\n" for commit in lost[: 5 if len(lost) == 5 else 4]]
        listed += [f" ... and {len(lost) - 4} more.\n"] if len(lost) > 5 else []
        self._tell(
            f"Warning: you are leaving {counted(len(lost), 'commit')} behind, not connected to\n"
            f"any of your branches:\n\n{''.join(listed)}"
        )
        if repo.config.advises("detachedHead"):
            them = "it" if len(lost) == 1 else "them"
            self._tell(
                f"If you want to keep {them} by creating a new branch, this may be a good time\n"
                f"to do so with:\n\n git branch <new-branch-name> {repo.short(old)}\n"
            )

    def _move_head(self) -> None:
        repo, branch = self._repo, self._branch
        message = (
            self._git.env.get("GIT_REFLOG_ACTION")
            or f"checkout: moving from {self._old_branch or self._old} to {branch or self._name}"
        )
        if branch is not None:
            repo.refs.point("HEAD", HEADS + branch, message)
            if branch == self._old_branch and self._old:
                self._tell(f"Reset branch '{branch}'" if self._new else f"Already on '{branch}'")
            else:
                self._tell(
                    f"Switched to {'and reset ' if self._existed else 'a new ' if self._new else ''}branch '{branch}'"
                )
        elif self._target:
            repo.refs.set("HEAD", self._target, message, follow=False)
            if self._old_branch and "detach" not in self._given and repo.config.advises("detachedHead"):
                self._tell(DETACHED_ADVICE.format(self._name))
            self._tell(f"HEAD is now at {repo.summary(self._target)}")


@verb(
    "restore [<options>] [--source=<branch>] <file>...", f"{_RESTORING} s,source= S,staged W,worktree ignore-unmerged"
)
def restore(git: Git, given: Given) -> int:
    repo = open_work_tree(git)
    if not (paths := typed_paths(repo, given, given.operands)):
        raise Fatal("you must specify path(s) to restore")
    source = given.text("source") or ("HEAD" if "staged" in given else None)
    tree = need_tree(repo, source, "could not resolve {}") if source else None
    to_files = "worktree" in given or "staged" not in given
    _restore(
        repo,
        given,
        paths,
        tree,
        to_index="staged" in given or tree is None,
        to_files=to_files,
        overlay="overlay" in given,
    )
    return 0


def _restore(
    repo: Repository,
    given: Given,
    words: Sequence[str],
    tree: str | None,
    *,
    to_index: bool,
    to_files: bool,
    overlay: bool,
) -> tuple[int, int]:
    """From a tree, or else the index. Returns how many files were written, and how many conflicts made again."""
    index, work, spec = repo.index, repo.work, Pathspec(repo, words)
    index.check_unlocked()
    tracked = spec.select(index.paths())
    if tree is None:
        wanted = {
            path: index.item(path)
            for path in tracked
            if path in index.entries and not index.entries[path].flags & INTENT_TO_ADD
        }
    else:
        found = files_of(repo.process, repo.objects, tree, spec.enters)
        wanted = dict.fromkeys([] if overlay else tracked, ABSENT) | {path: found[path] for path in spec.select(found)}
    if unmatched := spec.unmatched(wanted if tree else tracked):
        raise Exit(
            1, "\n".join(f"error: pathspec '{each.word}' did not match any file(s) known to git" for each in unmatched)
        )
    merges = given.any("merge", "conflict") and tree is None
    for path in spec.select(index.resolved) if merges else ():
        index.put_conflict(path, index.resolved[path])
        wanted.pop(path, None)
    sides = {} if tree else _conflicted(repo, given, [path for path in tracked if path in index.conflicts], overlay)
    stale = {
        path: item for path, item in wanted.items() if to_files and work.current(index, path, work.lstat(path)) != item
    }
    if to_index:
        write_files(repo, stale)
        for path, item in sorted(wanted.items(), key=lambda change: change[1].mode):
            index.put(path, item, None, index.entries[path].flags if tree is None else 0)
    for path, item in sorted((sides if to_index else stale).items(), key=lambda change: change[1].mode):
        work.write(path, item) if item.mode else work.remove(path)
    index.save()
    return len(stale) + (0 if merges else len(sides)), len(sides) if merges else 0


def _conflicted(repo: Repository, given: Given, paths: list[str], overlay: bool) -> dict[str, Item]:
    """What to write for each path that is unmerged."""
    chosen, faults, side = {}, [], given.last("ours", "theirs")
    for path in paths:
        base, ours, theirs = repo.index.conflicts[path]
        if side:
            chosen[path] = ours if side == "ours" else theirs
            faults += [f"path '{path}' does not have {side[:-1]} version"] if overlay and not chosen[path].mode else []
        elif given.any("force", "ignore-unmerged"):
            repo.git.warn(f"path '{path}' is unmerged")
        elif not given.any("merge", "conflict"):
            faults.append(f"path '{path}' is unmerged")
        elif ours.mode and theirs.mode:
            options = MergeOptions("ours", "theirs", "base", given.text("conflict") or "")
            chosen[path] = Item(
                ours.mode, repo.objects.hold("blob", merge_blobs(repo, path, base, ours, theirs, options).data)
            )
        else:
            faults.append(f"path '{path}' does not have all necessary versions")
    if faults:
        raise Exit(1, "\n".join(f"error: {fault}" for fault in faults))
    return chosen
