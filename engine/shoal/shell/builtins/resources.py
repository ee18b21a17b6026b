"""`umask`, `ulimit` and `times`."""

from __future__ import annotations

import re
from time import monotonic

from shoal.kernel.files import MAX_OPEN_FILES
from shoal.shell.builtins.arguments import parse_options
from shoal.shell.control import BuiltinError
from shoal.shell.interpreter import Shell

_WHO = {"u": 0o700, "g": 0o070, "o": 0o007, "a": 0o777}
_PERMISSIONS = {"r": 0o444, "w": 0o222, "x": 0o111}
# Each limit's description, unit and starting value.
_LIMITS = {
    "R": ("real-time non-blocking time", "microseconds", "unlimited"),
    "c": ("core file size", "blocks", "0"),
    "d": ("data seg size", "kbytes", "unlimited"),
    "e": ("scheduling priority", "", "0"),
    "f": ("file size", "blocks", "unlimited"),
    "i": ("pending signals", "", "64"),
    "l": ("max locked memory", "kbytes", "8192"),
    "m": ("max memory size", "kbytes", "unlimited"),
    "n": ("open files", "", str(MAX_OPEN_FILES)),
    "p": ("pipe size", "512 bytes", "8"),
    "q": ("POSIX message queues", "bytes", "819200"),
    "r": ("real-time priority", "", "0"),
    "s": ("stack size", "kbytes", "8192"),
    "t": ("cpu time", "seconds", "unlimited"),
    "u": ("max user processes", "", "unlimited"),
    "v": ("virtual memory", "kbytes", "unlimited"),
    "x": ("file locks", "", "unlimited"),
}
_ENFORCED_ELSEWHERE = "dfmntuv"


def umask(shell: Shell, argv: list[str]) -> int:
    options, operands = parse_options(argv, "pS")
    process = shell.process
    if operands and operands[0][:1].isdigit():
        if not re.fullmatch(r"0*[0-7]{1,4}", operands[0]):
            raise BuiltinError(f"{operands[0]}: octal number out of range")
        process.umask = int(operands[0][-4:], 8) & 0o777
    elif operands:
        process.umask = ~_symbolic(operands[0][:4096], ~process.umask) & 0o777
    if "S" in options:
        allowed = ~process.umask
        clauses = (
            f"{who}=" + "".join(p for p, bits in _PERMISSIONS.items() if allowed & bits & _WHO[who]) for who in "ugo"
        )
        shell.write(("umask -S " if "p" in options and not operands else "") + ",".join(clauses) + "\n")
    elif not operands:
        shell.write(f"{'umask ' if 'p' in options else ''}{process.umask:04o}\n")
    return 0


def _symbolic(mode: str, allowed: int) -> int:
    for clause in mode.split(","):
        rest = clause.lstrip("ugoa")
        who = 0
        for letter in clause[: len(clause) - len(rest)] or "a":
            who |= _WHO[letter]
        if not rest.startswith(("+", "-", "=")):
            raise BuiltinError(f"`{rest[:1]}': invalid symbolic mode operator")
        if stray := rest[1:].lstrip("rwx"):
            raise BuiltinError(f"`{stray[0]}': invalid symbolic mode character")
        bits = who & sum(_PERMISSIONS[letter] for letter in set(rest[1:]))
        allowed = allowed & ~bits if rest[0] == "-" else (allowed & ~who if rest[0] == "=" else allowed) | bits
    return allowed


def ulimit(shell: Shell, argv: list[str]) -> int:
    letters = ""
    settings: dict[str, str] = {}
    for word in argv[1:200]:
        if word.startswith("-") and word != "-":
            if word != "--":
                letters += "".join(parse_options([argv[0], word], "SHa" + "".join(_LIMITS))[0])
        else:
            settings.setdefault((letters.strip("SHa") or "f")[-1], word)
    chosen = list(_LIMITS) if "a" in letters else [letter for letter in letters if letter in _LIMITS] or ["f"]
    for letter in chosen:
        description, unit, start = _LIMITS[letter]
        soft, hard = shell.settings.limits.get(letter, (start, "unlimited" if letter in "cs" else start))
        if letter in settings and "a" not in letters:
            _set_limit(
                shell,
                letter,
                {"soft": soft, "hard": hard}.get(settings[letter], settings[letter]),
                letters,
                (soft, hard),
            )
        else:
            label = (
                f"{description:<20} {f'({unit}, -{letter}) ' if unit else f'(-{letter}) ':>20}"
                if len(chosen) > 1
                else ""
            )
            shell.write(f"{label}{hard if 'H' in letters and 'S' not in letters else soft}\n")
    return 0


def _set_limit(shell: Shell, letter: str, value: str, letters: str, old: tuple[str, str]) -> None:
    if not re.fullmatch(r"unlimited|[0-9]{1,18}", value):
        raise BuiltinError(f"{value}: invalid number")
    soft = old[0] if "H" in letters and "S" not in letters else value
    hard = old[1] if "S" in letters and "H" not in letters else value
    size = [float(text.replace("unlimited", "inf")) for text in (soft, hard, old[1], old[0])]
    if size[0] > size[1] or size[1] > size[2] or letter == "p":
        reason = "Operation not permitted" if size[1] > size[2] else "Invalid argument"
        raise BuiltinError(f"{_LIMITS[letter][0]}: cannot modify limit: {reason}")
    if letter in _ENFORCED_ELSEWHERE and size[0] < size[3]:
        shell.complain(f"ulimit: warning: -{letter} is recorded but not enforced; the sandbox's own limits apply")
    shell.settings = shell.settings._replace(limits={**shell.settings.limits, letter: (soft, hard)})


def times(shell: Shell, argv: list[str]) -> int:
    """The host's processor time is not the script's to see, so the time since the call began stands in for it."""
    from shoal.shell.compiler.timing import format_times

    parse_options(argv, "")
    shell.write(format_times("%3lU %3lS\n%3lS %3lS\n", {"U": monotonic() - shell.call.started, "S": 0.0}))
    return 0
