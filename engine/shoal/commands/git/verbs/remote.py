"""`git remote`."""

from __future__ import annotations

from collections.abc import Sequence

from shoal.commands.git.errors import Fatal, Refused
from shoal.commands.git.history.ancestry import is_ancestor
from shoal.commands.git.invocation import Git
from shoal.commands.git.names import in_order, is_ref_name
from shoal.commands.git.options import Given, Verb, verb
from shoal.commands.git.remotes.connecting import connect_to, urls_of
from shoal.commands.git.remotes.refspecs import fetch_specs, tracking_ref
from shoal.commands.git.repository import Repository, open_repository
from shoal.commands.git.store.refs import HEADS, REMOTES, plain_name
from shoal.commands.git.verbs.fetch import fetch, stale_refs


def _known(repo: Repository, name: str, colon: str = "") -> str:
    if name not in repo.config.subsections("remote"):
        raise Refused(f"No such remote{colon} '{name}'", 2)
    return name


def _vacant(repo: Repository, name: str) -> str:
    if name in repo.config.subsections("remote"):
        raise Refused(f"remote {name} already exists.", 3)
    if not is_ref_name(f"{REMOTES}{name}/x"):
        raise Fatal(f"'{name}' is not a valid remote name")
    return name


def _track(repo: Repository, name: str, branches: Sequence[str]) -> None:
    for branch in branches:
        repo.config_file.add(f"remote.{name}.fetch", f"+{HEADS}{branch}:{REMOTES}{name}/{branch}")


@verb("remote add [<options>] <name> <url>", "f,fetch t,track= tags")
def _add(git: Git, given: Given) -> int:
    repo, (name, url) = open_repository(git), given.expect(2, 2)
    repo.config_file.add(f"remote.{_vacant(repo, name)}.url", url)
    _track(repo, name, given.texts("track") or ["*"])
    if "tags" in given or given.denied("tags"):
        repo.config_file.add(f"remote.{name}.tagOpt", "--tags" if "tags" in given else "--no-tags")
    if "fetch" not in given:
        return 0
    git.say(f"Updating {name}")
    git.flush()
    return fetch(git, [name])


def _followers(repo: Repository, name: str) -> list[str]:
    return [
        branch for branch in repo.config.subsections("branch") if repo.config.text(f"branch.{branch}.remote") == name
    ]


@verb("remote remove <name>")
def _remove(git: Git, given: Given) -> int:
    repo = open_repository(git)
    name = _known(repo, given.expect(1, 1)[0], ":")
    for branch in _followers(repo, name):
        repo.config_file.set(f"branch.{branch}.remote", None)
        repo.config_file.set(f"branch.{branch}.merge", None)
    for ref in repo.refs.all(f"{REMOTES}{name}/"):
        repo.refs.delete(ref)
    repo.config_file.rename_section(f"remote.{name}", None)
    return 0


@verb("remote rename <old> <new>")
def _rename(git: Git, given: Given) -> int:
    repo, (old, new) = open_repository(git), given.expect(2, 2)
    file, before, after = repo.config_file, f"{REMOTES}{_known(repo, old, ':')}/", f"{REMOTES}{_vacant(repo, new)}/"
    file.rename_section(f"remote.{old}", f"remote.{new}")
    for spec in repo.config.texts(f"remote.{old}.fetch"):
        file.set(f"remote.{new}.fetch", spec.replace(f":{before}", f":{after}"), spec.__eq__)
    for branch in _followers(repo, old):
        file.set(f"branch.{branch}.remote", new)
    for ref in repo.refs.all(before):
        if target := repo.refs.target(ref):
            repo.refs.delete(ref)
            repo.refs.point(ref.replace(before, after, 1), target.replace(before, after, 1))
        else:
            repo.refs.rename(ref, renamed := ref.replace(before, after, 1), f"remote: renamed {ref} to {renamed}")
    return 0


@verb("remote get-url [--push] [--all] <name>", "push all")
def _get_url(git: Git, given: Given) -> int:
    repo = open_repository(git)
    urls = urls_of(repo, _known(repo, given.expect(1, 1)[0]), pushing="push" in given)
    git.put("".join(url + "\n" for url in urls[: None if "all" in given else 1]))
    return 0


@verb("remote set-url [--push] [--add | --delete] <name> <newurl> [<oldurl>]", "push add delete")
def _set_url(git: Git, given: Given) -> int:
    repo, (name, url, *old) = open_repository(git), given.expect(2, 3)
    key = f"remote.{_known(repo, name)}.{'pushurl' if 'push' in given else 'url'}"
    if "add" in given:
        repo.config_file.add(key, url)
    elif "delete" in given:
        repo.config_file.set(key, None, url.__eq__)
    else:
        repo.config_file.set(key, url, lambda value: not old or old[0] in value)
    return 0


@verb("remote set-branches [--add] <name> <branch>...", "add")
def _set_branches(git: Git, given: Given) -> int:
    repo, (name, *branches) = open_repository(git), given.expect(1, 1 << 30)
    repo.config_file.set(f"remote.{_known(repo, name)}.fetch", None, lambda value: "add" not in given)
    _track(repo, name, branches)
    return 0


@verb("remote set-head <name> (-a | -d | <branch>)", "a,auto d,delete")
def _set_head(git: Git, given: Given) -> int:
    repo, (name, *branch) = open_repository(git), given.expect(*(1, 1) if given.any("auto", "delete") else (2, 2))
    if "delete" in given:
        repo.refs.delete(f"{REMOTES}{name}/HEAD")
        return 0
    chosen = branch[0] if branch else plain_name(connect_to(repo, name)[1].head or "")
    if not repo.refs.get(target := f"{REMOTES}{name}/{chosen}"):
        raise Refused(f"Not a valid ref: {target}" if chosen else "Cannot determine remote HEAD")
    repo.refs.point(f"{REMOTES}{name}/HEAD", target, "remote set-head")
    git.put("" if branch else f"{name}/HEAD set to {chosen}\n")
    return 0


@verb("remote prune [-n] <name>...", "n,dry-run")
def _prune(git: Git, given: Given) -> int:
    repo = open_repository(git)
    for name in given.expect(1, 1 << 30):
        url, peer = connect_to(repo, name)
        for number, ref in enumerate(stale_refs(repo, fetch_specs(repo, name), peer)):
            git.put("" if number else f"Pruning {name}\nURL: {url}\n")
            git.say(f" * [{'would prune' if 'dry-run' in given else 'pruned'}] {plain_name(ref)}")
            if "dry-run" not in given:
                repo.refs.delete(ref)
    return 0


@verb("remote update [-p] [<remote>...]", "p,prune")
def _update(git: Git, given: Given) -> int:
    return max([fetch(git, ["--prune"][: "prune" in given] + [name]) for name in given.operands or ["--all"]])


def _table(git: Git, one: str, many: str, rows: list[tuple[str, str]]) -> None:
    width = max((len(name) for name, _ in rows), default=0)
    git.put(f"  {one if len(rows) == 1 else many}:\n" if rows else "")
    git.put("".join(f"    {name:{width}} {text}".rstrip() + "\n" for name, text in sorted(rows)))


@verb("remote show <name>...")
def _show(git: Git, given: Given) -> int:
    repo = open_repository(git)
    for name in given.operands:
        url, peer = connect_to(repo, name)
        git.say(f"* remote {name}\n  Fetch URL: {url}\n  Push  URL: {urls_of(repo, name, pushing=True)[0]}")
        git.say(f"  HEAD branch: {plain_name(peer.head) if peer.head and peer.head in peer.refs else '(unknown)'}")
        copies = {ref: copy for ref in peer.refs if ref.startswith(HEADS) and (copy := tracking_ref(repo, name, ref))}
        rows = [
            (plain_name(ref), "tracked" if repo.refs.get(copy) else f"new (next fetch will store in remotes/{name})")
            for ref, copy in copies.items()
        ]
        rows += [
            (ref, "stale (use 'git remote prune' to remove)") for ref in stale_refs(repo, fetch_specs(repo, name), peer)
        ]
        _table(git, "Remote branch", "Remote branches", rows)
        rows = [
            (
                branch,
                (
                    f"{'rebases onto' if repo.config.flag(f'branch.{branch}.rebase') else 'merges with'} remote "
                    f"{plain_name(repo.config.text(f'branch.{branch}.merge'))}"
                ),
            )
            for branch in _followers(repo, name)
        ]
        _table(git, "Local branch configured for 'git pull'", "Local branches configured for 'git pull'", rows)
        shared = {
            plain_name(ref): (peer.refs[ref], oid) for ref, oid in repo.refs.all(HEADS).items() if ref in peer.refs
        }
        width = max(map(len, shared), default=0)
        rows = [(branch, f"pushes to {branch:{width}} ({_push_state(repo, *oids)})") for branch, oids in shared.items()]
        _table(git, "Local ref configured for 'git push'", "Local refs configured for 'git push'", rows)
    return 0 if given.operands else _list(git, [])


def _push_state(repo: Repository, theirs: str, ours: str) -> str:
    if theirs == ours:
        return "up to date"
    return "fast-forwardable" if repo.objects.has(theirs) and is_ancestor(repo, theirs, ours) else "local out of date"


@verb(
    "remote [-v] [add | remove | rename | get-url | set-url | set-branches | set-head | show | prune | update]",
    "v,verbose",
)
def _list(git: Git, given: Given) -> int:
    if given.operands:
        raise given.misuse(f"error: unknown subcommand: `{given.operands[0]}'")
    repo = open_repository(git)
    for name in in_order(repo.config.subsections("remote")):
        lines = [
            f"{name}\t{urls_of(repo, name)[0]} (fetch)",
            *(f"{name}\t{url} (push)" for url in urls_of(repo, name, pushing=True)),
        ]
        git.say("\n".join(lines) if "verbose" in given else name)
    return 0


_ACTIONS: dict[str, Verb] = {
    "add": _add,
    "remove": _remove,
    "rm": _remove,
    "rename": _rename,
    "get-url": _get_url,
    "set-url": _set_url,
    "set-branches": _set_branches,
    "set-head": _set_head,
    "show": _show,
    "prune": _prune,
    "update": _update,
}


def remote(git: Git, words: Sequence[str]) -> int:
    action, *rest = [word for word in words if word not in ("-v", "--verbose")] or [""]
    return _ACTIONS[action](git, rest) if action in _ACTIONS else _list(git, words)
