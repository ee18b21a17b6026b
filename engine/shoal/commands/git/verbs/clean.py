"""`git clean`."""

from __future__ import annotations

from shoal.commands.git.errors import Fatal
from shoal.commands.git.invocation import Git
from shoal.commands.git.names import in_order, relative
from shoal.commands.git.options import Given, verb
from shoal.commands.git.repository import open_work_tree
from shoal.commands.git.worktree.ignores import Ignores
from shoal.commands.git.worktree.pathspec import Pathspec
from shoal.commands.git.worktree.scan import Others, Scan


@verb(
    "clean [-d] [-f] [-n] [-q] [-e <pattern>] [-x | -X] [--] [<pathspec>...]",
    "q,quiet n,dry-run f,force d e,exclude= x X",
)
def clean(git: Git, given: Given) -> int:
    repo = open_work_tree(git)
    if not given.any("force", "dry-run") and repo.config.flag("clean.requireforce", True):
        setting = "set" if "clean.requireforce" in repo.config else "defaults"
        raise Fatal(f"clean.requireForce {setting} to true and neither -i, -n, nor -f given; refusing to clean")
    if "x" in given and "X" in given:
        raise Fatal("-x and -X cannot be used together")
    spec, ignores = Pathspec(repo, given.operands, here=True), Ignores(repo, given.texts("exclude"), "x" not in given)
    scan, takes_folders = Scan(repo, spec), "d" in given or bool(given.operands)
    others = scan.others(ignores)
    if not takes_folders and "X" not in given:
        others = Others(repo, spec, ignores, [(path, inode) for path, inode in scan.strangers if not inode.is_dir])
    paths = others.grouped("X" in given, empty=True, unmixed=True)
    spares_repositories = len(given.texts("force")) < 2
    for path in in_order(path for path in paths if takes_folders or not path.endswith("/")):
        full, name = repo.work.top + path.rstrip("/"), repo.quote(relative(path, repo.prefix))
        if path.endswith("/") and spares_repositories and _holds_repository(git, full):
            continue
        if "quiet" not in given:
            git.say(f"{'Would remove' if 'dry-run' in given else 'Removing'} {name}")
        if "dry-run" not in given:
            git.delete(*([f"{full}/{name}" for name in git.names_in(full)] if full == git.process.cwd else [full]))
    return 0


def _holds_repository(git: Git, folder: str) -> bool:
    return any("/.git/" in f"/{tail}/" for tail in git.files_under(folder))
