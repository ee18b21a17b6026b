"""Telling revisions and ranges from paths on a command line."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from shoal.commands.git.errors import Fatal
from shoal.commands.git.history.ancestry import merge_bases
from shoal.commands.git.history.revisions import SEPARATE_ADVICE, commit_named, missing_path, resolve, unknown_argument
from shoal.commands.git.options import OPERAND, Given
from shoal.commands.git.repository import Repository
from shoal.commands.git.store.objects import ZERO
from shoal.commands.git.worktree.pathspec import Pathspec
from shoal.text.globs import compile_glob

REF_SETS = "EXACT not all branches? tags? remotes? glob= exclude= reflog"
_PREFIXES = {
    "all": "refs/",
    "glob": "refs/",
    "branches": "refs/heads/",
    "tags": "refs/tags/",
    "remotes": "refs/remotes/",
}


class End(NamedTuple):
    """One end of a range. `role` is "left", "right" or "base" in one with three dots."""

    oid: str
    name: str
    excluded: bool = False
    role: str = ""


def ends_of(repo: Repository, word: str) -> list[End] | None:
    if found := re.fullmatch(r"(?s)(.*?)(\.\.\.?)(.*)", word) if word != ".." else None:
        names = found[1] or "HEAD", found[3] or "HEAD"
        one, other = resolve(repo, names[0]), resolve(repo, names[1])
        if one and other and found[2] == "..":
            return [End(one, names[0], True), End(other, names[1])]
        if one and other and (left := commit_named(repo, one)) and (right := commit_named(repo, other)):
            bases = [End(base, base, True, "base") for base in merge_bases(repo, left, right)]
            return [*bases, End(one, names[0], False, "left"), End(other, names[1], False, "right")]
    if (found := re.fullmatch(r"(.+)\^(@|!|-[0-9]{0,3})", word)) and (oid := commit_named(repo, found[1])):
        parents = repo.objects.commit(oid).parents
        if found[2][0] == "-":
            parents = parents[int(found[2][1:] or 1) - 1 :][:1]
        ends = [End(parent, parent, found[2] != "@") for parent in parents]
        return ends if found[2] == "@" else [*ends, End(oid, found[1])]
    name = word.removeprefix("^")
    return [End(oid, name, name != word)] if (oid := resolve(repo, name)) else None


def ref_set(repo: Repository, option: str, pattern: str, excluded: Sequence[str]) -> list[End]:
    if option == "reflog":
        logged = (oid for name in repo.refs.logged() for entry in repo.refs.log(name) for oid in entry[:2])
        return [End(oid, oid) for oid in dict.fromkeys(logged) if oid != ZERO and repo.objects.has(oid)]
    prefix, process = _PREFIXES[option], repo.process
    pattern = pattern.removeprefix("refs/") if option == "glob" else pattern
    wanted = compile_glob(pattern if re.search(r"[*?\[]", pattern) else f"{pattern.rstrip('/')}/*".lstrip("/"))
    ends = []
    for name, oid in repo.refs.all(prefix).items():
        shown = name if prefix == "refs/" else name[len(prefix) :]
        if wanted.matches(name[len(prefix) :], process):
            ends += [] if any(compile_glob(each).matches(shown, process) for each in excluded) else [End(oid, shown)]
    return ends + ([End(head, "HEAD")] if option == "all" and (head := repo.head) else [])


def could_be_path(repo: Repository, word: str) -> bool:
    path = re.sub(r"^:[!^]", "", f"{repo.root}/{word[2:]}" if word.startswith(":/") else word)
    return bool(re.search(r"[*?\[]|^:\(", word)) or repo.git.fs.probe(path or ".", False) is not None


class Selection:
    """`is_empty` says that no revision was asked for, not even an empty set of them."""

    def __init__(self, repo: Repository, given: Given) -> None:
        self._repo = repo
        self.ends: list[End] = []
        self.paths = [] if given.dashes is None else given.operands[given.dashes :]
        self.is_empty = True
        negated, excluded, left = False, list[str](), len(given.operands) - len(self.paths)
        for name, value in given.events:
            found: list[End] | None = None
            if value is None:
                continue
            if name == "not":
                negated = not negated
            elif name == "exclude":
                excluded.append(value)
            elif name in _PREFIXES or name == "reflog":
                found, excluded = ref_set(repo, name, value, excluded), []
            elif name == "stdin":
                found = [
                    end
                    for line in repo.git.decoded(repo.git.stdin()).split()
                    for end in self._operand(line, True) or ()
                ]
            elif name == OPERAND and left:
                found, left = self._operand(value, given.dashes is not None), left - 1
            if found is not None:
                self.ends += [end._replace(excluded=end.excluded != negated) for end in found]
                self.is_empty = False
        self.spec = Pathspec(repo, self.paths)
        if "merge" in given:
            if not repo.has("MERGE_HEAD"):
                raise Fatal("--merge without MERGE_HEAD?")
            self.ends, self.is_empty = self.ends + (ends_of(repo, "HEAD...MERGE_HEAD") or []), False
            self.spec = Pathspec(repo, [f":(top,literal){path}" for path in self.spec.select(repo.index.conflicts)])

    def _operand(self, word: str, is_revision: bool) -> list[End] | None:
        repo = self._repo
        ends = ends_of(repo, word) if is_revision or not self.paths else None
        if ends is not None:
            if not is_revision and repo.is_inside and repo.git.fs.probe(word, False):
                raise Fatal(f"ambiguous argument '{word}': both revision and filename\n{SEPARATE_ADVICE}")
            for end in ends:
                if not repo.objects.has(end.oid):
                    raise Fatal(f"Invalid revision range {word}" if len(ends) > 1 else f"bad object {word}")
            return ends
        if is_revision or word.startswith("^"):
            raise Fatal(f"bad revision '{word}'")
        if could_be_path(repo, word):
            self.paths.append(word)
            return None
        if self.paths:
            advice = "Use 'git <command> -- <path>...' to specify paths that do not exist locally."
            raise Fatal(f"{word}: no such path in the working tree.\n{advice}")
        raise missing_path(repo, word) or unknown_argument(word)

    def default_to_head(self) -> None:
        if self.is_empty:
            if (head := self._repo.head) is None:
                raise Fatal(f"your current branch '{self._repo.branch}' does not have any commits yet")
            self.ends.append(End(head, "HEAD"))

    def commits(self, excluded: bool = False, role: str | None = None) -> list[str]:
        ends = (end for end in self.ends if end.excluded == excluded and role in (None, end.role))
        return list(filter(None, (self._repo.objects.peeled(end.oid, "commit") for end in ends)))
