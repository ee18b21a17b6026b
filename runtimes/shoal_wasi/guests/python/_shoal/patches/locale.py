"""musl takes any name for a locale, and then formats as C does. glibc refuses one that is not installed."""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_INSTALLED = ("C", "POSIX", "C.UTF-8", "C.utf8", "C.utf-8", "C.UTF8")
_CATEGORIES = ("LC_CTYPE", "LC_NUMERIC", "LC_TIME", "LC_COLLATE", "LC_MONETARY", "LC_MESSAGES")


def patch(locale: "Any") -> None:
    lenient = locale._setlocale

    def setlocale(category: int, name: str | None = None) -> "Any":
        wanted = [part.rpartition("=")[2] for part in name.split(";")] if isinstance(name, str) else []
        if name == "":
            chosen = [each for each in _CATEGORIES if category in (locale.LC_ALL, getattr(locale, each))]
            wanted = [os.getenv("LC_ALL") or os.getenv(each) or os.getenv("LANG") or "C" for each in chosen]
        if not all(each in _INSTALLED for each in wanted):
            raise locale.Error("unsupported locale setting")
        return lenient(category, name)

    locale._setlocale = setlocale
