"""`history`, `fc` and `bind`. A script's own commands are never recorded, so the list holds what `history` is given."""

from __future__ import annotations

from shoal.commands.posix.conditions import parse_integer
from shoal.shell.builtins.arguments import last_of, parse_options
from shoal.shell.builtins.sourcing import eval_, read_script
from shoal.shell.control import BuiltinError
from shoal.shell.interpreter import Shell
from shoal.shell.variables.reading import get
from shoal.text.codec import encode

_MOST_KEPT = 500


def _keep(shell: Shell, entries: list[str]) -> None:
    entries = entries[-_MOST_KEPT:]
    shell.process.reserve(sum(map(len, entries)))
    shell.process.release(sum(map(len, shell.settings.history)))
    shell.settings = shell.settings._replace(history=tuple(entries))


def history(shell: Shell, argv: list[str]) -> int:
    options, operands = parse_options(argv, "acd:npsrw")
    entries = [] if "c" in options else list(shell.settings.history)
    if "d" in options:
        place = parse_integer(options["d"]) or 0
        if not 0 < abs(place) <= len(entries):
            raise BuiltinError(f"{options['d']}: history position out of range")
        del entries[place - (place > 0)]
    elif "s" in options:
        entries += [shell.join(operands, " ")] if operands else []
    elif "p" in options:
        for word in operands:
            if "!" in word:
                raise BuiltinError(f"{word}: history expansion is not supported")
            shell.write(word + "\n")
    elif action := last_of(options, "anrw"):
        path = operands[0] if operands else get(shell, "HISTFILE") or f"{get(shell, 'HOME')}/.history"
        if action in "nr":
            entries += read_script(shell, path).splitlines()
        else:
            with shell.process.fs.open(path, action) as stream:
                stream.write(encode("".join(entry + "\n" for entry in entries)))
    elif not options:
        _list(shell, entries, operands)
    _keep(shell, entries)
    return 0


def _list(shell: Shell, entries: list[str], operands: list[str]) -> None:
    count = parse_integer(operands[0]) if operands else len(entries)
    if count is None or len(operands) > 1:
        raise BuiltinError("too many arguments" if count is not None else f"{operands[0]}: numeric argument required")
    for number, entry in enumerate(entries, 1):
        if number > len(entries) - count:
            shell.write(f"{number:5}  {entry}\n")


def _find(entries: tuple[str, ...], spec: str) -> int:
    number = parse_integer(spec)
    if number is not None:
        return min(max(number - 1 if number > 0 else len(entries) + number, 0), len(entries) - 1)
    for place in reversed(range(len(entries))):
        if entries[place].startswith(spec):
            return place
    raise BuiltinError("no command found")


def fc(shell: Shell, argv: list[str]) -> int:
    first_number = next((place for place, word in enumerate(argv) if parse_integer(word) is not None), len(argv))
    options, operands = parse_options(argv[:first_number], "e:lnrs")
    operands += argv[first_number:]
    entries = shell.settings.history
    if "s" in options or options.get("e") == "-":
        if not entries:
            raise BuiltinError("no command found")
        text = entries[_find(entries, next((word for word in operands if "=" not in word), "-1"))]
        for old, _, new in (word.partition("=") for word in operands if "=" in word):
            shell.spend(len(text) + text.count(old) * len(new))
            text = text.replace(old, new)
        shell.process.complain(text)
        return eval_(shell, ["eval", "--", text])
    if entries and "l" not in options:
        raise BuiltinError("editing history needs a terminal; use fc -l or fc -s")
    if entries:
        first, last = (_find(entries, spec) for spec in [*operands, *["-16", "-1"][len(operands) :]][:2])
        places = range(min(first, last), max(first, last) + 1)
        for place in reversed(places) if ("r" in options) != (first > last) else places:
            shell.write(f"{'' if 'n' in options else place + 1}\t {entries[place]}\n")
    return 0


def bind(shell: Shell, argv: list[str]) -> int:
    shell.complain("bind: warning: line editing not enabled")
    parse_options(argv, "lpsvPSVXm:f:q:u:r:x:")
    return 0
