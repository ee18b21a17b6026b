"""`git fetch` and `git ls-remote`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from shoal.commands.git.errors import Fatal
from shoal.commands.git.history.ancestry import is_ancestor, newest_first
from shoal.commands.git.history.ref_list import version_key
from shoal.commands.git.invocation import Git
from shoal.commands.git.options import Given, verb
from shoal.commands.git.remotes.connecting import connect_to
from shoal.commands.git.remotes.peers import WHOLE_HISTORY, Peer
from shoal.commands.git.remotes.refspecs import Refspec, default_remote, fetch_specs, tracking_ref
from shoal.commands.git.repository import Repository, open_or_stand_in, open_repository
from shoal.commands.git.store.objects import is_id
from shoal.commands.git.store.refs import HEADS, REMOTES, TAGS, expansions, is_full_name, plain_name
from shoal.commands.git.worktree.linked import holder_of
from shoal.text.globs import compile_glob

FETCH_OPTIONS = "q,quiet v,verbose all f,force t,tags p,prune dry-run depth= deepen= unshallow progress"


class Wanted(NamedTuple):
    """`merges` is whether FETCH_HEAD offers it for merging, and None if it is not listed there."""

    name: str
    oid: str
    local: str
    forced: bool
    merges: bool | None


@verb("fetch [<options>] [<repository> [<refspec>...]]", f"{FETCH_OPTIONS} n P,prune-tags u,update-head-ok")
def fetch(git: Git, given: Given) -> int:
    return fetch_remotes(open_repository(git), given, " ".join(["fetch", *given.words]))


def fetch_remotes(repo: Repository, given: Given, action: str) -> int:
    """`action` begins the lines of the reflog."""
    remotes = repo.config.subsections("remote")
    if "all" not in given:
        remote, *words = given.operands or [default_remote(repo, repo.branch)]
        return Fetch(repo, given, remote, action).run(words) if given.operands or remote in (*remotes, ".") else 0
    status = 0
    for number, remote in enumerate(remotes):
        repo.git.put(f"Fetching {remote}\n" if "quiet" not in given and len(remotes) > 1 else "")
        repo.git.flush()
        status |= Fetch(repo, given, remote, action).run([], appends=number > 0)
    return status


def stale_refs(repo: Repository, specs: Sequence[Refspec], peer: Peer) -> list[str]:
    """Our copies of refs that the remote has no more."""
    origins = {
        name: [source for spec in specs if "*" in spec.source and (source := spec.reversed().mapped(name))]
        for name in repo.refs.all()
    }
    return [
        name
        for name, sources in origins.items()
        if sources and not any(each in peer.refs for each in sources) and not repo.refs.target(name)
    ]


def check_arrived(repo: Repository, oids: Sequence[str], url: str) -> None:
    if not all(map(repo.objects.has, oids)):
        raise Fatal(f"{url} did not send all necessary objects")


class Fetch:
    def __init__(self, repo: Repository, given: Given, remote: str, action: str) -> None:
        self._repo, self._git, self._given, self._remote, self._action = repo, repo.git, given, remote, action
        url, self._peer = connect_to(repo, remote)
        self._url = url.rstrip("/").removesuffix(".git")
        self._rows: list[tuple[str, str, str, str, str]] = []

    def _matching(self, spec: Refspec, merges: bool | None) -> list[Wanted]:
        refs, forced = self._peer.refs, spec.forced or "force" in self._given
        if "*" in spec.source:
            mapped = ((name, spec.mapped(name)) for name in refs if not name.endswith("^{}"))
            return [
                Wanted(name, refs[name], local, forced, merges)
                for name, local in mapped
                if local and is_full_name(local)
            ]
        name = next((each for each in expansions(spec.source or "HEAD") if each in refs), spec.source)
        if name not in refs and not is_id(name):
            raise Fatal(f"couldn't find remote ref {spec.source or 'HEAD'}")
        local = spec.destination
        if local and not local.startswith("refs/"):
            local = ("refs/" if local.startswith(("heads/", "tags/", "remotes/")) else HEADS) + local
        return [Wanted(name, refs.get(name, name), local, forced, merges)]

    def _plan(self, specs: list[Refspec], is_typed: bool) -> list[Wanted]:
        repo = self._repo
        wanted = [each for spec in specs if not spec.negative for each in self._matching(spec, is_typed)]
        wanted = [
            each for each in wanted if not any(spec.negative and spec.mapped(each.name) is not None for spec in specs)
        ]
        if is_typed:
            copies = ((each, tracking_ref(repo, self._remote, each.name)) for each in wanted if self._remote != ".")
            return wanted + [
                each._replace(local=local, forced=True, merges=None)
                for each, local in copies
                if local and local != each.local
            ]
        followed = (
            repo.config.texts(f"branch.{repo.branch}.merge")
            if repo.config.text(f"branch.{repo.branch}.remote") == self._remote
            else []
        )
        wanted = [each._replace(merges=each.name in followed) for each in wanted]
        extra = [name for name in followed if name in self._peer.refs and all(each.name != name for each in wanted)]
        return wanted + [
            each
            for name in (extra if specs or followed else ["HEAD"])
            for each in self._matching(Refspec(name, ""), True)
        ]

    def _depth(self, wanted: list[Wanted]) -> int:
        repo, given = self._repo, self._given
        if "unshallow" in given and not repo.objects.shallow:
            raise Fatal("--unshallow on a complete repository does not make sense")
        if "deepen" in given and repo.objects.shallow:
            tips = [oid for each in wanted if (oid := repo.refs.get(each.local))][:1] or [repo.head or ""]
            return given.number("deepen", 0) + sum(
                1 for _ in newest_first(repo, tips, lambda commit: commit.parents[:1])
            )
        return WHOLE_HISTORY if "unshallow" in given else given.number("depth", 0)

    def run(self, words: Sequence[str], appends: bool = False) -> int:
        repo, given, peer, config = self._repo, self._given, self._peer, self._repo.config
        words = [f"{TAGS}{words[1]}:{TAGS}{words[1]}", *words[2:]] if words[:1] == ["tag"] and words[1:] else words
        specs = [Refspec.parse(word) for word in words] or fetch_specs(repo, self._remote)
        wanted, all_tags = self._plan(specs, bool(words)), Refspec(f"{TAGS}*", f"{TAGS}*")
        tag_option = (
            "--no-tags"
            if "n" in given or given.denied("tags")
            else "--tags"
            if "tags" in given
            else config.text(f"remote.{self._remote}.tagopt")
        )
        follows_tags = not tag_option and any(each.local and each.merges is not None for each in wanted)
        wanted += self._matching(all_tags, False) if tag_option == "--tags" else []
        for each in wanted if "update-head-ok" not in given else ():
            if each.local.startswith(HEADS) and (holder := holder_of(repo, each.local)):
                raise Fatal(f"refusing to fetch into branch '{each.local}' checked out at '{holder}'")
        if given.flag("prune", config.flag(f"remote.{self._remote}.prune", config.flag("fetch.prune"))):
            for name in stale_refs(repo, specs + [all_tags][: "prune-tags" in given], peer):
                self._rows.append(("-", "[deleted]", "(none)", plain_name(name), ""))
                repo.refs.delete(name) if "dry-run" not in given else None
        peer.send(repo, [each.oid for each in wanted], self._depth(wanted))
        if follows_tags:
            taken = {each.local for each in wanted}
            tags = [
                each
                for each in self._matching(all_tags, False)
                if each.local not in taken and not repo.refs.get(each.local)
            ]
            tags = [each for each in tags if repo.objects.has(peer.refs.get(each.name + "^{}", each.oid))]
            peer.send(repo, [each.oid for each in tags]) if tags else None
            wanted += tags
        check_arrived(repo, [each.oid for each in wanted], self._url)
        wanted.sort(key=lambda each: (not each.merges, each.merges is None))
        failed = [not self._update(each) for each in wanted]
        if "dry-run" not in given:
            lines = [
                f"{each.oid}\t{'' if each.merges else 'not-for-merge'}\t{self._described(each.name)}\n"
                for each in wanted
                if each.merges is not None
            ]
            repo.save("FETCH_HEAD", (repo.read("FETCH_HEAD") if appends else "") + "".join(lines))
        self._report()
        return int(any(failed))

    def _described(self, name: str) -> str:
        return self._url if name == "HEAD" else f"{_kind(name)} '{plain_name(name)}' of {self._url}".lstrip()

    def _update(self, each: Wanted) -> bool:
        repo, old, new = self._repo, self._repo.refs.get(each.local), each.oid

        def note(sign: str, summary: str, remark: str = "", logged: str = "") -> bool:
            self._rows.append((sign, summary, plain_name(each.name), plain_name(each.local) or "FETCH_HEAD", remark))
            if logged and "dry-run" not in self._given:
                repo.refs.set(each.local, new, f"{self._action}: {logged}")
            return sign != "!"

        if not each.local:
            return note("*", _kind(each.name) or "branch")
        if old == new:
            return "verbose" not in self._given or note("=", "[up to date]")
        if old is None:
            kind = _kind(each.name) if each.name.startswith((HEADS, TAGS)) else "ref"
            return note("*", f"[new {kind}]", "", f"storing {'head' if kind == 'branch' else kind}")
        if each.local.startswith(TAGS):
            return (
                note("t", "[tag update]", "", "updating tag")
                if each.forced
                else note("!", "[rejected]", "would clobber existing tag")
            )
        if is_ancestor(repo, repo.objects.peeled(old) or old, repo.objects.peeled(new) or new):
            return note(" ", f"{repo.short(old)}..{repo.short(new)}", "", "fast-forward")
        if each.forced:
            return note("+", f"{repo.short(old)}...{repo.short(new)}", "forced update", "forced-update")
        return note("!", "[rejected]", "non-fast-forward")

    def _report(self) -> None:
        if self._rows and "quiet" not in self._given:
            width = max(
                [10, *(len(row[2]) for row in self._rows if row[3] != "FETCH_HEAD" and len(row[2] + row[3]) < 55)]
            )
            self._git.tell(f"From {self._url}")
            for sign, summary, name, local, remark in self._rows:
                self._git.tell(
                    f" {sign} {summary:{2 * self._repo.abbrev + 3}} {name:{width}} -> {local}"
                    + (remark and f"  ({remark})")
                )


def _kind(name: str) -> str:
    return (
        "branch"
        if name.startswith(HEADS)
        else "tag"
        if name.startswith(TAGS)
        else "remote-tracking branch"
        if name.startswith(REMOTES)
        else ""
    )


@verb("ls-remote [<options>] [<repository> [<refs>...]]", "q,quiet t,tags h,heads refs get-url sort= exit-code symref")
def ls_remote(git: Git, given: Given) -> int:
    repo = open_or_stand_in(git)
    remote, *patterns = given.operands or [default_remote(repo, repo.branch)]
    if not given.operands and remote not in repo.config.subsections("remote"):
        raise Fatal("No remote configured to list refs from.")
    if "get-url" in given:
        git.say(repo.config.text(f"remote.{remote}.url", remote))
        return 0
    url, peer = connect_to(repo, remote)
    if not given.operands and "quiet" not in given:
        git.tell(f"From {url}")
    prefixes = tuple(prefix for option, prefix in (("heads", HEADS), ("tags", TAGS)) if option in given) or (
        "refs/" if "refs" in given else "",
    )
    globs = [compile_glob(f"*/{pattern}") for pattern in patterns or ["*"]]
    names = [name for name in peer.refs if name.startswith(prefixes) and not ("refs" in given and name.endswith("^{}"))]
    names = [name for name in names if any(glob.matches(f"/{name}", git.process) for glob in globs)]
    if key := given.text("sort"):
        if key.removeprefix("-") not in ("refname", "v:refname", "version:refname"):
            raise Fatal(f"ls-remote cannot sort by '{key}'")
        names.sort(key=version_key if ":" in key else str, reverse=key.startswith("-"))
    for name in names:
        git.put(f"ref: {peer.head}\tHEAD\n" if name == "HEAD" and peer.head and "symref" in given else "")
        git.say(f"{peer.refs[name]}\t{name}")
    return 2 if "exit-code" in given and not names else 0
