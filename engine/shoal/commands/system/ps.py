"""The session's processes: ps, pgrep, pkill, pidof and killall."""

from collections.abc import Callable, Sequence
from functools import partial
from time import monotonic, time_ns
from typing import Annotated

from shoal.commands.kit import Failure, Operands, Option, Options, UsageError, base_name, command, encode, say, warn
from shoal.commands.kit.clock import strftime, zone_of
from shoal.commands.posix.signals import signal_number
from shoal.kernel import Process

# Each column's heading and width. A negative width aligns it to the left.
_COLUMNS = {
    "pid": ("PID", 7),
    "ppid": ("PPID", 7),
    "pgid": ("PGID", 7),
    "uid": ("UID", 5),
    "user": ("USER", -8),
    "comm": ("COMMAND", -15),
    "args": ("COMMAND", -27),
    "command": ("COMMAND", -27),
    "cmd": ("CMD", -27),
    "ucmd": ("CMD", -15),
    "stat": ("STAT", -4),
    "state": ("S", -1),
    "s": ("S", -1),
    "tty": ("TT", -8),
    "time": ("TIME", 8),
    "c": ("C", 2),
    "etime": ("ELAPSED", 11),
    "etimes": ("ELAPSED", 7),
    "stime": ("STIME", -5),
    "rss": ("RSS", 5),
    "vsz": ("VSZ", 6),
    "%cpu": ("%CPU", 4),
    "pcpu": ("%CPU", 4),
    "%mem": ("%MEM", 4),
    "pmem": ("%MEM", 4),
}
_PLAIN = ("pid", "tty=TTY", "time", "ucmd")
_FULL = ("user=UID", "pid", "ppid", "c", "stime", "tty=TTY", "time", "cmd")
_BSD = ("pid", "tty=TTY", "stat", "time", "args")
_BSD_USER = ("user", "pid", "%cpu", "%mem", "vsz", "rss", "tty=TTY", "stat", "stime=START", "time", "args")


class PsOptions(Options):
    full: Annotated[bool, Option("-f", "-F")] = False
    formats: Annotated[Sequence[str], Option("-o", "--format", help=f"columns, from {' '.join(_COLUMNS)}")] = ()
    pids: Annotated[Sequence[str], Option("-p", "-q", "--pid")] = ()
    parents: Annotated[Sequence[str], Option("--ppid")] = ()
    names: Annotated[Sequence[str], Option("-C", help="only commands with these names")] = ()
    users: Annotated[Sequence[str], Option("-u", "-U", "--user")] = ()
    sort: Annotated[str, Option("--sort", help="a column, with - before it to descend")] = "pid"
    no_headers: Annotated[bool, Option("--no-headers", "--no-heading")] = False


def _facts(viewer: Process, process: Process) -> dict[str, int | str]:
    """Processor time is not measured for each process, so it reads as zero."""
    age, name = int(monotonic() - process.call.started), base_name(process.argv[0])[:15]
    return {
        "pid": process.pid,
        "pgid": process.pid,
        "ppid": process.parent.pid if process.parent else 1,
        "uid": process.user.uid,
        "user": process.kernel.accounts.user_name(process.user.uid),
        "comm": name,
        "ucmd": name,
        "tty": "?",
        "time": "00:00:00",
        "c": 0,
        "etimes": age,
        "etime": f"{age // 60:02}:{age % 60:02}",
        "stime": strftime("%R", time_ns() - age * 10**9, zone_of(viewer)),
        **dict.fromkeys(("args", "command", "cmd"), " ".join(process.argv).replace("\n", " ")),
        **dict.fromkeys(("stat", "state", "s"), "R" if process is viewer else "T" if process.paused else "S"),
        **dict.fromkeys(("rss", "vsz"), process.reserved // 1024),
        **dict.fromkeys(("%cpu", "pcpu", "%mem", "pmem"), "0.0"),
    }


def _items(listings: Sequence[str]) -> list[str]:
    if sum(map(len, listings)) > 1 << 15:
        raise Failure("list is too long")
    return ",".join(listings).replace(",", " ").split()


@command(
    "ps",
    "List the processes of this session.",
    "[aux] [OPTION]...",
    inert="-e,-A -a -x -w",
    rewrite=lambda words: ["aux" if word == "-aux" else word for word in words],
    effect="reads",
)
def ps(process: Process, operands: Operands, options: PsOptions) -> int:
    letters = "".join(word for word in operands if not word.isdigit())
    if letters.strip("auxw"):
        raise UsageError(f"unsupported option (BSD syntax): {letters}")
    wanted = {"pid": _items([*options.pids, *filter(str.isdigit, operands)]), "ppid": _items(options.parents)}
    wanted |= {"comm": _items(options.names), "user": _items(options.users), "uid": _items(options.users)}
    columns = []
    for item in _items(options.formats) or (
        _BSD_USER if "u" in letters else _BSD if letters else _FULL if options.full else _PLAIN
    ):
        name, renamed, heading = item.partition("=")
        if name not in _COLUMNS:
            raise Failure(f'unknown user-defined format specifier "{name}"')
        columns.append((name, heading if renamed else _COLUMNS[name][0], _COLUMNS[name][1]))
    if (order := options.sort.lstrip("+-")) not in _COLUMNS:
        raise Failure("unknown sort specifier")
    rows = sorted(
        (_facts(process, each) for each in process.kernel.processes()),
        key=lambda row: row[order],
        reverse=options.sort[0] == "-",
    )
    if any(wanted.values()):
        rows = [row for row in rows if any(str(row[name]) in values for name, values in wanted.items())]
    headings = [heading for _, heading, _ in columns]
    for cells in [headings] * (any(headings) and not options.no_headers) + [
        [str(row[name]) for name, _, _ in columns] for row in rows
    ]:
        aligned = (
            cell.rjust(width) if width > 0 else cell.ljust(-width)
            for cell, (_, _, width) in zip(cells, columns, strict=True)
        )
        say(process, " ".join(aligned).rstrip())
    return int(not rows)


class MatchOptions(Options):
    full: Annotated[bool, Option("-f", "--full", help="match the whole command line")] = False
    exact: Annotated[bool, Option("-x", "--exact")] = False
    ignore_case: Annotated[bool, Option("-i", "--ignore-case")] = False
    parents: Annotated[Sequence[str], Option("-P", "--parent")] = ()
    count: Annotated[bool, Option("-c", "--count")] = False
    users: Annotated[Sequence[str], Option("-u", "--euid"), Option("-U", "--uid")] = ()
    only: Annotated[str, Option("-n", "--newest", const="newest"), Option("-o", "--oldest", const="oldest")] = ""


class PgrepOptions(MatchOptions):
    detail: Annotated[str, Option("-l", "--list-name", const="comm"), Option("-a", "--list-full", const="args")] = ""
    delimiter: Annotated[str, Option("-d", "--delimiter")] = "\n"


class PkillOptions(MatchOptions):
    signal: Annotated[str, Option("--signal", help="also -NAME or -NUMBER, as the first argument")] = "TERM"
    echo: Annotated[bool, Option("-e", "--echo", help="say what was signalled")] = False


def _uids(process: Process, listings: Sequence[str]) -> set[int | None]:
    uids = {name: process.kernel.accounts.uid_of(name) for name in _items(listings)}
    if unknown := [name for name, uid in uids.items() if uid is None]:
        raise Failure(f"invalid user name: {unknown[0]}")
    return set(uids.values())


def _matching(process: Process, operands: list[str], options: MatchOptions) -> list[Process]:
    from shoal.commands.patterns import compile_pattern

    if len(operands) > 1 or not (operands or options.parents or options.users or options.only):
        raise UsageError("only one pattern can be provided" if operands else "no matching criteria specified")
    pattern = compile_pattern(
        "".join(operands), ignore_case=options.ignore_case, extent="line" * options.exact, longest=False, budget=process
    )
    found = []
    for other in process.kernel.processes():
        facts = _facts(process, other)
        if other is not process and pattern.search(process, str(facts["args" if options.full else "comm"])):
            found += [other] if not options.parents or str(facts["ppid"]) in _items(options.parents) else []
    found.sort(key=lambda other: other.pid)
    if options.users:
        uids = _uids(process, options.users)
        found = [other for other in found if other.user.uid in uids]
    if options.only:
        found = found[-1:] if options.only == "newest" else found[:1]
    if options.count:
        say(process, str(len(found)))
    return found


@command("pgrep", "List the processes whose names match a pattern.", "[OPTION]... PATTERN", trouble=2, effect="depends")
def pgrep(process: Process, operands: Operands, options: PgrepOptions) -> int:
    found = _matching(process, operands, options)
    if found and not options.count:
        rows = (
            f"{each.pid} {_facts(process, each)[options.detail]}" if options.detail else str(each.pid) for each in found
        )
        process.afford(len(found) * len(options.delimiter))
        say(process, options.delimiter.join(rows))
    return int(not found)


def _leading_signal(words: list[str]) -> list[str]:
    named = words and words[0][:1] == "-" and signal_number(words[0][1:]) is not None
    return ["--signal", words[0][1:], *words[1:]] if named else words


@command(
    "pkill",
    "Signal the processes whose names match a pattern.",
    "[OPTION]... PATTERN",
    trouble=2,
    rewrite=_leading_signal,
    effect="changes",
    destroys=True,
)
def pkill(process: Process, operands: Operands, options: PkillOptions) -> int:
    if (signal := signal_number(options.signal)) is None:
        raise Failure(f'Unknown signal "{options.signal}".')
    found = _matching(process, operands, options)
    status = 1
    for other in found:
        try:
            process.signal_to(other, signal)
        except PermissionError as problem:
            warn(process, f"killing pid {other.pid} failed: {problem.strerror}")
            continue
        status = 0
        if options.echo:
            say(process, f"{_facts(process, other)['comm']} killed (pid {other.pid})")
    return status


def _named(process: Process, matches: Callable[[str], object]) -> list[Process]:
    others = [other for other in process.kernel.processes() if other is not process and other.pid]
    return sorted((other for other in others if matches(base_name(other.argv[0]))), key=lambda other: other.pid)


@command("pidof", "Print the numbers of the processes with these names.", "[OPTION]... NAME...", effect="reads")
def pidof(
    process: Process,
    names: Operands,
    single: Annotated[bool, Option("-s", help="only the newest")] = False,
    quiet: Annotated[bool, Option("-q")] = False,
) -> int:
    found = _named(process, set(map(base_name, names)).__contains__)[::-1]
    if found and not quiet:
        say(process, " ".join(str(other.pid) for other in found[: 1 if single else None]))
    return int(not found)


class KillallOptions(Options):
    signal: Annotated[str, Option("-s", "--signal", help="also -NAME or -NUMBER, as the first argument")] = "TERM"
    quiet: Annotated[bool, Option("-q", "--quiet")] = False
    verbose: Annotated[bool, Option("-v", "--verbose")] = False
    ignore_case: Annotated[bool, Option("-I", "--ignore-case")] = False
    regexp: Annotated[bool, Option("-r", "--regexp")] = False
    user: Annotated[str | None, Option("-u", "--user")] = None
    wait: Annotated[bool, Option("-w", "--wait", help="until they have ended")] = False


@command(
    "killall",
    "Signal the processes with these names.",
    "[OPTION]... NAME...",
    inert="-e,--exact",
    rewrite=_leading_signal,
    effect="changes",
    destroys=True,
)
def killall(process: Process, names: Operands, options: KillallOptions) -> int:
    if (signal := signal_number(options.signal)) is None:
        raise Failure(f"{options.signal}: unknown signal; kill -l lists signals.")
    if not names and options.user is None:
        raise UsageError("no process name was given")
    uids, status, signalled = options.user and _uids(process, [options.user]), 0, list[Process]()
    for name in names or [""]:
        found = [
            each for each in _named(process, _matcher(process, name, options)) if not uids or each.user.uid in uids
        ]
        before = len(signalled)
        for other in found:
            label = f"{base_name(other.argv[0])}({other.pid})"
            try:
                process.signal_to(other, signal)
            except PermissionError as problem:
                process.stderr.write(b"" if options.quiet else encode(f"{label}: {problem.strerror}\n"))
                continue
            signalled.append(other)
            if options.verbose:
                process.complain(f"Killed {label} with signal {signal}")
        if len(signalled) == before:
            status = 1
            if name and not options.quiet:
                process.complain(f"{name}: no process found")
    for other in signalled if options.wait else ():
        process.wait(other)
    return status


def _matcher(process: Process, name: str, options: KillallOptions) -> Callable[[str], object]:
    process.tick()
    if not name:
        return lambda other: options.user is not None
    if options.regexp:
        from shoal.commands.patterns import compile_pattern

        return partial(compile_pattern(name, ignore_case=options.ignore_case, longest=False).search, process)
    wanted = base_name(name)
    return (lambda other: other.lower() == wanted.lower()) if options.ignore_case else wanted.__eq__
