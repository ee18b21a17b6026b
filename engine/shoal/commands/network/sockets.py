"""ss and netstat: list the session's sockets."""

import re
from collections.abc import Callable, Sequence
from typing import Annotated, NamedTuple

from shoal.commands.kit import Failure, Operands, Option, Options, UsageError, command, say
from shoal.kernel import Process
from shoal.kernel.sockets import INET, INET6, STREAM, UNIX, Address, Socket, SocketTable, StreamSocket, port_number
from shoal.kernel.sockets.names import ANYWHERE, service_name

_STATES = {
    "listening": "LISTEN",
    "established": "ESTAB",
    "closed": "UNCONN",
    "close-wait": "CLOSE-WAIT",
    "fin-wait-2": "FIN-WAIT-2",
    "time-wait": "TIME-WAIT",
}
_NETSTAT_STATES = {"ESTAB": "ESTABLISHED", "UNCONN": "", "CLOSE-WAIT": "CLOSE_WAIT", "FIN-WAIT-2": "FIN_WAIT2"}
_PORT_TEST = re.compile(r"(?:(sport|dport) ?(=|==|eq|!=|ne)|(src|dst)) ?:?([\w-]+)")


class Choice(Options):
    tcp: Annotated[bool, Option("-t", "--tcp")] = False
    udp: Annotated[bool, Option("-u", "--udp")] = False
    unix: Annotated[bool, Option("-x", "--unix")] = False
    ipv4: Annotated[bool, Option("-4", "--ipv4")] = False
    ipv6: Annotated[bool, Option("-6", "--ipv6")] = False
    listening: Annotated[bool, Option("-l", "--listening")] = False
    everything: Annotated[bool, Option("-a", "--all")] = False
    numeric: Annotated[bool, Option("-n", "--numeric")] = False
    processes: Annotated[bool, Option("-p", "--processes", "--programs")] = False


class _Row(NamedTuple):
    socket: Socket
    protocol: str
    state: str
    holders: list[tuple[str, int, int]]  # the name, pid and descriptor of each

    @property
    def queues(self) -> tuple[int, int]:
        return self.socket.queues if isinstance(self.socket, StreamSocket) else (self.socket.queued, 0)


def _state(socket: Socket) -> str:
    if socket.listening:
        return "LISTEN"
    if socket.remote is None:
        return "UNCONN"
    if socket.family != UNIX and isinstance(socket, StreamSocket) and (socket.ended or socket.write_shut):
        return "CLOSE-WAIT" if socket.ended else "FIN-WAIT-2"
    return "ESTAB"


def _rows(process: Process, options: Choice, any_state: bool = False) -> list[_Row]:
    holders: dict[object, list[tuple[str, int, int]]] = {}
    for other in process.kernel.processes() if options.processes else ():
        process.tick()
        if process.user.acts_for(other.user.uid):
            for fd, file in tuple(other.fds.items()):
                holders.setdefault(file, []).append((other.argv[0].rpartition("/")[2][:15], other.pid, fd))
    protocols = {name for name in ("tcp", "udp", "unix") if getattr(options, name)} or {"tcp", "udp", "unix"}
    families = {family for family, chosen in ((INET, options.ipv4), (INET6, options.ipv6)) if chosen}
    rows = []
    for socket in tuple(SocketTable.of(process.kernel).open):
        process.tick()
        protocol = "unix" if socket.family == UNIX else "tcp" if socket.kind == STREAM else "udp"
        state = _state(socket)
        idle = state == "UNCONN" and (protocol == "tcp" or (protocol == "udp" and socket.claim is None))
        wanted = any_state or options.everything or options.listening == (state in ("LISTEN", "UNCONN"))
        if wanted and not idle and protocol in protocols and (not families or socket.family in families):
            rows.append(_Row(socket, protocol, state, holders.get(socket, [])))
    return sorted(rows, key=lambda row: (row.socket.family, row.state != "LISTEN"))


def _parts(socket: Socket, address: Address | None, options: Choice) -> tuple[str, str]:
    host, port = socket.shown(address or (ANYWHERE[socket.family], 0))
    return host, (None if options.numeric else service_name(port)) or str(port or "*")


def _path(socket: Socket) -> str:
    return socket.local[0].replace("\0", "@")


class SsOptions(Choice):
    no_header: Annotated[bool, Option("-H", "--no-header")] = False


def _filter(words: Sequence[str]) -> tuple[set[str], Callable[[Socket], bool]]:
    """States, and tests of a port that are all joined by `and` or all by `or`."""
    rest, states = " ".join(words).replace("(", " ").replace(")", " ").split(), set()
    while rest[:1] == ["state"]:
        if (name := "".join(rest[1:2])) not in (*_STATES, "all"):
            raise Failure(f"wrong state name: {name}", 255)
        states |= set(_STATES.values()) if name == "all" else {_STATES[name]}
        del rest[:2]
    joiner, tests = "or" if "or" in rest else "and", []
    for text in " ".join(rest).split(f" {joiner} ") if rest else ():
        if (match := _PORT_TEST.fullmatch(text)) is None or (port := port_number(match[4])) is None:
            raise Failure(f"a filter may test only state, sport and dport, not {text[:80]!r}")
        tests.append(((match[1] or match[3]).startswith("s"), match[2] in ("!=", "ne"), port))

    def passes(socket: Socket) -> bool:
        ports = (socket.remote or ("", 0))[1], socket.local[1]
        return (any if joiner == "or" else all)((ports[own] == port) != negated for own, negated, port in tests)

    return states, passes


def _ss_address(socket: Socket, address: Address | None, options: Choice) -> tuple[str, str]:
    host, port = _parts(socket, address, options)
    if host == "::" and socket.local[0] == "::" and not socket.only_ipv6:
        return "*:", port
    return f"[{host}]:" if ":" in host else f"{host}:", port


@command("ss", "List the sandbox's sockets.", "[OPTION]... [FILTER]", effect="reads")
def ss(process: Process, operands: Operands, options: SsOptions) -> int:
    states, passes = _filter(operands)
    header = ["Netid", "State", "Recv-Q", "Send-Q", "Local Address:", "Port", "Peer Address:", "Port", "Process"]
    table = [] if options.no_header else [header]
    for row in _rows(process, options, any_state=bool(states)):
        socket = row.socket
        if not passes(socket) or (states and row.state not in states):
            continue
        if row.protocol == "unix":
            name = "u_str" if socket.kind == STREAM else "u_dgr"
            ends = [f"{_path(socket) or '*'} ", str(socket.stat().ino), "* ", "0"]
        else:
            name = row.protocol
            ends = [*_ss_address(socket, socket.local, options), *_ss_address(socket, socket.remote, options)]
        users = ",".join(f'("{program}",pid={pid},fd={fd})' for program, pid, fd in row.holders)
        table.append([name, row.state, *(f"{size:<6}" for size in row.queues), *ends, users and f" users:({users})"])
    hidden = {0} if options.tcp + options.udp == 1 and not options.unix else set()
    hidden |= {1} if len(states) == 1 else set()
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for cells in table:
        padded = [
            (cell.rjust if index in (4, 6) else cell.ljust)(width) + (" " if index in (0, 1, 2, 3, 5) else "")
            for index, (cell, width) in enumerate(zip(cells, widths, strict=True))
            if index not in hidden
        ]
        say(process, "".join(padded))
    return 0


@command("netstat", "List the sandbox's sockets.", "[OPTION]...", effect="reads")
def netstat(process: Process, operands: Operands, options: Choice) -> int:
    if operands:
        raise UsageError(f"extra operand {operands[0][:80]!r}", 3)
    rows = _rows(process, options)
    scope = "servers and established" if options.everything else "only servers" if options.listening else "w/o servers"
    program = " PID/Program name    " if options.processes else ""

    def owner(row: _Row) -> str:
        text = f"{row.holders[0][1]}/{row.holders[0][0]}" if row.holders else "-"
        return f" {text:<20}" if options.processes else ""

    internet = options.tcp or options.udp or options.ipv4 or options.ipv6
    if internet or not options.unix:
        say(process, f"Active Internet connections ({scope})")
        say(process, f"Proto Recv-Q Send-Q Local Address           Foreign Address         State      {program}")
        for row in sorted((row for row in rows if row.protocol != "unix"), key=lambda row: row.protocol):
            socket, name = row.socket, row.protocol + ("6" if row.socket.family == INET6 else "")
            local, remote = (":".join(_parts(socket, end, options)) for end in (socket.local, socket.remote))
            state = _NETSTAT_STATES.get(row.state, row.state)
            say(process, f"{name:<5} {row.queues[0]:6}      0 {local:<23} {remote:<23} {state:<11}{owner(row)}")
    if options.unix or not internet:
        say(process, f"Active UNIX domain sockets ({scope})")
        say(process, f"Proto RefCnt Flags       Type       State         I-Node  {program} Path")
        for row in (row for row in rows if row.protocol == "unix"):
            socket, kind = row.socket, "STREAM" if row.socket.kind == STREAM else "DGRAM"
            flags, state = {"LISTEN": ("[ ACC ]", "LISTENING"), "ESTAB": ("[ ]", "CONNECTED")}.get(
                row.state, ("[ ]", "")
            )
            counts = f"unix  {2 + (row.state == 'ESTAB'):<6} {flags:<11} {kind:<10} {state:<13} {socket.stat().ino:<8}"
            say(process, f"{counts}{owner(row)} {_path(socket)}")
    return 0
