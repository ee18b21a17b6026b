"""What `echo` prints."""

from collections.abc import Callable, Sequence

from shoal.text.escapes import ECHO, decode_escapes


def echo_text(arguments: Sequence[str], escapes: bool, tick: Callable[[], None], dialect: str = ECHO) -> str:
    """The output of `echo` for these arguments, options included."""
    ending = "\n"
    skipped = 0
    for argument in arguments:
        if len(argument) < 2 or argument[0] != "-" or argument[1:].strip("neE"):
            break
        skipped += 1
        if "n" in argument:
            ending = ""
        if letters := argument.replace("n", "")[1:]:
            escapes = letters[-1] == "e"
    if not escapes:
        return " ".join(arguments[skipped:]) + ending
    words = []
    for argument in arguments[skipped:]:
        word, cut = decode_escapes(argument, dialect, tick)
        words.append(word)
        if cut:
            return " ".join(words)
    return " ".join(words) + ending
