"""`trap`."""

from __future__ import annotations

from shoal.commands.posix.signals import NAMES, signal_number, signal_table
from shoal.shell.builtins.arguments import parse_options
from shoal.shell.control import BuiltinMisuse
from shoal.shell.interpreter import NO_TRAPS, Shell
from shoal.shell.traps import run_trap
from shoal.text.quoting import single_quote

_EVENTS = ("DEBUG", "ERR", "RETURN")
_ORDER = ["EXIT", *(f"SIG{name}" for number, name in NAMES.items() if number), *_EVENTS]


def _condition(spelling: str) -> str | None:
    if spelling[:20].upper() in _EVENTS:
        return spelling.upper()
    number = signal_number(spelling)
    return None if number is None else f"SIG{NAMES[number]}" if number else "EXIT"


def trap(shell: Shell, argv: list[str]) -> int:
    options, operands = parse_options(argv, "lp")
    if "l" in options:
        shell.write(signal_table())
        return 0
    shows = "p" in options or not operands
    action = None
    if not shows:
        first = operands[0]
        resets = _condition(first) is not None and (
            (len(operands) == 1 and "posix" not in shell.options) or first.isdigit()
        )
        if not resets:
            action, operands = None if first == "-" else first, operands[1:]
            if not operands:
                raise BuiltinMisuse
    status = 0
    for spelling in operands or _ORDER:
        shell.process.tick()
        name = _condition(spelling)
        if name is None:
            shell.complain(f"trap: {spelling}: invalid signal specification")
            status = 1
        elif shows:
            _show(shell, name, "p" in options and "posix" in shell.options)
        else:
            _set(shell, name, action)
    return status


def _show(shell: Shell, name: str, even_default: bool) -> None:
    action = shell.traps.get(name, shell.shown_traps.get(name))
    if signal_number(name) in shell.settings.ignored_signals:
        action = ""
    if action is not None or even_default:
        shown = name.removeprefix("SIG") if "posix" in shell.options else name
        shell.write(f"trap -- {'-' if action is None else single_quote(action)} {shown}\n")


def _set(shell: Shell, name: str, action: str | None) -> None:
    signal = signal_number(name)
    if signal in shell.settings.ignored_signals:
        return
    traps = dict(shell.traps)
    shell.process.release(len(traps.pop(name, "")))
    if action is not None:
        shell.process.reserve(len(action))
        traps[name] = action
    shell.traps, shell.shown_traps = traps, NO_TRAPS
    shell.review()
    if signal and action:
        shell.process.set_signal(signal, lambda signal: run_trap(shell, name))
    elif signal:
        shell.process.set_signal(signal, "default" if action is None else "ignore")
