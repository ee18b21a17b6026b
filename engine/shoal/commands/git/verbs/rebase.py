"""`git rebase`: choosing what to replay and where. `merging/replay.py` does the replaying."""

from __future__ import annotations

from shoal.commands.git.diffs.pairs import patch_id
from shoal.commands.git.diffs.report import show_changes
from shoal.commands.git.errors import Exit, Fatal, Refused, Unsupported
from shoal.commands.git.history.ancestry import all_parents, between, children_first, fork_point, merge_bases
from shoal.commands.git.history.revisions import commit_named, need_commit, ref_named, spelled_out
from shoal.commands.git.invocation import Git
from shoal.commands.git.merging.committing import MERGE_STATE, write_commit
from shoal.commands.git.merging.contents import MergeOptions
from shoal.commands.git.merging.replay import FOLDER, Replay
from shoal.commands.git.merging.stashes import apply_autostash, autostash
from shoal.commands.git.merging.todo import (
    BadSteps,
    Step,
    autosquashed,
    for_editing,
    parse_steps,
    with_commands,
    with_ref_updates,
)
from shoal.commands.git.names import counted
from shoal.commands.git.options import Given, verb
from shoal.commands.git.remotes.refspecs import upstream_of
from shoal.commands.git.remotes.tracking import no_upstream_text
from shoal.commands.git.repository import Repository, open_work_tree
from shoal.commands.git.store.objects import EMPTY_TREE, Commit
from shoal.commands.git.store.refs import HEADS
from shoal.commands.git.verbs.log import show
from shoal.commands.git.worktree.checkout import WouldLose, reset_hard, switch_trees
from shoal.commands.git.worktree.linked import check_not_held
from shoal.commands.git.worktree.scan import Scan, needs_merge, staged_changes

_ACTIONS = ("continue", "skip", "abort", "quit", "edit-todo", "show-current-patch")
_IN_PROGRESS = """It seems that there is already a rebase-merge directory, and
I wonder if you are in the middle of another rebase.  If that is the
case, please try
\tgit rebase (--continue | --abort | --skip)
If that is not the case, please
\trm -fr ".git/rebase-merge"
and run me again.  I am stopping in case you still have something
valuable there.
"""
_MEND_ADVICE = """You can fix this with 'git rebase --edit-todo' and then run 'git rebase --continue'.
Or you can abort the rebase with 'git rebase --abort'."""
# The options that a file of the same meaning stands for while the rebase lasts.
_MARKS = {
    "quiet": "quiet",
    "signoff": "signoff",
    "committer-date-is-author-date": "cdate_is_adate",
    "reset-author-date": "ignore_date",
}


@verb(
    "rebase [-i] [<options>] [--exec <cmd>] [--onto <newbase> | --keep-base] [<upstream> [<branch>]]",
    f"""{" ".join(_ACTIONS)} onto= keep-base no-verify q,quiet v,verbose n,no-stat stat signoff
    committer-date-is-author-date ignore-date,reset-author-date f,no-ff,force-rebase m,merge i,interactive empty=
    keep-empty autosquash autostash x,exec= fork-point s,strategy= X,strategy-option= ignore-whitespace root
    reapply-cherry-picks
    update-refs""",
)
def rebase(git: Git, given: Given) -> int:
    repo = open_work_tree(git)
    if repo.has("rebase-apply"):
        raise Fatal("It looks like 'git am' is in progress. Cannot rebase.")
    if action := given.last(*_ACTIONS):
        if not repo.has(FOLDER):
            raise Fatal("No rebase in progress?")
        return _act(repo, action)
    if repo.has(FOLDER):
        raise Fatal(_IN_PROGRESS)
    return _Plan(repo, given).run()


def _act(repo: Repository, action: str) -> int:
    replay = Replay(repo)
    if action == "show-current-patch":
        return show(repo.git, ["REBASE_HEAD", "--"])
    if action == "edit-todo":
        repo.edit(repo.path(f"{FOLDER}/git-rebase-todo"), sequence=True)
        replay.put_steps(replay.steps())
        return 0
    if action == "skip":
        reset_hard(repo, repo.tree_of(repo.head))
    if action in ("continue", "skip"):
        return replay.resume()
    if action == "abort":
        name, start = replay.get("head-name"), need_commit(repo, replay.get("orig-head"))
        reset_hard(repo, repo.tree_of(start))
        if name.startswith("refs/"):
            repo.refs.set(name, start, "rebase (abort): updating HEAD")
            repo.refs.point("HEAD", name, f"rebase (abort): returning to {name}")
        else:
            repo.refs.set("HEAD", start, f"rebase (abort): returning to {start}", follow=False)
        repo.discard(*MERGE_STATE)
    apply_autostash(repo, f"{FOLDER}/autostash", only_keeps=action == "quit")
    repo.discard(FOLDER, "REBASE_HEAD")
    return 0


def check_clean(repo: Repository, doing: str, status: int, advice: str) -> None:
    repo.git.put(needs_merge(repo))
    repo.git.flush()
    faults = ["You have unstaged changes."] if Scan(repo).changed or repo.index.conflicts else []
    faults += ["Your index contains uncommitted changes."] if staged_changes(repo) else []
    if faults:
        more = "error: additionally, your index contains uncommitted changes.\n" if faults[1:] else ""
        raise Refused(f"cannot {doing}: {faults[0]}\n{more}error: {advice}", status)


class _Plan:
    def __init__(self, repo: Repository, given: Given) -> None:
        self._repo, self._git, self._given, self._replay = repo, repo.git, given, Replay(repo)
        self._action = repo.git.env.get("GIT_REFLOG_ACTION") or "rebase"
        if given.text("strategy") not in (None, "ort", "recursive"):
            raise Unsupported(f"rebase --strategy={given.text('strategy')}")
        self._strategy_options = (
            given.texts("strategy-option") + ["ignore-space-change"][: "ignore-whitespace" in given]
        )
        MergeOptions("", "").with_strategy_options(self._strategy_options)
        words = [
            spelled_out(repo, "@{-1}" if word == "-" else word) for word in given.expect(0, 1 if "root" in given else 2)
        ]
        self._upstream_name = "" if "root" in given else words.pop(0) if words else self._configured_upstream()
        self._upstream = (
            need_commit(repo, self._upstream_name, "invalid upstream '{}'") if self._upstream_name else None
        )
        self._name = words[0] if words and words[0] != "HEAD" else repo.branch or "HEAD"
        self._ref = HEADS + self._name if repo.refs.get(HEADS + self._name) else None
        self._start = need_commit(repo, self._ref or self._name, "no such branch/commit '{}'")
        if self._ref and self._name != repo.branch:
            check_not_held(repo, self._ref)
        self._onto_name = (
            f"{self._upstream_name}...{self._name}"
            if "keep-base" in given
            else given.text("onto") or self._upstream_name
        )
        self._onto = self._find_onto()
        self._is_forced = given.any("force-rebase", *list(_MARKS)[1:])

    def _configured_upstream(self) -> str:
        if not (upstream := self._repo.branch and upstream_of(self._repo, self._repo.branch)):
            self._git.say(no_upstream_text(self._repo, "rebase against", "rebase", "git rebase '<branch>'"))
            raise Exit(1)
        return upstream

    def _find_onto(self) -> str:
        repo = self._repo
        if not self._onto_name:
            return write_commit(repo, repo.objects.write("tree", b""), [], "")
        one, dots, other = self._onto_name.partition("...")
        if not dots:
            return need_commit(repo, one, "Does not point to a valid commit '{}'")
        ends = [commit_named(repo, name or "HEAD") for name in (one, other)]
        if len(bases := merge_bases(repo, ends[0], ends[1]) if ends[0] and ends[1] else []) != 1:
            raise Fatal(f"'{self._onto_name}': need exactly one merge base")
        return bases[0]

    def _range(self) -> list[Commit]:
        """The oldest first."""
        repo, excluded = self._repo, [self._upstream or self._onto]
        if self._given.flag("fork-point", not self._given.operands) and (ref := ref_named(repo, self._upstream_name)):
            excluded += filter(None, [fork_point(repo, ref, self._start)])
        return children_first(between(repo, excluded, [self._start]), all_parents)[::-1]

    def _wanted(self, commits: list[Commit]) -> list[Commit]:
        repo, given = self._repo, self._given
        commits = [commit for commit in commits if len(commit.parents) < 2]
        empty = {
            commit.oid
            for commit in commits
            if commit.tree == (repo.tree_of(commit.parents[0]) if commit.parents else EMPTY_TREE)
        }
        upstream = (
            []
            if given.any("reapply-cherry-picks", "keep-base") or not commits
            else between(repo, [self._start], [self._upstream or self._onto])
        )
        skipped = _already_applied(repo, [commit for commit in commits if commit.oid not in empty], upstream)
        for oid in skipped if "quiet" not in given else ():
            self._git.warn(f"skipped previously applied commit {repo.short(oid)}")
        if skipped and "quiet" not in given:
            repo.advise(
                "skippedCherryPicks",
                (
                    "use --reapply-cherry-picks to include skipped commits\n"
                    'Disable this message with "git config advice.skippedCherryPicks false"'
                ),
            )
        return [
            commit
            for commit in commits
            if commit.oid not in skipped and (commit.oid not in empty or not given.denied("keep-empty"))
        ]

    def run(self) -> int:
        repo, given, replay = self._repo, self._given, self._replay
        if given.flag("autostash", repo.config.flag("rebase.autostash")):
            autostash(repo, f"{FOLDER}/autostash")
        try:
            steps = self._prepare()
        except BadSteps as problem:
            self._check_out(self._onto, f"{self._action} (start): checkout {self._onto_name}", None)
            raise Exit(1, f"{problem}\n{_MEND_ADVICE}") from None
        except Exit:
            self._give_up()
            raise
        if steps is None:
            self._give_up()
            return 0
        replay.put_steps(steps)
        return replay.run()

    def _give_up(self) -> None:
        apply_autostash(self._repo, f"{FOLDER}/autostash")
        self._repo.discard(FOLDER)

    def _prepare(self) -> list[Step] | None:
        """Get to where the first step is taken from. None if there is nothing to do."""
        repo, given, replay = self._repo, self._given, self._replay
        check_clean(repo, "rebase", 1, "Please commit or stash them.")
        commits = self._range()
        line = [self._onto, *(commit.oid for commit in commits)]
        is_in_place = line[-1] == self._start and all(commit.parents == (line[n],) for n, commit in enumerate(commits))
        if is_in_place and not given.any("interactive", "exec", "root"):
            if not self._is_forced and self._name != (repo.branch or "HEAD"):
                self._check_out(self._start, f"{self._action}: checkout {self._name}", self._ref)
            what = f"Current branch {self._name}" if self._name != "HEAD" else "HEAD"
            self._git.put(
                "" if "quiet" in given else f"{what} is up to date{', rebase forced' if self._is_forced else ''}.\n"
            )
            self._git.flush()
            if not self._is_forced:
                return None
        if "no-verify" not in given and repo.hook("pre-rebase", self._upstream_name or "--root", *given.operands[1:]):
            raise Fatal("The pre-rebase hook refused to rebase.")
        if given.any("stat", "verbose") and "no-stat" not in given:
            base = next(iter(merge_bases(repo, self._onto, self._start)), None)
            show_changes(repo, repo.tree_of(base), repo.tree_of(self._onto), "stat", "summary")
        commits = self._wanted(commits)
        squashes = "interactive" in given and given.flag("autosquash", repo.config.flag("rebase.autosquash"))
        steps = (
            autosquashed(repo, commits)
            if squashes
            else [Step("pick", commit.oid, commit.subject) for commit in commits]
        )
        steps = with_commands(steps, given.texts("exec"))
        if given.flag("update-refs", repo.config.flag("rebase.updaterefs")):
            steps = with_ref_updates(repo, steps, self._ref)
        self._record()
        if "interactive" in given:
            steps = self._edited(steps or [Step("noop")])
        base = self._onto
        while (
            steps
            and not self._is_forced
            and steps[0].command == "pick"
            and repo.objects.commit(steps[0].oid).parents == (base,)
        ):
            replay.mark_done(step := steps.pop(0))
            base = step.oid
        if steps == [Step("noop")]:
            replay.mark_done(steps.pop())
        self._check_out(base, f"{self._action} (start): checkout {self._onto_name or self._onto}", None)
        repo.refs.set("ORIG_HEAD", self._start)
        return steps

    def _record(self) -> None:
        given = self._given
        files = {
            "head-name": self._ref or "detached HEAD",
            "onto": self._onto,
            "orig-head": self._start,
            "interactive": "",
        }
        files |= {name: "" for option, name in _MARKS.items() if option in given}
        empty = given.text("empty") or ("ask" if "interactive" in given else "keep" if "exec" in given else "drop")
        files |= {} if empty == "ask" else {f"{empty if empty == 'keep' else 'drop'}_redundant_commits": ""}
        files |= {"no-ff": ""} if self._is_forced else {}
        files |= {} if self._onto_name else {"squash-onto": self._onto}
        files |= (
            {"strategy_opts": "".join(f" --{word}" for word in self._strategy_options)}
            if self._strategy_options
            else {}
        )
        for name, text in files.items():
            self._replay.put(name, text)

    def _edited(self, steps: list[Step]) -> list[Step]:
        repo, short = self._repo, self._repo.short
        span = (f"{short(self._upstream)}.." if self._upstream else "") + short(self._start)
        self._replay.put(
            "git-rebase-todo",
            for_editing(repo, steps, f"Rebase {span} onto {short(self._onto)} ({counted(len(steps), 'command')})"),
        )
        repo.edit(repo.path(f"{FOLDER}/git-rebase-todo"), sequence=True)
        if not (steps := parse_steps(repo, self._replay.get("git-rebase-todo"), has_begun=False)):
            raise Refused("nothing to do")
        return steps

    def _check_out(self, oid: str, message: str, ref: str | None) -> None:
        repo = self._repo
        try:
            switch_trees(repo, repo.tree_of(repo.head), repo.tree_of(oid))
        except WouldLose as problem:
            raise Exit(1, f"{problem}\nerror: could not detach HEAD") from None
        repo.index.save()
        if ref:
            repo.refs.point("HEAD", ref, message)
        else:
            repo.refs.set("HEAD", oid, message, follow=False)


def _already_applied(repo: Repository, ours: list[Commit], theirs: list[Commit]) -> list[str]:
    """Content is compared only where two commits touch the same paths, since the upstream may have thousands."""
    by_paths: dict[str, list[Commit]] = {
        patch_id(repo, commit, names_only=True): [] for commit in (ours if theirs else ())
    }
    for commit in (commit for commit in theirs if len(commit.parents) < 2):
        by_paths.get(patch_id(repo, commit, names_only=True), []).append(commit)
    known = {patch_id(repo, commit) for commits in by_paths.values() for commit in commits}
    return [commit.oid for commit in ours if known and patch_id(repo, commit) in known]
