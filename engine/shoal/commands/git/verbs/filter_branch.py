"""`git filter-branch`. Each filter is a run of the sandbox's shell, in a scratch work tree."""

from __future__ import annotations

from shoal.commands.git.errors import Exit, Fatal
from shoal.commands.git.history.ancestry import all_parents, children_first
from shoal.commands.git.history.revisions import ref_named
from shoal.commands.git.history.selection import REF_SETS, Selection
from shoal.commands.git.history.walk import Walk
from shoal.commands.git.identity import identify
from shoal.commands.git.invocation import Git, in_shell
from shoal.commands.git.options import Given, Syntax, verb
from shoal.commands.git.repository import Repository, open_repository
from shoal.commands.git.store.index import Index
from shoal.commands.git.store.objects import EMPTY_TREE, FOLDER, Commit, commit_bytes
from shoal.commands.git.store.refs import TAGS
from shoal.commands.git.store.trees import files_of, lookup
from shoal.commands.git.verbs.rebase import check_clean
from shoal.commands.git.worktree.checkout import reset_hard
from shoal.text.codec import decode, encode

_RANGE = Syntax("filter-branch [<options>] -- <rev-list options>", REF_SETS)
_BACKUP = "refs/original/"
_FIELDS = [f"GIT_{role}_{field}" for role in ("AUTHOR", "COMMITTER") for field in ("NAME", "EMAIL", "DATE")]


@verb(
    "filter-branch [<options>] [--] [<rev-list options>...]",
    "f,force env-filter= tree-filter= index-filter= msg-filter= tag-name-filter= subdirectory-filter= prune-empty",
)
def filter_branch(git: Git, given: Given) -> int:
    repo = open_repository(git)
    if repo.root:
        check_clean(repo, "rewrite branches", 1, "Please commit or stash them.")
    if (backups := repo.refs.all(_BACKUP)) and "force" not in given:
        raise Exit(
            1,
            (
                f"Cannot create a new backup.\nA previous backup already exists in {_BACKUP}\n"
                "Force overwriting the backup with -f"
            ),
        )
    for name in backups:
        repo.refs.delete(name)
    selection = Selection(repo, chosen := _RANGE.parse(git, given.operands))
    selection.default_to_head()
    names = dict.fromkeys(
        repo.refs.follow(ref)[0] for end in selection.ends if not end.excluded and (ref := ref_named(repo, end.name))
    )
    commits = children_first(Walk(repo, chosen, selection).reachable(), all_parents)[::-1]
    if not names or not commits:
        raise Exit(2 if names else 1, "Found nothing to rewrite" if names else "You must specify a ref to rewrite.")
    rewriting = _Rewriting(repo, given)
    try:
        for number, commit in enumerate(commits, 1):
            git.put(f"\rRewrite {commit.oid} ({number}/{len(commits)})    ")
            rewriting.add(commit)
        git.say()
        for name in names:
            rewriting.move(name)
        for name in repo.refs.all(TAGS) if "tag-name-filter" in given else ():
            rewriting.retag(name)
    finally:
        git.delete(rewriting.scratch)
    if repo.root:
        reset_hard(repo, repo.tree_of(repo.head))
    return 0


class _Rewriting:
    def __init__(self, repo: Repository, given: Given) -> None:
        self._repo, self._git, self._given = repo, repo.git, given
        self.scratch = repo.path("filter-branch")
        self._folder, self._index = f"{self.scratch}/tree", f"{self.scratch}/index"
        self._new: dict[str, str | None] = {}  # None for a commit that went, with all before it
        self._env = {"GIT_DIR": repo.gitdir, "GIT_WORK_TREE": self._folder, "GIT_INDEX_FILE": self._index}

    def _filter(self, kind: str, suffix: str = "", stdin: bytes | None = None) -> str:
        """What it prints, if it is given something to read."""
        command = self._given.text(f"{kind}-filter") or ""
        self._git.fs.makedirs(self._folder)
        output = "shown" if stdin is None else "captured"
        status, printed = self._git.run(
            in_shell(command + suffix), self._folder, env=self._env, stdin=stdin, output=output
        )
        if status:
            raise Exit(1, f"{kind} filter failed: {command}")
        return decode(printed)

    def _tree(self, commit: Commit) -> str:
        repo, git, given, tree = self._repo, self._git, self._given, commit.tree
        if folder := given.text("subdirectory-filter"):
            tree = item.oid if (item := lookup(repo.objects, tree, folder)).mode == FOLDER else EMPTY_TREE
        if not given.any("tree-filter", "index-filter"):
            return tree
        git.delete(self.scratch)
        git.fs.makedirs(self._folder)
        index, work = Index(git, self._index, repo.objects), repo.work_at(self._folder)
        for path, item in files_of(repo.process, repo.objects, tree).items():
            index.put(path, item, work.write(path, item) if "tree-filter" in given else None)
        index.save(self._index)
        if "tree-filter" in given:
            self._filter("tree", "\n[ $? = 0 ] && git add -Af")
        if "index-filter" in given:
            self._filter("index")
        return Index(git, self._index, repo.objects).write_tree()

    def add(self, commit: Commit) -> None:
        repo, git, given = self._repo, self._git, self._given
        values = [
            text
            for each in (commit.author, commit.committer)
            for text in (each.name, each.email, f"@{each.time} {each.zone}")
        ]
        self._env |= {"GIT_COMMIT": commit.oid, **dict(zip(_FIELDS, values, strict=True))}
        people = [commit.author, commit.committer]
        if "env-filter" in given:
            printed = self._filter("env", "\nprintf '\\0%s' " + " ".join(f'"${name}"' for name in _FIELDS), b"").split(
                "\0"
            )
            if len(printed) <= len(_FIELDS):
                raise Fatal("the env filter ended the shell")
            self._env |= dict(zip(_FIELDS, printed[-len(_FIELDS) :], strict=True))
            probe = Git(repo.process)
            probe.env |= self._env
            people = [identify(probe, repo.config, role) for role in ("author", "committer")]
        tree = self._tree(commit)
        parents = list(dict.fromkeys(filter(None, (self._new.get(oid, oid) for oid in commit.parents))))
        if (
            given.any("prune-empty", "subdirectory-filter")
            and len(parents) < 2
            and tree == repo.tree_of(parents[0] if parents else None)
        ):
            self._new[commit.oid] = parents[0] if parents else None
            return
        message = self._filter("msg", stdin=encode(commit.message)) if "msg-filter" in given else commit.message
        repo.objects.write(*repo.objects.read(tree))  # the empty one may not be stored yet
        self._new[commit.oid] = repo.objects.write("commit", commit_bytes(tree, parents, people[0], people[1], message))
        git.flush()

    def move(self, name: str) -> None:
        repo = self._repo
        old = repo.refs.get(name) or ""
        commit = repo.objects.peeled(old) or old
        if (new := self._new.get(commit, commit)) == commit:
            self._git.flush()
            self._git.tell(f"WARNING: Ref '{name}' is unchanged")
            return
        repo.refs.set(_BACKUP + name, commit)
        self._git.say(f"Ref '{name}' was {'rewritten' if new else 'deleted'}")
        if new is None:
            repo.refs.delete(name)
        elif not (name.startswith(TAGS) and "tag-name-filter" in self._given):
            repo.refs.set(name, new, "filter-branch: rewrite")

    def retag(self, name: str) -> None:
        repo = self._repo
        oid = repo.refs.get(name) or ""
        if not (new := self._new.get(commit := repo.objects.peeled(oid) or oid)):
            return
        renamed = self._filter("tag-name", stdin=encode(name[len(TAGS) :] + "\n")).strip()
        self._git.say(f"{name[len(TAGS) :]} -> {renamed} ({commit} -> {new})")
        if oid != commit:
            rest = repo.objects.tag(oid).data.split(b"\n", 3)[3].partition(b"-----BEGIN PGP SIGNATURE-----")[0]
            new = repo.objects.write("tag", encode(f"object {new}\ntype commit\ntag {renamed}\n") + rest)
        repo.refs.set(TAGS + renamed, new)
