"""Pathname expansion."""

from __future__ import annotations

import re
from collections.abc import Iterator

from shoal.kernel import Inode
from shoal.shell.expansion.pieces import FIELD_COST, Piece, pattern_of
from shoal.shell.interpreter import Shell
from shoal.shell.variables.reading import as_characters, get
from shoal.text.glob_syntax import Glob, Group, Token
from shoal.text.globs import compile_glob, escape, has_glob, unescape
from shoal.text.pacing import paced, split


def expand_field(shell: Shell, pieces: list[Piece], text: str) -> list[str]:
    """The paths that a field matches; or else its `text`, unless an option says otherwise."""
    pattern = pattern_of(shell, pieces, escape)
    if not has_glob(pattern, "extglob" in shell.options):
        return [text]
    if paths := matching_paths(shell, pattern):
        return paths
    if "failglob" in shell.options:
        raise shell.abort(f"no match: {text}")
    return [] if "nullglob" in shell.options else [text]


def matching_paths(shell: Shell, pattern: str) -> list[str]:
    if pattern.count("/") > 2048:
        return []  # No path is that long.
    walk = _Walk(shell)
    components = pattern.split("/")
    paths = [""]
    for position, component in enumerate(components):
        if component == "**" and components[position + 1 : position + 2] == ["**"] and "globstar" in shell.options:
            continue
        paths = walk.step(paths, component, components[position + 1 : position + 3])
    if ignored := get(shell, "GLOBIGNORE"):
        paths = walk.without(paths, ignored)
    shell.spend(sum(map(len, paths)) + FIELD_COST * len(paths))
    return sorted(filter(None, paths))


def _names_dot(tokens: list[Token]) -> bool:
    """Whether a pattern can begin with a literal dot, which it must to match a hidden file."""
    if not tokens:
        return False
    first = tokens[0]
    if not isinstance(first, Group):
        return isinstance(first, str) and first.startswith(".")
    if first.kind == "!":
        return False
    return any(map(_names_dot, first.alternatives)) or (first.kind in "?*" and _names_dot(tokens[1:]))


class _Walk:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._files = shell.process.fs
        self._options = shell.options
        self._wild = False  # Whether a wildcard has been met yet.

    def _compile(self, pattern: str) -> Glob:
        extglob, ignore_case = "extglob" in self._options, "nocaseglob" in self._options
        pattern = as_characters(self._shell, pattern)
        return compile_glob(pattern, extglob=extglob, ignore_case=ignore_case, budget=self._shell.process)

    def step(self, folders: list[str], component: str, following: list[str]) -> list[str]:
        """Extend each of `folders`, which are empty or end in a slash, by one component."""
        process = self._shell.process
        paths: list[str] = []
        size = 0
        is_last = not following
        is_wild = has_glob(component, "extglob" in self._options)
        glob = self._compile(component) if is_wild else None
        for folder in folders:
            if glob is None:
                path = folder + unescape(component)
                exists = not is_last or self._files.probe(path, follow=False) is not None
                found: Iterator[str] = iter([path if is_last else path + "/"] if exists else [])
            elif component == "**" and "globstar" in self._options:
                found = self._descend(folder, is_last, following == [""])
            else:
                found = self._match(folder, glob, is_last)
            for path in found:
                paths.append(path)
                size += len(path) + FIELD_COST
                process.afford(size)
            process.tick()
        self._wild |= is_wild
        return paths

    def _list(self, folder: str) -> list[tuple[str, Inode]]:
        try:
            return self._files.scandir(folder or ".")
        except OSError:
            return []

    def _is_folder(self, path: str, inode: Inode) -> bool:
        return inode.is_dir or (inode.is_symlink and self._files.is_dir(path))

    def _match(self, folder: str, glob: Glob, is_last: bool) -> Iterator[str]:
        shell = self._shell
        names_dot = _names_dot(glob.tokens)
        entries = self._list(folder)
        if names_dot and "globskipdots" not in self._options and (itself := self._files.probe(folder or ".")):
            entries += [(".", itself), ("..", itself)]
        for name, inode in entries:
            shell.process.tick()
            matches = glob.matches
            if name[0] == "." and ("dotglob" not in self._options or name in (".", "..")):
                if not names_dot:
                    continue
                matches = getattr(glob, "matches_hidden", matches)  # Only a group can hold both a dot and a wildcard.
            if matches(as_characters(shell, name), shell.process):
                if is_last:
                    yield folder + name
                elif self._is_folder(folder + name, inode):
                    yield f"{folder}{name}/"

    def _descend(self, top: str, is_last: bool, shows_links: bool) -> Iterator[str]:
        if top and not self._files.is_dir(top):
            return
        yield top.removesuffix("/") if is_last and self._wild else top
        pending = [top]
        while pending:
            folder = pending.pop()
            for name, inode in self._list(folder):
                self._shell.process.tick()
                if name[0] == "." and "dotglob" not in self._options:
                    continue
                if inode.is_dir:
                    pending.append(f"{folder}{name}/")
                if is_last:
                    yield folder + name
                elif inode.is_dir or (shows_links and self._is_folder(folder + name, inode)):
                    yield f"{folder}{name}/"

    def without(self, paths: list[str], ignored: str) -> list[str]:
        """Drop what GLOBIGNORE names."""
        process = self._shell.process
        process.afford(4 * FIELD_COST * len(ignored))
        patterns: list[list[str]] = [[]]
        for token in paced(process, re.finditer(r"(?s)\[(?:\[:\w{1,9}:\]|[^\]]){1,200}+\]|\\.|\w++|.", ignored)):
            if token[0] == ":":
                patterns.append([])
            else:
                patterns[-1].append(token[0])
        rules = [list(map(self._compile, split(process, "".join(each), "/"))) for each in patterns if each]
        kept = []
        for path in paths:
            for rule in rules:
                process.tick()
                # Only a star at the very end of a pattern matches a slash.
                names = path.split("/", len(rule) - 1 if rule[-1].tokens[-1:] == [None] else -1)
                if len(rule) == len(names) and all(g.matches(n, process) for g, n in zip(rule, names, strict=True)):
                    break
            else:
                kept += [] if path.rpartition("/")[2] in (".", "..") else [path]
        return kept
