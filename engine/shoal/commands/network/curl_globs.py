"""curl's sets and ranges in a URL: `{a,b}`, `[1-10]` and `[a-z:2]`."""

import re
from collections.abc import Callable, Iterator
from math import prod

from shoal.commands.kit import Failure

_PIECE = re.compile(
    r"(?P<plain>(?:\\[][{}]|\[\]|\[[0-9a-fA-F.]*+:[0-9a-fA-F.]*+:[0-9a-fA-F:.]*+(?:%\w++)?\]|[^][{}])++)"
    r"|\{(?P<set>(?:\\.|[^][{}\\])++)\}"
    r"|\[(?P<first>[0-9]{1,18}|[a-zA-Z])-(?P<last>[0-9]{1,18}|[a-zA-Z])(?::(?P<step>[0-9]{1,18}))?\]"
)
_MOST_GLOBS = 100
_Choices = tuple[int, Callable[[int], str]]
"""How many there are, and each by its number."""


def _choices(found: re.Match[str]) -> _Choices | None:
    if found["set"]:
        words = [re.sub(r"\\(.)", r"\1", word) for word in re.findall(r",((?:\\.|[^,\\])*+)", "," + found["set"])]
        return len(words), words.__getitem__
    first, last, step = found["first"], found["last"], int(found["step"] or 1)
    if first.isdigit() != last.isdigit() or not step:
        return None
    if first.isdigit():
        numbers, width = range(int(first), int(last) + 1, step), len(first) if first[0] == "0" else 0
        return (len(numbers), lambda at: f"{numbers[at]:0{width}}") if numbers else None
    letters = range(ord(first), ord(last) + 1, step)
    return (len(letters), lambda at: chr(letters[at])) if letters and first.islower() == last.islower() else None


def expanded(url: str) -> Iterator[tuple[str, list[str]]]:
    """Each URL, with what each set or range stood for."""
    texts, globs, at = [""], list[_Choices](), 0
    while at < len(url):
        found = _PIECE.match(url, at)
        if found and found["plain"]:
            texts[-1] = re.sub(r"\\([][{}])", r"\1", found[0])
        elif found and (choices := _choices(found)) and len(globs) < _MOST_GLOBS:
            globs.append(choices)
            texts.append("")
        else:
            what = "range" if url[at] == "[" else "brace or bracket"
            raise Failure(f"(3) bad {what} in URL position {at + 1}; -g takes them as they are:\n{url}", 3)
        at = found.end()
    for number in range(prod(count for count, _ in globs)):
        chosen: list[str] = []
        left = number
        for count, choice in reversed(globs):
            left, index = divmod(left, count)
            chosen.insert(0, choice(index))
        yield "".join(text + word for text, word in zip(texts, [*chosen, ""], strict=True)), chosen


def numbered(name: str, chosen: list[str]) -> str:
    """An output's name, in which #1 is what the first set or range stood for."""

    def word(found: re.Match[str]) -> str:
        return chosen[int(found[1]) - 1][:4096] if 0 < int(found[1]) <= len(chosen) else found[0]

    return re.sub("#([0-9]{1,9})", word, name[:4096]) + name[4096:]
