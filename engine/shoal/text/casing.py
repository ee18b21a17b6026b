"""Letter case as C has it: by single characters, so that ß has no capital and Σ has one small form."""


def recased(char: str, how: str) -> str:
    """`how` is "upper", "lower" or "swapcase"."""
    if len(changed := str(getattr(char, how)())) == 1:
        return changed
    # These have a longer form in Python, and a single one in C: İ, and Greek with a subscript iota.
    return (
        "i" if char == "İ" and how != "upper" else char.title() if how != "lower" and len(char.title()) == 1 else char
    )


def recase(text: str, how: str, unicode: bool = True) -> str:
    if text.isascii():
        return str(getattr(text, how)())
    return text.translate({ord(char): recased(char, how) for char in set(text) if unicode or char.isascii()})
