"""`git add`."""

from __future__ import annotations

from shoal.commands.git.errors import Fatal, Refused
from shoal.commands.git.invocation import Git
from shoal.commands.git.names import folders_above, in_order
from shoal.commands.git.options import Given, verb
from shoal.commands.git.repository import Repository, open_work_tree
from shoal.commands.git.store.index_format import INTENT_TO_ADD
from shoal.commands.git.store.objects import EMPTY_BLOB, EXECUTABLE, FILE, SUBMODULE, Item, canonical_mode
from shoal.commands.git.worktree.ignores import Ignores
from shoal.commands.git.worktree.pathspec import FROM_FILE, Pathspec, typed_paths
from shoal.commands.git.worktree.scan import Scan
from shoal.commands.git.worktree.staging import stage_files

_EMBEDDED = """You've added another git repository inside your current repository.
Clones of the outer repository will not contain the contents of
the embedded repository and will not know how to obtain it.
If you meant to add a submodule, use:

\tgit submodule add <url> {0}

If you added this path by mistake, you can remove it from the
index with:

\tgit rm --cached {0}

See "git help submodule" for more information."""
_SILENCER = 'Turn this message off by running\n"git config advice.{} false"'


@verb(
    "add [<options>] [--] <pathspec>...",
    f"""n,dry-run v,verbose f,force u,update A,all ignore-removal N,intent-to-add renormalize refresh chmod= p,patch
    {FROM_FILE}""",
)
def add(git: Git, given: Given) -> int:
    repo = open_work_tree(git)
    index, spec = repo.index, Pathspec(repo, typed_paths(repo, given, given.operands))
    given.exclusive("all", "update")
    if given.text("chmod") not in (None, "+x", "-x"):
        raise Fatal(f"--chmod param '{given.text('chmod')}' must be either -x or +x")
    if "patch" in given:
        from shoal.commands.git.diffs.choosing import stage_chosen  # rarely needed

        return stage_chosen(repo, spec)
    if not spec and not given.any("all", "update"):
        git.tell("Nothing specified, nothing added.")
        repo.advise("addEmptyPathspec", "Maybe you wanted to say 'git add .'?\n" + _SILENCER.format("addEmptyPathspec"))
        return 0
    index.check_unlocked()
    scan, ignores = Scan(repo, spec), Ignores(repo, standard="force" not in given)
    new = [] if given.any("update", "renormalize", "refresh") else scan.others(ignores).files()
    ignored = _check_patterns(repo, spec, new, ignores)
    tracked = (
        spec.select(index.paths())
        if "renormalize" in given
        else in_order([*scan.changed, *spec.select(index.conflicts)])
    )
    if "ignore-removal" in given or given.denied("all"):
        tracked = [path for path in tracked if repo.work.lstat(path)]
    if given.any("refresh", "intent-to-add"):
        tracked = [path for path in tracked if "refresh" not in given and not repo.work.lstat(path)]
    if ignored and not given.any("update", "renormalize"):
        git.tell("\n".join(["The following paths are ignored by one of your .gitignore files:", *ignored]))
        repo.advise("addIgnoredFile", "Use -f if you really want to add them.\n" + _SILENCER.format("addIgnoredFile"))
    for path in (*tracked, *new) if given.any("verbose", "dry-run") else ():
        git.say(f"{'remove' if path in scan.changed and not scan.changed[path].mode else 'add'} '{path}'")
    if "dry-run" not in given:
        scan.restamp()
        _stage(repo, given, spec, tracked, new)
    return int(bool(ignored) and not given.any("update", "renormalize"))


stage = add


def _check_patterns(repo: Repository, spec: Pathspec, new: list[str], ignores: Ignores) -> list[str]:
    """Refuse one that names nothing, and return the ignored paths that were named."""
    ignored = set()
    for pattern in spec.unmatched([*repo.index.paths(), *(path.rstrip("/") for path in new)]):
        inode = repo.work.lstat(pattern.path)
        for folder in folders_above(pattern.path):
            if repo.index.item(folder).mode == SUBMODULE:
                raise Fatal(f"Pathspec '{pattern.word}' is in submodule '{folder}'")
            if (above := repo.work.lstat(folder)) and above.is_symlink:
                raise Fatal(f"pathspec '{pattern.word}' is beyond a symbolic link")
        if inode is None:
            raise Fatal(f"pathspec '{pattern.word}' did not match any files")
        steps = [
            *((folder, True) for folder in reversed(list(folders_above(pattern.path)))),
            (pattern.path, inode.is_dir),
        ]
        ignored.update([path for path, is_dir in steps if path and ignores.covers(path, is_dir)][:1])
    return in_order(ignored)


def _stage(repo: Repository, given: Given, spec: Pathspec, tracked: list[str], new: list[str]) -> None:
    index = repo.index
    for path in tracked if "renormalize" in given else ():
        index.remove(path)  # what it held would otherwise decide about line ends
    stage_files(repo, tracked)
    for path in new:
        if path.endswith("/"):
            if not repo.work.item(path[:-1], repo.work.lstat(path[:-1])).mode:
                raise Refused(f"'{path}' does not have a commit checked out\nfatal: adding files failed", 128)
            repo.git.warn(f"adding embedded git repository: {path[:-1]}")
            repo.advise("addEmbeddedRepo", _EMBEDDED.format(path[:-1]))
        if "intent-to-add" in given and (inode := repo.work.lstat(path)) and not inode.is_dir:
            repo.objects.write("blob", b"")
            index.put(path, Item(canonical_mode(inode.mode), EMPTY_BLOB), None, INTENT_TO_ADD)
        else:
            stage_files(repo, [path.rstrip("/")])
    for path in spec.select(index.entries) if "chmod" in given and spec else ():
        if (item := index.item(path)).is_regular:
            index.put(path, Item(EXECUTABLE if given.text("chmod") == "+x" else FILE, item.oid))
    index.save()
