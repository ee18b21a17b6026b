"""look."""

from bisect import bisect_left
from typing import Annotated

from shoal.commands.kit import Operands, Option, UsageError, command, encode, open_source
from shoal.kernel import Process

_NOT_IN_WORDS = bytes(byte for byte in range(256) if not bytes([byte]).isalnum() and byte not in b" \t")


@command(
    "look",
    "Print the lines of a sorted file that begin with a string.",
    "[OPTION]... STRING [FILE]",
    effect="reads",
    short="hV",
)
def look(
    process: Process,
    operands: Operands,
    dictionary: Annotated[bool, Option("-d", "--alphanum", help="compare only letters, digits and blanks")] = False,
    ignore_case: Annotated[bool, Option("-f", "--ignore-case")] = False,
    terminator: Annotated[str, Option("-t", "--terminate", help="the string ends with this character")] = "",
) -> int:
    if len(operands) not in (1, 2):
        raise UsageError("bad usage")
    if len(operands) == 1:
        operands.append(process.env.get("WORDLIST") or "/usr/share/dict/words")
        dictionary = ignore_case = True
    string, name = operands
    if terminator:
        string = "".join(string.partition(terminator[0])[:2])

    def folded(text: bytes) -> bytes:
        text = text.translate(None, _NOT_IN_WORDS) if dictionary else text
        return text.lower() if ignore_case else text

    wanted = folded(encode(string))
    data = open_source(process, name, "{2}", "{2}").whole()
    process.afford(3 * len(data))

    def line_at(offset: int) -> bytes:
        return data[data.rfind(b"\n", 0, offset) + 1 : data.find(b"\n", offset) + 1 or len(data)]

    def beginning(offset: int) -> bytes:
        process.tick()
        return folded(line_at(offset).removesuffix(b"\n"))[: len(wanted)]

    start = end = bisect_left(range(len(data)), wanted, key=beginning)
    while end < len(data) and beginning(end) == wanted:
        end = data.find(b"\n", end) + 1 or len(data)
    process.stdout.write(data[start:end])
    return int(start == end)
