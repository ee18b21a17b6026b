"""The syntax of configuration files, as git-config(1) describes it, and edits that leave the rest of a file alone."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from shoal.commands.git.errors import Fatal, Refused
from shoal.kernel import Process

_BLANK = re.compile(r"(?:[ \t\r\n\ufeff]++|[#;][^\n]*+)*+")
_SECTION = re.compile(r'\[([A-Za-z0-9.-]++)(?:[ \t]++"((?:[^"\\\n]|\\[^\n])*+)")?\]')
_ESCAPE = r'\\(?:[\\"nbt]|\r?\n|\Z)'
_SETTING = re.compile(
    rf'([A-Za-z][A-Za-z0-9-]*+)[ \t\r]*+(?:=((?:[^"\\\n#;]++|{_ESCAPE}|"(?:[^"\\\n]++|{_ESCAPE})*+")*+)'
    r"(?:[#;][^\n]*+)?)?(?:\n|\Z)"
)
_PIECE = re.compile(r'\\\r?\n|\\.?|"|[ \t\r]++|[^\\" \t\r]++', re.DOTALL)
_MEANINGS = {"\\n": "\n", "\\t": "\t", "\\b": "\b", '\\"': '"', "\\\\": "\\"}


class Line(NamedTuple):
    """A setting, or with no name a section's header, and where it is in the text."""

    section: str
    name: str
    value: str | None
    start: int
    end: int

    @property
    def key(self) -> str:
        return f"{self.section}.{self.name}" if self.section else self.name


def _value(process: Process, text: str) -> str:
    pieces, in_quotes, gap = list[str](), False, ""
    for found in _PIECE.finditer(text):
        process.tick()
        piece = found[0]
        if piece[0] in " \t\r" and not in_quotes:
            gap += " " * len(piece) if pieces else ""
            continue
        in_quotes ^= piece == '"'
        meaning = gap + ("" if piece == '"' else _MEANINGS.get(piece, "") if piece[0] == "\\" else piece)
        pieces += [meaning] if meaning else []
        gap = ""
    return "".join(pieces)


def parse_config(process: Process, text: str, path: str) -> Iterator[Line]:
    at, section, size = 0, "", 0
    while (blank := _BLANK.match(text, at)) and (at := blank.end()) < len(text):
        size += 400 + len(section)
        process.afford(size)
        process.tick()
        if found := _SECTION.match(text, at):
            section = found[1].lower() + ("" if found[2] is None else "." + re.sub(r"\\(.)", r"\1", found[2]))
            yield Line(section, "", None, at, found.end())
        elif found := _SETTING.match(text, at):
            value = None if found[2] is None else _value(process, found[2])
            yield Line(section, found[1].lower(), value, at, found.end())
        else:
            raise Fatal(f"bad config line {text.count(chr(10), 0, at) + 1} in file {path}")
        at = found.end()


def canonical_section(section: str) -> str:
    first, dot, rest = section.partition(".")
    return first.lower() + dot + rest


def canonical_key(key: str) -> str:
    """With all but the subsection in lower case."""
    section, _, name = key.rpartition(".")
    return f"{canonical_section(section)}.{name.lower()}"


def check_key(key: str, status: int = 1) -> str:
    section, _, name = key.rpartition(".")
    if not section or not name:
        raise Refused(f"key does not contain {'variable name' if section else 'a section'}: {key}", status)
    if not re.fullmatch(r"[A-Za-z0-9-]++(?:\.[^\n]*+)?", section) or not re.fullmatch(r"[A-Za-z][A-Za-z0-9-]*+", name):
        raise Refused(f"invalid key: {key}")
    return canonical_key(key)


def _escaped(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"')


def _header(section: str) -> str:
    first, dot, rest = section.partition(".")
    if "\n" in section or not re.fullmatch(r"[A-Za-z0-9-]+", first):
        raise Refused(f"invalid section name: {section}", 255)
    return f'[{first} "{_escaped(rest)}"]' if dot else f"[{first}]"


def _setting(key: str, value: str) -> str:
    text = _escaped(value).replace("\n", "\\n").replace("\t", "\\t")
    needs_quotes = value != value.strip(" ") or any(char in value for char in "#;\r")
    return f"\t{key.rpartition('.')[2]} = " + (f'"{text}"\n' if needs_quotes else f"{text}\n")


def _line_start(text: str, at: int) -> int:
    while at and text[at - 1] in " \t":
        at -= 1
    return at


def with_added(text: str, lines: list[Line], key: str, value: str) -> str:
    section = key.rpartition(".")[0]
    last = next((line for line in reversed(lines) if line.section == canonical_section(section)), None)
    at = len(text) if last is None else text.find("\n", last.end - 1) + 1 or len(text)
    if last is not None and any(last.end <= line.start < at for line in lines):  # another header shares its line
        at = last.end
    before = text[:at] + ("\n" if at and text[at - 1] != "\n" else "")
    before += "\n" if before.endswith(("\\\n", "\\\r\n")) else ""  # or the new line would continue the last
    return before + ("" if last else _header(section) + "\n") + _setting(key, value) + text[at:]


def with_replaced(text: str, lines: list[Line], old: list[Line], key: str, value: str | None) -> str:
    """The last of `old` gets the value, and the rest go. So does the header of a section that is left with nothing."""
    gone, spans = set(old), []
    for number, line in enumerate(lines):
        if line in gone:
            start = _line_start(text, line.start)
            gap = "\n" if start and text[start - 1] != "\n" else ""
            spans.append(
                (start, line.end, gap + (_setting(key, value) if value is not None and line == old[-1] else ""))
            )
        elif not line.name and value is None:
            end = number + 1
            while end < len(lines) and lines[end] in gone:
                end += 1
            stop = lines[end].start if end < len(lines) else len(text)
            is_emptied = end > number + 1 and (end == len(lines) or not lines[end].name)
            if is_emptied and not re.search(r"(?m)^[ \t]*+[#;]", text[line.start : stop]):
                spans.append((line.start, _line_start(text, stop), ""))
    return _spliced(text, spans)


def with_section_renamed(text: str, lines: list[Line], old: str, new: str | None) -> str:
    """With no new name, the section is removed."""
    headers, spans = [line for line in lines if not line.name], []
    for line, stop in zip(headers, [*(header.start for header in headers[1:]), len(text)], strict=False):
        if line.section == canonical_section(old):
            spans.append((line.start, stop, "") if new is None else (line.start, line.end, _header(new)))
    return _spliced(text, spans)


def _spliced(text: str, spans: list[tuple[int, int, str]]) -> str:
    pieces, at = [], 0
    for start, end, replacement in spans:
        if start >= at:
            pieces += [text[at:start], replacement]
            at = end
    return "".join([*pieces, text[at:]])
