"""Commands that run other commands, and what they would run."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from shoal.policy.arguments import UNKNOWN, Argument, known

SHELLS = frozenset({"bash", "sh", "dash", "zsh", "ksh", "ash", "fish"})
AS_ANOTHER_USER = frozenset({"sudo", "doas", "su", "runuser"})
_MOST_SPLITS, _LONGEST_SPLIT = 4, 4096  # of `env -S`, which may hold another
_SYSTEM_FOLDERS = ("/bin/", "/usr/bin/", "/sbin/", "/usr/sbin/")


class _Syntax(NamedTuple):
    flags: str = ""  # short options without a value
    valued: str = ""  # short options with one
    long_flags: str = ""
    long_valued: str = ""
    operands: int = 0  # before the command


_WRAPPERS = {
    "env": _Syntax("i0v", "uCS", "ignore-environment null", "unset chdir split-string"),
    "sudo": _Syntax(
        "AEHnSkbPis",
        "ugDpCTU",
        "askpass preserve-env set-home non-interactive stdin reset-timestamp background preserve-groups login shell",
        "user group chdir prompt",
    ),
    "doas": _Syntax("n", "u"),
    "timeout": _Syntax("v", "sk", "preserve-status foreground verbose", "signal kill-after", 1),
    "nice": _Syntax("0123456789", "n", "", "adjustment"),
    "ionice": _Syntax("t", "cn"),
    "stdbuf": _Syntax("", "ioe", "", "input output error"),
    "nohup": _Syntax(),
    "flock": _Syntax(
        "sxeunoF", "wE", "shared exclusive unlock nb nonblock close", "wait timeout conflict-exit-code", 1
    ),
    "setsid": _Syntax("cfw"),
    "busybox": _Syntax(),
    "time": _Syntax("pv", "f"),
    "command": _Syntax("p"),
    "builtin": _Syntax(),
    "exec": _Syntax("cl", "a"),
    "xargs": _Syntax("0rtx", "IadELnPs", "null no-run-if-empty verbose", "arg-file delimiter max-args max-procs"),
}
_SU = _Syntax(
    "lmpPf",
    "cgGsuw",
    "login preserve-environment pty fast",
    "command session-command group supp-group shell user whitelist-environment",
)
WRAPPERS = frozenset({*_WRAPPERS, *SHELLS, *AS_ANOTHER_USER, "eval", "source", ".", "trap", "watch"})


class Wrapped(NamedTuple):
    """What a command passes on. `opaque` means that it runs something which cannot be seen here.

    With `login`, that starts in a home folder. With `reads_code`, it is a shell that runs its standard input.
    """

    commands: Sequence[Sequence[Argument]] = ()
    scripts: Sequence[str] = ()
    assigned: Sequence[str] = ()
    opaque: bool = False
    login: bool = False
    reads_code: bool = False


_OPAQUE = Wrapped(opaque=True)
_GIVEN = known("")  # the value of an option that takes none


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
    if name in ("su", "runuser"):
        return _su(list(arguments))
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


def _options(syntax: _Syntax, rest: list[Argument], options: dict[str, Argument]) -> bool:
    """Move the options at the start of `rest` into `options`. False if one is not known."""
    while rest and (word := rest[0].value) is not None and word.startswith("-"):
        del rest[0]
        if word in ("-", "--"):
            options[word] = _GIVEN
            if word == "--":
                break
        elif word.startswith("--"):
            option, equals, attached = word[2:].partition("=")
            if option in syntax.long_valued.split():
                options[option] = known(attached) if equals else rest.pop(0) if rest else UNKNOWN
            elif option in syntax.long_flags.split():
                options[option] = _GIVEN
            else:
                return False
        else:
            letters = word[1:].lstrip(syntax.flags)
            options |= dict.fromkeys(word[1 : len(word) - len(letters)], _GIVEN)
            if letters[:1] not in syntax.valued:
                return False
            if letters:
                options[letters[0]] = known(letters[1:]) if letters[1:] else rest.pop(0) if rest else UNKNOWN
    return True


def _su(rest: list[Argument]) -> Wrapped:
    """Options may follow the user's name. What else follows it is for the shell, or with `-u` is the command."""
    options: dict[str, Argument] = {}
    operands: list[Argument] = []
    while rest and "--" not in options:
        if not _options(_SU, rest, options):
            return _OPAQUE
        if options.keys() & {"u", "user"} and not operands:
            return Wrapped([rest] if rest else [])
        operands += [rest.pop(0)] if rest else []
    script = options.get("c") or options.get("command") or options.get("session-command")
    for_shell = [known("-c"), script] if script else [*operands, *rest][1:]
    shell = options.get("s") or options.get("shell") or known("sh")
    login = bool(options.keys() & {"-", "l", "login"})
    if not for_shell or shell.value is None:
        return Wrapped(opaque=True, reads_code=not for_shell)
    inner = _shell(for_shell) if program_name(shell.value) in SHELLS else Wrapped([[shell, *for_shell]])
    return inner._replace(login=login)


def _prefix(name: str, syntax: _Syntax, rest: list[Argument], splits: int = 0) -> Wrapped:
    options: dict[str, Argument] = {}
    if not _options(syntax, rest, options):
        return _OPAQUE
    if any(each.value is None for each in (*options.values(), *rest[: syntax.operands])):
        return _OPAQUE
    rest = rest[syntax.operands :]
    if name == "flock" and rest and rest[0].value in ("-c", "--command"):
        return _shell([known("-c"), *rest[1:]])
    if name == "env" and (split := options.get("S") or options.get("split-string")):
        if splits >= _MOST_SPLITS or len(split.prefix) > _LONGEST_SPLIT or set(split.prefix) & set("\\$#"):
            return _OPAQUE
        try:
            return _prefix(name, syntax, [*map(known, shlex.split(split.prefix)), *rest], splits + 1)
        except ValueError:
            return _OPAQUE
    assigned = ["PWD"] if options.keys() & {"chdir", "C" if name == "env" else "D"} else []
    while name in ("env", "sudo") and rest and "=" in rest[0].prefix:
        assigned.append(rest.pop(0).prefix.partition("=")[0])
    if name == "xargs":
        marker = options["I"].prefix if "I" in options else None
        rest = [Argument(None, "", each.text) if marker and marker in each.text else each for each in rest]
        rest = (rest or [known("echo")]) + ([] if marker else [UNKNOWN])
    login = name == "sudo" and bool(options.keys() & {"i", "login"})
    by_shell = login or (name == "sudo" and options.keys() & {"s", "shell"})
    if by_shell and (not rest or "$" in rest[0].prefix):  # its shell expands variables, and nothing else
        return Wrapped(opaque=True, reads_code=not rest)
    return Wrapped([rest] if rest else [], assigned=assigned, login=login)
