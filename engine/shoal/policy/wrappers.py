"""Commands that run other commands, and what they would run."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from shoal.policy.arguments import UNKNOWN, Argument, known

SHELLS = frozenset({"bash", "sh", "dash", "zsh", "ksh", "ash", "fish"})
_SYSTEM_FOLDERS = ("/bin/", "/usr/bin/", "/sbin/", "/usr/sbin/")


class _Syntax(NamedTuple):
    flags: str = ""  # short options without a value
    valued: str = ""  # short options with one
    long_flags: str = ""
    long_valued: str = ""
    operands: int = 0  # before the command


_WRAPPERS = {
    "env": _Syntax("i0v", "uCS", "ignore-environment null", "unset chdir split-string"),
    "sudo": _Syntax("EHnSkbP", "ugDpCTU", "preserve-env non-interactive", "user group chdir"),
    "doas": _Syntax("n", "u"),
    "timeout": _Syntax("v", "sk", "preserve-status foreground verbose", "signal kill-after", 1),
    "nice": _Syntax("0123456789", "n", "", "adjustment"),
    "ionice": _Syntax("t", "cn"),
    "stdbuf": _Syntax("", "ioe", "", "input output error"),
    "nohup": _Syntax(),
    "setsid": _Syntax("cfw"),
    "busybox": _Syntax(),
    "time": _Syntax("pv", "f"),
    "command": _Syntax("p"),
    "builtin": _Syntax(),
    "exec": _Syntax("cl", "a"),
    "xargs": _Syntax("0rtx", "IadELnPs", "null no-run-if-empty verbose", "arg-file delimiter max-args max-procs"),
}
WRAPPERS = frozenset({*_WRAPPERS, *SHELLS, "eval", "source", ".", "trap", "watch"})


class Wrapped(NamedTuple):
    """What a command passes on. `opaque` means that it runs something which cannot be seen here."""

    commands: Sequence[Sequence[Argument]] = ()
    scripts: Sequence[str] = ()
    assigned: Sequence[str] = ()
    opaque: bool = False


_OPAQUE = Wrapped(opaque=True)


def program_name(name: str) -> str:
    """`/bin/rm` is `rm`. Any other path is a program of its own."""
    folder, _, last = name.rpartition("/")
    return last if f"{folder}/" in _SYSTEM_FOLDERS else name


def unwrap(name: str, arguments: Sequence[Argument]) -> Wrapped | None:
    """None if this command runs no other."""
    if name in SHELLS:
        return _shell(arguments)
    if name in ("eval", "watch", "trap"):
        values = [each.value for each in arguments[: 1 if name == "trap" else None] if each.value is not None]
        whole = len(values) == len(arguments) or (name == "trap" and len(values) == 1)
        return Wrapped(scripts=[" ".join(values)]) if whole else _OPAQUE
    if name in ("source", "."):
        return _OPAQUE
    if name == "find":
        return _find(arguments)
    if name == "command" and arguments and arguments[0].value in ("-v", "-V"):
        return Wrapped()
    return _prefix(name, _WRAPPERS[name], list(arguments)) if name in _WRAPPERS else None


def _shell(arguments: Sequence[Argument]) -> Wrapped:
    has_script, rest = False, list(arguments)
    while rest and (word := rest[0].value) is not None and word[:1] in ("-", "+"):
        if word not in ("--", "--norc", "--noprofile", "--login") and not set(word[1:]) <= set("ceuxvolnf"):
            return _OPAQUE
        short = not word.startswith("--")
        has_script |= short and "c" in word
        del rest[: 1 + (word.count("o") if short else 0)]
    if has_script and rest and rest[0].value is not None:
        return Wrapped(scripts=[rest[0].value])
    return _OPAQUE


def _find(arguments: Sequence[Argument]) -> Wrapped | None:
    commands: list[list[Argument]] = []
    current: list[Argument] | None = None
    for each in arguments:
        if current is None and each.value in ("-exec", "-execdir", "-ok", "-okdir"):
            commands.append(current := [])
        elif current is not None and (
            each.value == ";" or (each.value == "+" and current and current[-1].text == "{}")
        ):
            current = None
        elif current is not None:
            # A found path starts with a starting point, and so never with a dash.
            found = each.value is not None and "{}" in each.value
            current.append(Argument(None, each.prefix.partition("{}")[0] or "./", "{}") if found else each)
    return Wrapped(commands) if commands else None


def _prefix(name: str, syntax: _Syntax, rest: list[Argument]) -> Wrapped:
    options: dict[str, Argument] = {}
    while rest and (word := rest[0].value) is not None and word.startswith("-"):
        del rest[0]
        if word == "--":
            break
        if word.startswith("--"):
            option, equals, attached = word[2:].partition("=")
            valued = option in syntax.long_valued.split()
            if not valued and option not in syntax.long_flags.split():
                return _OPAQUE
        else:
            letters = word[1:].lstrip(syntax.flags)
            option, attached = letters[:1], letters[1:]
            equals, valued = attached, bool(option)
            if option not in syntax.valued:
                return _OPAQUE
        if valued:
            options[option] = known(attached) if equals else rest.pop(0) if rest else UNKNOWN
    if any(each.value is None for each in (*options.values(), *rest[: syntax.operands])):
        return _OPAQUE
    rest = rest[syntax.operands :]
    if name == "env" and (split := options.get("S") or options.get("split-string")):
        if set(split.prefix) & set("\\$#"):
            return _OPAQUE
        try:
            return _prefix(name, syntax, [*map(known, shlex.split(split.prefix)), *rest])
        except ValueError:
            return _OPAQUE
    assigned = ["PWD"] if options.keys() & {"chdir", "C" if name == "env" else "D"} else []
    while name in ("env", "sudo") and rest and "=" in rest[0].prefix:
        assigned.append(rest.pop(0).prefix.partition("=")[0])
    if name == "xargs":
        marker = options["I"].prefix if "I" in options else None
        rest = [Argument(None, "", each.text) if marker and marker in each.text else each for each in rest]
        rest = (rest or [known("echo")]) + ([] if marker else [UNKNOWN])
    return Wrapped([rest] if rest else [], assigned=assigned)
