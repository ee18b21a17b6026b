"""Hiding secrets in what is traced and logged. It goes by names and well-known shapes, so it is best effort."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

HIDDEN = "[REDACTED]"
_MOST_SECRETS = 256

_WORD = r"(?:secret|token|passw(?:or)?d|passphrase|credential|api[-_]?key|access[-_]?key|private[-_]?key|authorization)"
_SHORT = r"(?<![a-z])(?:key|auth|pass|sig|signature|cookie|session)(?![a-z])"
SECRET_NAME = re.compile(f"{_WORD}|{_SHORT}", re.IGNORECASE)
_VALUE = r"""(?P<value>"[^"\n]*"|'[^'\n]*'|[^\s&;,"']+)"""
_PATTERNS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"""(?:authorization|cookie|x-[\w-]{0,40}(?:key|token|auth|secret)[\w-]{0,40})\s?:\s*(?P<value>[^\n"']+)""",
        rf"""(?:{_WORD}[\w-]{{0,40}}|{_SHORT})["']?\s?[=:]\s?{_VALUE}""",
        rf"--[\w-]{{0,40}}{_WORD}\s+{_VALUE}",
        r"""\s(?:-u|--user)[ =]?["']?[^\s:]{0,200}:(?P<value>[^\s"']+)""",
        r"\bbearer\s+(?P<value>[\w.~+/=-]{6,})",
        r"://(?P<value>[^/\s@]{1,2000})@",
        r"\b(?P<value>(?:sk|pk|rk)[-_][\w-]{16,}|gh[pousr]_\w{20,}|github_pat_\w{20,}|xox[abprs]-[\w-]{10,}"
        r"|(?-i:AKIA[0-9A-Z]{16})|(?-i:eyJ)[\w-]{8,2000}\.[\w-]{8,4000}\.[\w-]+)",
    )
]


class Redactor:
    """Once it has seen a value under a secret name, it hides that value wherever else it turns up."""

    def __init__(self) -> None:
        self._secrets: set[str] = set()
        self._last_env: Mapping[str, str] | None = None

    def learn(self, env: Mapping[str, str]) -> None:
        if env and env is not self._last_env:
            self._last_env = env
            for name, value in env.items():
                if SECRET_NAME.search(name):
                    self._remember(value)

    def _remember(self, value: str) -> None:
        value = value.strip("\"'")
        if 4 <= len(value) <= 4096 and len(self._secrets) < _MOST_SECRETS and "$" not in value and value != HIDDEN:
            self._secrets.add(value)

    def _hide(self, match: re.Match[str]) -> str:
        self._remember(match["value"])
        start, end = (position - match.start() for position in match.span("value"))
        return match[0][:start] + HIDDEN + match[0][end:]

    def text(self, text: str) -> str:
        for pattern in _PATTERNS:
            text = pattern.sub(self._hide, text)
        for secret in sorted(self._secrets, key=len, reverse=True):
            text = text.replace(secret, HIDDEN)
        return text

    def argv(self, argv: Sequence[str]) -> list[str]:
        words = []
        for previous, word in zip(["", *argv], argv, strict=False):
            if previous.startswith("--") and "=" not in previous and SECRET_NAME.search(previous):
                self._remember(word)
                word = HIDDEN
            elif previous in ("-u", "--user", "-U") and ":" in word:
                word = f"{word.partition(':')[0]}:{HIDDEN}"
            elif previous == "-b" and "=" in word:
                word = HIDDEN
            words.append(self.text(word))
        return words
