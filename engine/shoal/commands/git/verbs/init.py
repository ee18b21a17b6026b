"""`git init`."""

from __future__ import annotations

from shoal.commands.git.errors import Fatal, Unsupported
from shoal.commands.git.invocation import Git
from shoal.commands.git.names import is_ref_name
from shoal.commands.git.options import Given, verb
from shoal.commands.git.repository import Repository, gitdir_of, is_git_directory
from shoal.commands.git.store.config import Config, expand_home
from shoal.commands.git.store.refs import HEADS

_BRANCH_ADVICE = """Using 'master' as the name for the initial branch. This default branch name
is subject to change. To configure the initial branch name to use in all
of your new repositories, which will suppress this warning, call:

\tgit config --global init.defaultBranch <name>

Names commonly chosen instead of 'master' are 'main', 'trunk' and
'development'. The just-created branch can be renamed via this command:

\tgit branch -m <name>"""


def create_repository(git: Git, gitdir: str, root: str | None, branch: str = "", template: str = "") -> Repository:
    config = Config.load(git)
    branch = branch or config.text("init.defaultbranch", "master")
    if not is_ref_name(HEADS + branch):
        raise Fatal(f"invalid initial branch name: '{branch}'")
    for folder in ("branches", "hooks", "info", "objects/info", "objects/pack", "refs/heads", "refs/tags"):
        git.fs.makedirs(f"{gitdir}/{folder}")
    if template := template or git.env.get("GIT_TEMPLATE_DIR") or expand_home(git, config.text("init.templatedir")):
        for name in git.files_under(template):
            git.save(
                f"{gitdir}/{name}", git.fs.read_bytes(f"{template}/{name}"), git.fs.stat(f"{template}/{name}").mode
            )
    settings = ["repositoryformatversion = 0", "filemode = true", f"bare = {'false' if root else 'true'}"]
    settings += ["logallrefupdates = true"] if root else []
    settings += [f"worktree = {root}"] if root and git.env.get("GIT_WORK_TREE") and gitdir != f"{root}/.git" else []
    files = {
        "HEAD": f"ref: {HEADS}{branch}\n",
        "config": "[core]\n" + "".join(f"\t{setting}\n" for setting in settings),
        "description": "Unnamed repository; edit this file 'description' to name the repository.\n",
        "info/exclude": "# Patterns to ignore in this repository only, as in .gitignore.\n",
    }
    for name, text in files.items():
        if not git.fs.exists(f"{gitdir}/{name}"):
            git.save(f"{gitdir}/{name}", text)
    return Repository(git, gitdir, root)


@verb("init [<options>] [<directory>]", "q,quiet bare b,initial-branch= template= separate-git-dir= object-format=")
def init(git: Git, given: Given) -> int:
    folder = (given.expect(0, 1) or ["."])[0]
    if given.text("object-format") not in (None, "sha1"):
        raise Unsupported(f"the object format {given.text('object-format')}")
    try:
        git.fs.makedirs(folder)
    except OSError as problem:
        raise Fatal(f"cannot mkdir {folder}: {problem.strerror}") from None
    top = git.fs.realpath(folder)
    is_bare = "bare" in given or any(each[:3] == ("core.bare", "true", "command") for each in Config.load(git).settings)
    named = given.text("separate-git-dir") or git.env.get("GIT_DIR")
    if named:
        git.fs.makedirs(named)
    gitdir = git.fs.realpath(named) if named else top if is_bare else gitdir_of(git, top) or f"{top.rstrip('/')}/.git"
    existed, branch = is_git_directory(git, gitdir), given.text("initial-branch") or ""
    if existed:
        Repository(git, gitdir, None)  # it refuses a format that we lack
        if branch:
            git.warn(f"re-init: ignored --initial-branch={branch}")
    root = None if is_bare else git.path(git.env.get("GIT_WORK_TREE") or top)
    repo = create_repository(git, gitdir, root, branch, given.text("template") or "")
    if "separate-git-dir" in given:
        git.save(f"{top}/.git", f"gitdir: {gitdir}\n")
    if "quiet" not in given:
        if not (existed or branch or "init.defaultbranch" in repo.config):
            git.hint(_BRANCH_ADVICE)
        git.say(f"{'Reinitialized existing' if existed else 'Initialized empty'} Git repository in {gitdir}/")
    return 0
