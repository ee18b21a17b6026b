"""Merging the content of one file."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from shoal.commands.git.diffs.lines import WHITESPACE_KEYS, Lines, is_binary, line_changes, lines_of
from shoal.commands.git.diffs.settings import similarity
from shoal.commands.git.diffs.sides import temporary_copy
from shoal.commands.git.errors import Fatal
from shoal.commands.git.invocation import in_shell
from shoal.commands.git.repository import Repository
from shoal.commands.git.store.objects import Item
from shoal.text import merge
from shoal.text.codec import encode
from shoal.text.diff import Change
from shoal.text.quoting import single_quote


class MergeOptions(NamedTuple):
    """The first three are labels. `favor` is "ours", "theirs" or "union". `depth` counts merges of merge bases."""

    ours: str
    theirs: str
    base: str = ""
    style: str = ""
    favor: str = ""
    whitespace: str = ""
    algorithm: str = ""
    renames: float | None = 0.5
    renormalizes: bool = False
    depth: int = 0

    def with_strategy_options(self, words: Sequence[str]) -> MergeOptions:
        """Those of `-X`."""
        options = self
        for word in words:
            name, _, value = word.partition("=")
            if word in ("ours", "theirs"):
                options = options._replace(favor=word)
            elif word in WHITESPACE_KEYS:
                options = options._replace(whitespace=word)
            elif name in ("patience", "histogram", "diff-algorithm"):
                options = options._replace(algorithm=value or name)
            elif name in ("no-renames", "find-renames", "rename-threshold"):
                options = options._replace(renames=None if name == "no-renames" else similarity(value))
            elif word in ("renormalize", "no-renormalize"):
                options = options._replace(renormalizes=word == "renormalize")
            else:
                raise Fatal(f"unknown strategy option: -X{word}")
        return options


class MergedText(NamedTuple):
    data: bytes
    conflicts: int
    was_binary: bool = False


def merge_text(
    repo: Repository, texts: Sequence[bytes], options: MergeOptions, width: int = 7, *, joins_filler: bool = False
) -> MergedText:
    """The texts are the base, ours and theirs."""
    process = repo.process
    base, ours, theirs = (lines_of(process, text) for text in texts)
    style = options.style or repo.config.text("merge.conflictstyle", "merge")
    if style not in ("merge", "diff3", "zdiff3"):
        raise Fatal(f"unknown style '{style}' given for 'merge.conflictstyle'")

    def differ(old: Lines, new: Lines) -> list[Change]:
        return line_changes(
            process, old, new, WHITESPACE_KEYS.get(options.whitespace), options.algorithm, by_indent=False
        )

    def is_filler(lines: Lines) -> bool:
        return joins_filler and not any(re.search(rb"[A-Za-z0-9]", line) for line in lines)

    found = merge.regions(base, ours, theirs, differ)
    regions = (
        merge.narrowed(found, differ, is_filler)
        if style == "merge"
        else merge.trimmed(found)
        if style == "zdiff3"
        else found
    )
    newline = (
        b"\r\n" if all(lines[0].endswith(b"\r\n") for lines in (ours, theirs) if lines) and (ours or theirs) else b"\n"
    )
    labels = encode(options.ours), None if style == "merge" else encode(options.base), encode(options.theirs)
    result, conflicts = list[bytes](), 0
    for region in regions:
        process.tick()
        if region.taken or options.favor in ("ours", "theirs"):
            result += region._replace(taken=region.taken or options.favor).merged
        elif options.favor:
            result += merge.united(region, newline)
        else:
            result += merge.marked(region, *labels, width, newline)
            conflicts += 1
    return MergedText(b"".join(result), conflicts)


def merge_blobs(
    repo: Repository, path: str, base: Item, ours: Item, theirs: Item, options: MergeOptions, *, wider: bool = False
) -> MergedText:
    texts = [repo.objects.blob(item.oid) if item.mode and item.kind == "blob" else b"" for item in (base, ours, theirs)]
    if options.renormalizes or repo.config.flag("merge.renormalize"):
        texts = [repo.work.conversion.to_repository(path, text, bytes) for text in texts]
    attributes = repo.attributes.of(path)
    driver, size = attributes.get("merge"), str(attributes.get("conflict-marker-size"))
    width = (int(size) if re.fullmatch(r"[0-9]{1,3}", size) else 7) + 2 * options.depth + wider
    if command := repo.config.text(f"merge.{driver}.driver"):
        return _by_program(repo, command, path, texts, width)
    if driver in (False, "binary") or any(map(is_binary, texts)):
        side = 0 if options.depth else 2 if options.favor == "theirs" else 1
        is_settled = bool(options.depth) or options.favor in ("ours", "theirs")
        return MergedText(texts[side], int(not is_settled), not is_settled)
    return merge_text(repo, texts, options._replace(favor="union") if driver == "union" else options, width)


def _by_program(repo: Repository, command: str, path: str, texts: list[bytes], width: int) -> MergedText:
    files = {f"%{side}": temporary_copy(repo, path, text, side) for side, text in zip("OAB", texts, strict=True)}
    values = {**files, "%P": path, "%L": str(width)}
    status = repo.git.run(
        in_shell(re.sub("%[OABPL]", lambda found: single_quote(values[found[0]]), command)), repo.root
    ).status
    data = repo.git.read(files["%A"]) or b""
    repo.git.delete(*files.values())
    return MergedText(data, int(bool(status)))
