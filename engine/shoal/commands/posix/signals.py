"""Signal names, and the `kill` command."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from shoal.commands.posix.conditions import parse_integer
from shoal.kernel import Process

_CLASSIC = (
    "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN TTOU URG "
    "XCPU XFSZ VTALRM PROF WINCH IO PWR SYS"
).split()
_REAL_TIME = ["RTMIN", *(f"RTMIN+{n}" for n in range(1, 16)), *(f"RTMAX-{n}" for n in range(14, 0, -1)), "RTMAX"]
NAMES = {0: "EXIT"} | dict(enumerate(_CLASSIC, 1)) | dict(enumerate(_REAL_TIME, 34))
_NUMBERS = {name: number for number, name in NAMES.items()}


def signal_number(spelling: str) -> int | None:
    number = parse_integer(spelling)
    if number is not None:
        return number if number in NAMES else None
    name = spelling[:20].upper()
    return None if name == "SIGEXIT" else _NUMBERS.get(name.removeprefix("SIG"))


def signal_table() -> str:
    cells = [f"{number:2}) SIG{name}" for number, name in NAMES.items() if number]
    return "".join(cell + ("\t" if count % 5 else "\n") for count, cell in enumerate(cells, 1)) + "\n"


def kill(
    process: Process, arguments: Sequence[str], warn: Callable[[str], None], job_pid: Callable[[str], int | None]
) -> int | None:
    """The status, or None if there is nothing to do but show the usage. `job_pid` resolves `%1` and the like."""
    words = list(arguments)
    spelling = None
    while words and words[0].startswith("-") and words[0] != "-":
        if words[0] in ("-l", "-L"):
            return _list(process, [word for word in words[1:] if word != "--"], warn)
        if words[0] == "--":
            del words[0]
            break
        if words[0] in ("-s", "-n"):
            if len(words) < 2:
                warn(f"{words[0]}: option requires an argument")
                return 1
            spelling, words = words[1], words[2:]
        elif spelling is None:
            spelling = words.pop(0)[1:]
            if spelling[0] in "sn" and signal_number(spelling) is None:
                spelling = spelling[1:]
        else:
            break
    signal = signal_number(spelling or "TERM")
    if signal is None:
        warn(f"{spelling}: invalid signal specification")
        return 1
    if not words:
        return None
    sent = [_send(process, word, signal, warn, job_pid) for word in words]
    return 0 if any(sent) else 1


def _send(
    process: Process, word: str, signal: int, warn: Callable[[str], None], job_pid: Callable[[str], int | None]
) -> bool:
    is_job = word.startswith("%")
    pid = job_pid(word) if is_job else parse_integer(word)
    if pid is None:
        warn(f"{word}: no such job" if is_job else f"{word}: arguments must be process or job IDs")
        return False
    target = process.find(abs(pid))
    if pid in (0, -1):
        target = process
        while target.parent is not None:
            target = target.parent
    if target is None:
        warn(f"({pid}) - No such process")
        return False
    try:
        process.signal_to(target, signal, tree=is_job or pid <= 0)
    except PermissionError as problem:
        warn(f"({pid}) - {problem.strerror}")
        return False
    return True


def _list(process: Process, words: list[str], warn: Callable[[str], None]) -> int:
    if not words:
        process.write(1, signal_table().encode())
    status = 0
    for word in words:
        number = parse_integer(word)
        answer = signal_number(word) if number is None else NAMES.get(number - 128 if number > 128 else number)
        if answer is None:
            warn(f"{word}: invalid signal specification")
            status = 1
        else:
            process.write(1, f"{answer}\n".encode())
    return status
