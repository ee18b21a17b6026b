"""YAML to JSON. The library only parses, and each of its events is ticked and charged here."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from shoal.commands.kit import Failure, Source
from shoal.commands.yq.scalars import NOTE, STANDARD, as_json
from shoal.kernel import BLOCK

DEEPEST = 200
_LARGEST_DOCUMENT = 32 << 20
_ITEM_COST = 150


@dataclass(slots=True)
class _Value:
    """`text` is its JSON. A collection keeps its `members` or `items`, for `<<` to merge."""

    text: str
    note: str = ""
    members: dict[str, str] | None = None
    items: list[_Value] = field(default_factory=list)
    merges: bool = False


class _Input:
    """A file as the parser reads one."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self.name = "<stdin>" if source.name == "-" else source.name

    def read(self, count: int = BLOCK, /) -> bytes:
        data = self._source.read(count)
        self._source.process.reserve(3 * len(data))
        return data


def documents(source: Source, with_notes: bool) -> Iterator[str]:
    """Each as one line of JSON."""
    process = source.process
    events = yaml.parse(_Input(source), Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    try:
        for event in events:
            if isinstance(event, yaml.DocumentStartEvent):
                reserved = process.reserved
                yield _Document(source, events, with_notes).value(next(events), 0).text
                process.release(process.reserved - reserved)
    except yaml.YAMLError as problem:
        raise Failure(f"Error running jq: {type(problem).__name__}: {problem}.") from None


class _Document:
    def __init__(self, source: Source, events: Iterator[Any], with_notes: bool) -> None:
        self._process, self._events, self._with_notes = source.process, events, with_notes
        self._anchors: dict[str, _Value] = {}

    def value(self, event: Any, depth: int) -> _Value:
        self._process.tick()
        self._process.reserve(_ITEM_COST)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._invalid(f"found undefined alias {event.anchor!r}", event)
            return self._anchors[event.anchor or ""]
        if depth > DEEPEST:
            raise self._invalid(f"nested more than {DEEPEST} deep", event)
        if isinstance(event, yaml.ScalarEvent):
            value, style = self._scalar(event), event.style or ""
        else:
            is_list = isinstance(event, yaml.SequenceStartEvent)
            items = []
            while not isinstance(inner := next(self._events), yaml.CollectionEndEvent):
                items.append(self.value(inner, depth + 1))
            value = self._sequence(items) if is_list else self._mapping(items, event)
            style = "flow" if event.flow_style else ""
        tag = event.tag if event.tag and event.tag != "!" and not event.tag.startswith(STANDARD) else ""
        if self._with_notes and (style or tag):
            value.note = f"{style} {tag}"
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _invalid(self, problem: str, event: Any) -> yaml.YAMLError:
        return yaml.composer.ComposerError(None, None, problem, event.start_mark)

    def _scalar(self, event: Any) -> _Value:
        text, is_plain = event.value, not event.style and event.tag is None
        typed = event.tag in (f"{STANDARD}{name}" for name in ("int", "float", "bool", "null"))
        if (is_plain or typed) and (known := as_json(text)):
            return _Value(known)
        self._process.afford(len(text) * (2 if len(text) > 4096 and text.isascii() and text.isprintable() else 12))
        self._process.reserve(len(quoted := json.dumps(text)))
        return _Value(quoted, merges=is_plain and text == "<<")

    def _joined(self, brackets: str, parts: list[str]) -> str:
        self._check_size(size := sum(map(len, parts)) + len(parts))
        self._process.reserve(size)
        return f"{brackets[0]}{','.join(parts)}{brackets[1]}"

    def _check_size(self, size: int) -> None:
        if size > _LARGEST_DOCUMENT:
            raise Failure(
                f"a document may have at most {_LARGEST_DOCUMENT >> 20} MiB as JSON, with its aliases expanded"
            )
        self._process.afford(2 * size)

    def _sequence(self, items: list[_Value]) -> _Value:
        notes = [json.dumps(f"{NOTE}{index} {item.note}") for index, item in enumerate(items) if item.note]
        return _Value(self._joined("[]", [item.text for item in items] + notes), items=items)

    def _mapping(self, items: list[_Value], event: Any) -> _Value:
        merged: dict[str, str] = {}
        members: dict[str, str] = {}
        for key, value in zip(items[::2], items[1::2], strict=True):
            self._process.tick()
            if key.merges:
                for other in reversed(value.items if value.text.startswith("[") else [value]):
                    if other.members is None:
                        raise self._invalid("expected a mapping or list of mappings for merging", event)
                    self._process.tick()
                    self._process.reserve(_ITEM_COST * len(other.members))
                    merged |= other.members
                continue
            if key.text.startswith(("[", "{")):
                raise self._invalid("found a key that is not a scalar", event)
            name = key.text if key.text.startswith('"') else f'"{key.text}"'
            members[name] = value.text
            if value.note:
                members[f'"{NOTE}{name[1:]}'] = json.dumps(value.note)
        members = merged | members
        self._check_size(sum(map(len, members)) + sum(map(len, members.values())))
        return _Value(self._joined("{}", [f"{name}:{text}" for name, text in members.items()]), members=members)
