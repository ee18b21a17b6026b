"""`git push`, to another repository in the session."""

from __future__ import annotations

from typing import NamedTuple

from shoal.commands.git.errors import Exit, Fatal, Refused, Unsupported
from shoal.commands.git.history.ancestry import is_ancestor
from shoal.commands.git.history.revisions import ref_named, resolve
from shoal.commands.git.invocation import Git
from shoal.commands.git.options import Given, verb
from shoal.commands.git.remotes.connecting import is_http, local_path, local_repository, not_a_repository, urls_of
from shoal.commands.git.remotes.peers import LocalPeer
from shoal.commands.git.remotes.receiving import receive
from shoal.commands.git.remotes.refspecs import Refspec, default_remote, tracking_ref
from shoal.commands.git.remotes.tracking import set_upstream
from shoal.commands.git.repository import Repository, open_repository
from shoal.commands.git.store.objects import ZERO
from shoal.commands.git.store.refs import HEADS, TAGS, expansions, is_full_name, plain_name
from shoal.text.codec import encode

_NO_DESTINATION = """No configured push destination.
Either specify the URL from the command-line or configure a remote repository using

    git remote add <name> <url>

and then push using the remote name

    git push <name>
"""
_NO_UPSTREAM = """The current branch {0} has no upstream branch.
To push the current branch and set the remote as upstream, use

    git push --set-upstream {1} {0}

To have this happen automatically for branches without a tracking
upstream, see 'push.autoSetupRemote' in 'git help config'.
"""
_OTHER_NAME = """The upstream branch of your current branch does not match
the name of your current branch.  To push to the upstream branch
on the remote, use

    git push {0} HEAD:{1}

To push to the branch of the same name on the remote, use

    git push {0} HEAD

To choose either option permanently, see push.default in 'git help config'.

To avoid automatically configuring an upstream branch when its name
won't match the local branch, see option 'simple' of branch.autoSetupMerge
in 'git help config'.
"""
_SEE = "See the 'Note about fast-forwards' in 'git push --help' for details."
_ADVICE = {
    "non-fast-forward": "Updates were rejected because the tip of your current branch is behind\n"
    "its remote counterpart. "
    f"Integrate the remote changes (e.g.\n'git pull ...') before pushing again.\n{_SEE}",
    "fetch first": "Updates were rejected because the remote contains work that you do\n"
    "not have locally. This is usually "
    "caused by another repository pushing\nto the same ref. You may want to first integrate the remote changes\n"
    f"(e.g., 'git pull ...') before pushing again.\n{_SEE}",
    "already exists": "Updates were rejected because the tag already exists in the remote.",
}


class Update(NamedTuple):
    source: str
    ref: str
    old: str
    new: str
    forced: bool


@verb(
    "push [<options>] [<repository> [<refspec>...]]",
    """v,verbose q,quiet all mirror d,delete tags n,dry-run porcelain f,force force-with-lease? u,set-upstream
    progress prune verify follow-tags atomic""",
)
def push(git: Git, given: Given) -> int:
    repo = open_repository(git)
    remote, *words = given.operands or [default_remote(repo, repo.branch, pushing=True)]
    if not given.operands and remote not in (*repo.config.subsections("remote"), "."):
        raise Fatal(_NO_DESTINATION)
    if "delete" in given and not words:
        raise Fatal("--delete doesn't make sense without any refs")
    return max([_Push(repo, given, remote, words).to(url) for url in urls_of(repo, remote, pushing=True)])


class _Push:
    def __init__(self, repo: Repository, given: Given, remote: str, words: list[str]) -> None:
        self._repo, self._git, self._given, self._remote = repo, repo.git, given, remote
        self._sets_upstream = "set-upstream" in given
        self._mirrors = "mirror" in given or repo.config.flag(f"remote.{remote}.mirror")
        words = [TAGS + words[1], *words[2:]] if words[:1] == ["tag"] and words[1:] else words
        texts = [f":{word}" if "delete" in given else word for word in words]
        texts += (
            ["+refs/*"]
            if self._mirrors
            else [f"{prefix}*" for option, prefix in (("all", HEADS), ("tags", TAGS)) if option in given]
        )
        self._specs = [
            Refspec.parse(text) for text in texts or repo.config.texts(f"remote.{remote}.push") or [self._by_default()]
        ]

    def _by_default(self) -> str:
        repo, branch, remote = self._repo, self._repo.branch, self._remote
        mode, followed = repo.config.text("push.default", "simple"), repo.config.text(f"branch.{branch}.merge")
        if mode == "matching":
            return ":"
        if mode == "nothing":
            raise Fatal('You didn\'t specify any refspecs to push, and push.default is "nothing".')
        if branch is None:
            raise Fatal(
                "You are not currently on a branch.\n"
                "To push the history leading to the current (detached HEAD)\nstate now, use\n\n"
                f"    git push {remote} HEAD:<name-of-remote-branch>\n"
            )
        if not followed and repo.config.flag("push.autosetupremote"):
            self._sets_upstream = True
        elif mode != "current" and remote == default_remote(repo, branch):
            if not followed:
                raise Fatal(_NO_UPSTREAM.format(branch, remote))
            if mode == "simple" and followed != HEADS + branch:
                raise Fatal(_OTHER_NAME.format(remote, followed.removeprefix(HEADS)))
            return f"{HEADS}{branch}:{followed}"
        return HEADS + branch

    def _expanded(self, spec: Refspec, theirs: dict[str, str]) -> list[Update]:
        repo, forced = self._repo, spec.forced or "force" in self._given
        if not spec.source and not spec.destination:
            return [
                Update(name, name, theirs[name], oid, forced)
                for name, oid in repo.refs.all(HEADS).items()
                if name in theirs
            ]
        if "*" in spec.source:
            spec = spec._replace(destination=spec.destination or spec.source)
            found = [
                Update(name, ref, theirs.get(ref, ZERO), oid, forced)
                for name, oid in repo.refs.all().items()
                if (ref := spec.mapped(name))
            ]
            gone = [ref for ref in theirs if spec.reversed().mapped(ref) and all(each.ref != ref for each in found)]
            return found + [
                Update("", ref, theirs[ref], ZERO, True) for ref in gone if self._mirrors or "prune" in self._given
            ]
        named = ref_named(repo, spec.source) if spec.source else None
        source = repo.refs.follow(named)[0] if named else ""
        if (new := resolve(repo, spec.source) if spec.source else ZERO) is None:
            raise Refused(f"src refspec {spec.source} does not match any")
        wanted = spec.destination or source
        ref = (
            wanted if wanted.startswith("refs/") else next((each for each in expansions(wanted) if each in theirs), "")
        )
        if not ref and source.startswith((HEADS, TAGS)):
            ref = (HEADS if source.startswith(HEADS) else TAGS) + wanted
        if new == ZERO and ref not in theirs:
            raise Refused(f"unable to delete '{wanted}': remote ref does not exist")
        if not ref.startswith("refs/") or not is_full_name(ref):
            raise Refused('The destination you provided is not a full refname (i.e.,\nstarting with "refs/").')
        return [Update(named or spec.source, ref, theirs.get(ref, ZERO), new, forced)]

    def _followed_tags(self, updates: list[Update], theirs: dict[str, str]) -> list[Update]:
        repo = self._repo
        tips = [commit for each in updates if each.new != ZERO and (commit := repo.objects.peeled(each.new, "commit"))]
        tags = {
            name: oid
            for name, oid in repo.refs.all(TAGS).items()
            if name not in theirs and repo.objects.kind(oid) == "tag"
        }
        reached = [
            name
            for name, oid in tags.items()
            if (commit := repo.objects.peeled(oid, "commit")) and any(is_ancestor(repo, commit, tip) for tip in tips)
        ]
        return [Update(name, name, ZERO, tags[name], False) for name in reached]

    def _objection(self, update: Update) -> str:
        repo, (_, ref, old, new, forced) = self._repo, update
        if (lease := self._given.text("force-with-lease")) is not None:
            name, colon, expected = lease.partition(":")
            if not name or ref in expansions(name):
                known = resolve(repo, expected) if colon else repo.refs.get(tracking_ref(repo, self._remote, ref) or "")
                return "" if forced or old == (known or ZERO) else "stale info"
        if forced or ZERO in (old, new):
            return ""
        if ref.startswith(TAGS):
            return "already exists"
        return "fetch first" if not repo.objects.has(old) else "" if self._is_forward(update) else "non-fast-forward"

    def _is_forward(self, update: Update) -> bool:
        objects = self._repo.objects
        old, new = (objects.peeled(oid, "commit") if objects.has(oid) else None for oid in (update.old, update.new))
        return bool(old and new and is_ancestor(self._repo, old, new))

    def to(self, url: str) -> int:
        repo, git, given = self._repo, self._git, self._given
        if is_http(url):
            raise Unsupported("pushing over HTTP (apply the session's changes, and push from the host)")
        failure = f"error: failed to push some refs to '{url}'"
        other = local_repository(git, local_path(git, url, repo.root or repo.gitdir))
        theirs = other.refs.all() if other else {}
        try:
            updates = [each for spec in self._specs for each in self._expanded(spec, theirs)]
        except Refused as problem:
            raise Exit(1, f"{problem}\n{failure}") from None
        if other is None:
            raise not_a_repository(url)
        updates += (
            self._followed_tags(updates, theirs)
            if given.flag("follow-tags", repo.config.flag("push.followtags"))
            else []
        )
        updates = sorted(
            {each.ref: each for each in updates}.values(),
            key=lambda each: (each.old == ZERO, each.ref if each.old != ZERO else ""),
        )
        rejected = {each.ref: why for each in updates if each.old != each.new and (why := self._objection(each))}
        if rejected and "atomic" in given:
            rejected = {each.ref: rejected.get(each.ref, "atomic push failed") for each in updates}
        sent = [each for each in updates if each.old != each.new and each.ref not in rejected]
        lines = "".join(f"{each.source or '(delete)'} {each.new} {each.ref} {each.old}\n" for each in sent)
        if given.flag("verify", True) and repo.hook("pre-push", self._remote, url, stdin=encode(lines)):
            raise Exit(1, failure)
        declined = {}
        if sent and "dry-run" not in given:
            LocalPeer(repo).send(other, [each.new for each in sent if each.new != ZERO])
            declined = receive(other, {each.ref: (each.old, each.new) for each in sent})
        self._report(url, updates, rejected, declined)
        if "dry-run" not in given:
            self._record([each for each in updates if each.ref not in rejected and each.ref not in declined])
        if rejected or declined:
            git.tell(failure)
            for why in [why for why in _ADVICE if why in rejected.values()][:1]:
                repo.advise("pushUpdateRejected", _ADVICE[why])
        return int(bool(rejected or declined))

    def _record(self, updates: list[Update]) -> None:
        repo = self._repo
        for source, ref, _, new, _ in updates:
            if self._remote != "." and (copy := tracking_ref(repo, self._remote, ref)):
                repo.refs.delete(copy) if new == ZERO else repo.refs.set(copy, new, "update by push")
            if (
                self._sets_upstream
                and (local := repo.refs.follow(source)[0]).startswith(HEADS)
                and ref.startswith(HEADS)
            ):
                set_upstream(repo, local.removeprefix(HEADS), self._remote, ref, "quiet" in self._given)

    def _row(self, update: Update, rejected: str | None, declined: str | None) -> tuple[str, str, str]:
        short, (_, ref, old, new, _) = self._repo.short, update
        if rejected or declined:
            return "!", "[rejected]" if rejected else "[remote rejected]", f" ({rejected or declined})"
        if old == new or new == ZERO:
            return ("=", "[up to date]", "") if old == new else ("-", "[deleted]", "")
        if old == ZERO:
            return (
                "*",
                f"[new {'branch' if ref.startswith(HEADS) else 'tag' if ref.startswith(TAGS) else 'reference'}]",
                "",
            )
        if self._is_forward(update) and not ref.startswith(TAGS):
            return " ", f"{short(old)}..{short(new)}", ""
        return "+", f"{short(old)}...{short(new)}", " (forced update)"

    def _report(self, url: str, updates: list[Update], rejected: dict[str, str], declined: dict[str, str]) -> None:
        git, given = self._git, self._given
        rows = [(each, *self._row(each, rejected.get(each.ref), declined.get(each.ref))) for each in updates]
        rows.sort(key=lambda row: (row[1] != "=", row[1] == "!"))
        if "porcelain" in given:
            git.put(
                f"To {url}\n"
                + "".join(
                    f"{sign}\t{each.source}:{each.ref}\t{summary}{remark}\n" for each, sign, summary, remark in rows
                )
                + "Done\n"
            )
        elif "quiet" not in given or rejected or declined:
            shown = [row for row in rows if row[1] != "=" or "verbose" in given]
            for number, (each, sign, summary, remark) in enumerate(shown):
                names = f"{plain_name(each.source)} -> {plain_name(each.ref)}" if each.source else plain_name(each.ref)
                git.tell(
                    ("" if number else f"To {url}\n") + f" {sign} {summary:{2 * self._repo.abbrev + 3}} {names}{remark}"
                )
            if all(row[1] == "=" for row in rows):
                git.tell("Everything up-to-date")
