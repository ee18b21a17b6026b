"""`git submodule`. Each submodule is worked on by another run of git, in its folder."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence
from typing import NamedTuple

from shoal.commands.git.errors import Exit, Fatal, Unsupported
from shoal.commands.git.invocation import Git, in_shell
from shoal.commands.git.names import is_safe_path, relative
from shoal.commands.git.options import Given, Verb, verb
from shoal.commands.git.remotes.refspecs import default_remote
from shoal.commands.git.repository import Repository, gitdir_of, open_work_tree
from shoal.commands.git.store.config import Config, ConfigFile
from shoal.commands.git.store.objects import SUBMODULE
from shoal.commands.git.worktree.pathspec import Pathspec, from_top
from shoal.commands.git.worktree.staging import stage_files
from shoal.text.codec import decode
from shoal.text.paths import base_name


class Module(NamedTuple):
    """`url` is as .gitmodules has it, and `oid` is the commit that the index names."""

    name: str
    path: str
    url: str
    oid: str


def _modules(repo: Repository, words: Sequence[str]) -> list[Module]:
    listed = Config(repo.git)
    listed.read(repo.work.top + ".gitmodules", "command", includes=False)
    names = {listed.text(f"submodule.{name}.path"): name for name in listed.subsections("submodule")}
    paths = [
        path for path in Pathspec(repo, words).select(repo.index.paths()) if repo.index.item(path).mode == SUBMODULE
    ]
    for path in paths:
        if path not in names:
            raise Fatal(f"no submodule mapping found in .gitmodules for path '{path}'")
    return [
        Module(names[path], path, listed.text(f"submodule.{names[path]}.url"), repo.index.item(path).oid)
        for path in paths
    ]


def _git_in(repo: Repository, path: str, *words: str) -> None:
    if status := repo.git.run(["git", *words], repo.work.top + path).status:
        raise Exit(status)


def _absolute_url(repo: Repository, url: str) -> str:
    """One that starts with a dot is from the superproject's own."""
    if not url.startswith(("./", "../")):
        return url
    base = repo.config.text(f"remote.{default_remote(repo, repo.branch)}.url") or repo.work.top
    scheme, separator, rest = base.rpartition("://")
    return scheme + separator + posixpath.normpath(f"{rest}/{url}")


def _clone(repo: Repository, name: str, path: str, url: str, options: Sequence[str]) -> None:
    """Its git directory goes in the superproject's, as git puts it."""
    git, folder, gitdir = repo.git, repo.work.top + path, f"{repo.gitdir}/modules/{name}"
    if not is_safe_path(name) or not is_safe_path(path):
        raise Fatal(f"'{name}' is not a valid submodule name")
    if (blocked := repo.work.lstat(repo.work.obstacle(path) or path)) and not blocked.is_dir:
        raise Fatal(f"'{path}' is a file, or is beyond one")
    if not url.startswith(("http://", "https://")) and repo.config.text("protocol.file.allow") != "always":
        raise Fatal(f"transport 'file' not allowed\nfatal: clone of '{url}' into submodule path '{folder}' failed")
    if not git.fs.exists(gitdir):
        _git_in(repo, "", "clone", *options, "--", url, folder)
        git.fs.makedirs(posixpath.dirname(gitdir))
        git.fs.rename(f"{folder}/.git", gitdir)
        ConfigFile(git, f"{gitdir}/config").set("core.worktree", posixpath.relpath(folder, gitdir))
    git.save(f"{folder}/.git", f"gitdir: {posixpath.relpath(gitdir, folder)}\n")


@verb(
    "submodule add [-b <branch>] [--name <name>] [--depth <n>] <repository> [<path>]", "q,quiet b,branch= name= depth="
)
def _add(git: Git, given: Given) -> int:
    repo, (url, *rest) = open_work_tree(git), given.expect(1, 2)
    path = from_top(repo, rest[0] if rest else base_name(url).removesuffix(".git"))
    name, address = given.text("name") or path, _absolute_url(repo, url)
    if path in repo.index or path in repo.index.folders:
        raise Fatal(f"'{path}' already exists in the index")
    if gitdir_of(git, repo.work.top + path):
        git.say(f"Adding existing repo at '{path}' to the index")
    else:
        _clone(
            repo,
            name,
            path,
            address,
            [f"--{each}={given.text(each)}" for each in ("branch", "depth") if each in given]
            + ["-q"][: "quiet" in given],
        )
    for key, value in {"path": path, "url": url, "branch": given.text("branch")}.items():
        ConfigFile(git, repo.work.top + ".gitmodules").set(f"submodule.{name}.{key}", value)
    repo.config_file.set(f"submodule.{name}.url", address)
    repo.config_file.set(f"submodule.{name}.active", "true")
    repo.work.forget()
    stage_files(repo, [path, ".gitmodules"])
    repo.index.save()
    return 0


@verb("submodule init [<path>...]", "q,quiet")
def _init(git: Git, given: Given) -> int:
    repo = open_work_tree(git)
    for name, path, url, _ in _modules(repo, given.operands):
        if f"submodule.{name}.url" not in repo.config:
            repo.config_file.set(f"submodule.{name}.active", "true")
            repo.config_file.set(f"submodule.{name}.url", address := _absolute_url(repo, url))
            if "quiet" not in given:
                git.tell(f"Submodule '{name}' ({address}) registered for path '{relative(path, repo.prefix)}'")
    return 0


@verb(
    "submodule update [--init] [--remote] [--recursive] [<path>...]",
    "q,quiet init remote recursive f,force checkout depth=",
)
def _update(git: Git, given: Given) -> int:
    quiet = ["-q"][: "quiet" in given]
    if "init" in given:
        _init(git, [*quiet, "--", *given.operands])
    repo = open_work_tree(git)
    for name, path, _, oid in _modules(repo, given.operands):
        if not (url := repo.config.text(f"submodule.{name}.url")):
            continue
        if is_new := gitdir_of(git, folder := repo.work.top + path) is None:
            _clone(
                repo,
                name,
                path,
                url,
                ["--no-checkout", *quiet, *(f"--depth={depth}" for depth in given.texts("depth"))],
            )
        inner = Repository(git, gitdir_of(git, folder) or "", folder)
        if "remote" in given or not inner.objects.has(oid):
            _git_in(repo, path, "fetch", *quiet, "origin", *([] if "remote" in given else [oid]))
            inner.reload()
        oid = inner.refs.get("refs/remotes/origin/HEAD") or oid if "remote" in given else oid
        if is_new or "force" in given or inner.head != oid:
            _git_in(repo, path, "checkout", "-q", *["-f"][: is_new or "force" in given], oid, "--")
            git.put("" if quiet else f"Submodule path '{relative(path, repo.prefix)}': checked out '{oid}'\n")
        if "recursive" in given:
            _git_in(repo, path, "submodule", "update", "--recursive", *quiet, *["--init"][: "init" in given])
    return 0


@verb("submodule foreach [-q] <command>", "q,quiet", stops=True)
def _foreach(git: Git, given: Given) -> int:
    repo, (command, *arguments) = open_work_tree(git), given.expect(1, 1 << 30)
    for name, path, _, oid in _modules(repo, []):
        if gitdir_of(git, folder := repo.work.top + path):
            shown = relative(path, repo.prefix)
            git.put("" if "quiet" in given else f"Entering '{shown}'\n")
            env = {
                "name": name,
                "sm_path": path,
                "path": path,
                "displaypath": shown,
                "sha1": oid,
                "toplevel": repo.root or "",
            }
            if git.run(in_shell(command, *arguments), folder, env=env).status:
                raise Fatal(f"run_command returned non-zero status for {shown}\n.")
    return 0


@verb("submodule [status] [<path>...]")
def _status(git: Git, given: Given) -> int:
    repo = open_work_tree(git)
    for _, path, _, oid in _modules(repo, given.operands):
        name, folder = relative(path, repo.prefix), repo.work.top + path
        if gitdir_of(git, folder) is None:
            git.say(f"-{oid} {name}")
            continue
        head = repo.work.item(path, repo.work.lstat(path), repo.index.item(path)).oid
        tries = (
            git.run(["git", "describe", *words, head], folder, output="both")
            for words in ([], ["--tags"], ["--contains"], ["--all", "--always"])
        )
        described = next((decode(ran.output).strip() for ran in tries if not ran.status), "")
        git.say(f"{' ' if head == oid else '+'}{head} {name} ({described})")
    return 0


_ACTIONS: dict[str, Verb] = {"add": _add, "init": _init, "update": _update, "foreach": _foreach, "status": _status}


def submodule(git: Git, words: Sequence[str]) -> int:
    quiet = [word for word in words[:1] if word in ("-q", "--quiet")]
    action, *rest = words[len(quiet) :] or ["status"]
    if action not in _ACTIONS:
        raise Unsupported(f"submodule {action}")
    return _ACTIONS[action](git, [*quiet, *rest])
