"""A pair as a patch."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from shoal.commands.git.diffs.pairs import Pair, content_of, pair_of
from shoal.commands.git.diffs.settings import DiffSettings
from shoal.commands.git.diffs.sides import Sides, temporary_copy
from shoal.commands.git.errors import Fatal
from shoal.commands.git.invocation import in_shell
from shoal.commands.git.repository import Repository
from shoal.commands.git.store.compression import deflate
from shoal.commands.git.store.objects import ABSENT
from shoal.text.codec import decode, encode
from shoal.text.diff_hunks import Headings, counted_span

_NO_NEWLINE = "\\ No newline at end of file"
_MARKER = re.compile(rb"(?:<{7}|={7}|>{7}|\|{7})\s")


def patch_text(repo: Repository, settings: DiffSettings, pair: Pair) -> Iterator[bytes]:
    if pair.status == "U":
        yield encode(f"* Unmerged path {pair.path}\n")
    elif pair.status == "T":
        yield from patch_text(repo, settings, pair_of(pair.path, pair.old, ABSENT))
        yield from patch_text(repo, settings, pair_of(pair.path, ABSENT, pair.new))
    elif command := _external_command(repo, settings, pair):
        yield _external(repo, command, pair)
    else:
        yield from _builtin(repo, settings, pair)


def _external_command(repo: Repository, settings: DiffSettings, pair: Pair) -> str:
    if "ext-diff" not in settings.given:
        return ""
    driver = repo.attributes.of(pair.path).get("diff")
    return (
        repo.config.text(f"diff.{driver}.command")
        or repo.git.env.get("GIT_EXTERNAL_DIFF")
        or repo.config.text("diff.external")
    )


def _external(repo: Repository, command: str, pair: Pair) -> bytes:
    arguments = [pair.source]
    for side, item in (("a", pair.old), ("b", pair.new)):
        arguments += (
            [temporary_copy(repo, pair.path, content_of(repo, item), side), item.oid, f"{item.mode:o}"]
            if item.mode
            else ["/dev/null", ".", "."]
        )
    status, output = repo.git.run(in_shell(command, *arguments), repo.root, output="captured")
    repo.git.delete(*(name for name in arguments[1::3] if name != "/dev/null"))
    if status:
        raise Fatal(f"external diff died, stopping at {pair.path}")
    return output


def _extended_headers(repo: Repository, pair: Pair) -> list[str]:
    old, new, lines = pair.old, pair.new, []
    if not old.mode or not new.mode:
        lines.append(f"{'deleted' if old.mode else 'new'} file mode {old.mode or new.mode:06o}")
    elif old.mode != new.mode:
        lines += [f"old mode {old.mode:06o}", f"new mode {new.mode:06o}"]
    if verb := {"R": "rename", "C": "copy"}.get(pair.status):
        lines += [
            f"similarity index {pair.score}%",
            f"{verb} from {repo.quote(pair.source)}",
            f"{verb} to {repo.quote(pair.path)}",
        ]
    return lines


def _builtin(repo: Repository, settings: DiffSettings, pair: Pair) -> Iterator[bytes]:
    old, new, given = pair.old, pair.new, settings.given
    names = [
        repo.quote(prefix + path.lstrip("/"))
        for prefix, path in zip(settings.prefixes, (pair.source, pair.path), strict=True)
    ]
    labels = [name if item.mode else "/dev/null" for name, item in zip(names, (old, new), strict=True)]
    extended = _extended_headers(repo, pair)
    header = [f"diff --git {names[0]} {names[1]}", *extended]
    body: Iterator[bytes] | None = None
    if old.oid != new.oid or pair.is_dirty:
        sides = Sides(repo, settings, pair, converts=True)
        is_binary = sides.is_binary and "text" not in given
        full = "full-index" in given or (is_binary and "binary" in given)
        if old.oid != new.oid:
            mode = f" {old.mode:06o}" if old.mode == new.mode else ""
            header.append(f"index {settings.short(old.oid, full)}..{settings.short(new.oid, full)}{mode}")
        if "irreversible-delete" in given and not new.mode:
            pass
        elif is_binary:
            body = (
                _binary(repo, sides)
                if "binary" in given
                else iter([encode(f"Binary files {labels[0]} and {labels[1]} differ\n")])
            )
        elif sides.hunks:
            header += [
                f"{sign} {label}" + ("\t" if " " in label else "")
                for sign, label in zip(("---", "+++"), labels, strict=True)
            ]
            body = hunks_text(repo, settings, sides)
    if body or extended:
        yield encode("".join(settings.paint("bold", line) + "\n" for line in header))
        yield from body or ()


def _binary(repo: Repository, sides: Sides) -> Iterator[bytes]:
    from base64 import b85encode  # rarely needed

    yield b"GIT binary patch\n"
    for data in reversed(sides.data):
        packed = deflate(repo.process, data)
        yield b"literal %d\n" % len(data)
        for at in range(0, len(packed), 52):
            repo.process.tick()
            length = len(piece := packed[at : at + 52])
            yield bytes([length + (64 if length <= 26 else 70)]) + b85encode(piece, pad=True) + b"\n"
        yield b"\n"


def _colored(settings: DiffSettings, sign: str, line: bytes) -> bytes:
    paint, text = settings.paint, decode(line).removesuffix("\n")
    if sign == "+":
        body = text.rstrip(" \t\r")
        shown = (
            paint("green", sign)
            + (body and paint("green", body))
            + (text[len(body) :] and paint("normal red", text[len(body) :]))
        )
    else:
        shown = paint("red" if sign == "-" else "", sign + text)
    return encode(shown + "\n" + ("" if line.endswith(b"\n") else paint("", _NO_NEWLINE) + "\n"))


def marked(settings: DiffSettings, sign: str, lines: Sequence[bytes]) -> Iterator[bytes]:
    if settings.paint:
        yield from (_colored(settings, sign, line) for line in lines)
        return
    mark = sign.encode()
    for at in range(0, len(lines), 1024):
        text = mark + mark.join(lines[at : at + 1024])
        yield text if text.endswith(b"\n") else text + f"\n{_NO_NEWLINE}\n".encode()


def _shortened(heading: bytes) -> bytes:
    return heading if len(heading) <= 80 else heading[:80].decode("utf-8", "ignore").encode()


def hunks_text(repo: Repository, settings: DiffSettings, sides: Sides) -> Iterator[bytes]:
    old, new, paint = sides.old, sides.new, settings.paint
    headings = Headings(old, sides.heading_in, lambda line: _shortened(sides.heading_in(line)))
    by_words = (
        settings.given.any("word-diff", "word-diff-regex", "color-words") and settings.given.text("word-diff") != "none"
    )
    if by_words:
        from shoal.commands.git.diffs.words import WordDiff  # the patterns are slow to import

        words = WordDiff(repo, settings)
    for span, changes in sides.hunks:
        ranges = decode(b"@@ -%b +%b @@" % (counted_span(span.old, span.old_end), counted_span(span.new, span.new_end)))
        heading = decode(headings.above(span.old))
        yield encode(paint("cyan", ranges) + (heading and paint("", " ") + paint("", heading[1:])) + "\n")
        at = span.new
        for change in (*changes, None):
            repo.process.tick()
            context = new[at : change.new if change else span.new_end]
            yield from words.context(context) if by_words else marked(settings, " ", context)
            if change:
                removed, added, at = old[change.old : change.old_end], new[change.new : change.new_end], change.new_end
                yield from words.changed(removed, added) if by_words else marked(settings, "-", removed)
                yield from () if by_words else marked(settings, "+", added)


def whitespace_faults(line: bytes) -> str:
    text = line.removesuffix(b"\n")
    indent = text[: len(text) - len(text.lstrip(b" \t"))]
    faults = (
        ("trailing whitespace", text != text.rstrip()),
        ("space before tab in indent", b" \t" in indent and text.strip()),
    )
    return ", ".join(name for name, is_there in faults if is_there)


def check_text(repo: Repository, settings: DiffSettings, pair: Pair) -> Iterator[bytes]:
    """The complaints of `--check`."""
    if pair.status == "U" or (sides := Sides(repo, settings, pair)).is_binary:
        return
    allows_cr = "cr-at-eol" in repo.config.text("core.whitespace").split(",")
    for change in (change for hunk in sides.hunks for change in hunk.changes):
        for number, line in enumerate(sides.new[change.new : change.new_end], change.new + 1):
            repo.process.tick()
            if _MARKER.match(line):
                yield encode(f"{pair.path}:{number}: leftover conflict marker\n")
            if faults := whitespace_faults(line.replace(b"\r\n", b"\n") if allows_cr else line):
                yield encode(f"{pair.path}:{number}: {faults}.\n+") + line.removesuffix(b"\n") + b"\n"
    old_blanks, new_blanks = (
        next((n for n, line in enumerate(reversed(lines)) if line.strip()), len(lines))
        for lines in (sides.old, sides.new)
    )
    if new_blanks > old_blanks:
        yield encode(f"{pair.path}:{len(sides.new) - new_blanks + 1}: new blank line at EOF.\n")
