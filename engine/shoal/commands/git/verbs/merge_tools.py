"""The plumbing for merges."""

from __future__ import annotations

from functools import reduce

from shoal.commands.git.diffs.lines import is_binary
from shoal.commands.git.errors import Exit, Fatal, Refused, Unsupported
from shoal.commands.git.history.ancestry import fork_point, independent, is_ancestor, merge_bases
from shoal.commands.git.history.revisions import commit_named, need_commit, ref_named
from shoal.commands.git.invocation import Git
from shoal.commands.git.merging.contents import MergeOptions, merge_text
from shoal.commands.git.merging.trees import merge_commits
from shoal.commands.git.options import Given, verb
from shoal.commands.git.repository import open_or_stand_in, open_repository


@verb("merge-base [-a | --all] <commit> <commit>...", "a,all octopus independent is-ancestor fork-point")
def merge_base(git: Git, given: Given) -> int:
    repo = open_repository(git)
    words = given.expect(
        1 if given.any("octopus", "independent", "fork-point") else 2, 2 if "is-ancestor" in given else 1 << 30
    )
    first, *others = commits = [need_commit(repo, word) for word in words]
    if "is-ancestor" in given:
        return int(not is_ancestor(repo, first, others[0]))
    if "fork-point" in given:
        found = list(
            filter(
                None,
                [fork_point(repo, ref_named(repo, words[0]) or "", others[0] if others else need_commit(repo, "HEAD"))],
            )
        )
    elif "independent" in given:
        found = independent(repo, commits)
    elif "octopus" in given:
        found = reduce(
            lambda bases, oid: [base for each in bases for base in merge_bases(repo, each, oid)], others, [first]
        )
    else:
        found = merge_bases(repo, first, *others)
    git.put("".join(oid + "\n" for oid in (found if given.any("all", "independent") else found[:1])))
    return int(not found)


@verb(
    "merge-file [<options>] [-L <name1> [-L <orig> [-L <name2>]]] <file1> <orig-file> <file2>",
    "p,stdout diff3 zdiff3 ours theirs union marker-size= q,quiet L=",
)
def merge_file(git: Git, given: Given) -> int:
    names = given.expect(3, 3)
    texts = [git.given_file(name, "Could not stat {}") for name in names]
    for name, text in zip(names, texts, strict=True):
        if is_binary(text):
            raise Refused(f"Cannot merge binary files: {name}", 255)
    ours, base, theirs = (given.texts("L") + names[len(given.texts("L")) :])[:3]
    options = MergeOptions(
        ours, theirs, base, given.last("diff3", "zdiff3") or "", given.last("ours", "theirs", "union") or ""
    )
    merged = merge_text(
        open_or_stand_in(git),
        [texts[1], texts[0], texts[2]],
        options,
        min(given.number("marker-size", 7), 999),
        joins_filler=True,
    )
    if "stdout" in given:
        git.write(merged.data)
    else:
        git.save(names[0], merged.data)
    return min(merged.conflicts, 127)


@verb(
    "merge-tree [--write-tree] [<options>] <branch1> <branch2>",
    "write-tree messages name-only allow-unrelated-histories",
)
def merge_tree(git: Git, given: Given) -> int:
    repo = open_repository(git)
    if len(given.operands) == 3:
        raise Unsupported("merge-tree with three trees (use --write-tree with two commits)")
    for name in given.expect(2, 2):
        if not commit_named(repo, name):
            raise Exit(1, f"merge-tree: {name} - not something we can merge")
    ours, theirs = (need_commit(repo, name) for name in given.operands)
    if "allow-unrelated-histories" not in given and not merge_bases(repo, ours, theirs):
        raise Fatal("refusing to merge unrelated histories")
    merged = merge_commits(repo, [ours], repo.tree_of(ours), theirs, MergeOptions(given.operands[0], given.operands[1]))
    git.say(merged.tree)
    for path, stages in merged.conflicts.items():
        rows = (
            [""]
            if "name-only" in given
            else [f"{item.mode:06o} {item.oid} {n}\t" for n, item in enumerate(stages, 1) if item.mode]
        )
        git.put("".join(f"{row}{repo.quote(path)}\n" for row in rows))
    if given.flag("messages", bool(merged.conflicts)):
        git.put("".join(line + "\n" for line in ["", *merged.messages]))
    return int(bool(merged.conflicts))
