"""The text of commit messages: tidying it, and its trailers."""

import re

from shoal.commands.git.invocation import Git
from shoal.commands.git.store.objects import check_message_size

SCISSORS = "------------------------ >8 ------------------------"
_TRAILER = re.compile(r"([A-Za-z0-9-]++)[ \t]*+:[ \t]*+(.*)", re.DOTALL)
_GENERATED = ("Signed-off-by: ", "(cherry picked from commit ")


def tidied(git: Git, text: str, comment: str = "") -> str:
    """As `git stripspace` leaves it. Lines that begin with `comment` go."""
    check_message_size(len(text))
    lines = [line.rstrip(" \t\r") for line in git.split(text) if not (comment and line.startswith(comment))]
    text = re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip("\n")
    return text and text + "\n"


def commented(text: str, comment: str = "#") -> str:
    lines = text.removesuffix("\n").split("\n")
    return "".join(f"{comment}{' ' if line[:1] not in ('', chr(9)) else ''}{line}\n" for line in lines)


def trailer_lines(message: str) -> list[str]:
    """The last paragraph, if it is made of trailers. A folded one counts as one line."""
    _, gap, last = message.strip("\n").rpartition("\n\n")
    lines = re.split(r"\n(?![ \t])", last) if gap else []
    found = sum(bool(_TRAILER.match(line)) or line.startswith(_GENERATED) for line in lines)
    is_block = found == len(lines) or (4 * found >= len(lines) and any(line.startswith(_GENERATED) for line in lines))
    return lines if is_block else []


def trailers(message: str) -> list[tuple[str, str]]:
    return [(found[1], found[2].strip()) for line in trailer_lines(message) if (found := _TRAILER.match(line))]


def with_trailer(message: str, line: str) -> str:
    """Unless it is the last one already. Comments at the end stay at the end."""
    check_message_size(len(message))
    lines = message.split("\n")
    end = len(lines)
    while end and lines[end - 1][:1] in ("", "#"):
        end -= 1
    text, rest = "\n".join(lines[:end]), "\n".join(lines[end:])
    block = trailer_lines(text)
    return message if block[-1:] == [line] else text + ("\n" if block else "\n\n") + f"{line}\n{rest}"


def typed_trailer(text: str) -> str:
    """`key=value` or `key: value`, as a line."""
    key, value = [*re.split(r"[=:]", text, maxsplit=1), ""][:2]
    return f"{key.strip()}: {value.strip()}"


def formatted_trailers(message: str, options: str) -> str:
    """For `%(trailers:options)`."""
    pairs = [option.partition("=")[::2] for option in options.split(",") if option]
    keys = {value.lower().rstrip(":") for name, value in pairs if name == "key"}
    settings = {
        name: re.sub(r"%x([0-9a-fA-F]{2})", lambda code: chr(int(code[1], 16)), value).replace("%n", "\n")
        for name, value in pairs
    }
    on = {name for name, value in settings.items() if value not in ("false", "no", "off", "0")}
    shown = []
    for line in trailer_lines(message):
        line = re.sub(r"\n[ \t]++", " ", line) if "unfold" in on else line
        if (found := _TRAILER.match(line)) and (not keys or found[1].lower() in keys):
            whole = found[1] + settings.get("key_value_separator", ": ") + found[2] if pairs else line
            shown.append(found[2] if "valueonly" in on else found[1] if "keyonly" in on else whole)
        elif not found and not keys and "only" not in on:
            shown.append(line)
    return settings["separator"].join(shown) if "separator" in settings else "".join(line + "\n" for line in shown)


def as_file_name(subject: str) -> str:
    return re.sub(r"\.{2,}", ".", "-".join(re.findall(r"[A-Za-z0-9._]++", subject))).rstrip(".-")
