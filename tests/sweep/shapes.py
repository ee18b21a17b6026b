"""The texts that the sweep gives to commands, each made to a size in bytes."""

import random
from itertools import count

MB = 1_000_000
WORD_BYTES = 131_000  # just under the longest argument that the option parser takes
OPERAND_BYTES = 4 * MB  # just under the default of Limits.argument_bytes
BUILTIN_BYTES = 12 * MB  # a builtin's arguments have no limit but memory


def run_of(unit, head="", tail=""):
    unit, head, tail = (text.encode("utf-8", "surrogateescape") for text in (unit, head, tail))
    return lambda size: head + unit * (size // len(unit)) + tail


def numbered(form, scatter=1):
    def make(size):
        data = bytearray()
        for start in count(1, 1000):
            data += (form * 1000 % tuple(at * scatter % 9_999_991 for at in range(start, start + 1000))).encode()
            if len(data) > size:
                return bytes(data[: data.rindex(form[-1].encode(), 0, size)])

    return make


def just(text):
    return lambda size: text.encode()


ARGUMENTS = {
    "letters": run_of("a"),
    "zeros": run_of("0", tail="1"),
    "nines": run_of("9"),
    "width": run_of("0", head="%"),
    "%n": run_of("%n"),
    "%s": run_of("%s"),
    "[:": run_of("[:"),
    "tabs": run_of("\t", tail="x"),
    "astral": run_of("😀"),
    "invalid": run_of("\udcff"),
    "escapes": run_of("\\1"),
    "words": run_of("ab "),
    "lines": run_of("a\n"),
    "list": numbered("%d,"),
    "path": run_of("./"),
    "parentheses": run_of("("),
    "braces": run_of("{a,"),
    "wildcards": run_of("*a?"),
    "quotes": run_of("'\""),
    "large": just("99999999"),
    "larger": just("9223372036854775807"),
    "negative": just("-99999999999999999999"),
    "infinite": just("1e999"),
}
# Each with its size.
INPUTS = {
    "words": (run_of("ab ", tail="\n"), 30 * MB),
    "lines": (numbered("%d\n", scatter=7919), 8 * MB),
    "empty": (run_of("\n"), 16 * MB),
    "zeros": (run_of("0"), 16 * MB),
    "tabs": (run_of("\t"), 16 * MB),
    "astral": (run_of("a😀"), 16 * MB),
    "%n": (run_of("%n"), 16 * MB),
    "[:": (run_of("[:"), 16 * MB),
    "binary": (lambda size: random.Random(0).randbytes(size), 16 * MB),
    "patterns": (numbered("*a?[bc]%d\n"), 8 * MB),
    "dates": (run_of("2001-02-03 04:05:06 + 1 day\n"), 8 * MB),
}
# A command's every option meets these. The command without options, and each control file, meets them all.
CHIEF_INPUTS = ("words", "lines")


def is_file(shape):
    """A "patient" shape is an input, with time to reach what a command does after it has read it all."""
    return shape.startswith(("input:", "patient:"))


def make(shape):
    """The bytes of a shape such as "word:zeros" or "input:words"."""
    role, _, name = shape.partition(":")
    if is_file(shape):
        maker, size = INPUTS[name]
        return maker(size)
    return ARGUMENTS[name]({"word": WORD_BYTES, "operand": OPERAND_BYTES, "builtin": BUILTIN_BYTES}[role])
