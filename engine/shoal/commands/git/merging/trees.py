"""Merging two trees from their base, following renames."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from shoal.commands.git.diffs.pairs import Pair, tree_pairs
from shoal.commands.git.diffs.renames import with_renames
from shoal.commands.git.history.ancestry import merge_bases
from shoal.commands.git.merging.contents import MergeOptions, merge_blobs
from shoal.commands.git.names import folders_above, in_order
from shoal.commands.git.repository import Repository
from shoal.commands.git.store.index_format import Stages
from shoal.commands.git.store.objects import ABSENT, EMPTY_TREE, FOLDER, SUBMODULE, Item
from shoal.commands.git.store.trees import edited, lookup
from shoal.commands.git.worktree.checkout import switch_trees


class Merged(NamedTuple):
    """In `tree`, a file with a conflict has its markers."""

    tree: str
    conflicts: dict[str, Stages]
    messages: list[str]


class _Slot:
    """The three versions that meet at a path, and the paths that they came from."""

    def __init__(self, path: str, items: list[Item]) -> None:
        self.items, self.paths = items, [path] * 3
        self.is_conflict = False  # whatever its content turns out to be
        self.is_explained = False


class _TreeMerge:
    """Sides are numbered as stages are, less one: 0 is the base, 1 ours and 2 theirs."""

    def __init__(self, repo: Repository, trees: Sequence[str], options: MergeOptions) -> None:
        self._repo, self._trees, self._options = repo, trees, options
        self._labels = options.base, options.ours, options.theirs
        self._diffs = {side: {pair.path: pair for pair in tree_pairs(repo, trees[0], trees[side])} for side in (1, 2)}
        self._slots: dict[str, _Slot] = {}
        self._messages: dict[str, list[str]] = {}
        self._conflicts: dict[str, Stages] = {}
        self._result: dict[str, Item] = {}

    def _file(self, side: int, path: str) -> Item:
        item = lookup(self._repo.objects, self._trees[side], path)
        return ABSENT if item.mode == FOLDER else item

    def _slot(self, path: str) -> _Slot:
        if path not in self._slots:
            self._slots[path] = _Slot(path, [self._file(side, path) for side in range(3)])
        return self._slots[path]

    def _say(self, path: str, message: str) -> None:
        self._messages.setdefault(path, []).append(message)

    def _renames(self, side: int) -> dict[str, str]:
        """From old paths to new. Only those matter whose file, or whose folder, the other side has touched."""
        other, pairs = self._diffs[3 - side], list(self._diffs[side].values())
        if self._options.renames is None or not other:
            return {}
        grown = {folder for path, pair in other.items() if pair.status == "A" for folder in folders_above(path)}
        gone = {folder for folder in grown if lookup(self._repo.objects, self._trees[side], folder).mode != FOLDER}
        exact = with_renames(self._repo, pairs, 1)

        def matters(pair: Pair) -> bool:
            return pair.source in other or not gone.isdisjoint(folders_above(pair.source))

        found = with_renames(
            self._repo,
            [pair for pair in exact if pair.status != "D" or matters(pair)],
            self._options.renames,
            limit=7000,
        )
        return {pair.source: pair.path for pair in found if pair.status == "R" and matters(pair)}

    def _moved_folders(self, side: int, renames: dict[str, str]) -> dict[str, str]:
        """Folders that a side has no more, each with the one that most of its files went to."""
        votes: dict[str, Counter[str]] = {}
        for old, new in renames.items():
            while (old := old.rpartition("/")[0]) and old != (new := new.rpartition("/")[0]):
                votes.setdefault(old, Counter())[new] += 1
                if old.rpartition("/")[2] != new.rpartition("/")[2]:
                    break
        moved = {}
        for folder, counts in votes.items():
            (best, most), *rest = counts.most_common(2)
            if lookup(self._repo.objects, self._trees[side], folder).mode != FOLDER and not (
                rest and rest[0][1] == most
            ):
                moved[folder] = best
        return moved

    def _follow_folders(self, renames: dict[int, dict[str, str]]) -> None:
        setting = self._repo.config.text("merge.directoryrenames", "conflict")
        if setting == "false" or self._options.depth:
            return
        moves = {side: self._moved_folders(side, renames[side]) for side in (1, 2)}
        for side in (1, 2):
            moved, sources = moves[3 - side], {new: old for old, new in renames[side].items()}
            gained = {
                path.rpartition("/")[0] for path, pair in self._diffs[side].items() if pair.status == "A"
            } & moved.keys()
            for path in [path for path, pair in self._diffs[side].items() if pair.status == "A" and gained]:
                folder = next((each for each in folders_above(path) if each in gained), None)
                if folder is None or moved[folder] in moves[side]:
                    continue
                new = (moved[folder] + path[len(folder) :]).lstrip("/")
                if self._slot(new).items[side].mode:
                    continue
                self._slot(new).items[side], self._slot(path).items[side] = self._slot(path).items[side], ABSENT
                self._slot(new).paths[side], self._slot(new).is_conflict = path, setting == "conflict"
                what = f"{sources[path]} renamed to {path}" if path in sources else f"{path} added"
                where = (
                    f"{what} in {self._labels[side]}{',' if path in sources else ''} inside a directory that was "
                    f"renamed in {self._labels[3 - side]}"
                )
                suggestion = f"CONFLICT (file location): {where}, suggesting it should perhaps be moved to {new}."
                self._say(new, suggestion if setting == "conflict" else f"Path updated: {where}; moving it to {new}.")
                renames[side].update({sources[path]: new} if path in sources else {})

    def _follow_rename(self, side: int, old: str, new: str, rival: str | None) -> None:
        other, source, target, labels = 3 - side, self._slot(old), self._slot(new), self._labels
        base, theirs = source.items[0], source.items[other]
        if rival == new:
            target.items[0], target.paths[0] = base, old
        elif rival is not None and side == 1:
            second = self._slot(rival)
            item, _ = self._merged_item(old, [base, target.items[1], second.items[2]], [old, new, rival], nested=True)
            target.items[1] = second.items[2] = item
            source.is_conflict = target.is_conflict = second.is_conflict = True
            self._say(
                old, f"CONFLICT (rename/rename): {old} renamed to {new} in {labels[1]} and to {rival} in {labels[2]}."
            )
        elif rival is None and not theirs.mode:
            self._say(
                new,
                f"CONFLICT (rename/delete): {old} renamed to {new} in {labels[side]}, but deleted in {labels[other]}.",
            )
            target.is_conflict = True
            if not target.items[other].mode:
                target.items[0], target.is_explained = base, target.items[side].oid == base.oid
        elif rival is None and theirs.is_regular == base.is_regular:
            items, paths = list(source.items), [old] * 3
            items[side], paths[side] = target.items[side], new
            if target.items[other].mode:
                target.items[side], is_clean = self._merged_item(old, items, paths, nested=True)
                if not is_clean:
                    collision = (
                        "has content conflicts AND collides with another path; this may result in nested conflict "
                        "markers."
                    )
                    self._say(new, f"CONFLICT (rename involved in collision): rename of {old} -> {new} {collision}")
            else:
                target.items, target.paths = items, paths
            source.items = [ABSENT] * 3

    def _merged_item(self, path: str, items: list[Item], paths: list[str], nested: bool = False) -> tuple[Item, bool]:
        """For two sides of one type. Also whether it went cleanly."""
        base, ours, theirs = items
        mode = theirs.mode if ours.mode in (base.mode, theirs.mode) else ours.mode
        is_clean = len({base.mode, ours.mode, theirs.mode}) < 3
        if base.oid in (ours.oid, theirs.oid) or ours.oid == theirs.oid:
            return Item(mode, theirs.oid if ours.oid == base.oid else ours.oid), is_clean
        options = self._options
        if not ours.is_regular:
            favored = options.favor in ("ours", "theirs") and ours.mode != SUBMODULE
            return base if options.depth else theirs if favored and options.favor == "theirs" else ours, favored
        if len(set(paths)) > 1:
            labels = [f"{label}:{name}" for label, name in zip(self._labels, paths, strict=True)]
            options = options._replace(base=labels[0], ours=labels[1], theirs=labels[2])
        text = merge_blobs(self._repo, path, base if base.is_regular else ABSENT, ours, theirs, options, wider=nested)
        if text.was_binary:
            self._say(path, f"warning: Cannot merge binary files: {path} ({options.ours} vs. {options.theirs})")
        self._say(path, f"Auto-merging {path}")
        return Item(mode, self._repo.objects.write("blob", text.data)), is_clean and not text.conflicts

    def _aside(self, path: str, side: int) -> str:
        name = f"{path}~{self._labels[side].replace('/', '_')}"
        names = (name if number < 0 else f"{name}_{number}" for number in range(-1, 1 << 30))
        return next(
            each for each in names if each not in self._result and not any(self._file(n, each).mode for n in range(3))
        )

    def _settle(self, path: str, slot: _Slot) -> None:
        (base, ours, theirs), labels, is_clean = slot.items, self._labels, True
        if ours == theirs or (base in (ours, theirs) and not slot.is_explained):
            item = theirs if ours == base else ours
        elif not ours.mode or not theirs.mode:
            side = 1 if ours.mode else 2
            item, is_clean = base if self._options.depth else slot.items[side], False
            if not slot.is_explained:
                left = f"Version {labels[side]} of {path} left in tree."
                self._say(
                    path,
                    (
                        f"CONFLICT (modify/delete): {path} deleted in {labels[3 - side]} and modified in "
                        f"{labels[side]}.  {left}"
                    ),
                )
        elif ours.mode >> 12 != theirs.mode >> 12:
            self._separate(path, slot)
            return
        else:
            item, is_clean = self._merged_item(path, slot.items, slot.paths)
            if not is_clean:
                kind = "submodule" if ours.mode == SUBMODULE else "content" if base.mode else "add/add"
                self._say(path, f"CONFLICT ({kind}): Merge conflict in {path}")
        self._result[path] = item
        if not is_clean or slot.is_conflict:
            self._conflicts[path] = base, ours, theirs

    def _separate(self, path: str, slot: _Slot) -> None:
        """Of two things of different types, a regular file gives way."""
        moving = [side for side in (1, 2) if slot.items[side].is_regular] or [1, 2]
        which = "both" if len(moving) == 2 else "one"
        self._say(
            path,
            (
                f"CONFLICT (distinct types): {path} had different types on each side; renamed {which} of them so "
                "each can be recorded somewhere."
            ),
        )
        self._result[path] = ABSENT
        for side in (1, 2):
            name, item = self._aside(path, side) if side in moving else path, slot.items[side]
            base = slot.items[0] if slot.items[0].mode >> 12 == item.mode >> 12 else ABSENT
            self._result[name], self._conflicts[name] = (
                item,
                (base, item, ABSENT) if side == 1 else (base, ABSENT, item),
            )

    def _make_way_for_folders(self) -> None:
        folders = {folder for path, item in self._result.items() if item.mode for folder in folders_above(path)}
        for path in in_order(path for path in folders if self._result.get(path, ABSENT).mode):
            slot = self._slot(path)
            side = 1 if slot.items[1].mode else 2
            name = self._aside(path, side)
            earlier = [text.replace(f" {path} ", f" {name} ") for text in self._messages.pop(path, [])]
            self._messages[name] = [
                (
                    f"CONFLICT (file/directory): directory in the way of {path} from {self._labels[side]}; moving it "
                    f"to {name} instead."
                ),
                *earlier,
            ]
            self._result[name], self._result[path] = self._result[path], ABSENT
            self._conflicts.pop(path, None)
            self._conflicts[name] = slot.items[0], slot.items[1], slot.items[2]

    def run(self) -> Merged:
        repo = self._repo
        for path in self._diffs[1].keys() | self._diffs[2].keys():
            self._slot(path)
        renames = {side: self._renames(side) for side in (1, 2)}
        self._follow_folders(renames)
        for old in in_order(renames[1].keys() | renames[2].keys()):
            for side in (side for side in (1, 2) if old in renames[side]):
                self._follow_rename(side, old, renames[side][old], renames[3 - side].get(old))
        for path in in_order(self._slots):
            self._settle(path, self._slots[path])
        self._make_way_for_folders()
        changes = {path: item for path, item in self._result.items() if item != self._file(1, path)}
        tree = edited(repo.process, repo.objects, self._trees[1], changes, repo.objects.write)
        messages = [text for path in in_order(self._messages) for text in self._messages[path]]
        return Merged(tree, {path: self._conflicts[path] for path in in_order(self._conflicts)}, messages)


def merge_trees(repo: Repository, base: str, ours: str, theirs: str, options: MergeOptions) -> Merged:
    return _TreeMerge(repo, (base, ours, theirs), options).run()


def _base_tree(repo: Repository, bases: list[str], options: MergeOptions) -> str:
    """Several merge bases are merged into one, conflicts and all."""
    inner = options._replace(
        ours="Temporary merge branch 1", theirs="Temporary merge branch 2", favor="", depth=options.depth + 1
    )
    oldest_first = bases[::-1]
    tree = repo.tree_of(oldest_first[0]) if bases else EMPTY_TREE
    for number, commit in enumerate(oldest_first[1:], 1):
        deeper = merge_bases(repo, commit, *oldest_first[:number])
        tree = merge_trees(
            repo,
            _base_tree(repo, deeper, inner),
            tree,
            repo.tree_of(commit),
            inner._replace(base=_base_label(repo, deeper)),
        ).tree
    return tree


def _base_label(repo: Repository, bases: list[str]) -> str:
    return "merged common ancestors" if len(bases) > 1 else repo.short(bases[0]) if bases else "empty tree"


def merge_commits(repo: Repository, ours: Sequence[str], tree: str, theirs: str, options: MergeOptions) -> Merged:
    """`tree` is what the commits `ours` have come to."""
    bases = merge_bases(repo, theirs, *ours)
    return merge_trees(
        repo,
        _base_tree(repo, bases, options),
        tree,
        repo.tree_of(theirs),
        options._replace(base=_base_label(repo, bases)),
    )


def check_out_merge(repo: Repository, old_tree: str, merged: Merged, *, saves: bool = True) -> None:
    switch_trees(repo, old_tree, merged.tree, "merge")
    for path, stages in merged.conflicts.items():
        repo.index.put_conflict(path, stages)
    if saves:
        repo.index.save()


def conflicts_note(merged: Merged) -> str:
    """For the end of a message."""
    return "\n# Conflicts:\n" + "".join(f"#\t{path}\n" for path in merged.conflicts) if merged.conflicts else ""
