"""Showing a script's text to a person, so that nothing in it can pass for part of the display."""

from __future__ import annotations


def printable(text: str, keep: str = "") -> str:
    """Control, direction and other invisible characters are spelled out, but for those in `keep`."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() or each in keep else ascii(each)[1:-1] for each in text)


def quoted(text: str, gutter: str = "│ ", most_lines: int | None = None) -> str:
    """Several lines, each behind a gutter."""
    lines = printable(text.removesuffix("\n"), "\n\t").split("\n")
    if most_lines is not None and len(lines) > most_lines:
        lines[most_lines:] = [f"... and {len(lines) - most_lines} more lines"]
    return "\n".join(gutter + line for line in lines)
