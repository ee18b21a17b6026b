"""nc: join standard input and output to a socket, as OpenBSD's netcat does."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from math import inf
from time import monotonic
from typing import Annotated

from shoal.commands.kit import Failure, Operands, Option, Options, UsageError, command, natural, tell, warn
from shoal.kernel import OpenFile, Process
from shoal.kernel.descriptors import CLOSED
from shoal.kernel.sockets import (
    DATAGRAM,
    INET,
    INET6,
    STREAM,
    UNIX,
    Address,
    Socket,
    StreamSocket,
    family_of,
    new_socket,
    port_number,
    resolve,
)
from shoal.kernel.sockets.base import REUSE_ADDRESS, REUSE_PORT
from shoal.kernel.sockets.names import ANYWHERE, Unknown, service_name

_PIECE = 16384


class NetcatOptions(Options):
    family: Annotated[int, Option("-4", const=INET, help="IPv4 only"), Option("-6", const=INET6, help="IPv6 only")] = 0
    listen: Annotated[bool, Option("-l", help="listen")] = False
    keep: Annotated[bool, Option("-k", help="listen again after each connection")] = False
    port: Annotated[str | None, Option("-p", help="the local port")] = None
    source: Annotated[str | None, Option("-s", help="the local address")] = None
    udp: Annotated[bool, Option("-u", help="datagrams")] = False
    unix: Annotated[bool, Option("-U", help="a Unix socket")] = False
    scan: Annotated[bool, Option("-z", help="only see whether it can connect")] = False
    verbose: Annotated[bool, Option("-v")] = False
    numeric: Annotated[bool, Option("-n", help="look up no names")] = False
    no_input: Annotated[bool, Option("-d", help="do not read the standard input")] = False
    crlf: Annotated[bool, Option("-C", help="send each line end as CR LF")] = False
    shut: Annotated[bool, Option("-N", help="shut the socket down at the end of the input")] = False
    linger: Annotated[int, Option("-q", help="quit this many seconds after the end of the input")] = -1
    idle: Annotated[int, Option("-w", parse=natural, help="give up after this many idle seconds")] = 0
    packets: Annotated[int, Option("-W", parse=natural, help="quit after this many packets")] = 0


@command("nc netcat ncat", "Read and write a socket.", "[OPTION]... [HOST] PORT...", effect="network")
def nc(process: Process, operands: Operands, options: NetcatOptions) -> int:
    if options.listen:
        return _listen(process, list(operands), options)
    if len(operands) < (1 if options.unix else 2):
        raise UsageError("missing destination or port", 1)
    if options.unix:
        return _connect_unix(process, operands[0], options)
    status = 1
    for port in _ports(operands[1:]):
        for address in _addresses(process, operands[0], options):
            if _connect(process, operands[0], address, port, options):
                status = 0
                break
    return status


def _port(text: str) -> int:
    if (port := port_number(text)) is None:
        raise Failure(f"port number {'too large' if text.isdigit() else 'invalid'}: {text}")
    return port


def _ports(words: Operands) -> Iterator[int]:
    for word in words:
        first, _, last = word.partition("-") if word[:1].isdigit() else (word, "", "")
        low, high = sorted((_port(first), _port(last or first)))
        yield from range(low, high + 1)


def _addresses(process: Process, host: str, options: NetcatOptions) -> list[str]:
    try:
        found = [each for each in resolve(process, host) if options.family in (0, family_of(each))]
    except Unknown as problem:
        raise Failure(f'getaddrinfo for host "{host}": {problem.strerror}') from None
    if not found or (options.numeric and host not in found):
        raise Failure(f'getaddrinfo for host "{host}": Name or service not known')
    return found


@contextmanager
def _holding(process: Process, socket: Socket) -> Iterator[Socket]:
    process.install(fd := process.free_fd(3), socket)
    try:
        yield socket
    finally:
        process.install(fd, None)


def _bind(process: Process, socket: Socket, address: Address, listen: bool = True) -> None:
    try:
        socket.bind(process, address)
        if listen and isinstance(socket, StreamSocket):
            socket.listen(1)
    except OSError as problem:
        raise Failure(problem.strerror or "") from None


def _await_connection(process: Process, socket: Socket, options: NetcatOptions) -> None:
    if not process.wait_until(lambda: socket.ready(True), socket.channel(), timeout=options.idle or None):
        raise TimeoutError(0, "Connection timed out")
    socket.raise_problem()


def _connect(process: Process, host: str, address: str, port: int, options: NetcatOptions) -> bool:
    process.tick()
    protocol, family = "udp" if options.udp else "tcp", family_of(address)
    shown = host if host == address else f"{host} ({address})"
    with _holding(process, new_socket(process, family, DATAGRAM if options.udp else STREAM)) as socket:
        if options.port or options.source:
            _bind(process, socket, (options.source or ANYWHERE[family], _port(options.port or "0")), listen=False)
        try:
            socket.connect(process, (address, port))
            if options.udp and options.scan:
                socket.send(process, b"X")
            _await_connection(process, socket, options)
        except OSError as problem:
            if options.verbose or socket.explanation:
                warn(process, f"connect to {shown} port {port} ({protocol}) failed: {problem.strerror}")
            return False
        if options.verbose:
            service = "*" if options.numeric else service_name(port) or "*"
            tell(process, f"Connection to {shown} {port} port [{protocol}/{service}] succeeded!\n")
        if not options.scan:
            _relay(process, socket, options)
        return True


def _connect_unix(process: Process, path: str, options: NetcatOptions) -> int:
    with _holding(process, new_socket(process, UNIX, DATAGRAM if options.udp else STREAM)) as socket:
        try:
            socket.connect(process, (path, 0))
            _await_connection(process, socket, options)
        except OSError as problem:
            raise Failure(f"{path}: {problem.strerror}") from None
        if not options.scan:
            _relay(process, socket, options)
    return 0


def _listen(process: Process, operands: list[str], options: NetcatOptions) -> int:
    if not operands and not options.port:
        raise UsageError("missing port", 1)
    if options.unix:
        family, address = UNIX, (operands[0] if operands else "", 0)
    else:
        port = _port(options.port or operands.pop())
        host = operands[0] if operands else options.source
        address = _addresses(process, host, options)[0] if host else ANYWHERE[options.family or INET], port
        family = family_of(address[0])
    with _holding(process, new_socket(process, family, DATAGRAM if options.udp else STREAM)) as listener:
        listener.options |= {REUSE_ADDRESS: 1, REUSE_PORT: 1}
        _bind(process, listener, address)
        if options.verbose:
            where = listener.local[0] if options.unix else "{} {}".format(*listener.local)
            tell(process, f"{'Bound' if options.udp else 'Listening'} on {where}\n")
        while True:
            process.wait_until(lambda: listener.ready(False), listener.channel())
            with _holding(process, _accept(process, listener, options)) as socket:
                if options.verbose and socket.remote:
                    where = listener.local[0] if options.unix else "{} {}".format(*socket.remote)
                    tell(process, f"Connection received on {where}\n")
                _relay(process, socket, options)
            if not options.keep:
                return 0


def _accept(process: Process, listener: Socket, options: NetcatOptions) -> Socket:
    if isinstance(listener, StreamSocket):
        return listener.accept()
    if not (options.keep or options.unix) and (source := listener.receive(0, peek=True)[1]):
        listener.connect(process, listener.shown(source))
    return listener


def _relay(process: Process, socket: Socket, options: NetcatOptions) -> None:
    source: OpenFile | None = None if options.no_input else process.fds.get(0, CLOSED)
    unsent, quit_at, packets = b"", inf, 0

    def can_send() -> bool:
        if socket.remote is None:
            return False
        return socket.ready(True) if unsent else source is not None and source.ready(False)

    while (left := min(quit_at - monotonic(), options.idle or inf)) > 0:
        process.tick()
        channels = [socket.channel(), *([source.channel()] if source else [])]
        if not process.wait_until(lambda: socket.ready(False) or can_send(), *channels, timeout=left):
            return
        try:
            if unsent and can_send():
                unsent = unsent[socket.send(process, unsent) :]
            elif source is not None and can_send():
                unsent = source.read(process, _PIECE) if source.readable else b""
                unsent = unsent.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n") if options.crlf else unsent
                if not unsent:
                    source = None
                    quit_at = monotonic() + options.linger if options.linger >= 0 else inf
                    if (options.shut or options.linger >= 0) and not options.udp:
                        with suppress(OSError):
                            socket.shutdown(False, True)
                continue
            received = socket.receive(1 << 16)[0] if socket.ready(False) else None
        except BlockingIOError:
            continue
        except OSError as problem:
            if socket.explanation:
                raise Failure(socket.explanation) from problem
            return
        if received is not None:
            process.write(1, received)
            packets += 1
            if packets == options.packets or not (received or options.udp):
                return
