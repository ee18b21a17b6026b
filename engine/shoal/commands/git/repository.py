"""Finding a repository, and the one object through which its parts are reached."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

from shoal.commands.git.errors import Fatal, Refused, Unsupported
from shoal.commands.git.identity import identify
from shoal.commands.git.invocation import Git, in_shell
from shoal.commands.git.names import quoted
from shoal.commands.git.options import whole_number
from shoal.commands.git.store.config import Config, ConfigFile, as_boolean, expand_home
from shoal.commands.git.store.database import Objects
from shoal.commands.git.store.index import Index
from shoal.commands.git.store.objects import EMPTY_TREE, Person
from shoal.commands.git.store.refs import HEADS, Refs
from shoal.commands.git.worktree.attributes import Attributes
from shoal.commands.git.worktree.files import WorkTree
from shoal.text.paths import inside, normal, parent_of, within

_KNOWN_EXTENSIONS = {"noop": None, "worktreeconfig": None, "objectformat": "sha1", "refstorage": "files"}
_LOCATION_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


class Repository:
    """`root` is the top of the work tree, if there is one, and `prefix` leads from there to the working folder.

    `common` is the git directory that linked work trees share.
    """

    def __init__(self, git: Git, gitdir: str, root: str | None, *, is_current: bool = False) -> None:
        self.git, self.process, self.gitdir = git, git.process, gitdir
        self.common = normal(gitdir, git.text(f"{gitdir}/commondir").strip())
        self.config = Config.load(git, gitdir, self.common)
        self._check_format()
        self._index_path = f"{gitdir}/index"
        if self.common == gitdir and (named := self.config.text("core.worktree")):
            root = normal(gitdir, named)
        elif self.common == gitdir and self.config.flag("core.bare"):
            root = None
        if is_current:
            root = git.fs.realpath(git.env["GIT_WORK_TREE"]) if git.env.get("GIT_WORK_TREE") else root
            self._index_path = git.path(git.env.get("GIT_INDEX_FILE") or self._index_path)
        self.root = root
        cwd = git.process.cwd
        self.is_inside = root is not None and within(cwd, root)
        self.prefix = inside(cwd[len(root) :].lstrip("/"), "") if root and self.is_inside else ""
        self.objects = Objects(git, f"{self.common}/objects", set(git.text(f"{self.common}/shallow").split()))
        logs = self.config.text("core.logallrefupdates", "false" if self.is_bare else "true")
        logs = logs if logs == "always" else str(as_boolean(logs)).lower()
        self.refs = Refs(git, gitdir, self.common, lambda: identify(git, self.config, "committer", strict=False), logs)

    def _check_format(self) -> None:
        if (version := self.config.number("core.repositoryformatversion", 0)) > 1:
            raise Fatal(f"Expected git repo version <= 1, found {version}")
        for key, value, scope, _ in self.config.settings:
            name = key.removeprefix("extensions.")
            if name != key and scope == "local" and (version or name in ("partialclone", "preciousobjects")):
                if name not in _KNOWN_EXTENSIONS or _KNOWN_EXTENSIONS[name] not in (None, value):
                    raise Unsupported(f"a repository with the extension {name} = {value}")
            elif key.startswith("remote.") and key.endswith(".promisor") and as_boolean(value):
                raise Unsupported(f"a partial clone ({key})")

    @property
    def is_bare(self) -> bool:
        return self.root is None and self.config.flag("core.bare", True)

    @cached_property
    def index(self) -> Index:
        return Index(self.git, self._index_path, self.objects)

    @cached_property
    def attributes(self) -> Attributes:
        def staged(path: str) -> bytes:
            item = self.index.item(path)
            return self.objects.blob(item.oid) if item.is_regular else b""

        return Attributes(self.git, self.config, self.root, self.common, staged)

    @cached_property
    def work(self) -> WorkTree:
        if self.root is None:
            raise Fatal("this operation must be run in a work tree")
        return self.work_at(self.root)

    def work_at(self, root: str) -> WorkTree:
        return WorkTree(self.git, root, self.config, self.objects, self.attributes, self._head_of)

    def _head_of(self, folder: str) -> str | None:
        gitdir = gitdir_of(self.git, folder)
        return gitdir and Repository(self.git, gitdir, folder).head

    def reload(self) -> None:
        """Call after another program may have changed the repository."""
        if "index" in vars(self) and self.index.is_outdated:
            del self.index
        if "work" in vars(self):
            self.work.forget()
        self.refs.reload()
        self.objects.rescan()

    @property
    def config_file(self) -> ConfigFile:
        return ConfigFile(self.git, f"{self.common}/config")

    def reload_config(self) -> None:
        self.config = Config.load(self.git, self.gitdir, self.common)

    # HEAD

    @property
    def head(self) -> str | None:
        return self.refs.get("HEAD")

    @property
    def branch(self) -> str | None:
        """Its short name, unless HEAD is detached."""
        return target.removeprefix(HEADS) if (target := self.refs.target("HEAD")) else None

    def tree_of(self, commit: str | None) -> str:
        return self.objects.commit(commit).tree if commit else EMPTY_TREE

    # The files that say what is under way

    def path(self, name: str) -> str:
        return f"{self.gitdir}/{name}"

    def has(self, name: str) -> bool:
        return self.git.fs.exists(self.path(name))

    def read(self, name: str) -> str:
        return self.git.text(self.path(name))

    def save(self, name: str, text: str) -> None:
        self.git.save(self.path(name), text)

    def discard(self, *names: str) -> None:
        self.git.delete(*map(self.path, names))

    # Showing

    @cached_property
    def abbrev(self) -> int:
        setting = self.config.text("core.abbrev", "auto")
        if setting == "auto":
            return max(7, (sum(pack.count for pack in self.objects.packs).bit_length() + 1) // 2)
        return min(max(whole_number(setting) or 40, 4), 40)

    def short(self, oid: str, length: int = 0) -> str:
        return self.objects.abbreviated(oid, max(length, 4) if length else self.abbrev)

    def summary(self, oid: str) -> str:
        return f"{self.short(oid)} {self.objects.commit(oid).subject}"

    def quote(self, path: str, spaces: bool = False) -> str:
        return quoted(path, self.config.flag("core.quotepath", True), spaces)

    def advise(self, topic: str, text: str) -> None:
        if self.config.advises(topic):
            self.git.hint(text)

    # People and programs

    def person(self, role: str) -> Person:
        return identify(self.git, self.config, role)

    @property
    def child_env(self) -> dict[str, str]:
        """Programs run at the top of the work tree, where a relative location would lead elsewhere."""
        return {name: self.git.path(self.git.env[name]) for name in _LOCATION_VARIABLES if self.git.env.get(name)}

    def hook_path(self, name: str, quiet: bool = False) -> str | None:
        folder = expand_home(self.git, self.config.text("core.hookspath")) or f"{self.common}/hooks"
        path = normal(self.root or self.gitdir, f"{folder}/{name}")
        if (inode := self.git.fs.probe(path)) and not inode.mode & 0o111:
            shown = path.removeprefix(f"{self.root}/")
            advice = "You can disable this warning with `git config advice.ignoredHook false`."
            if not quiet:
                self.advise(
                    "ignoredHook", f"The '{shown}' hook was ignored because it's not set as executable.\n{advice}"
                )
            return None
        return path if inode else None

    def hook(self, name: str, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> int:
        if (path := self.hook_path(name)) is None:
            return 0
        variables = {**self.child_env, **(env or {})}
        ran = self.git.run([path, *arguments], self.root or self.gitdir, env=variables, stdin=stdin, output="stderr")
        self.reload()
        return ran.status

    def edit(self, path: str, *, sequence: bool = False) -> None:
        env, config = self.git.env, self.config
        first = (env.get("GIT_SEQUENCE_EDITOR") or config.text("sequence.editor")) if sequence else ""
        editor = first or env.get("GIT_EDITOR") or config.text("core.editor") or env.get("VISUAL") or env.get("EDITOR")
        if not editor:
            raise Refused("Terminal is dumb, but EDITOR unset")
        if editor != ":" and self.git.run(in_shell(editor, path), self.root, env=self.child_env).status:
            raise Refused(f"There was a problem with the editor '{editor}'.")


def is_git_directory(git: Git, folder: str) -> bool:
    fs = git.fs
    if not fs.exists(f"{folder}/HEAD"):
        return False
    return fs.exists(f"{folder}/commondir") or (fs.is_dir(f"{folder}/objects") and fs.is_dir(f"{folder}/refs"))


def gitdir_of(git: Git, folder: str) -> str | None:
    """The git directory of the work tree whose top this is."""
    path = inside(folder, ".git")
    if (inode := git.fs.probe(path)) and inode.is_file:
        if not (text := git.text(path)).startswith("gitdir: "):
            raise Fatal(f"invalid gitfile format: {path}")
        if not is_git_directory(git, path := normal(folder, text[8:].strip())):
            raise Fatal(f"not a git repository: {path}")
    return path if inode and is_git_directory(git, path) else None


def repository_at(git: Git, folder: str, *, is_current: bool = False) -> Repository | None:
    if gitdir := gitdir_of(git, folder):
        return Repository(git, gitdir, folder, is_current=is_current)
    return Repository(git, folder, None, is_current=is_current) if is_git_directory(git, folder) else None


def find_repository(git: Git) -> Repository | None:
    folder = git.process.cwd
    if named := git.env.get("GIT_DIR"):
        if not is_git_directory(git, named):
            return None
        return Repository(git, git.fs.realpath(named), folder, is_current=True)
    ceilings = git.env.get("GIT_CEILING_DIRECTORIES", "").split(":")
    while (found := repository_at(git, folder, is_current=True)) is None:
        if folder == "/" or (folder := parent_of(folder)) in ceilings:
            return None
    return found


def open_repository(git: Git) -> Repository:
    if found := find_repository(git):
        return found
    if named := git.env.get("GIT_DIR"):
        raise Fatal(f"not a git repository: '{named}'")
    raise Fatal("not a git repository (or any of the parent directories): .git")


def open_work_tree(git: Git) -> Repository:
    repo = open_repository(git)
    if repo.root is None:
        raise Fatal("this operation must be run in a work tree")
    return repo


def open_or_stand_in(git: Git) -> Repository:
    """For a verb that also works outside a repository: there it gets an empty one, on the working folder."""
    return find_repository(git) or Repository(git, "/dev/null/.git", git.process.cwd)
