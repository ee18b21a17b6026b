"""The plumbing for the index."""

from __future__ import annotations

import re
from collections.abc import Iterator

from shoal.commands.git.errors import Exit, Fatal, Refused, Unsupported
from shoal.commands.git.history.revisions import need_tree
from shoal.commands.git.invocation import Git
from shoal.commands.git.names import relative, unquoted
from shoal.commands.git.options import OPERAND, Given, verb
from shoal.commands.git.repository import Repository, open_repository, open_work_tree
from shoal.commands.git.store.index_format import ASSUME_UNCHANGED, SKIP_WORKTREE
from shoal.commands.git.store.objects import ABSENT, EMPTY_TREE, EXECUTABLE, FILE, Item, canonical_mode
from shoal.commands.git.store.trees import files_of, lookup
from shoal.commands.git.verbs.objects import fill
from shoal.commands.git.worktree.checkout import reset_hard, reset_index, switch_trees
from shoal.commands.git.worktree.conversion import line_ends
from shoal.commands.git.worktree.ignores import Ignores
from shoal.commands.git.worktree.pathspec import Pathspec, from_top
from shoal.commands.git.worktree.scan import Scan
from shoal.commands.git.worktree.staging import stage_files

_FLAGS = {"assume-unchanged": ASSUME_UNCHANGED, "skip-worktree": SKIP_WORKTREE}
_Row = tuple[str, str, Item, int]  # a tag, a path, an item and a stage


def _rows(repo: Repository, given: Given, spec: Pathspec) -> Iterator[_Row]:
    index = repo.index
    patterns = given.texts("exclude")
    patterns += [
        line
        for name in given.texts("exclude-from")
        for line in repo.git.split(repo.git.decoded(repo.git.given_file(name, "cannot use {} as an exclude file")))
    ]
    ignores, scan = (
        Ignores(repo, patterns, "exclude-standard" in given),
        Scan(repo, spec) if given.any("others", "modified", "deleted") else None,
    )
    if scan and "others" in given:
        others, ignored = scan.others(ignores), "ignored" in given
        paths = (
            others.grouped(ignored, empty=given.flag("empty-directory", True))
            if "directory" in given
            else others.files(ignored)
        )
        yield from (("?", path, ABSENT, 0) for path in paths)
    lists_all = given.any("cached", "stage", "unmerged") or not scan
    for path in spec.select(index.paths()):
        if ("ignored" in given and not ignores.covers(path, False)) or ("unmerged" in given and path in index.entries):
            continue
        entry = index.entries.get(path)
        for stage, item in (
            [(0, entry.item)] if entry else [each for each in enumerate(index.conflicts[path], 1) if each[1].mode]
        ):
            tags = ["M" if not entry else "S" if entry.flags & SKIP_WORKTREE else "H"] if lists_all else []
            if scan and (path in scan.changed or not entry):
                tags += ["R"][: "deleted" in given and not repo.work.lstat(path)] + ["C"][: "modified" in given]
            lowers = "v" in given and entry and entry.flags & ASSUME_UNCHANGED
            yield from ((tag.lower() if lowers else tag, path, item, stage) for tag in tags)


def _line_ends(repo: Repository, path: str, item: Item) -> str:
    staged = line_ends(repo.objects.blob(item.oid)) if item.is_regular else ""
    inode, values = repo.work.lstat(path), repo.attributes.of(path)
    on_disk = line_ends(repo.git.fs.read_bytes(repo.work.top + path)) if inode and inode.is_file else ""
    text, eol = values.get("text"), values.get("eol")
    attribute = (
        "-text"
        if text is False
        else ("text=auto" if text == "auto" else "text" if text or eol else "") + (f" eol={eol}" if eol else "")
    )
    return f"i/{staged:5} w/{on_disk:5} attr/{attribute:17}\t"


@verb(
    "ls-files [<options>] [<file>...]",
    """z t v c,cached d,deleted m,modified o,others i,ignored s,stage u,unmerged directory empty-directory eol
    x,exclude= X,exclude-from= exclude-standard full-name error-unmatch abbrev? deduplicate format=""",
)
def ls_files(git: Git, given: Given) -> int:
    repo = open_repository(git)
    if "ignored" in given and not given.any("others", "cached"):
        raise Fatal("ls-files -i must be used with either -o or -c")
    if "ignored" in given and not given.any("exclude", "exclude-from", "exclude-standard"):
        raise Fatal("ls-files --ignored needs some exclude pattern")
    spec, seen = Pathspec(repo, given.operands, here=True), set()
    for tag, path, item, stage in _rows(repo, given, spec):
        if "deduplicate" in given and path in seen and not given.any("stage", "unmerged", "t"):
            continue
        seen.add(path)
        name = path if "full-name" in given else relative(path, repo.prefix)
        name = name if "z" in given else repo.quote(name)
        oid = repo.short(item.oid, given.number("abbrev", 0)) if "abbrev" in given else item.oid
        line = (f"{tag} " if given.any("t", "v") else "") + (
            f"{item.mode:06o} {oid} {stage}\t" if given.any("stage", "unmerged") and item.mode else ""
        )
        line += (_line_ends(repo, path, item) if "eol" in given else "") + name
        if template := given.text("format"):
            line = fill(
                template, {"objectmode": f"{item.mode:06o}", "objectname": oid, "stage": str(stage), "path": name}
            )
        git.put(line + ("\0" if "z" in given else "\n"))
    if "error-unmatch" in given and given.operands and (unmatched := spec.unmatched(seen)):
        git.flush()
        raise Exit(
            1,
            "".join(f"error: pathspec '{each.word}' did not match any file(s) known to git\n" for each in unmatched)
            + "Did you forget to 'git add'?",
        )
    return 0


@verb(
    "update-index [<options>] [--] [<file>...]",
    """q add remove force-remove refresh really-refresh cacheinfo= index-info chmod= assume-unchanged skip-worktree
    stdin z index-version=""",
)
def update_index(git: Git, given: Given) -> int:
    repo, status = open_repository(git), 0
    index, events = repo.index, iter(given.events)
    for number, (name, value) in enumerate(given.events):
        if name == "cacheinfo" and value and "," not in value:
            given.events[number : number + 3] = [
                (name, ",".join(each or "" for _, each in given.events[number : number + 3]))
            ]
    so_far: list[tuple[str, str | None]] = []
    for name, value in events:
        so_far += [] if name == OPERAND else [(name, value)]
        if name in (OPERAND, "stdin"):
            for word in git.requests(b"\0" if "z" in given else b"\n") if name else [value or ""]:
                _update(repo, Given(so_far), from_top(repo, word))
        elif name in ("cacheinfo", "index-info"):
            for line in git.requests() if name == "index-info" else [value or ""]:
                if not (found := re.fullmatch(r"([0-7]{1,6})[, ](?:[a-z]+ )?([0-9a-f]{40})(?: 0)?[,\t](.+)", line)):
                    raise Fatal(f"malformed index info {line}")
                index.put(
                    unquoted(found[3]), Item(canonical_mode(int(found[1], 8)), found[2]) if int(found[1], 8) else ABSENT
                )
        elif name == "index-version":
            if value not in ("2", "3", "4"):
                raise Fatal(f"index-version {value} not in range: 2..4")
            index.set_version(int(value))
        elif name.endswith("refresh"):
            scan = Scan(repo)
            scan.restamp()
            stale = [f"{path}: needs merge\n" for path in index.conflicts] + [
                f"{path}: needs update\n" for path in scan.changed if "q" not in given
            ]
            git.put("".join(stale))
            status = int(bool(stale))
    index.save()
    return status


def _update(repo: Repository, given: Given, path: str) -> None:
    index = repo.index
    if marks := [name for name in _FLAGS if name in given or given.denied(name)]:
        if path not in index.entries:
            raise Fatal(f"Unable to mark file {path}")
        flags = index.entries[path].flags
        for name in marks:
            flags = flags | _FLAGS[name] if name in given else flags & ~_FLAGS[name]
        index.put(path, index.item(path), None, flags)
        return
    is_gone = "force-remove" in given or repo.work.lstat(path) is None
    if is_gone and not given.any("remove", "force-remove"):
        raise Refused(f"{path}: does not exist and --remove not passed\nfatal: Unable to process path {path}", 128)
    if not is_gone and path not in index and "add" not in given:
        raise Refused(
            f"{path}: cannot add to the index - missing --add option?\nfatal: Unable to process path {path}", 128
        )
    if is_gone:
        index.remove(path)
        return
    stage_files(repo, [path])
    if "chmod" in given and index.item(path).is_regular:
        index.put(path, Item(EXECUTABLE if given.text("chmod") == "+x" else FILE, index.item(path).oid))


@verb(
    "read-tree [(-m | --reset | --prefix=<prefix>) [-u]] (--empty | <tree-ish1> [<tree-ish2>])",
    "m reset prefix= u empty",
)
def read_tree(git: Git, given: Given) -> int:
    repo = open_repository(git)
    trees = [need_tree(repo, name) for name in given.operands] or [EMPTY_TREE]
    if len(trees) > 2 or (len(trees) == 2 and not ("m" in given and "u" in given)):
        raise Unsupported("read-tree of several trees, other than two with -m -u,")
    if (prefix := given.text("prefix")) is not None:
        for name, item in files_of(git.process, repo.objects, trees[0]).items():
            if (path := f"{prefix.rstrip('/')}/{name}".lstrip("/")) in repo.index:
                raise Refused(f"Entry '{path}' overlaps with '{path}'.  Cannot bind.", 128)
            repo.index.put(path, item, repo.work.write(path, item) if "u" in given else None)
    elif "u" in given and "reset" in given:
        reset_hard(repo, trees[0])
    elif "u" in given:
        switch_trees(repo, trees[0] if trees[1:] else repo.index.tree(), trees[-1], "merge")
    else:
        reset_index(repo, trees[0])
    repo.index.save()
    return 0


@verb("checkout-index [<options>] [--] [<file>...]", "a,all f,force q,quiet prefix=")
def checkout_index(git: Git, given: Given) -> int:
    repo, status, prefix = open_work_tree(git), 0, given.text("prefix") or ""
    index = repo.index
    folder, _, start = (repo.work.top + prefix if not prefix.startswith("/") else prefix).rpartition("/")
    git.fs.makedirs(folder or "/")
    work = repo.work_at(git.fs.realpath(folder or "/"))
    for path in (
        Pathspec(repo, ["."]).select(index.entries)
        if "all" in given
        else [from_top(repo, word) for word in given.operands]
    ):
        inode, complaint = work.lstat(start + path), ""
        if path not in index.entries:
            complaint = f"git checkout-index: {path} is not in the cache"
        elif inode is None or "force" in given:
            work.write(start + path, index.item(path))
        elif prefix or work.current(index, path, inode) != index.item(path):
            complaint = f"{prefix}{path} already exists, no checkout"
        status |= bool(complaint)
        if complaint and "quiet" not in given:
            git.tell(complaint)
    return status


@verb("write-tree [--prefix=<prefix>/]", "prefix=")
def write_tree(git: Git, given: Given) -> int:
    repo = open_repository(git)
    item = lookup(repo.objects, repo.index.write_tree(), given.text("prefix") or "")
    if item.kind != "tree":
        raise Fatal(f"git-write-tree: prefix {given.text('prefix')} not found")
    repo.index.save()
    git.say(item.oid)
    return 0
