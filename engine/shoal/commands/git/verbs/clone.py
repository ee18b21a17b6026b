"""`git clone`."""

from __future__ import annotations

import re

from shoal.commands.git.errors import Exit, Fatal
from shoal.commands.git.invocation import Git
from shoal.commands.git.options import Given, verb
from shoal.commands.git.remotes.connecting import connect, is_http, local_path, local_repository, rewritten
from shoal.commands.git.remotes.peers import LocalPeer, Peer, set_shallow
from shoal.commands.git.remotes.refspecs import Refspec
from shoal.commands.git.remotes.tracking import set_upstream
from shoal.commands.git.repository import Repository
from shoal.commands.git.store.config import Config
from shoal.commands.git.store.config_format import check_key
from shoal.commands.git.store.objects import ZERO
from shoal.commands.git.store.refs import HEADS, REMOTES, TAGS
from shoal.commands.git.verbs.checkout import DETACHED_ADVICE
from shoal.commands.git.verbs.fetch import check_arrived
from shoal.commands.git.verbs.init import create_repository
from shoal.commands.git.worktree.checkout import reset_hard


@verb(
    "clone [<options>] [--] <repo> [<dir>]",
    """v,verbose q,quiet progress n,no-checkout bare mirror l,local hardlinks o,origin= b,branch= depth=
    single-branch tags c,config= template=
    filter= recursive,recurse-submodules""",
)
def clone(git: Git, given: Given) -> int:
    if not given.operands:
        raise given.misuse("fatal: You must specify a repository to clone.\n")
    url, *rest = given.expect(1, 2)
    config, is_bare = Config.load(git), given.any("bare", "mirror")
    address = rewritten(config, url)
    is_path = not is_http(address) and not address.startswith("file://")
    if is_path:
        path = local_path(git, address, git.process.cwd)
        if not local_repository(git, path) and not ((inode := git.fs.probe(path)) and inode.is_file):
            raise Fatal(f"repository '{url}' does not exist")
        url = address = git.path(address)
    stem = url.rstrip("/")
    stem = stem.removesuffix(".git").rstrip("/") if stem.endswith(".git") else stem.removesuffix(".bundle")
    name = stem.rpartition("/")[2]
    folder = rest[0].rstrip("/") or "/" if rest else name + (".git" if is_bare else "")
    existed = git.fs.probe(folder, False) is not None
    if existed and (not git.fs.is_dir(folder) or git.names_in(folder)):
        raise Fatal(f"destination path '{folder}' already exists and is not an empty directory.")
    if "quiet" not in given:
        git.tell(f"Cloning into {'bare repository ' if is_bare else ''}'{folder}'...")
    peer = connect(git, config, address, git.process.cwd)
    if "filter" in given:
        git.warn("--filter is not supported by shoal's git, so all of the objects are fetched")
    git.fs.makedirs(folder)
    top = git.fs.realpath(folder)
    try:
        repo = create_repository(
            git, top if is_bare else f"{top}/.git", None if is_bare else top, "", given.text("template") or ""
        )
        _Clone(repo, given, peer, url).fill(is_path and given.flag("local", True))
    except (Exit, OSError):
        git.delete(*([f"{top}/{each}" for each in git.names_in(top)] if existed else [top]))
        raise
    if repo.head and not is_bare and "no-checkout" not in given:
        reset_hard(repo, repo.tree_of(repo.head))
        if status := repo.hook("post-checkout", ZERO, repo.head, "1"):
            return status
        if "recurse-submodules" in given:
            return git.run(
                ["git", "submodule", "update", "--init", "--recursive", *["-q"][: "quiet" in given]], top
            ).status
    return 0


class _Clone:
    def __init__(self, repo: Repository, given: Given, peer: Peer, url: str) -> None:
        self._repo, self._git, self._given, self._peer, self._url = repo, repo.git, given, peer, url
        self._remote = given.text("origin") or "origin"
        self._logged = "clone: from " + re.sub(r"(?<=://)[^/@]*+@", "", url, count=1)
        alike = sorted(
            (name for name, oid in peer.refs.items() if name.startswith(HEADS) and oid == peer.refs.get("HEAD")),
            key=lambda name: name != repo.refs.target("HEAD"),
        )
        self._default = peer.head or next(iter(alike), None)
        self._chosen = self._default or "HEAD"
        if name := given.text("branch"):
            self._chosen = next((ref for ref in (HEADS + name, TAGS + name) if ref in peer.refs), "")
            if not self._chosen:
                raise Fatal(f"Remote branch {name} not found in upstream {self._remote}")

    def _refspec(self, is_single: bool) -> Refspec:
        if "mirror" in self._given:
            return Refspec("refs/*", "refs/*")
        source = self._chosen if is_single and self._chosen != "HEAD" else HEADS + "*"
        return Refspec(
            source, source if "bare" in self._given else source.replace(HEADS, f"{REMOTES}{self._remote}/", 1)
        )

    def fill(self, is_local: bool) -> None:
        repo, git, given, peer = self._repo, self._git, self._given, self._peer
        depth, is_single = given.number("depth", 0), given.flag("single-branch", "depth" in given)
        if "depth" in given and depth < 1:
            raise Fatal(f"depth {given.text('depth')} is not a positive number")
        spec = self._refspec(is_single)
        self._configure(spec)
        refs = {
            local: oid for name, oid in peer.refs.items() if not name.endswith("^{}") and (local := spec.mapped(name))
        }
        tags = {
            name: oid
            for name, oid in peer.refs.items()
            if name.startswith(TAGS) and not name.endswith("^{}") and not given.denied("tags")
        }
        tip = peer.refs.get(self._chosen)
        if is_local and isinstance(peer, LocalPeer):
            if depth:
                git.warn("--depth is ignored in local clones; use file:// instead.")
            self._copy_files(peer.repo)
        else:
            peer.send(repo, [*refs.values(), *filter(None, [tip]), *(() if is_single else tags.values())], depth)
        if is_single:
            tags = {name: oid for name, oid in tags.items() if repo.objects.has(peer.refs.get(name + "^{}", oid))}
            peer.send(repo, list(tags.values()))
        check_arrived(repo, [*refs.values(), *tags.values()], self._url)
        repo.refs.add_packed(refs | tags, repo.objects.peeled)
        if not peer.refs:
            git.warn("You appear to have cloned an empty repository.")
        if is_local and isinstance(peer, LocalPeer) and "quiet" not in given:
            git.tell("done.")
        self._set_head(spec, tip)

    def _configure(self, spec: Refspec) -> None:
        given, file = self._given, self._repo.config_file
        for key, equals, value in (text.partition("=") for text in given.texts("config")):
            file.add(check_key(key) and key, value if equals else "true")
        settings = {"url": self._url, "tagOpt": "--no-tags" if given.denied("tags") else ""}
        settings |= {
            "fetch": "" if "bare" in given else f"+{spec.source}:{spec.destination}",
            "mirror": "true" if "mirror" in given else "",
        }
        for name, value in settings.items():
            if value:
                file.add(f"remote.{self._remote}.{name}", value)
        self._repo.reload_config()

    def _copy_files(self, source: Repository) -> None:
        git, objects = self._git, self._repo.objects
        for name in git.files_under(source.objects.folder):
            if not name.startswith("info/") or name == "info/alternates":
                git.save(f"{objects.folder}/{name}", git.fs.read_bytes(f"{source.objects.folder}/{name}"), 0o444)
        objects.rescan()
        set_shallow(self._repo, set(source.objects.shallow))

    def _set_head(self, spec: Refspec, tip: str | None) -> None:
        repo, chosen = self._repo, self._chosen
        if not repo.is_bare and self._default and (copy := spec.mapped(self._default)) and repo.refs.get(copy):
            repo.refs.point(f"{REMOTES}{self._remote}/HEAD", copy, self._logged)
        if chosen.startswith(HEADS):
            repo.refs.point("HEAD", chosen)
            if tip and not repo.is_bare:
                repo.refs.set("HEAD", tip, self._logged)
            if not repo.is_bare and (tip or not self._peer.refs):
                set_upstream(repo, chosen.removeprefix(HEADS), self._remote, chosen, quiet=True)
        elif tip:
            repo.refs.set("HEAD", commit := repo.objects.peeled(tip) or tip, self._logged, follow=False)
            if not repo.is_bare and repo.config.advises("detachedHead"):
                self._git.tell(DETACHED_ADVICE.format(commit))
        if self._peer.refs and not tip and not repo.is_bare:
            self._git.warn("remote HEAD refers to nonexistent ref, unable to checkout")
