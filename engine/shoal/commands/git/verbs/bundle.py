"""`git bundle`."""

from __future__ import annotations

from collections.abc import Sequence

from shoal.commands.git.errors import Exit, Fatal, Refused
from shoal.commands.git.history.ancestry import contents_of, objects_needed
from shoal.commands.git.history.revisions import ref_named
from shoal.commands.git.history.selection import Selection
from shoal.commands.git.history.walk import WALK_OPTIONS, Walk
from shoal.commands.git.invocation import Git
from shoal.commands.git.options import OPERAND, Given, verb
from shoal.commands.git.remotes.peers import BUNDLE_SIGNATURE, BundlePeer
from shoal.commands.git.repository import open_repository
from shoal.commands.git.store.pack_writing import pack_pieces
from shoal.text.codec import encode


@verb("bundle create [-q] <file> <git-rev-list-args>", f"{WALK_OPTIONS} q,quiet")
def _create(git: Git, given: Given) -> int:
    repo, name = open_repository(git), given.expect(1, 1 << 30)[0]
    events = list(given.events)
    events.remove((OPERAND, name))
    selection = Selection(repo, Given(events))
    commits = {commit.oid: commit for commit in Walk(repo, given, selection)}
    named = {ref: end.oid for end in selection.ends if not end.excluded and (ref := ref_named(repo, end.name))}
    if not (refs := {ref: oid for ref, oid in named.items() if repo.objects.peeled(oid) in commits}):
        raise Fatal("Refusing to create empty bundle.")
    required = list(dict.fromkeys(oid for commit in commits.values() for oid in commit.parents if oid not in commits))
    known = {
        *required,
        *(oid for oid, _ in contents_of(repo, ((repo.tree_of(oid), "") for oid in required), lambda oid: False)),
    }
    lines = [f"-{oid} {repo.objects.commit(oid).subject}\n" for oid in required] + [
        f"{oid} {ref}\n" for ref, oid in refs.items()
    ]
    needed = objects_needed(repo, refs.values(), known.__contains__)
    if name != "-":
        git.process.install(1, git.fs.open_file(name, "w"))
    git.write(BUNDLE_SIGNATURE + encode("".join(lines) + "\n"))
    for piece in pack_pieces(git, repo.objects, needed, []):
        git.write(piece)
    return 0


def _listed(heading: str, lines: list[str]) -> str:
    return f"The bundle {heading} {'this ref' if len(lines) == 1 else f'these {len(lines)} refs'}:\n" + "".join(lines)


def bundle(git: Git, words: Sequence[str]) -> int:
    if words[:1] == ["create"]:
        return _create(git, words[1:])
    action, name, *chosen = [word for word in words if word not in ("-q", "--quiet")] + ["", ""][len(words) :]
    if action not in ("verify", "list-heads", "unbundle") or not name:
        raise Exit(129, "usage: git bundle (create | verify | list-heads | unbundle) <file>")
    if (data := git.read(name)) is None:
        raise Refused(f"could not open '{name}'")
    peer = BundlePeer(name, data)
    lines = [f"{oid} {ref}\n" for ref, oid in peer.refs.items() if not chosen or ref in chosen]
    if action == "verify":
        peer.check(open_repository(git))
        if len(words) == 2:
            git.put(_listed("contains", lines))
            git.put(
                _listed("requires", [f"{oid} \n" for oid in peer.required])
                if peer.required
                else "The bundle records a complete history.\n"
            )
            git.say("The bundle uses this hash algorithm: sha1")
        git.tell(f"{name} is okay")
        return 0
    if action == "unbundle":
        peer.send(open_repository(git), [])
    git.put("".join(lines))
    return 0
