"""`git diff` and its plumbing."""

from __future__ import annotations

from shoal.commands.git.diffs.combined import Combined, combined_paths, combined_text
from shoal.commands.git.diffs.pairs import (
    Pair,
    by_path,
    pair_of,
    staged_pairs,
    tree_pairs,
    unstaged_pairs,
    working_pairs,
)
from shoal.commands.git.diffs.report import refined, show_pairs
from shoal.commands.git.diffs.settings import DIFF_OPTIONS, DiffSettings
from shoal.commands.git.errors import Fatal, Refused
from shoal.commands.git.history.ancestry import merge_bases
from shoal.commands.git.history.selection import Selection
from shoal.commands.git.invocation import Git
from shoal.commands.git.names import in_order
from shoal.commands.git.options import Given, verb
from shoal.commands.git.repository import Repository, find_repository, open_or_stand_in, open_repository
from shoal.commands.git.store.objects import ABSENT, FILE, Item, canonical_mode
from shoal.commands.git.store.trees import differences
from shoal.commands.git.worktree.pathspec import Pathspec
from shoal.commands.git.worktree.scan import Scan
from shoal.text.codec import encode
from shoal.text.paths import base_name, inside, normal, within

_STAGES = ("base", "ours", "theirs")


@verb(
    "diff [<options>] [<commit> [<commit>]] [--] [<path>...]",
    f"{DIFF_OPTIONS} staged,cached merge-base no-index 1,base 2,ours 3,theirs c cc",
)
def diff(git: Git, given: Given) -> int:
    if not given.denied("ext-diff"):
        given = Given([("ext-diff", ""), *given.events], lambda: "usage: git diff --no-index [<options>] <path> <path>")
    repo = None if "no-index" in given else find_repository(git)
    paths = [normal(git.process.cwd, word) for word in given.operands]
    if repo is None or (
        len(paths) == 2
        and repo.root
        and not all(within(path, repo.root) for path in paths)
        and all(map(git.fs.exists, paths))
    ):
        return _without_index(git, given)
    selection, settings = Selection(repo, given), DiffSettings(repo, given, ["patch"])
    ends, spec = selection.ends, selection.spec
    if len(ends) == 2 and all(repo.objects.kind(end.oid) == "blob" for end in ends):
        old, new = (end.name.partition(":")[2] or end.name for end in ends)
        pair = pair_of(new, Item(FILE, ends[0].oid), Item(FILE, ends[1].oid))._replace(source=old)
        return show_pairs(repo, settings, [pair] if pair.old != pair.new else [])
    oids = [end.oid for end in sorted(ends, key=lambda end: not end.excluded)]
    if sides := [end.oid for end in ends if end.role == "right"]:
        if not (bases := selection.commits(True, "base")):
            raise Fatal(f"{ends[-2].name}...{ends[-1].name}: no merge base")
        oids = [bases[0], *sides]
    elif "merge-base" in given and oids:
        if not (bases := merge_bases(repo, *[*selection.commits(), repo.head or oids[0]][:2])):
            raise Fatal("no merge base found")
        oids[0] = bases[0]
    trees = [tree for oid in oids if (tree := repo.objects.peeled(oid, "tree"))]
    if len(trees) != len(oids) or ("cached" in given and len(trees) > 1):
        raise given.misuse()
    if len(trees) > 2:
        for file in combined_paths([tree_pairs(repo, tree, trees[0], spec) for tree in trees[1:]]):
            git.write(b"".join(combined_text(repo, settings, file)))
        return 0
    if "cached" in given:
        trees = trees or [repo.tree_of(repo.head)]
        pairs = staged_pairs(repo, trees[0], spec)
    elif trees:
        pairs = tree_pairs(repo, trees[0], trees[1], spec) if trees[1:] else working_pairs(repo, trees[0], spec)
    else:
        pairs = _unstaged(repo, settings, spec)
    return show_pairs(repo, settings, refined(repo, settings, pairs, trees[0] if trees else None))


def _unstaged(repo: Repository, settings: DiffSettings, spec: Pathspec) -> list[Pair]:
    """A conflict that has both sides is shown here and now, as a combined diff."""
    index, pairs = repo.index, unstaged_pairs(repo, Scan(repo, spec))
    stage = settings.given.last(*_STAGES)
    for path in in_order(spec.select(index.conflicts)):
        stages, item = index.conflicts[path], repo.work.current(index, path, repo.work.lstat(path))
        combines = not stage and ("patch" in settings.formats or settings.given.any("c", "cc"))
        if combines and stages[1].mode and stages[2].mode:
            file = Combined(path, list(stages[1:]), item, True)
            repo.git.write(b"".join(combined_text(repo, settings, file, "c" not in settings.given)))
            continue
        pairs.append(Pair("U", path, ABSENT, item, path, 0, True))
        old = stages[_STAGES.index(stage or "ours")]
        pairs += [pair_of(path, old, item, True)] if old.mode and old != item else []
    return by_path(pairs) if index.conflicts else pairs


def _without_index(git: Git, given: Given) -> int:
    repo = open_or_stand_in(git)
    if len(given.operands) != 2:
        warning = "warning: Not a git repository. Use --no-index to compare two paths outside a working tree"
        raise given.misuse("" if "no-index" in given else warning)
    settings, names = DiffSettings(repo, Given([*given.events, ("exit-code", "")]), ["patch"]), given.operands

    def item(path: str) -> Item:
        inode = git.fs.probe(path, path.startswith(("/dev/", "/proc/")))
        if path == "/dev/null" or (path != "-" and (inode is None or inode.is_dir)):
            return ABSENT
        data = encode(inode.target) if inode and inode.is_symlink else git.given_file(path, "cannot read '{}'")
        return Item(
            canonical_mode(inode.mode) if inode and (inode.is_file or inode.is_symlink) else FILE,
            repo.objects.hold("blob", data),
        )

    for name in names:
        if name != "-" and git.fs.probe(name, False) is None and not git.fs.exists(name):
            raise Refused(f"Could not access '{name}'")
    if all(map(git.fs.is_dir, names)):
        tails = in_order({tail for name in names for tail in git.files_under(name)})
        compared = [[inside(name, tail) for name in names] for tail in tails]
    else:
        compared = [
            [inside(name, base_name(other)) if git.fs.is_dir(name) else name for name, other in (names, names[::-1])]
        ]
    pairs = []
    for source, path in compared:
        if (old := item(source)) != (new := item(path)):
            pairs.append(pair_of(path if new.mode else source, old, new)._replace(source=source if old.mode else path))
    return show_pairs(repo, settings, refined(repo, settings, pairs))


@verb("diff-files [<options>] [<path>...]", f"{DIFF_OPTIONS} q 1,base 2,ours 3,theirs c cc")
def diff_files(git: Git, given: Given) -> int:
    repo = open_repository(git)
    settings = DiffSettings(repo, given, ["raw"], plumbing=True)
    return show_pairs(
        repo, settings, refined(repo, settings, _unstaged(repo, settings, Pathspec(repo, given.operands)))
    )


@verb("diff-index [<options>] <tree-ish> [<path>...]", f"{DIFF_OPTIONS} cached")
def diff_index(git: Git, given: Given) -> int:
    repo = open_repository(git)
    selection, settings = Selection(repo, given), DiffSettings(repo, given, ["raw"], plumbing=True)
    if len(selection.ends) != 1 or not (tree := repo.objects.peeled(selection.ends[0].oid, "tree")):
        raise given.misuse()
    pairs = (staged_pairs if "cached" in given else working_pairs)(repo, tree, selection.spec)
    return show_pairs(repo, settings, refined(repo, settings, pairs, tree))


@verb(
    "diff-tree [<options>] <tree-ish> [<tree-ish>] [<path>...]",
    f"{DIFF_OPTIONS} r t root no-commit-id m c cc format,pretty?medium",
)
def diff_tree(git: Git, given: Given) -> int:
    repo = open_repository(git)
    selection, settings = (
        Selection(repo, given),
        DiffSettings(repo, given, ["patch" if "cc" in given else "raw"], plumbing=True),
    )
    oids, spec = [end.oid for end in selection.ends], selection.spec

    def pairs_between(old: str, new: str) -> list[Pair]:
        recurses = given.any("r", "t", "c", "cc") or bool(settings.formats - {"raw", "name-only", "name-status"})
        found = differences(
            repo.process,
            repo.objects,
            old,
            new,
            spec.enters if recurses else lambda path: False,
            folders="t" in given or not recurses,
        )
        pairs = [
            pair_of(*each)
            for each in found
            if spec.matches(each[0], True) or ("tree" in (each[1].kind, each[2].kind) and spec.enters(each[0]))
        ]
        return refined(repo, settings, pairs, old)

    if len(oids) == 2 and all(trees := [repo.objects.peeled(oid, "tree") or "" for oid in oids]):
        return show_pairs(repo, settings, pairs_between(*trees))
    if len(oids) != 1 or not selection.commits():
        raise given.misuse()
    commit, status = repo.objects.commit(selection.commits()[0]), 0
    heading = "" if "no-commit-id" in given or "quiet" in given else commit.oid + settings.end
    if heading and "pretty" in given:
        from shoal.commands.git.history.pretty import Pretty, Shown  # `git diff` has no need of it

        pretty = Pretty(repo, given)
        heading = pretty.text(Shown(commit, commit.parents)) + ("\n" if pretty.terminates and pretty.template else "")
        heading += "\n" if settings.formats and pretty.template and pretty.style != "oneline" else ""
    parents = commit.parents or ((None,) if "root" in given else ())
    diffs = [pairs_between(repo.tree_of(parent), commit.tree) for parent in parents]
    if len(diffs) > 1 and given.any("c", "cc"):
        git.put(heading)
        for file in combined_paths(diffs):
            git.write(b"".join(combined_text(repo, settings, file, "cc" in given)))
    for pairs in filter(None, diffs if len(diffs) == 1 or "m" in given else ()):
        git.put(heading)
        status |= show_pairs(repo, settings, pairs)
    return status
