"""`git merge`."""

from __future__ import annotations

import re

from shoal.commands.git.diffs.pairs import staged_pairs
from shoal.commands.git.diffs.renames import with_renames
from shoal.commands.git.diffs.report import show_changes
from shoal.commands.git.errors import Exit, Fatal, Unsupported
from shoal.commands.git.history.ancestry import between, independent, is_ancestor, merge_bases
from shoal.commands.git.history.messages import with_trailer
from shoal.commands.git.history.pretty import Pretty, Shown
from shoal.commands.git.history.revisions import commit_named, ref_named, resolve, spelled_out
from shoal.commands.git.invocation import Git
from shoal.commands.git.merging.committing import MERGE_STATE, commit_to_head, finished_message, unmerged_failure
from shoal.commands.git.merging.contents import MergeOptions
from shoal.commands.git.merging.stashes import apply_autostash, autostash, is_dirty, make_stash
from shoal.commands.git.merging.trees import Merged, check_out_merge, conflicts_note, merge_commits
from shoal.commands.git.options import Given, verb
from shoal.commands.git.remotes.refspecs import upstream_of
from shoal.commands.git.repository import Repository, open_work_tree
from shoal.commands.git.store.objects import EMPTY_TREE
from shoal.commands.git.store.refs import HEADS, REMOTES, TAGS, plain_name
from shoal.commands.git.verbs.commit import commit
from shoal.commands.git.verbs.reset import reset
from shoal.commands.git.worktree.checkout import WouldLose, switch_trees
from shoal.commands.git.worktree.pathspec import Pathspec

MERGE_OPTIONS = """n stat log? squash commit e,edit cleanup= ff ff-only s,strategy= X,strategy-option= q,quiet v,verbose
    allow-unrelated-histories progress autostash signoff verify no-gpg-sign"""
_KINDS = {HEADS: "branch", REMOTES: "remote-tracking branch", TAGS: "tag"}
_SOURCE = re.compile(r"(?:(branch|remote-tracking branch|tag|commit) )?('.*'(?: \(early part\))?)(?: of (.*))?")


@verb("merge [<options>] [<commit>...]", f"{MERGE_OPTIONS} m,message= F,file= into-name= abort quit continue")
def merge(git: Git, given: Given) -> int:
    repo = open_work_tree(git)
    if given.any("abort", "continue") and not repo.has("MERGE_HEAD"):
        raise Fatal(f"There is no merge {'to abort' if 'abort' in given else 'in progress'} (MERGE_HEAD missing).")
    if given.any("abort", "continue", "quit"):
        status = reset(git, ["--merge"]) if "abort" in given else commit(git, []) if "continue" in given else 0
        repo.reload()
        repo.discard(*MERGE_STATE if not status else ())
        apply_autostash(repo, "MERGE_AUTOSTASH", only_keeps="quit" in given)
        return status
    check_ready(repo, "Merging")
    names = [spelled_out(repo, "@{-1}" if word == "-" else word) for word in given.operands]
    if not names:
        if not (upstream := repo.branch and upstream_of(repo, repo.branch)):
            raise Fatal("No remote for the current branch." if repo.branch else "No current branch.")
        names = [upstream]
    sources = fetched_heads(repo) if names == ["FETCH_HEAD"] else [_source(repo, name) for name in names]
    return Merge(
        repo, given, sources, git.env.get("GIT_REFLOG_ACTION") or f"merge {' '.join(each[0] for each in sources)}"
    ).run()


def check_ready(repo: Repository, doing: str) -> None:
    if repo.index.conflicts:
        raise unmerged_failure(repo, doing)
    for file, what in (("MERGE_HEAD", "merge"), ("CHERRY_PICK_HEAD", "cherry-pick")):
        if repo.has(file):
            raise Fatal(
                f"You have not concluded your {what} ({file} exists).\nPlease, commit your changes before you merge."
            )


Source = tuple[str, str, str]  # a label for conflicts, an object, and words for the message


def _source(repo: Repository, name: str) -> Source:
    if commit_named(repo, name) is None:
        similar = [plain_name(ref) for ref in repo.refs.all(REMOTES) if ref.endswith(f"/{name}")]
        advice = (
            f"\n\nDid you mean {'this' if len(similar) == 1 else 'one of these'}?\n\t" + "\n\t".join(similar)
            if similar
            else ""
        )
        raise Exit(1, f"merge: {name} - not something we can merge{advice}")
    ref, early = ref_named(repo, name) or "", re.fullmatch(r"([^~^]++)(?:\^++|~[0-9]*+)", name)
    kind = next((kind for prefix, kind in _KINDS.items() if ref.startswith(prefix)), "commit")
    words = f"branch '{early[1]}' (early part)" if early and repo.refs.get(HEADS + early[1]) else f"{kind} '{name}'"
    return name, resolve(repo, name) or "", words


def fetched_heads(repo: Repository) -> list[Source]:
    rows = (line.split("\t", 2) for line in repo.git.split(repo.read("FETCH_HEAD")))
    return [(row[0], row[0], row[2]) for row in rows if len(row) == 3 and not row[1]]


def _title(descriptions: list[str]) -> str:
    """Such as "branches 'a' and 'b' of url"."""
    places: dict[str, dict[str, list[str]]] = {}
    for text in descriptions:
        kind, name, place = found.groups("") if (found := _SOURCE.fullmatch(text)) else ("", text, "")
        places.setdefault(place, {}).setdefault(kind, []).append(name)
    parts = []
    for place, kinds in places.items():
        lists = [
            f"{kind} {names[0]}"
            if len(names) == 1
            else f"{kind}{'es' if kind.endswith('h') else 's'} {', '.join(names[:-1])} and {names[-1]}"
            for kind in (*_KINDS.values(), "commit", "")
            if (names := kinds.get(kind))
        ]
        parts.append(", ".join(lists).strip() + (f" of {place}" if place not in ("", ".") else ""))
    return "; ".join(parts)


class Merge:
    """`action` begins the lines that it adds to the reflog."""

    def __init__(self, repo: Repository, given: Given, sources: list[Source], action: str) -> None:
        self._repo, self._git, self._given, self._action = repo, repo.git, given, action
        self._sources = {repo.objects.peeled(source[1], "commit") or "": source for source in sources}
        self._head = repo.head or ""
        chosen = next(((name, value) for name, value in reversed(given.events) if name in ("ff", "ff-only")), None)
        self._forward = {("ff", ""): "true", ("ff", None): "false", ("ff-only", ""): "only"}.get(
            chosen or ("", "")
        ) or repo.config.text("merge.ff", "true")
        self._strategy = given.text("strategy") or "ort"
        if self._strategy in ("resolve", "subtree"):
            raise Unsupported(f"the merge strategy '{self._strategy}'")
        if self._strategy not in ("ort", "recursive", "ours", "octopus"):
            raise Exit(
                1,
                f"Could not find merge strategy '{self._strategy}'.\nAvailable strategies are: octopus ours recursive.",
            )
        if "squash" in given and (given.denied("ff") or "commit" in given):
            raise Fatal(
                f"options '--squash' and '{'--commit' if 'commit' in given else '--no-ff'}.' cannot be used together"
            )

    def _say(self, line: str) -> None:
        if "quiet" not in self._given:
            self._git.say(line)

    def run(self) -> int:
        repo, given, head = self._repo, self._given, self._head
        if not head:
            switch_trees(repo, EMPTY_TREE, repo.tree_of(first := next(iter(self._sources))), "merge")
            repo.index.save()
            repo.refs.set("HEAD", first, "initial pull")
            return 0
        repo.refs.set("ORIG_HEAD", head)
        others = [oid for oid in independent(repo, list(self._sources)) if not is_ancestor(repo, oid, head)]
        if not others:
            self._say("Already up to date." + (" (nothing to squash)" if "squash" in given else ""))
            repo.discard(*(name for name in MERGE_STATE if name != "SQUASH_MSG"))
            return 0
        if "allow-unrelated-histories" not in given and not all(merge_bases(repo, head, oid) for oid in others):
            raise Fatal("refusing to merge unrelated histories")
        is_forward = (
            len(others) == 1
            and is_ancestor(repo, head, others[0])
            and self._forward != "false"
            and self._strategy != "ours"
        )
        if self._forward == "only" and not is_forward:
            raise Fatal("Not possible to fast-forward, aborting.")
        if is_forward:
            self._say(f"Updating {repo.short(head)}..{repo.short(others[0])}")
        if given.flag("autostash", repo.config.flag("merge.autostash")):
            autostash(repo, "MERGE_AUTOSTASH")
        try:
            return self._fast_forward(others[0]) if is_forward else self._merge(others)
        finally:
            if not repo.has("MERGE_HEAD"):
                apply_autostash(repo, "MERGE_AUTOSTASH")

    def _fast_forward(self, oid: str) -> int:
        repo = self._repo
        switch_trees(repo, repo.tree_of(self._head), repo.tree_of(oid), "merge")
        repo.index.save()
        message = "Fast-forward" + (" (no commit created; -m option ignored)" if "message" in self._given else "")
        self._say(message)
        if "squash" in self._given:
            self._squash([oid])
        else:
            repo.refs.set("HEAD", oid, f"{self._action}: {message}")
        return self._finish(oid)

    def _finish(self, oid: str) -> int:
        repo, given = self._repo, self._given
        if not given.any("quiet", "n") and given.flag("stat", repo.config.flag("merge.stat", True)):
            show_changes(repo, repo.tree_of(self._head), repo.tree_of(oid), "stat", "summary")
        self._git.flush()
        repo.hook("post-merge", "1" if "squash" in given else "0")
        return 0

    def _squash(self, others: list[str]) -> None:
        repo = self._repo
        self._git.say("Squash commit -- not updating HEAD")
        pretty = Pretty(repo, Given([("pretty", "medium")]))
        entries = (pretty.text(Shown(each, each.parents)) for each in between(repo, [self._head], others))
        repo.save("SQUASH_MSG", "\n".join(["Squashed commit of the following:\n", *entries]))

    def _merged(self, others: list[str]) -> Merged:
        repo, tree = self._repo, self._repo.tree_of(self._head)
        if staged := [pair.path for pair in with_renames(repo, staged_pairs(repo, tree, Pathspec(repo)))]:
            raise WouldLose(
                2,
                "error: Your local changes to the following files would be overwritten by merge:\n  "
                + " ".join(staged),
            )
        merged, done = Merged(tree, {}, []), [self._head]
        for oid in others if self._strategy != "ours" else ():
            name = self._sources[oid][0]
            if merged.conflicts:
                raise WouldLose(2, "Automated merge did not work.\nShould not be doing an octopus.")
            forwards = len(done) == 1 and len(others) > 1 and is_ancestor(repo, done[0], oid)
            if len(others) > 1:
                self._git.say(f"Fast-forwarding to: {name}" if forwards else f"Trying simple merge with {name}")
            options = MergeOptions("HEAD", name).with_strategy_options(self._given.texts("strategy-option"))
            merged, done = merge_commits(repo, done, merged.tree, oid, options), [oid] if forwards else [*done, oid]
        check_out_merge(repo, tree, merged)
        return merged

    def _merge(self, others: list[str]) -> int:
        repo, git, given = self._repo, self._git, self._given
        strategy = "octopus" if len(others) > 1 and self._strategy != "ours" else self._strategy
        message, commits = self._message(others), "squash" not in given and not given.denied("commit")
        if commits:
            repo.person("committer")
        try:
            merged = self._merged(others)
        except WouldLose as problem:
            git.tell(str(problem))
            self._note_undoing()
            raise Exit(2, f"Merge with strategy {strategy} failed.") from None
        git.put("".join(line + "\n" for line in merged.messages))
        git.flush()
        if "squash" in given:
            self._squash(others)
        else:
            repo.save("MERGE_HEAD", "".join(f"{oid}\n" for oid in others))
            repo.save("MERGE_MODE", "no-ff" if self._forward == "false" else "")
        if merged.conflicts or "squash" not in given:
            repo.save("MERGE_MSG", ("" if "squash" in given else message) + conflicts_note(merged))
        if merged.conflicts:
            git.say("Automatic merge failed; fix conflicts and then commit the result.")
            return 1
        if not commits:
            git.tell("Automatic merge went well; stopped before committing as requested")
            return 0
        parents = (
            [self._head, *others]
            if self._forward == "false" or len(others) == 1
            else independent(repo, [self._head, *others])
        )
        summary = f"Merge made by the '{strategy}' strategy."
        oid = commit_to_head(
            repo,
            merged.tree,
            parents,
            self._approved(message),
            self._action,
            signs=False if "no-gpg-sign" in given else None,
            logged=summary,
        )
        repo.discard(*MERGE_STATE)
        self._say(summary)
        return self._finish(oid)

    def _note_undoing(self) -> None:
        """git stashes local changes around a merge, and it shows when the merge is refused."""
        repo = self._repo
        if is_dirty(repo):
            if any(staged_pairs(repo, repo.tree_of(self._head), Pathspec(repo))):
                repo.refs.set("HEAD", self._head, f"{self._action}: updating HEAD")
            if repo.tree_of(make_stash(repo, Pathspec(repo))) == repo.tree_of(self._head):
                self._git.say("Already up to date.")
                self._git.flush()

    def _approved(self, message: str) -> str:
        repo, given, verifies = self._repo, self._given, self._given.flag("verify", True)
        try:
            if verifies and repo.hook("pre-merge-commit"):
                raise Exit(1)
            cleanup = given.text("cleanup") or "default"
            if not (
                text := finished_message(
                    repo,
                    message,
                    edits="edit" in given,
                    cleanup=cleanup,
                    verifies=verifies,
                    source=["merge"],
                    file="MERGE_MSG",
                )
            ):
                raise Exit(1, "error: Empty commit message.")
        except Exit as stop:
            raise Exit(1, f"{stop}\nNot committing merge; use 'git commit' to complete the merge.".lstrip()) from None
        return text

    def _message(self, others: list[str]) -> str:
        repo, given = self._repo, self._given
        if file := given.text("file"):
            text = self._git.decoded(self._git.given_file(file, "could not read file '{}'"))
        elif "message" in given:
            text = "\n\n".join(given.texts("message")) + "\n"
        else:
            into = given.text("into-name") or repo.branch or "HEAD"
            text = (
                "Merge "
                f"{_title([self._sources[oid][2] for oid in others])}"
                f"{'' if into in ('master', 'main') else ' into ' + into}\n"
            )
            text += "".join(
                f"\n{repo.objects.tag(self._sources[oid][1]).message}" for oid in others if self._sources[oid][1] != oid
            )
        for oid in others if given.flag("log", repo.config.flag("merge.log")) else ():
            subjects, most = (
                [each.subject for each in between(repo, [self._head], [oid]) if len(each.parents) < 2],
                given.number("log", 20),
            )
            text += f"\n* {self._sources[oid][0]}:" + (
                f" ({len(subjects)} commits)\n" if len(subjects) > most else "\n"
            )
            text += "".join(f"  {subject}\n" for subject in subjects[:most] + ["..."][: len(subjects) > most])
        return with_trailer(text, f"Signed-off-by: {repo.person('committer').address}") if "signoff" in given else text
