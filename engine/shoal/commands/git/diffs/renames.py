"""Finding which new files are old ones moved or copied."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from functools import cache

from shoal.commands.git.diffs.lines import is_binary
from shoal.commands.git.diffs.pairs import Pair
from shoal.commands.git.repository import Repository
from shoal.commands.git.store.objects import Item
from shoal.text import pacing
from shoal.text.paths import base_name

# Content is compared by the bytes that it shares in lines, of which long ones count in pieces.
_PIECE = re.compile(rb"[^\n]{0,63}\n|[^\n]{1,64}")
_Source = tuple[str, Item]


def with_renames(
    repo: Repository,
    pairs: list[Pair],
    threshold: float = 0.5,
    *,
    copies: bool = False,
    unchanged: Mapping[str, Item] | None = None,
    limit: int = 1000,
) -> list[Pair]:
    """With `copies`, a source may be used again, and may be a modified file or one of `unchanged`."""
    added = {pair.path: pair for pair in pairs if pair.status == "A"}
    sources = {pair.path: pair.old for pair in pairs if pair.status == "D" or (copies and pair.status == "M")}
    sources |= unchanged or {}
    if not added or not sources:
        return pairs
    found = _exact(added, sources, copies)
    used = set() if copies else {source for source, _ in found.values()}
    left = [(path, item) for path, item in sources.items() if item.is_regular and path not in used]
    wanting = [(path, pair.new) for path, pair in added.items() if pair.new.is_regular and path not in found]
    if limit and len(left) * len(wanting) > limit * limit:
        repo.git.warn("exhaustive rename detection was skipped due to too many files.")
    elif left and threshold < 1:
        found |= _similar(repo, left, wanting, threshold, copies)
    deleted = {pair.path for pair in pairs if pair.status == "D"}
    last_use = {found[path][0]: path for path in added if path in found}
    result = []
    for pair in pairs:
        if pair.status == "A" and pair.path in found:
            source, score = found[pair.path]
            status = "R" if source in deleted and last_use[source] == pair.path else "C"
            result.append(pair._replace(status=status, old=sources[source], source=source, score=score))
        elif not (pair.status == "D" and pair.path in last_use):
            result.append(pair)
    return result


def _exact(added: Mapping[str, Pair], sources: Mapping[str, Item], copies: bool) -> dict[str, tuple[str, int]]:
    alike: dict[tuple[int, str], list[str]] = {}
    for path, item in sources.items():
        alike.setdefault((item.mode >> 12, item.oid), []).append(path)
    found = {}
    for path, pair in added.items():
        if candidates := alike.get((pair.new.mode >> 12, pair.new.oid)):
            source = next((each for each in candidates[:100] if base_name(each) == base_name(path)), candidates[0])
            found[path] = source, 100
            if not copies or len(candidates) > 1:
                candidates.remove(source)
    return found


def _similar(
    repo: Repository, sources: list[_Source], targets: list[_Source], threshold: float, copies: bool
) -> dict[str, tuple[str, int]]:
    process, reserved = repo.process, repo.process.reserved

    @cache
    def size_of(oid: str) -> int:
        return repo.objects.describe(oid)[1]

    @cache
    def pieces_of(oid: str) -> Counter[bytes]:
        data = repo.objects.blob(oid)
        pieces = Counter(
            pacing.paced(
                process, pacing.find_all(process, _PIECE, data if is_binary(data) else data.replace(b"\r\n", b"\n"))
            )
        )
        process.reserve(160 * len(pieces))
        return pieces

    ranked = []
    for path, new in targets:
        scores = []
        for number, (source, old) in enumerate(sources):
            process.tick()
            small, large = sorted((size_of(old.oid), size_of(new.oid)))
            if small and small >= threshold * large:
                one, other = pieces_of(old.oid), pieces_of(new.oid)
                shared = sum(len(piece) * min(one[piece], other[piece]) for piece in one.keys() & other.keys())
                if shared >= threshold * large:
                    scores.append(
                        (-shared / large, base_name(source) != base_name(path), path, number, shared * 100 // large)
                    )
        ranked += sorted(scores)[:4]
    found, used = {}, set()
    for reuses in (False, True) if copies else (False,):
        for _, _, path, number, score in sorted(ranked):
            if path not in found and (reuses or number not in used):
                found[path] = sources[number][0], score
                used.add(number)
    process.release(process.reserved - reserved)
    return found
