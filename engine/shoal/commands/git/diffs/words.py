"""`--word-diff`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from shoal.commands.git.diffs.lines import Lines, line_changes
from shoal.commands.git.diffs.settings import DiffSettings
from shoal.commands.git.errors import Refused
from shoal.commands.git.matching import regex
from shoal.commands.git.repository import Repository
from shoal.text import pacing
from shoal.text.codec import decode, encode

# For each style: what goes around kept, removed and added text, and what stands for a line's end.
_STYLES = {
    "plain": ("{}", "[-{}-]", "{{+{}+}}", "\n"),
    "porcelain": (" {}\n", "-{}\n", "+{}\n", "~\n"),
    "color": ("{}", "{}", "{}", "\n"),
}
_KEPT, _REMOVED, _ADDED = range(3)


class WordDiff:
    def __init__(self, repo: Repository, settings: DiffSettings) -> None:
        given = settings.given
        self._git, self._process, self._paint = repo.git, repo.process, settings.paint
        name = "color" if "color-words" in given else given.text("word-diff") or "plain"
        if name not in _STYLES:
            raise Refused(f"bad --word-diff argument: {name}", 129)
        self._style = _STYLES[name]
        source = given.text("word-diff-regex") or given.text("color-words") or repo.config.text("diff.wordregex")
        self._pattern = regex(repo.git, source) if source else None

    def _spans(self, text: str) -> list[tuple[int, int]]:
        found = self._pattern.matches(self._process, text) if self._pattern else re.finditer(r"\S++", text, re.ASCII)
        return list(pacing.paced(self._process, (each.span() for each in found if each[0]), 400))

    def _styled(self, role: int, text: str) -> bytes:
        form, color = self._style[role], ("", "red", "green")[role]
        pieces = [
            line and (self._paint(color, form.format(line)) if color else form.format(line))
            for line in text.split("\n")
        ]
        return encode(self._style[3].join(pieces))

    def context(self, lines: Lines) -> Iterator[bytes]:
        for line in lines:
            text = decode(line).removesuffix("\n")
            yield encode(self._style[_KEPT].format(self._paint("", text) if text else "") + self._style[3])

    def changed(self, removed: Lines, added: Lines) -> Iterator[bytes]:
        old, new = (
            self._git.decoded(b"".join(lines)).removesuffix("\n") + "\n" if lines else "" for lines in (removed, added)
        )
        if not new:
            yield self._styled(_REMOVED, old)
            return
        before, after, at = self._spans(old), self._spans(new), 0
        words = ([encode(text[start:end]) for start, end in spans] for text, spans in ((old, before), (new, after)))
        for change in line_changes(self._process, next(words), next(words), by_indent=False):
            start = end = after[change.new - 1][1] if change.new else 0
            if change.new < change.new_end:
                start, end = after[change.new][0], after[change.new_end - 1][1]
            yield self._styled(_KEPT, new[at:start])
            if change.old < change.old_end:
                yield self._styled(_REMOVED, old[before[change.old][0] : before[change.old_end - 1][1]])
            yield self._styled(_ADDED, new[start:end])
            at = end
        yield self._styled(_KEPT, new[at:])
