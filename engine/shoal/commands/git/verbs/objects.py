"""The plumbing for objects."""

from __future__ import annotations

import re
from collections.abc import Iterator

from shoal.commands.git.errors import Fatal
from shoal.commands.git.history.revisions import need_commit, need_object, need_tree, resolve
from shoal.commands.git.invocation import Git
from shoal.commands.git.merging.committing import write_commit
from shoal.commands.git.names import relative, unquoted
from shoal.commands.git.options import Given, verb
from shoal.commands.git.repository import Repository, open_or_stand_in, open_repository
from shoal.commands.git.store.objects import (
    EMPTY_TREE,
    FOLDER,
    KINDS,
    Commit,
    Item,
    Tag,
    canonical_mode,
    object_id,
    parse_tree,
    tree_bytes,
)
from shoal.commands.git.store.trees import differences
from shoal.commands.git.worktree.pathspec import from_top
from shoal.text.paths import normal, within

_TREE_LINE = "%(objectmode) %(objecttype) %(objectname)\t%(path)"


def fill(template: str, values: dict[str, str]) -> str:
    def value(found: re.Match[str]) -> str:
        if found[1] is not None and found[1] not in values:
            raise Fatal(f"unknown format element: {found[1]}")
        return (
            values[found[1]]
            if found[1] is not None
            else chr(int(found[2], 16))
            if found[2]
            else "%"
            if found[0] == "%%"
            else "\n"
        )

    return re.sub(r"%\(([^)]*+)\)|%x([0-9a-fA-F]{2})|%[%n]", value, template)


@verb(
    "cat-file (-t | -s | -e | -p | <type>) <object>", "t s e p batch? batch-check? batch-all-objects buffer unordered"
)
def cat_file(git: Git, given: Given) -> int:
    repo = open_repository(git)
    objects = repo.objects
    if mode := given.last("batch", "batch-check"):
        _batch(repo, given, given.text(mode) or "%(objectname) %(objecttype) %(objectsize)")
        return 0
    mode = given.last("t", "s", "e", "p")
    *wanted, name = given.expect(1, 1) if mode else given.expect(2, 2)
    oid = need_object(repo, name)
    if mode == "e":
        return int(not objects.has(oid))
    if not objects.has(oid):
        raise Fatal(
            "git cat-file: could not get object info" if mode in ("t", "s") else f"Not a valid object name {name}"
        )
    if mode in ("t", "s"):
        git.say(str(objects.describe(oid)[mode == "s"]))
    elif mode and objects.kind(oid) == "tree":
        git.put(
            "".join(
                f"{item.mode:06o} {item.kind} {item.oid}\t{repo.quote(name)}\n"
                for name, item in objects.tree(oid).items()
            )
        )
    elif peeled := oid if mode else objects.peeled(oid, wanted[0]):
        git.write(objects.read(peeled)[1])
    else:
        raise Fatal(f"git cat-file {name}: bad file" if wanted[0] in KINDS else f'invalid object type "{wanted[0]}"')
    return 0


def _batch(repo: Repository, given: Given, template: str) -> None:
    git, objects = repo.git, repo.objects
    for line in objects.every() if "batch-all-objects" in given else git.requests():
        name, rest = [*line.split(None, 1), "", ""][:2] if "%(rest)" in template else (line, "")
        if not (oid := resolve(repo, name)) or not objects.has(oid):
            git.say(f"{name} missing")
            continue
        kind, size = objects.describe(oid)
        git.say(fill(template, {"objectname": oid, "objecttype": kind, "objectsize": str(size), "rest": rest}))
        if "batch" in given:
            git.write(objects.read(oid)[1] + b"\n")


@verb(
    "hash-object [-t <type>] [-w] [--path=<file> | --no-filters] [--stdin] [--] <file>...",
    "t= w stdin stdin-paths no-filters path= literally",
)
def hash_object(git: Git, given: Given) -> int:
    repo, kind = open_repository(git) if "w" in given else open_or_stand_in(git), given.text("t") or "blob"
    if kind not in KINDS:
        raise Fatal(f'invalid object type "{kind}"')
    for name in git.requests() if "stdin-paths" in given else ["-"][: "stdin" in given] + given.operands:
        data, path = (
            git.given_file(name, "could not open '{}' for reading"),
            given.text("path") or ("" if name == "-" else name),
        )
        if (
            kind == "blob"
            and path
            and "no-filters" not in given
            and repo.root
            and within(normal(git.process.cwd, path), repo.root)
        ):
            data = repo.work.conversion.to_repository(from_top(repo, path), data, bytes)
        oid = object_id(kind, data)
        if kind != "blob" and "literally" not in given:
            parse_tree(git.process, oid, data) if kind == "tree" else (Commit if kind == "commit" else Tag)(oid, data)
        git.say(repo.objects.write(kind, data) if "w" in given else oid)
    return 0


def _listed(repo: Repository, given: Given, tree: str, wanted: list[str]) -> Iterator[tuple[str, Item]]:
    """Each of `wanted` is a path, and with a final slash, what is in it."""

    def is_named(path: str) -> bool:
        return any(path == each or path.startswith(each if each[-1:] in ("", "/") else each + "/") for each in wanted)

    def enters(path: str) -> bool:
        return any(each.startswith(path + "/") for each in wanted) or ("r" in given and is_named(path))

    for path, _, item in differences(repo.process, repo.objects, EMPTY_TREE, tree, enters, folders=True):
        if item.mode == FOLDER and enters(path):
            if "t" in given or ("d" in given and "r" in given):
                yield path, item
        elif is_named(path) and ("d" not in given or item.kind != "blob"):
            yield path, item


@verb(
    "ls-tree [<options>] <tree-ish> [<path>...]",
    "d r t z l,long name-status,name-only object-only full-name full-tree format= abbrev?",
)
def ls_tree(git: Git, given: Given) -> int:
    repo = open_repository(git)
    name, *words = given.expect(1, 1 << 30)
    tree, prefix = need_tree(repo, name), "" if "full-tree" in given else repo.prefix
    wanted = [
        path + ("/" if path and word.endswith(("/", ".")) else "")
        for word in words
        for path in [from_top(repo, word, prefix)]
    ]
    forms = {
        "name-only": "%(path)",
        "object-only": "%(objectname)",
        "long": _TREE_LINE.replace("\t", " %(objectsize:padded)\t"),
    }
    template = given.text("format") or forms.get(given.last(*forms) or "", _TREE_LINE)
    for path, item in _listed(repo, given, tree, wanted or [prefix]):
        size = str(repo.objects.describe(item.oid)[1]) if item.kind == "blob" and "objectsize" in template else "-"
        path = path if "full-name" in given else relative(path, prefix)
        values = {
            "objectmode": f"{item.mode:06o}",
            "objecttype": item.kind,
            "objectname": repo.short(item.oid, given.number("abbrev", 0)) if "abbrev" in given else item.oid,
            "objectsize": size,
            "objectsize:padded": size.rjust(7),
            "path": path if "z" in given else repo.quote(path),
        }
        git.put(fill(template, values) + ("\0" if "z" in given else "\n"))
    return 0


@verb("commit-tree <tree> [-p <parent>]... [-m <message>]... [-F <file>]...", "p= m= F=")
def commit_tree(git: Git, given: Given) -> int:
    repo, failure = open_repository(git), "not a valid object name {}"
    tree = need_tree(repo, given.expect(1, 1)[0], failure)
    parents = list(dict.fromkeys(need_commit(repo, name, failure) for name in given.texts("p")))
    texts = [text.removesuffix("\n") + "\n" for text in given.texts("m")]
    texts += [
        git.decoded(git.given_file(name, "could not open '{}' for reading"))
        for name in given.texts("F") or ["-"][len(texts) :]
    ]
    git.say(write_commit(repo, tree, parents, "\n".join(texts)))
    return 0


@verb("mktree [-z] [--missing]", "z missing")
def mktree(git: Git, given: Given) -> int:
    repo, items = open_repository(git), {}
    for line in git.requests(b"\0" if "z" in given else b"\n"):
        if not (found := re.fullmatch(r"([0-7]{5,6}) \w+ ([0-9a-f]{40})\t([^/\0]+)", line)):
            raise Fatal(f"input format error: {line}")
        git.process.reserve(400 + len(line))
        item = items[unquoted(found[3])] = Item(canonical_mode(int(found[1], 8)), found[2])
        if "missing" not in given and item.kind != "commit" and not repo.objects.has(item.oid):
            raise Fatal(f"entry '{found[3]}' object {item.oid} is unavailable")
    git.say(repo.objects.write("tree", tree_bytes(git.process, items)))
    return 0
