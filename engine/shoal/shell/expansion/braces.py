"""Brace expansion. As in bash it works on a word's text, and each result is then read as a word of its own."""

from __future__ import annotations

import re
from collections.abc import Callable

from shoal.shell.expansion.pieces import FIELD_COST, Fields
from shoal.shell.interpreter import Shell
from shoal_grammar import ParseError, parse_word, skip_quoting
from shoal_grammar.nodes import Literal, Word

Plain = Callable[[list[Word]], Fields]  # compiles words in which braces mean nothing
_NUMBER = r"([-+]?[0-9]{1,19})"
_SEQUENCE = rf"{_NUMBER}\.\.{_NUMBER}(?:\.\.{_NUMBER})?|([A-Za-z])\.\.([A-Za-z])(?:\.\.{_NUMBER})?"
_NEEDS_PARSING = r"""[$`'"\\*?\[(~]"""
_MOST_REMEMBERED = 64
_MAX_NESTING = 100


def compile_braces(word: Word, compile_words: Plain) -> Fields:
    unexpanded = compile_words([word])
    remembered: list[Fields] = []

    def fields(shell: Shell) -> list[str]:
        if "braceexpand" not in shell.options:
            return unexpanded(shell)
        if remembered:
            return remembered[0](shell)
        texts = _Expander(shell, word.text).expand(0, len(word.text), 0)
        if texts == [word.text]:
            remembered.append(unexpanded)
        elif len(texts) <= _MOST_REMEMBERED and len(word.text) < 200:
            remembered.append(compile_words([_reread(shell, text) for text in texts if text]))
        else:
            return _expand_many(shell, word, texts, compile_words)
        return remembered[0](shell)

    return fields


def _reread(shell: Shell, text: str) -> Word:
    try:
        return parse_word(text, shell.parse_progress, shell.current.line)
    except ParseError:
        if not text.endswith("`"):  # A range of letters can hold a backquote.
            raise shell.abort(f'bad substitution: no closing "`" in {text[text.find("`") :]}') from None
        return Word((Literal(text),), text)


def _expand_many(shell: Shell, word: Word, texts: list[str], compile_words: Plain) -> list[str]:
    if not re.search(_NEEDS_PARSING, word.text) and not re.search(r"[A-Z]\.\.[a-z]|[a-z]\.\.[A-Z]", word.text):
        return list(filter(None, texts))
    fields: list[str] = []
    for text in filter(None, texts):
        shell.process.tick()
        more = compile_words([_reread(shell, text)])(shell)
        shell.process.afford((len(fields) + len(more)) * (FIELD_COST + sum(map(len, more[:1]))))
        fields += more
    return fields


class _Expander:
    def __init__(self, shell: Shell, text: str) -> None:
        self._shell = shell
        self._text = text
        self._groups: dict[int, list[int]] = {}  # From each `{` to its commas and its `}`.
        opened: list[list[int]] = []
        for position in skip_quoting(text, "{,}", shell.parse_progress):
            if text[position] == "{":
                opened.append([position])
            elif opened:
                opened[-1].append(position)
                if text[position] == "}":
                    self._close(opened)

    def _close(self, opened: list[list[int]]) -> None:
        start, *marks = opened[-1]
        # A group with no comma yet goes on to a later `}` if there is nothing else that this one could close.
        stays_open = len(opened) == 1 and len(marks) == 1 and ".." not in self._text[start : marks[0]]
        if stays_open and (start or marks[0] > 1):
            opened[-1].pop()
        else:
            self._groups[start] = marks
            opened.pop()

    def expand(self, start: int, end: int, depth: int) -> list[str]:
        results = [""]
        position = literal_start = start
        while (position := self._text.find("{", position, end)) >= 0:
            self._shell.process.tick()
            marks = self._groups.get(position)
            choices = self._choices(position, marks, depth) if marks and marks[-1] < end else None
            if marks is None or choices is None:
                position += 1
                continue
            results = self._product(self._product(results, [self._text[literal_start:position]]), choices)
            position = literal_start = marks[-1] + 1
        return self._product(results, [self._text[literal_start:end]])

    def _choices(self, start: int, marks: list[int], depth: int) -> list[str] | None:
        if len(marks) == 1:
            return self._sequence(self._text[start + 1 : min(marks[0], start + 80)])
        if depth > _MAX_NESTING:
            raise self._shell.abort(f"braces are nested more than {_MAX_NESTING} deep")
        choices = []
        for before, after in zip([start, *marks], marks, strict=False):
            choices += self.expand(before + 1, after, depth + 1)
        return choices

    def _product(self, heads: list[str], tails: list[str]) -> list[str]:
        if tails == [""] or heads == [""]:
            return heads if tails == [""] else tails
        size = sum(map(len, heads)) * len(tails) + sum(map(len, tails)) * len(heads)
        self._shell.spend(size * (1 if self._text.isascii() else 4) + FIELD_COST * len(heads) * len(tails))
        results = []
        for head in heads:
            self._shell.process.tick()
            results += [head + tail for tail in tails]
        return results

    def _sequence(self, text: str) -> list[str] | None:
        match = re.fullmatch(_SEQUENCE, text)
        if match is None:
            return None
        first, last = (int(match[1]), int(match[2])) if match[1] else (ord(match[4]), ord(match[5]))
        step = abs(int(match[3] or match[6] or 1)) or 1
        if max(abs(first), abs(last), step) >= 1 << 63:
            return None
        self._shell.spend((abs(last - first) // step + 1) * (FIELD_COST + len(text) // 2))
        numbers = range(first, last + 1, step) if first <= last else range(first, last - 1, -step)
        if not match[1]:
            return ["''" if number == 92 else chr(number) for number in numbers]
        is_padded = any(re.match(r"-?0.", bound) for bound in (match[1], match[2]))
        spell = f"%0{max(len(match[1]), len(match[2]))}d".__mod__ if is_padded else str
        results: list[str] = []
        while batch := numbers[len(results) : len(results) + 50_000]:
            self._shell.process.tick()
            results += map(spell, batch)
        return results
