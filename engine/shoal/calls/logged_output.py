"""One stream's output as redacted text for the log, however the writes cut it up."""

from __future__ import annotations

from codecs import getincrementaldecoder
from threading import Lock

from shoal.kernel.redaction import MARGIN, OPEN_KEY, Redactor
from shoal.text.codec import encode

LOGGED_CHARACTERS = 1 << 16
_HEAD, _TAIL = 4 * (LOGGED_CHARACTERS + MARGIN), 8 * MARGIN


class LoggedOutput:
    """An unfinished line is held back, since the rest of a secret may come with the next write."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._decoder = getincrementaldecoder("utf-8")("surrogateescape")
        self._lock = Lock()
        self._before = ""  # logged already, and needed to understand what follows
        self._held = ""
        self._size = 0

    def add(self, data: bytes, *, last: bool = False) -> tuple[int, str] | None:
        """The bytes written since the last answer, and the text that can now be logged. None while there is none."""
        self._redactor.catch_up()  # now, since the variable may be gone when its line ends
        with self._lock:
            self._size += len(data)
            if len(data) > _HEAD + _TAIL:  # the middle would not be logged
                data = data[:_HEAD] + data[-_TAIL:]
            start, text = len(self._before), self._before + self._held + self._decoder.decode(data, last)
            end = len(text) if last else max(text.rfind("\n") + 1, start)
            if len(text) - end > 2 * MARGIN:
                end = len(text) - MARGIN
            self._held = text[end:]
            if end == start:
                return None
            self._before = _context(text[max(end - _TAIL, 0) : end])
            size, self._size = self._size, 0
        shown = self._redactor.data(text, start, min(end, start + LOGGED_CHARACTERS))
        return size, encode(shown).decode("utf-8", "replace")


def _context(logged: str) -> str:
    """The first line of a private key that has not ended, and the part of a line that has not."""
    key = OPEN_KEY.search(logged)
    return (f"{key[1]}\n" if key else "") + logged.rpartition("\n")[2][-MARGIN:]
