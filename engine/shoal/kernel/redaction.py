"""Hiding secrets in what is traced and logged. It goes by names and well-known shapes, so it is best effort."""

from __future__ import annotations

import json
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from time import thread_time
from urllib.parse import quote, quote_plus

from shoal.text.codec import encode
from shoal.text.quoting import ansi_c_quote, backslash_quote, backslashed

HIDDEN = "[REDACTED]"
# How far past a cut the text is read, to find a secret that lies across it. Longer secrets are known by their pieces.
MARGIN = 2048
# The script chooses the secrets as well as the text, so each has a bound. Text that takes too long is hidden whole.
MOST_VARIABLES, _MOST_OF_VARIABLES, _MOST_OF_TEXT = 4096, 4096, 256
_SHORTEST, _LONGEST, _MOST_SECONDS = 4, 1 << 16, 0.1
_SHORT_TEXT = 256

_WORD = r"(?:secret|token|passw(?:or)?d|passphrase|credential|api[-_]?key|access[-_]?key|private[-_]?key|authorization)"
_SHORT = r"(?<![a-z])(?:key|auth|pass|sig|signature|cookie|session)(?![a-z])"
SECRET_NAME = re.compile(f"{_WORD}|{_SHORT}", re.IGNORECASE)
_NAME = rf"(?:{_WORD}[\w-]{{0,40}}+|{_SHORT})"
_QUOTED = r"""(?:"(?:[^"\\\0]|\\.)*+"|\$'(?:[^'\\\0]|\\.)*+'|'[^'\0]*+')"""
# One word of bash or JSON; or a quote that is never closed; or all up to a blank or a URL's next parameter.
_VALUE = (
    rf"""(?P<value>{_QUOTED}(?:\\.|{_QUOTED}|[^\s\0,;&|)}}\]"'])*+|["'][^\n\0]++"""
    r"|(?:\\.|(?!&[\w.-]{1,40}=)[^\s\0])++)"
)
_KEY_START = "-----BEGIN[ \0](?:[A-Z]{1,20}[ \0]){0,2}PRIVATE[ \0]KEY(?:[ \0]BLOCK)?-----"
OPEN_KEY = re.compile(f"({_KEY_START})(?:(?!-----).)*+\\Z", re.DOTALL)


class _Shape:
    """A pattern that is linear in the text. Most text has none of its `clues`, and those are far quicker to seek."""

    def __init__(self, pattern: str, clues: str = "secret token pass credential key auth sig cookie session") -> None:
        self._pattern, self.clues = re.compile(pattern, re.IGNORECASE | re.MULTILINE), clues.split()

    def find(self, text: str, folded: str) -> Iterable[re.Match[str]]:
        return self._pattern.finditer(text) if any(map(folded.__contains__, self.clues)) else ()


# A NUL stands between the words of a command.
_IN_SCRIPTS = [
    _Shape(
        r"(?:authorization|cookie|(?<![\w-])x-[\w-]{0,40}?(?:key|token|auth|secret)[\w-]{0,40}+)[ \t]*+:[ \t]*+"
        r"""(?P<value>[^\n\0"']+)""",
        "authorization cookie x-",
    ),
    _Shape(rf"""{_NAME}(?:\\?["'])?[ \t]*+[=:][ \t\0]*+{_VALUE}"""),
    _Shape(rf"(?<![\w-])--[\w-]{{0,40}}?(?:{_WORD}|{_SHORT})[ \t]++{_VALUE}", "--"),
    _Shape(r"""[\s\0](?:-u|--user)[ =\0]?["']?[^\s\0:]{0,200}+:(?P<value>[^\s\0"']+)""", "-u"),
    _Shape(r"\bbearer[\s\0]++(?P<value>[\w.~+/=-]{6,})", "bearer"),
    _Shape(r"://(?P<value>[^/\s\0]{1,2000})@", "://"),
    _Shape(
        r"\b(?P<value>(?:sk|pk|rk)[-_][\w-]{16,}|gh[pousr]_\w{20,}|github_pat_\w{20,}|xox[abprs]-[\w-]{10,}"
        r"|(?-i:AKIA[0-9A-Z]{16})|(?-i:eyJ)[\w.-]{24,})",
        "k- k_ gh github_ xox akia eyj",
    ),
    _Shape(rf"{_KEY_START}[\s\0]*+(?P<value>(?s:(?!-----).)++)", "-----"),
]
# Where nothing is quoted, a value may hold any character: it runs to the end of its line, or of its word.
_SETTING = rf"[\w.-]{{0,80}}?{_NAME}[ \t]*+[=:][ \t]*+"
_IN_DATA = [*_IN_SCRIPTS, _Shape(rf"(?:^|(?<=\0))[ \t]*+(?:export )?{_SETTING}(?P<value>[^\r\n\0]+)")]
_IN_COMMANDS = [
    *_IN_SCRIPTS,
    _Shape(rf"\0{_SETTING}(?P<value>[^\0]+)"),
    _Shape(rf"\0--[\w-]{{0,40}}?{_NAME}[\w-]{{0,40}}+\0(?P<value>[^\0]+)", "--"),
    _Shape(r"\0(?:-u|--user)\0[^\0:]*+:(?P<value>[^\0]+)", "-u"),
    _Shape(r"\0-b\0(?P<value>[^\0=]*+=[^\0]*)", "-b"),
]
_CLUE_IN_COMMANDS = re.compile("|".join(sorted({re.escape(clue) for shape in _IN_COMMANDS for clue in shape.clues})))
_FIRST_TOKEN = re.compile(r"""[^\s&;,|)"']*""")

Span = tuple[int, int]


class Redactor:
    """Once it has seen a value under a secret name, it hides that value wherever else it turns up.

    `variables` gives those that the call's shells have at the moment.
    """

    def __init__(self, variables: Callable[[], Iterable[tuple[str, str]]]) -> None:
        self._variables = variables
        self.innocent: set[str] = set()  # names that are not secret, which `variables` may leave out
        self._is_secret = lru_cache(MOST_VARIABLES)(SECRET_NAME.search)
        self._shapeless: set[str] = set()  # short commands in which no shape was found
        self._of_variables: set[str] = set()
        self._of_text: set[str] = set()
        self._learnt: set[int] = set()  # the hashes of values

    def learn(self, variables: Iterable[tuple[str, str]]) -> None:
        for name, value in islice(variables, MOST_VARIABLES):
            if max(len(self._of_variables), len(self._learnt)) >= _MOST_OF_VARIABLES:
                return
            if not self._is_secret(name[-256:]):
                if len(name) <= _SHORT_TEXT and len(self.innocent) < MOST_VARIABLES:
                    self.innocent.add(name)
            elif len(value) >= _SHORTEST and hash(value) not in self._learnt:
                self._learnt.add(hash(value))
                value = value[:_LONGEST]
                words = value.split()  # as `echo $value` shows it
                for text in dict.fromkeys((value, " ".join(words), *words[:256])):
                    _remember(self._of_variables, _forms(text), _MOST_OF_VARIABLES)

    def catch_up(self) -> None:
        if variables := self._variables():
            self.learn(variables)

    def script(self, text: str, most: int) -> str:
        """The first `most` characters of a script."""
        text = text[: most + MARGIN]
        return _shown(text, self._spans(text, _IN_SCRIPTS), 0, most)

    def data(self, text: str, start: int, end: int) -> str:
        """`text[start:end]`. What lies around that is only read."""
        text = text[: end + MARGIN]
        return _shown(text, self._spans(text, _IN_DATA), start, end)

    def words(self, words: Sequence[str], most: int) -> list[str]:
        """The first `most` characters of each word of a command. They are read together, as a secret may be split."""
        if sum(map(len, words), len(words)) <= _SHORT_TEXT <= most and self._is_plain("\0" + "\0".join(words)):
            return list(words)
        words = [word[: most + MARGIN] for word in words]
        text = "\0" + "\0".join(words)
        spans, start, shown = self._spans(text, _IN_COMMANDS), 1, []
        for word in words:
            shown.append(_shown(text, spans, start, start + min(len(word), most)))
            start += len(word) + 1
        return shown

    def _is_plain(self, command: str) -> bool:
        """A quick look at a short command, which is all that most need. If it fails, `_spans` decides."""
        if command not in self._shapeless:
            if _CLUE_IN_COMMANDS.search(folded := command.lower()):
                if any(any(shape.find(command, folded)) for shape in _IN_COMMANDS):
                    return False
            if len(self._shapeless) < _MOST_OF_TEXT:
                self._shapeless.add(command)
        if not self._of_variables and not self._of_text:
            return True
        return not any(map(command.replace("\0", " ").__contains__, (*self._of_variables, *self._of_text)))

    def _spans(self, text: str, shapes: Sequence[_Shape]) -> list[Span]:
        """Where the secrets are, in order and apart. All are found before any is hidden, since they may overlap."""
        spans: list[Span] = []
        folded = text.lower()
        for shape in shapes:
            for match in shape.find(text, folded):
                spans.append(match.span("value"))
                _remember(self._of_text, _readings(match["value"]), _MOST_OF_TEXT)
        give_up = thread_time() + _MOST_SECONDS if len(text) > _SHORT_TEXT else None
        spaced = text.replace("\0", " ")
        for secret in (*self._of_variables, *self._of_text):
            if give_up is not None and thread_time() > give_up:
                return [(0, len(text))]
            start = spaced.find(secret)
            while start >= 0:
                spans.append((start, start + len(secret)))
                start = spaced.find(secret, start + len(secret))
        return _merged(spans)


def _forms(secret: str) -> Iterator[str]:
    """As it is, and as bash, JSON and URLs quote it."""
    yield secret
    if len(secret) >= _SHORTEST and not (secret.isascii() and secret.isalnum()):
        yield from (secret.replace("'", "'\\''"), backslashed(secret, '"$`'), backslash_quote(secret))
        yield ansi_c_quote(secret)[2:-1]
        yield from (json.dumps(secret)[1:-1], json.dumps(secret, ensure_ascii=False)[1:-1])
        yield from (quote(encode(secret), safe=""), quote_plus(encode(secret)))


def _readings(value: str) -> Iterator[str]:
    """What a value that was found in text may stand for. Its end is a guess, so its first token counts too."""
    if not value.lstrip('"').startswith(("$(", "${", HIDDEN)):
        yield (value := value[:MARGIN].strip("\"'"))
        yield from _FIRST_TOKEN.findall(value)[:1]


def _remember(known: set[str], secrets: Iterable[str], most: int) -> None:
    for secret in secrets:
        for start in range(0, len(secret), MARGIN) if len(secret) >= _SHORTEST else ():
            if len(known) >= most:
                return
            known.add(secret[: start + MARGIN][-MARGIN:])


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            start, reached = merged.pop()
            end = max(end, reached)
        merged.append((start, end))
    return merged


def _shown(text: str, spans: Sequence[Span], start: int, end: int) -> str:
    pieces = []
    for index in range(bisect_right(spans, start, key=lambda span: span[1]), len(spans)):
        if max(start, spans[index][0]) >= end:
            break
        pieces += [text[start : spans[index][0]], HIDDEN]
        start = spans[index][1]
    return "".join(pieces) + text[start:end]
