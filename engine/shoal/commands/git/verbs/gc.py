"""`git gc`, and the verbs that it is made of."""

from __future__ import annotations

import time
from contextlib import suppress

from shoal.commands.git.dates import rough_date
from shoal.commands.git.errors import Fatal
from shoal.commands.git.history.ancestry import objects_needed
from shoal.commands.git.history.roots import expire_log, roots_of
from shoal.commands.git.invocation import Git
from shoal.commands.git.options import Given, verb
from shoal.commands.git.repository import Repository, open_repository
from shoal.commands.git.store.pack_writing import write_pack
from shoal.commands.git.store.refs import TAGS

_MOST_LOOSE = 6700


def _reachable(repo: Repository) -> list[tuple[str, str]]:
    return objects_needed(repo, roots_of(repo), lambda oid: False)


def _loose_path(repo: Repository, oid: str) -> str:
    return f"{repo.objects.folder}/{oid[:2]}/{oid[2:]}"


def _remove_loose(repo: Repository, oids: list[str]) -> None:
    for oid in oids:
        repo.git.delete(_loose_path(repo, oid))
    # The host's git trusts these to name only commits that exist.
    repo.git.delete(*(f"{repo.objects.folder}/info/{name}" for name in ("commit-graph", "commit-graphs")))
    for first in {oid[:2] for oid in oids}:
        with suppress(OSError):
            repo.git.fs.rmdir(f"{repo.objects.folder}/{first}")
    repo.objects.rescan()


def _is_older(repo: Repository, path: str, moment: int) -> bool:
    return repo.git.fs.stat(path).mtime_ns // 10**9 <= moment


def _expiry(git: Git, text: str) -> int:
    if (moment := rough_date(git, text)) is None:
        raise Fatal(f"failed to parse prune expiry value {text}")
    return moment


def _repack(repo: Repository, wanted: list[tuple[str, str]], *, replaces: bool, expiry: int) -> None:
    """What is unreachable in a pack that is newer than `expiry` is made loose before the pack goes."""
    git, objects, kept = repo.git, repo.objects, {oid for oid, _ in wanted}
    old = [
        pack
        for pack in objects.packs
        if pack.stem.startswith(objects.folder) and not git.fs.exists(f"{pack.stem}.keep")
    ]
    stem = write_pack(git, objects, wanted) if wanted else ""
    for pack in (pack for pack in old if replaces and pack.stem != stem):
        for oid in () if _is_older(repo, f"{pack.stem}.pack", expiry) else (oid for oid in pack if oid not in kept):
            objects.write_loose(oid, *objects.read(oid))
        git.delete(
            *(f"{pack.stem}.{suffix}" for suffix in ("idx", "pack", "bitmap", "rev", "mtimes")),
            f"{objects.folder}/pack/multi-pack-index",
        )
        objects.rescan()
    _remove_loose(repo, [oid for oid in objects.loose() if oid in kept])


def _unreachable_loose(repo: Repository, kept: set[str], expiry: int) -> list[str]:
    """Those that have expired. A newer one keeps all that it needs."""
    strays = [oid for oid in repo.objects.loose() if oid not in kept]
    recent = [oid for oid in strays if not _is_older(repo, _loose_path(repo, oid), expiry)]
    needed = {oid for oid, _ in objects_needed(repo, recent, lambda oid: oid in kept or not repo.objects.has(oid))}
    return [oid for oid in strays if oid not in needed]


@verb("gc [<options>]", "q,quiet prune? aggressive auto force")
def gc(git: Git, given: Given) -> int:
    repo = open_repository(git)
    expiry = _expiry(
        git,
        "never" if given.denied("prune") else given.text("prune") or repo.config.text("gc.pruneexpire", "2 weeks ago"),
    )
    if "auto" not in given or sum(1 for _ in repo.objects.loose()) > repo.config.number("gc.auto", _MOST_LOOSE) > 0:
        roots_of(repo)  # an index that cannot be read must stop us before anything has changed
        for ref in repo.refs.logged():
            expire_log(repo, ref)
        wanted = _reachable(repo)
        repo.refs.pack(repo.objects.peeled)
        _repack(repo, wanted, replaces=True, expiry=expiry)
        _remove_loose(repo, _unreachable_loose(repo, {oid for oid, _ in wanted}, expiry))
    return 0


@verb("repack [<options>]", "a A d f q,quiet")
def repack(git: Git, given: Given) -> int:
    repo, is_whole = open_repository(git), given.any("a", "A")
    loose = set(repo.objects.loose())
    wanted = [each for each in _reachable(repo) if is_whole or each[0] in loose]
    if not wanted and "quiet" not in given:
        git.say("Nothing new to pack.")
    if "d" in given:
        _repack(repo, wanted, replaces=is_whole, expiry=0 if "A" in given else int(time.time()))
    elif wanted:
        write_pack(git, repo.objects, wanted)
    return 0


@verb("prune [-n] [-v] [--expire <time>]", "n,dry-run v,verbose expire=")
def prune(git: Git, given: Given) -> int:
    repo = open_repository(git)
    strays = _unreachable_loose(repo, {oid for oid, _ in _reachable(repo)}, _expiry(git, given.text("expire") or "now"))
    git.put("".join(f"{oid} {repo.objects.kind(oid)}\n" for oid in strays if given.any("dry-run", "verbose")))
    _remove_loose(repo, [] if "dry-run" in given else strays)
    return 0


@verb("pack-refs [--all]", "all")
def pack_refs(git: Git, given: Given) -> int:
    repo = open_repository(git)
    repo.refs.pack(repo.objects.peeled, "refs/" if "all" in given else TAGS)
    return 0


@verb("count-objects [-v] [-H | --human-readable]", "v,verbose H,human-readable")
def count_objects(git: Git, given: Given) -> int:
    repo = open_repository(git)
    loose, packs = list(repo.objects.loose()), repo.objects.packs

    def shown(size: int) -> str:
        unit, scale = next(
            ((unit, 1 << bits) for unit, bits in (("GiB", 30), ("MiB", 20), ("KiB", 10)) if size > 1 << bits), ("", 1)
        )
        return (
            str(size // 1024)
            if "human-readable" not in given
            else f"{size / scale:.2f} {unit}"
            if unit
            else f"{size} bytes"
        )

    size = shown(sum(-(-git.fs.stat(_loose_path(repo, oid)).size // 4096) * 4096 for oid in loose))
    if "verbose" not in given:
        git.say(f"{len(loose)} objects, {size}{'' if 'human-readable' in given else ' kilobytes'}")
        return 0
    figures = {
        "count": len(loose),
        "size": size,
        "in-pack": sum(pack.count for pack in packs),
        "packs": len(packs),
        "size-pack": shown(
            sum(git.fs.stat(f"{pack.stem}.{suffix}").size for pack in packs for suffix in ("pack", "idx"))
        ),
        "prune-packable": sum(any(pack.offset_of(oid) is not None for pack in packs) for oid in loose),
        "garbage": 0,
        "size-garbage": shown(0),
    }
    git.put("".join(f"{name}: {value}\n" for name, value in figures.items()))
    return 0
