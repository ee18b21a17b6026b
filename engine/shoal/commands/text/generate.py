"""Commands that make lines: seq, yes and shuf."""

import math
import re
from collections.abc import Iterator
from itertools import count, islice
from typing import Annotated

from shoal.commands.kit import (
    Failure,
    Operands,
    Option,
    UsageError,
    check_operands,
    command,
    curly,
    encode,
    natural,
    open_source,
    write_pieces,
)
from shoal.kernel import Process
from shoal.text.directives import Directive, amount, scan

_NUMBER = r"\s*([-+]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:[eE]([-+]?\d{1,3}))?"


def _decimal(text: str) -> tuple[int, int]:
    """The digits of a number, and how many of them come after the point."""
    if text.isascii() and text.isdigit() and len(text) < 1000:
        return int(text), 0
    if re.fullmatch("[-+]?0[xX][0-9a-fA-F]{1,500}", text):
        return int(text, 16), 0
    if text.lower().lstrip("+-") in ("inf", "infinity"):
        return (-1 if text[0] == "-" else 1) * 10**300, 0
    if len(text) > 1000 or not (found := re.fullmatch(_NUMBER, text, re.ASCII)):
        raise UsageError(f"invalid floating point argument: {curly(text)}")
    sign, whole, fraction, exponent = found.groups("")
    places = len(fraction) - int(exponent or 0)
    return int(sign + whole + fraction) * 10 ** max(-places, 0), max(places, 0)


def _checked_format(process: Process, form: str) -> str:
    found = [each for each in scan(form, "L?+.?", process.tick) if isinstance(each, Directive) and each.text != "%%"]
    if not found:
        raise Failure(f"format {curly(form)} has no % directive")
    if not (letter := found[0].conversion.removeprefix("L")) or letter not in "eEfFgG":
        raise Failure(f"format {curly(form)} " + (f"has unknown %{letter} directive" if letter else "ends in %"))
    if len(found) > 1:
        raise Failure(f"format {curly(form)} has too many % directives")
    process.afford(3 * (amount(found[0].width) + amount(found[0].precision)))
    return form.replace(found[0].text, found[0].text.replace("'", ""))


def _fixed(number: int, scale: int, places: int) -> str:
    digits = str(abs(number) // 10 ** (scale - places)).zfill(places + 1)
    return ("-" if number < 0 else "") + (f"{digits[:-places]}.{digits[-places:]}" if places else digits)


def _protect_negatives(words: list[str]) -> list[str]:
    for at, word in enumerate(words):
        if at and words[at - 1] in ("-s", "-f", "-ws", "--separator", "--format"):
            continue
        if word == "--" or word[:1] != "-":
            break
        if word[1:2] in tuple("0123456789."):
            return [*words[:at], "--", *words[at:]]
    return words


@command(
    "seq",
    "Print a sequence of numbers.",
    "[OPTION]... [FIRST [STEP]] LAST",
    permute=False,
    rewrite=_protect_negatives,
    effect="neutral",
)
def seq(
    process: Process,
    operands: Operands,
    form: Annotated[str | None, Option("-f", "--format", help="a printf format for one float")] = None,
    separator: Annotated[str, Option("-s", "--separator")] = "\n",
    equal_width: Annotated[bool, Option("-w", "--equal-width")] = False,
) -> int:
    check_operands(operands, 1, 3)
    if form is not None and equal_width:
        raise UsageError("format string may not be specified when printing equal width strings")
    texts = [operands[0] if len(operands) > 1 else "1", operands[1] if len(operands) > 2 else "1", operands[-1]]
    parsed = [_decimal(text) for text in texts]
    scale, places = max(each for _, each in parsed), max(parsed[0][1], parsed[1][1])
    first, step, last = (digits * 10 ** (scale - each) for digits, each in parsed)
    if not step:
        raise UsageError(f"invalid Zero increment value: {curly(texts[1])}")
    numbers = range(first, last + (1 if step > 0 else -1), step)
    items: Iterator[str] = (_fixed(number, scale, places) for number in numbers) if scale else map(str, numbers)
    if form is not None:
        checked = _checked_format(process, form)
        items = (checked % (number / 10**scale) for number in numbers)
    elif equal_width:
        ends = [(text.lstrip("+").partition(".")[0], text) for text in (texts[0], texts[2])]
        typed = [len(whole) + places + bool(places) for whole, text in ends if not text.strip("-+.0123456789")]
        width = max(len(_fixed(first, scale, places)), len(_fixed(last, scale, places)), *typed)
        items = (item.zfill(width) for item in items)
    if (text := next(items, None)) is not None:
        batch = (1 << 16) // (len(text) + len(separator) + 4) + 1
        text = separator.join([text, *islice(items, batch)])
        while following := list(islice(items, batch)):
            process.stdout.write(encode(text + separator))
            text = separator.join(following)
        process.stdout.write(encode(text + "\n"))
    return 0


@command("yes", "Print a line for ever.", "[STRING]...", effect="neutral")
def yes(process: Process, words: Operands) -> int:
    line = encode(" ".join(words or ["y"]) + "\n")
    block = line * math.ceil(32768 / len(line))
    while True:
        process.stdout.write(block)


def _span(text: str) -> range:
    low, _, high = text.partition("-")
    if natural(high) + 1 < natural(low):
        raise ValueError(text)
    return range(natural(low), min(natural(high) + 1, 2**63 - 1))


@command("shuf", "Print lines in random order.", "[OPTION]... [FILE]", effect="depends")
def shuf(
    process: Process,
    operands: Operands,
    echo: Annotated[bool, Option("-e", "--echo", help="the operands are the lines")] = False,
    input_range: Annotated[
        range | None, Option("-i", "--input-range", parse=_span, invalid="invalid input range")
    ] = None,
    head_count: Annotated[int | None, Option("-n", "--head-count", invalid="invalid line count")] = None,
    output: Annotated[str | None, Option("-o", "--output")] = None,
    random_source: Annotated[str | None, Option("--random-source")] = None,
    repeat: Annotated[bool, Option("-r", "--repeat")] = False,
    newline: Annotated[bytes, Option("-z", "--zero-terminated", const=b"\0", help="lines end in NUL")] = b"\n",
) -> int:
    from random import Random

    if echo and input_range is not None:
        raise UsageError("cannot combine -e and -i options")
    check_operands(operands, 0, None if echo else int(input_range is None))
    random = Random(random_source and open_source(process, random_source).stream.read_exactly(64))
    lines = [encode(word) for word in operands]
    if not echo and input_range is None:
        lines = open_source(process, operands[0] if operands else "-").all_lines(newline)
    total = len(lines if input_range is None else input_range)
    if repeat and not total and head_count != 0:
        raise Failure("no lines to repeat")

    def picks() -> Iterator[int]:
        """Fisher and Yates's shuffle, keeping only the places that have changed."""
        moved: dict[int, int] = {}
        for done in count() if repeat else range(total):
            pick = random.randrange(0 if repeat else done, total)
            yield moved.get(pick, pick)
            if not repeat:
                moved[pick] = moved.pop(done, done)
                process.reserve(100)

    chosen = (lines[at] if input_range is None else b"%d" % input_range[at] for at in islice(picks(), head_count))
    write_pieces(
        process.stdout if output is None else process.fs.open(output, "w"), (line + newline for line in chosen)
    )
    return 0
