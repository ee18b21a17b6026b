"""Nothing that is written may make the user's git run a program. So in a git directory, only listed paths are.

A git directory is one that is named .git, or that git would take for a bare repository.
"""

from __future__ import annotations

import os
import re
import unicodedata
from contextlib import suppress

from shoal.kernel.filesystem import FileSystem
from shoal.kernel.inodes import Inode
from shoal.kernel.mount_view import View
from shoal.state.differences import Difference, Side, parent_of
from shoal.state.views import scope_of
from shoal.state.writeback import git_config
from shoal.state.writeback.arrangement import Arrangement
from shoal.text.paths import within

_FILES = re.compile(
    r"(orig_|fetch_|merge_|cherry_pick_|revert_)?head|auto_merge|(merge|squash)_msg|merge_mode|(commit|tag)_editmsg"
    r"|index|sharedindex\.[0-9a-f]+|packed-refs|shallow|description|info/(exclude|refs)"
    r"|(refs|logs)/.+|objects/(?!info(/|$)).+",
    re.DOTALL,
)
_FOLDERS = re.compile(
    r"hooks|branches|info|objects(/info)?|objects/(?!info/).+|(refs|logs|modules|worktrees)(/.+)?", re.DOTALL
)
# To remove anything else can only stop something that is under way.
_CONTROLS = ("hooks", "config", "config.worktree", "commondir", "gitdir")
_MARKS = ("head", "objects", "refs", "commondir")
_NAMING_PROGRAMS = ("core.fsmonitor", "init.templatedir")  # the second holds the hooks of each new repository
_MOST_CONFIG_BYTES = 1 << 20


def _folded(text: str) -> str:
    """As the filesystems of macOS and Windows compare names."""
    if not text.isascii():
        text = "".join(char for char in unicodedata.normalize("NFKC", text) if unicodedata.category(char) != "Cf")
    return text.casefold()


def _is_dot_git(name: str) -> bool:
    return _folded(name).rstrip(". ") in (".git", "git~1")


class GitRules:
    """Folders are named by their paths on the host, since a repository may enclose the mount."""

    def __init__(self, filesystem: FileSystem, view: View, arrangement: Arrangement) -> None:
        self._filesystem = filesystem
        self._root, self._target = view.host.root.rstrip("/"), view.host.target
        self._arrangement = arrangement
        scope = scope_of(filesystem.mounts, view)
        self._old, self._new = Side(filesystem.at(view.base), scope), Side(filesystem, scope)
        # For each folder: the git directories that it is in, and the paths that the repositories around it run.
        self._folders: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {}

    def refusal(self, difference: Difference, as_it_was: bool) -> str | None:
        """`as_it_was`: what is to be at the path is a file of the host's, untouched but for its name."""
        path, before, after = difference
        place = self._on_host(path)
        if _is_dot_git(path.rpartition("/")[2]) and after is not None:
            if as_it_was and (other := self._aimed_anew(parent_of(place))):
                return f"from there, git would take hooks or configuration from {self._in_sandbox(other) or other}"
            if not after.is_dir:
                carried = as_it_was and self._goes_with(parent_of(place), path)
                return None if carried else "it would point git somewhere else"
        directories, programs = self._around(parent_of(place))
        for program in programs:
            if within(_folded(place), _folded(program)) or (after and after.is_symlink and within(program, place)):
                if not (as_it_was and self._goes_with(parent_of(program), path)) and (after or self._persists(program)):
                    return "git's configuration has it run or read what is there"
        for directory in directories:
            tail = _folded(place[len(directory) + 1 :])
            if directory != directories[-1] and tail.startswith(("modules/", "worktrees/")):
                continue
            if after is None:
                if tail.partition("/")[0] in _CONTROLS and self._persists(directory):
                    return "it controls what git runs"
            # A commondir names a folder further up, which must come along too.
            elif not (as_it_was and self._goes_with(parent_of(directory) if tail == "commondir" else directory, path)):
                if reason := self._refusal_within(directory, tail, before, after):
                    return reason
        return None

    def _refusal_within(self, directory: str, tail: str, before: Inode | None, after: Inode) -> str | None:
        if after.is_symlink:
            return "it would point git somewhere else"
        if tail in _MARKS and (reason := self._awakened(self._source(directory))):
            return reason
        if tail == "config" and after.is_file:
            return self._config_objection(before if self._persists(directory) else None, after)
        if (_FOLDERS if after.is_dir else _FILES).fullmatch(tail):
            return None
        if tail.startswith(("rebase-", "sequencer")):
            return "git would run what an unfinished rebase lists; finish or abort it first"
        return "git might run what it says"

    def _awakened(self, directory: str) -> str | None:
        """What a folder already holds starts to count when it becomes a repository."""
        if not os.path.isdir(directory) or _is_repository(directory):
            return None
        for name in os.listdir(directory):
            path = os.path.join(directory, name)
            if _folded(name) == "config":
                harmless = git_config.objection(b"", _read(path)) is None
            else:
                harmless = _folded(name) in _MARKS[:3] or _folded(name) not in (*_CONTROLS, "rebase-merge", "modules")
            if not harmless:
                return f"it would make a repository of a folder that holds {name}"
        return None

    def _aimed_anew(self, worktree: str) -> str | None:
        """Where a relative path that climbs out of a checkout would lead after its move, if not to what it did."""
        old = self._source(worktree)
        for path in _named_by_checkout(old) if old != worktree else ():
            if within(path, old) and not within(was := os.path.normpath(path), old):
                now = os.path.normpath(worktree + path[len(old) :])
                if self._source(now) != was:
                    return now
        return None

    def _config_objection(self, before: Inode | None, after: Inode) -> str | None:
        if max(after.size, before.size if before else 0) > _MOST_CONFIG_BYTES:
            return "it is too long to be checked"
        try:
            old, new = (
                self._filesystem.content(each).read(0, _MOST_CONFIG_BYTES) if each else b"" for each in (before, after)
            )
        except OSError as problem:
            return f"it cannot be read: {problem.strerror}"
        return git_config.objection(old, new)

    def _on_host(self, path: str) -> str:
        return self._root + path[len(self._target) :]

    def _in_sandbox(self, place: str) -> str | None:
        return self._target + place[len(self._root) :] if within(place, self._root or "/") else None

    def _source(self, place: str) -> str:
        """Where the host has what is to be at this place."""
        path = self._in_sandbox(place)
        return self._on_host(self._arrangement.sources.get(path, path)) if path else place

    def _persists(self, place: str) -> bool:
        """Whether the session still has the host's own folder or file there."""
        if (path := self._in_sandbox(place)) is None:
            return True
        old, new = self._old.lookup(path), self._new.lookup(path)
        return old is not None and new is not None and old.host is new.host

    def _goes_with(self, folder: str, path: str) -> bool:
        """Whether a path is carried along, in the same place within this folder, by a move of all of a repository."""
        sources, top = self._arrangement.sources, self._in_sandbox(folder)
        if top not in sources or top is None or sources.get(path) != sources[top] + path[len(top) :]:
            return False
        if _is_dot_git(top.rpartition("/")[2]):
            return top not in self._arrangement.moved
        return any(_is_repository(self._on_host(sources[top]) + end) for end in ("", "/.git")) or self._goes_with(
            parent_of(folder), path
        )

    def _around(self, folder: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
        below = []
        while folder and folder not in self._folders:
            below.append(folder)
            folder = parent_of(folder)
        directories, programs = self._folders[folder] if folder else ((), tuple(_forms(_named_by([], None))))
        for folder in reversed(below):
            path = self._in_sandbox(folder)
            if _is_dot_git(os.path.basename(folder)) or self._looks_bare(folder, path):
                directories += (folder,)
            old = self._source(folder)
            for program in _programs(old):
                programs += (folder + program[len(old) :] if within(program, old) else program,)
            self._folders[folder] = directories, programs
        return directories, programs

    def _looks_bare(self, folder: str, path: str | None) -> bool:
        """Before or after, or in any mixture, since a part of the changes may be written alone."""
        inode = None if path is None else self._new.lookup(path)
        own = {_folded(name) for name in inode.entries} if inode is not None else set()
        old = self._source(folder)

        def has(name: str) -> bool:
            return name.lower() in own or any(os.path.lexists(f"{each}/{name}") for each in {folder, old})

        return has("HEAD") and (has("commondir") or (has("objects") and has("refs")))


def _is_repository(folder: str) -> bool:
    def has(name: str) -> bool:
        return os.path.lexists(f"{folder}/{name}")

    return os.path.isfile(folder) or (has("HEAD") and (has("commondir") or (has("objects") and has("refs"))))


def _read(path: str) -> bytes:
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return file.read(_MOST_CONFIG_BYTES)
    return b""


def _own_configuration() -> list[str]:
    """The user's own configuration files, and the system's."""
    folder = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    paths = [os.path.expanduser("~/.gitconfig"), f"{folder}/git/config", "/etc/gitconfig"]
    return paths + [path for name in ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM") if (path := os.environ.get(name))]


def _programs(worktree: str) -> set[str]:
    """The paths outside its git directory from which a checkout takes hooks or configuration."""
    if not (paths := _named_by_checkout(worktree)):
        return set()
    common = os.path.realpath(_git_directories(worktree)[1])
    return {path for path in _forms(paths) if not within(path, common)}


def _git_directories(worktree: str) -> tuple[str, str]:
    """A checkout's own, and the one that it shares with the repository's other checkouts."""
    own = f"{worktree}/.git"
    if pointer := re.match(rb"gitdir: (.+)", _read(own)):
        own = os.path.realpath(os.path.join(worktree, os.fsdecode(pointer[1]).strip()))
    common = os.fsdecode(_read(f"{own}/commondir")).strip()
    return own, os.path.join(own, common) if common else own


def _named_by_checkout(worktree: str) -> list[str]:
    if not os.path.lexists(f"{worktree}/.git"):
        return []
    own, common = _git_directories(worktree)
    return _named_by([f"{common}/config", f"{own}/config.worktree"], worktree, f"{common}/hooks")


def _named_by(configurations: list[str], worktree: str | None, *usual_hooks: str) -> list[str]:
    """These files and the user's own, and the hooks and files that they name. Any ".." is left as it is written."""
    hooks, files = list(usual_hooks), [*configurations, *_own_configuration()]
    for path in files:
        with suppress(ValueError):
            for setting in git_config.parse(_read(path)):
                value = os.path.expanduser(setting.value)
                if setting.key == "core.hookspath" or (setting.key in _NAMING_PROGRAMS and "/" in value):
                    hooks += [os.path.join(worktree or "", value)] if worktree or os.path.isabs(value) else []
                elif setting.section in ("include", "includeif") and len(files) < 100:
                    files.append(os.path.join(os.path.dirname(path), value))
    for folder in hooks[:]:
        with suppress(OSError):
            hooks += [os.path.join(folder, os.readlink(entry)) for entry in os.scandir(folder) if entry.is_symlink()]
    return [*hooks, *files]


def _forms(paths: list[str]) -> set[str]:
    return {form(path) for path in paths for form in (os.path.normpath, os.path.realpath)}
