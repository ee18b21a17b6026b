"""Pathspecs, as gitglossary(7) describes them."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Sequence

from shoal.commands.git.errors import Fatal, Unsupported
from shoal.commands.git.names import folders_above, unquoted
from shoal.commands.git.options import Given
from shoal.commands.git.repository import Repository
from shoal.text.globs import compile_glob
from shoal.text.ignore_rules import parse_rule
from shoal.text.paths import normal, within

FROM_FILE = "pathspec-from-file= pathspec-file-nul"
_MAGIC = re.compile(r":(?:\(([^)]*+)\)|([/!^]*+):?)")
_SHORT_MAGIC = {"/": "top", "!": "exclude", "^": "exclude"}


def from_top(repo: Repository, word: str, prefix: str | None = None) -> str:
    """A path that the user typed, from the top of the work tree."""
    root = repo.root or "/top"
    full = normal(f"{root}/{repo.prefix if prefix is None else prefix}", word)
    if not within(full, root):
        for above in reversed([full, *folders_above(full)]):
            if repo.git.fs.is_dir(above) and repo.git.fs.realpath(above) == root:
                return full[len(above) + 1 :]
        raise Fatal(f"{word}: '{word}' is outside repository at '{root}'")
    return full[len(root) :].lstrip("/")


class Pattern:
    """`stem` is the part before any wildcard."""

    def __init__(self, repo: Repository, word: str) -> None:
        if not word:
            raise Fatal("empty string is not a valid pathspec. please use . instead if you meant to match all paths")
        self.word, self._process = word, repo.process
        magic = {"literal"} if repo.git.env.get("GIT_LITERAL_PATHSPECS") == "1" else set()
        if not magic and (found := _MAGIC.match(word)):
            magic = set(filter(None, found[1].split(","))) if found[1] else {_SHORT_MAGIC[c] for c in found[2] or ""}
            word = word[found.end() :]
        for unknown in magic - {"top", "exclude", "literal", "glob", "icase"}:
            if unknown.startswith("attr:"):
                raise Unsupported("the pathspec magic 'attr'")
            raise Fatal(f"Invalid pathspec magic '{unknown}' in '{self.word}'")
        self.excludes, self._folds = "exclude" in magic, "icase" in magic
        path = from_top(repo, word, "" if "top" in magic else None)
        self.path = path.lower() if self._folds else path
        self.folders_only = word.endswith("/")
        self.is_wild = "literal" not in magic and bool(re.search(r"[*?\[\\]", word))
        self.stem = "" if self._folds else re.split(r"[*?\[\\]", path)[0] if self.is_wild else path
        self.is_plain = not (self.is_wild or self._folds or self.excludes)
        self._rule = parse_rule("/" + self.path, budget=repo.process) if self.is_wild and "glob" in magic else None
        self._glob = compile_glob(self.path, budget=repo.process) if self.is_wild and not self._rule else None

    def matches(self, path: str, is_dir: bool = False) -> bool:
        self._process.tick()
        path = path.lower() if self._folds else path
        if (
            not self.path
            or path.startswith(self.path + "/")
            or (path == self.path and (is_dir or not self.folders_only))
        ):
            return True
        if self._rule:
            return self._rule.matches(path.split("/"), self._process)
        return bool(self._glob and not self.folders_only and self._glob.matches(path, self._process))

    def enters(self, folder: str) -> bool:
        """Whether anything in the folder could match."""
        return self.stem.startswith(folder + "/") or (
            folder.startswith(self.stem) if not self.is_plain else self.matches(folder, True)
        )


class Pathspec:
    """With no patterns it is false, and matches everything. With `here`, it is then the working folder."""

    def __init__(self, repo: Repository, words: Sequence[str] = (), *, here: bool = False) -> None:
        patterns = [Pattern(repo, word) for word in words]
        self.patterns = [pattern for pattern in patterns if not pattern.excludes]
        self._excluding = [pattern for pattern in patterns if pattern.excludes]
        if (here or self._excluding) and not self.patterns:
            self.patterns = [Pattern(repo, "." if here else ":/")]
        # Plain paths are looked up, since `xargs git add` gives thousands.
        self._plain = {each.path for each in self.patterns if each.is_plain and not each.folders_only}
        self._others = [each for each in self.patterns if not each.is_plain or each.folders_only]
        self._above = {folder for path in self._plain for folder in folders_above(path)}
        self._is_all = not self._excluding and (not self.patterns or "" in self._plain)

    def __bool__(self) -> bool:
        return bool(self.patterns)

    @property
    def folder(self) -> str:
        """The deepest one that every pattern is inside."""
        stems = (each.stem + "/" if each.folders_only and each.is_plain else each.stem for each in self.patterns)
        return posixpath.commonpath([stem.rpartition("/")[0] for stem in stems] or [""])

    def _is_named(self, path: str) -> bool:
        return path in self._plain or "" in self._plain or not self._plain.isdisjoint(folders_above(path))

    def matches(self, path: str, is_dir: bool = False) -> bool:
        if self._is_all:
            return True
        chosen = self._is_named(path) or any(pattern.matches(path, is_dir) for pattern in self._others)
        return chosen and not any(pattern.matches(path, is_dir) for pattern in self._excluding)

    def enters(self, folder: str) -> bool:
        if self._is_all or folder in self._above or self._is_named(folder):
            return True
        return any(pattern.enters(folder) for pattern in self._others)

    def select(self, paths: Iterable[str]) -> list[str]:
        return list(paths if self._is_all else filter(self.matches, paths))

    def unmatched(self, paths: Iterable[str]) -> list[Pattern]:
        known = set(paths)
        left = [pattern for pattern in self.patterns if pattern.path not in known]
        return [pattern for pattern in left if not any(map(pattern.matches, known))]


def typed_paths(repo: Repository, given: Given, operands: Sequence[str]) -> Sequence[str]:
    """The operands, or what --pathspec-from-file names."""
    if (name := given.text("pathspec-from-file")) is None:
        return operands
    if operands:
        raise Fatal("'--pathspec-from-file' and pathspec arguments cannot be used together")
    text = repo.git.decoded(repo.git.given_file(name, "could not open '{}' for reading"))
    repo.process.reserve(600 * (text.count("\n") + text.count("\0")))
    if "pathspec-file-nul" in given:
        return repo.git.split(text, "\0")
    return [unquoted(line.removesuffix("\r")) for line in repo.git.split(text)]
