"""The other end of a fetch: a repository in the session, a bundle, or a server."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Protocol

from shoal.commands.git.errors import Fatal, Refused
from shoal.commands.git.history.ancestry import objects_needed
from shoal.commands.git.repository import Repository
from shoal.commands.git.store.objects import is_id
from shoal.commands.git.store.pack_writing import receive_pack, write_pack
from shoal.commands.git.store.refs import is_full_name
from shoal.text.codec import decode

WHOLE_HISTORY = 0x7FFFFFFF
BUNDLE_SIGNATURE = b"# v2 git bundle\n"
_MOST_LOOSE = 100


class Peer(Protocol):
    """`refs` has HEAD too, and `name^{}` for what a tag leads to. `head` is the branch that HEAD names."""

    refs: dict[str, str]
    head: str | None

    def send(self, into: Repository, wanted: Sequence[str], depth: int = 0) -> None:
        """Give a repository these objects and what they need, to so many commits deep if that is not 0."""


def set_shallow(repo: Repository, commits: set[str]) -> None:
    if commits != repo.objects.shallow:
        path = f"{repo.common}/shallow"
        repo.git.save(path, "".join(oid + "\n" for oid in sorted(commits))) if commits else repo.git.delete(path)
        repo.objects.shallow = commits
        repo.objects.rescan()


def copy_objects(source: Repository, into: Repository, needed: list[tuple[str, str]]) -> None:
    if len(needed) > _MOST_LOOSE:
        write_pack(into.git, into.objects, needed, source.objects)
        return
    # What an object refers to goes before it, so that a copy that is cut short is not taken for a whole one.
    blobs = {oid for oid, _ in needed if source.objects.kind(oid) == "blob"}
    for oid in (*blobs, *(oid for oid, _ in reversed(needed) if oid not in blobs)):
        into.objects.write(*source.objects.read(oid))


class LocalPeer:
    def __init__(self, repo: Repository) -> None:
        self.repo, self.head = repo, repo.refs.target("HEAD")
        self.refs = {"HEAD": repo.head} if repo.head else {}
        for name, oid in repo.refs.all().items():
            self.refs[name] = oid
            if name.startswith("refs/tags/") and (peeled := repo.objects.peeled(oid)) and peeled != oid:
                self.refs[name + "^{}"] = peeled

    def send(self, into: Repository, wanted: Sequence[str], depth: int = 0) -> None:
        source, has = self.repo, into.objects.is_stored
        if not depth:
            needed = objects_needed(source, wanted, has)
            copy_objects(source, into, needed)
            set_shallow(into, into.objects.shallow | (source.objects.shallow & {oid for oid, _ in needed}))
            return
        level, kept = {oid for each in wanted if (oid := source.objects.peeled(each, "commit"))}, set[str]()
        for _ in range(depth - 1):
            kept |= level
            if not (level := {parent for oid in level for parent in source.objects.commit(oid).parents} - kept):
                break
        copy_objects(source, into, objects_needed(source, [*wanted, *kept, *level], has, lambda commit: ()))
        set_shallow(into, into.objects.shallow - kept | level | (source.objects.shallow & kept))


class BundlePeer:
    def __init__(self, path: str, data: bytes) -> None:
        header, gap, self._pack = data.partition(b"\n\n")
        if not gap or not re.match(rb"# v[23] git bundle\n", data):
            raise Refused(f"'{path}' does not look like a v2 or v3 bundle file")
        lines = [decode(line) for line in header.split(b"\n", 1 << 20)[1:]]
        self.required = [line[1:41] for line in lines if line.startswith("-") and is_id(line[1:41])]
        self.refs = {line[41:]: line[:40] for line in lines if is_id(line[:40]) and is_full_name(line[41:])}
        self.head: str | None = None

    def check(self, repo: Repository) -> None:
        if missing := [oid for oid in self.required if not repo.objects.has(oid)]:
            raise Refused(
                "\nerror: ".join(["Repository lacks these prerequisite commits:", *(f"{oid} " for oid in missing)])
            )

    def send(self, into: Repository, wanted: Sequence[str], depth: int = 0) -> None:
        if depth:
            raise Fatal("a bundle cannot be fetched from with a depth")
        self.check(into)
        receive_pack(into.git, into.objects, self._pack)
