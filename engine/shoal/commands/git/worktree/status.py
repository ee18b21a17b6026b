"""The state of a work tree, gathered once for every form of `git status`."""

from __future__ import annotations

from functools import cached_property

from shoal.commands.git.diffs.pairs import Pair, staged_pairs, unstaged_pairs
from shoal.commands.git.diffs.renames import with_renames
from shoal.commands.git.errors import Fatal
from shoal.commands.git.names import in_order, relative
from shoal.commands.git.repository import Repository
from shoal.commands.git.store.index_format import Stages
from shoal.commands.git.worktree.ignores import Ignores
from shoal.commands.git.worktree.pathspec import Pathspec
from shoal.commands.git.worktree.scan import Scan, submodule_dirt

# For each set of the three stages that a conflict has: its code and its words.
_CONFLICTS = {
    (True, False, False): ("DD", "both deleted"),
    (False, True, False): ("AU", "added by us"),
    (True, True, False): ("UD", "deleted by them"),
    (False, False, True): ("UA", "added by them"),
    (True, False, True): ("DU", "deleted by us"),
    (False, True, True): ("AA", "both added"),
    (True, True, True): ("UU", "both modified"),
}


def conflict_kind(stages: Stages) -> tuple[str, str]:
    return _CONFLICTS[bool(stages[0].mode), bool(stages[1].mode), bool(stages[2].mode)]


class Status:
    """`base` is the commit that the index is compared with. `untracked` and `ignored` are the options' words."""

    def __init__(
        self,
        repo: Repository,
        spec: Pathspec,
        base: str | None,
        untracked: str = "",
        ignored: str = "no",
        renames: bool = True,
    ) -> None:
        self._repo, self.base = repo, base
        self.untracked_mode = untracked or repo.config.text("status.showuntrackedfiles", "normal")
        if self.untracked_mode not in ("no", "normal", "all"):
            raise Fatal(f"Invalid untracked files mode '{self.untracked_mode}'")
        if ignored not in ("no", "traditional", "matching"):
            raise Fatal(f"Invalid ignored mode '{ignored}'")
        scan = Scan(repo, spec)
        staged = [pair for pair in staged_pairs(repo, repo.tree_of(base), spec) if pair.status != "U"]
        unstaged = unstaged_pairs(repo, scan)
        self.dirt = {path: submodule_dirt(repo, path) for path in scan.submodules}
        for path, (_, has_strangers) in self.dirt.items():
            if has_strangers and self.untracked_mode != "no" and all(pair.path != path for pair in unstaged):
                unstaged.append(Pair("M", path, repo.index.item(path), repo.index.item(path), path))
        self.staged, self.unstaged = (with_renames(repo, pairs) if renames else pairs for pairs in (staged, unstaged))
        self.conflicts = {path: repo.index.conflicts[path] for path in in_order(spec.select(repo.index.conflicts))}
        others = scan.others(Ignores(repo))
        listing = others.files if self.untracked_mode == "all" else others.grouped
        self.untracked = (
            [] if self.untracked_mode == "no" else [path for path in listing() if path.rstrip("/") not in repo.index]
        )
        self.ignored = (
            []
            if "no" in (ignored, self.untracked_mode)
            else others.matching()
            if ignored == "matching"
            else listing(True)
        )

    @cached_property
    def prefix(self) -> str:
        return self._repo.prefix if self._repo.config.flag("status.relativepaths", True) else ""

    def shown(self, path: str, spaces: bool = False) -> str:
        return self._repo.quote(relative(path, self.prefix), spaces)
