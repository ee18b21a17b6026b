"""JSON to YAML, by feeding events to the library's emitter."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

import yaml

from shoal.commands.kit import Failure, decode, encode
from shoal.commands.yq.loading import DEEPEST
from shoal.commands.yq.scalars import NOTE, STANDARD, as_json
from shoal.kernel import Process
from shoal.text.pacing import interruptibly

_VALUE_COST = 100
_LARGEST_VALUE = 1 << 23  # what one call of the JSON parser takes well under a quarter of a second for


class _Output:
    def __init__(self, process: Process) -> None:
        self._process, self.data = process, bytearray()

    def write(self, text: str) -> None:
        self._process.tick()
        self._process.reserve(2 * len(piece := encode(text)))
        self.data += piece


class _IndentingEmitter(yaml.emitter.Emitter):
    """A list in a mapping is indented like anything else."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


def as_yaml(process: Process, lines: list[bytes], *, width: int | None, indentless: bool, old_grammar: bool) -> bytes:
    """Each line is one JSON value, and becomes a document."""
    output = _Output(process)
    emitter = (yaml.emitter.Emitter if indentless else _IndentingEmitter)(output, width=width, allow_unicode=True)
    emitter.emit(yaml.StreamStartEvent())
    for line in lines:
        emitter.emit(yaml.DocumentStartEvent())
        for event in _events(_parsed(process, line), "", 0, old_grammar):
            process.tick()
            if len(getattr(event, "value", "")) > 1 << 14:
                interruptibly(process, lambda: emitter.emit(event))  # noqa: B023
            else:
                emitter.emit(event)
        emitter.emit(yaml.DocumentEndEvent())
    emitter.emit(yaml.StreamEndEvent())
    return bytes(output.data)


def _parsed(process: Process, line: bytes) -> Any:
    if len(line) > _LARGEST_VALUE:
        raise Failure(f"one document of YAML output may have at most {_LARGEST_VALUE >> 20} MiB as JSON")
    process.afford(8 * len(line) + _VALUE_COST * sum(map(line.count, (b",", b"[", b"{"))))
    try:
        return json.loads(decode(line))
    except ValueError as problem:
        raise Failure(f"Error running jq: JSONDecodeError: {problem}.") from None


def _events(value: Any, note: str, depth: int, old_grammar: bool) -> Iterator[yaml.Event]:
    if depth > DEEPEST:
        raise Failure(f"the result is nested more than {DEEPEST} deep")
    style, _, tag = note.partition(" ")
    if isinstance(value, dict):
        yield yaml.MappingStartEvent(None, tag or None, not tag, flow_style=style == "flow")
        for key, member in value.items():
            if not key.startswith(NOTE):
                yield _scalar(key, "", "", old_grammar)
                yield from _events(member, str(value.get(NOTE + key, "")), depth + 1, old_grammar)
        yield yaml.MappingEndEvent()
    elif isinstance(value, list):
        notes = dict(item.removeprefix(NOTE).partition(" ")[::2] for item in value if _is_note(item))
        yield yaml.SequenceStartEvent(None, tag or None, not tag, flow_style=style == "flow")
        for index, item in enumerate(item for item in value if not _is_note(item)):
            yield from _events(item, notes.get(str(index), ""), depth + 1, old_grammar)
        yield yaml.SequenceEndEvent()
    else:
        yield _scalar(value, style, tag, old_grammar)


def _is_note(item: object) -> bool:
    return isinstance(item, str) and item.startswith(NOTE)


def _scalar(value: object, style: str, tag: str, old_grammar: bool) -> yaml.ScalarEvent:
    if not isinstance(value, str):
        text = json.dumps(value)
        if "e" in text and isinstance(value, float) and "." not in text:
            text = text.replace("e", ".0e")  # or YAML 1.1 would read a string
        return yaml.ScalarEvent(None, None, (True, False), text)
    style = style if style in ("'", '"', "|", ">") else ""
    if tag:
        return yaml.ScalarEvent(None, tag, (False, False), value, style=style)
    mistakable = as_json(value) is not None or value == "<<"
    if old_grammar and len(value) < 1000:
        mistakable |= _OLD_GRAMMAR.resolve(yaml.ScalarNode, value, (True, False)) != STANDARD + "str"
    return yaml.ScalarEvent(None, None, (not mistakable, True), value, style=style)


_OLD_GRAMMAR: Any = yaml.resolver.Resolver()
