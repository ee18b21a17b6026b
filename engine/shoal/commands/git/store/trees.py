"""Walking, comparing and editing trees. A small tree can stand for a huge one, so each path that is made is charged."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping

from shoal.commands.git.errors import Fatal
from shoal.commands.git.names import LONGEST_PATH, in_order
from shoal.commands.git.store.database import Objects
from shoal.commands.git.store.objects import ABSENT, EMPTY_TREE, FOLDER, Item, tree_bytes
from shoal.kernel import Process

Enters = Callable[[str], bool]
Difference = tuple[str, Item, Item]
_PATH_COST = 400


def lookup(objects: Objects, tree: str, path: str) -> Item:
    item = Item(FOLDER, tree)
    for name in filter(None, path.split("/")):
        item = objects.tree(item.oid).get(name, ABSENT) if item.mode == FOLDER else ABSENT
    return item


def _level(objects: Objects, prefix: str, old: str, new: str) -> list[Difference]:
    """What differs directly in two trees, in git's order. A file and a folder of one name are two differences."""
    if len(prefix) > LONGEST_PATH:
        raise Fatal("a tree is nested too deeply")
    before, after = objects.tree(old), objects.tree(new)
    rows: dict[str, Difference] = {}
    for name in {name for name, _ in before.items() ^ after.items()} if before else after:
        one, other = before.get(name, ABSENT), after.get(name, ABSENT)
        folders = [item if item.mode == FOLDER else ABSENT for item in (one, other)]
        files = [ABSENT if item.mode == FOLDER else item for item in (one, other)]
        if folders[0] != folders[1]:
            rows[name + "/"] = prefix + name, folders[0], folders[1]
        if files[0] != files[1]:
            rows[name] = prefix + name, files[0], files[1]
    return [rows[key] for key in in_order(rows)]


def differences(
    process: Process, objects: Objects, old: str, new: str, enters: Enters | None = None, *, folders: bool = False
) -> Iterator[Difference]:
    """The files that differ, in order. `enters` may pass over a folder, and `folders` yields those too."""
    todo, size = _level(objects, "", old, new)[::-1] if old != new else [], 0
    while todo:
        path, one, other = difference = todo.pop()
        size += _PATH_COST + len(path)
        process.afford(size)
        process.tick()
        if FOLDER not in (one.mode, other.mode):
            yield difference
            continue
        if folders:
            yield difference
        if enters is None or enters(path):
            sides = (item.oid if item.mode else EMPTY_TREE for item in (one, other))
            todo += reversed(_level(objects, path + "/", *sides))


def files_of(process: Process, objects: Objects, tree: str, enters: Enters | None = None) -> dict[str, Item]:
    return {path: item for path, _, item in differences(process, objects, EMPTY_TREE, tree, enters)}


def edited(
    process: Process, objects: Objects, tree: str, changes: Mapping[str, Item], store: Callable[[str, bytes], str]
) -> str:
    """The tree with these files put in, or taken out where they are ABSENT."""
    levels: dict[str, dict[str, Item]] = {"": dict(objects.tree(tree))}
    # Removals go first, since they may make room.
    for path, item in sorted(changes.items(), key=lambda change: change[1].mode):
        process.tick()
        *above, name = path.split("/")
        prefix = ""
        for step in above:
            parent, prefix = levels[prefix], f"{prefix}{step}/"
            if prefix not in levels:
                old = parent.get(step, ABSENT)
                levels[prefix] = dict(objects.tree(old.oid)) if old.mode == FOLDER else {}
        if item.mode:
            levels[prefix][name] = item
        elif levels[prefix].get(name, ABSENT).mode != FOLDER:
            levels[prefix].pop(name, None)
    for prefix in sorted(levels, reverse=True)[:-1]:
        folder, slash, name = prefix[:-1].rpartition("/")
        parent = levels[folder + slash]
        if levels[prefix]:
            parent[name] = Item(FOLDER, store("tree", tree_bytes(process, levels[prefix])))
        elif parent.get(name, ABSENT).mode == FOLDER:
            del parent[name]
    return store("tree", tree_bytes(process, levels[""]))
