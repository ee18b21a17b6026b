"""What stream and datagram sockets share: an address, options, a pending error and the charge for their buffers."""

from __future__ import annotations

import errno
import os
from collections.abc import Hashable
from stat import S_IFSOCK, S_ISSOCK
from time import time_ns
from typing import TYPE_CHECKING, NoReturn

from shoal.kernel.descriptors import OpenFile
from shoal.kernel.inodes import Inode, Node
from shoal.kernel.interrupts import SIGPIPE, error
from shoal.kernel.pipes import wake_all
from shoal.kernel.sockets.names import ANYWHERE, DATAGRAM, HERE, INET6, MAPPED, UNIX, Address, checked, is_local
from shoal.kernel.sockets.table import SocketTable

if TYPE_CHECKING:
    from shoal.kernel.process import Process

BUFFER_BYTES = 212_992

_LONGEST_PATH = 108
_PRIVILEGED_PORTS = range(1, 1024)

# Options, as (level, name), in Linux's numbers.
_SOCKET, _IP, _TCP, _IPV6 = 1, 0, 6, 41
REUSE_ADDRESS, REUSE_PORT, ABORT_ON_CLOSE, _ONLY_IPV6 = (_SOCKET, 2), (_SOCKET, 15), (_SOCKET, 13), (_IPV6, 26)
_TYPE, _ERROR, _LISTENING, _PROTOCOL, _FAMILY = ((_SOCKET, name) for name in (3, 4, 30, 38, 39))
_BUFFER_SIZES = (_SOCKET, 7), (_SOCKET, 8)
# Keep-alives, delays and the like change nothing where no packet is lost or late, so they are only remembered.
_DEFAULTS = {
    **dict.fromkeys((REUSE_ADDRESS, REUSE_PORT, ABORT_ON_CLOSE, _ONLY_IPV6), 0),
    **dict.fromkeys(_BUFFER_SIZES, BUFFER_BYTES),
    **{(_SOCKET, name): 0 for name in (1, 5, 6, 9, 10, 12)},
    **{(_TCP, name): 0 for name in (1, 3, 9, 12, 18, 23, 25)},
    (_TCP, 4): 7200,
    (_TCP, 5): 75,
    (_TCP, 6): 9,
    (_IP, 1): 0,
    (_IP, 2): 64,
    (_IPV6, 16): 64,
    (_IPV6, 67): 0,
}


class Socket(OpenFile):
    """No method but `read`, `readline` and `write` waits: the others fail with EAGAIN, and `ready` says when to retry.

    What is queued for a socket is charged to the call that made it, since that call lasts as long as it does.
    """

    OWN_BYTES = 2048
    readable = writable = bounded = True
    kind: int
    claim: Hashable | None = None  # its key in the table
    remote: Address | None = None
    listening = False
    read_shut = write_shut = False
    problem: OSError | None = None  # reported once, by the next operation
    explanation = ""  # more than an errno can say of the last failure
    queued = 0

    def __init__(self, process: Process, family: int) -> None:
        self.family = family
        self.local: Address = ANYWHERE[family], 0
        self.call = process.call
        self.owner = process.user.owner
        self.table = SocketTable.of(process.kernel)
        self.options: dict[tuple[int, int], int] = {}
        self.waiters: set[Process] = set()
        self.call.charge(self.OWN_BYTES)
        self.table.open[self] = None

    def closed(self) -> None:
        with self.table.lock:
            if self in self.table.open:
                self.table.forget(self)
                self._disconnect()
                self.account(-self.queued)
                self.call.memory -= self.OWN_BYTES
                self.read_shut = self.write_shut = True
        self.wake()

    def account(self, size: int) -> None:
        self.queued += size
        self.call.memory += size

    def wake(self) -> None:
        if self.waiters:
            wake_all(self.waiters)

    def channel(self) -> set[Process]:
        return self.waiters

    def stat(self) -> Inode:
        if self._anonymous is None:
            node = Node()
            self._anonymous = Inode(node, S_IFSOCK | 0o777, ((node, ""),), time_ns(), self.owner)
        return self._anonymous

    # What each kind does in its own way

    def connect(self, process: Process, address: Address) -> None:
        raise NotImplementedError

    def pair_with(self, other: Socket) -> None:
        raise NotImplementedError

    def send(self, process: Process, data: bytes, address: Address | None = None) -> int:
        """Returns how much was taken."""
        raise NotImplementedError

    def receive(self, count: int, *, peek: bool = False) -> tuple[bytes, Address | None]:
        raise NotImplementedError

    def _disconnect(self) -> None:
        raise NotImplementedError

    def shutdown(self, reading: bool, writing: bool) -> None:
        if self.remote is None:
            raise error(errno.ENOTCONN)
        self.read_shut |= reading
        self.write_shut |= writing
        self.wake()

    def hung_up(self) -> bool:
        return self.problem is not None or (self.read_shut and self.write_shut)

    # As a file

    def read(self, process: Process, count: int) -> bytes:
        while True:
            process.wait_until(lambda: self.ready(False), self.waiters)
            try:
                return self.receive(count)[0]
            except BlockingIOError:
                continue  # another reader was quicker

    def write(self, process: Process, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            process.wait_until(lambda: self.ready(True), self.waiters)
            try:
                rest = rest[self.send(process, bytes(rest[: 1 << 20])) :]
            except BlockingIOError:
                process.sleep(0.001)
            except BrokenPipeError:
                process.kill(SIGPIPE)
                process.tick()
                raise

    # Errors

    def fail(self, problem: OSError) -> None:
        self.problem = problem
        self.wake()

    def refuse(self, code: int, explanation: str) -> NoReturn:
        self.problem = OSError(code, explanation)
        self.raise_problem()
        raise AssertionError

    def raise_problem(self) -> None:
        if problem := self._take_problem():
            raise problem

    def _take_problem(self) -> OSError | None:
        problem, self.problem = self.problem, None
        if problem is not None and problem.errno and problem.strerror != os.strerror(problem.errno):
            self.explanation = problem.strerror or ""
        return problem

    # Addresses

    def bind(self, process: Process, address: Address) -> None:
        if self.claim is not None or self.remote is not None:
            raise error(errno.EINVAL)
        if self.family == UNIX:
            self._bind_name(process, address[0])
            return
        host, port = checked(self.family, address[0]), address[1]
        if not is_local(host):
            raise error(errno.EADDRNOTAVAIL)
        if port in _PRIVILEGED_PORTS and not process.user.privileged:
            raise error(errno.EACCES)
        self.table.claim_port(self, host, port)

    def _bind_name(self, process: Process, name: str) -> None:
        name = name or f"\0{os.urandom(3).hex()[:5]}"
        if len(name) > _LONGEST_PATH:
            raise error(errno.EINVAL)
        try:
            key = name if name.startswith("\0") else process.fs.make_socket(name).node
        except FileExistsError:
            raise error(errno.EADDRINUSE) from None
        self.table.claim_name(self, key)
        self.local = name, 0

    def _find_named(self, process: Process, name: str) -> Socket:
        key: Hashable = name
        if not name.startswith("\0"):
            inode = process.fs.stat(name)
            if not process.fs.access(name, os.W_OK):
                raise error(errno.EACCES)
            key = inode.node if S_ISSOCK(inode.mode) else None
        if (found := self.table.named(key)) is None:
            raise error(errno.ECONNREFUSED)
        if found.kind != self.kind:
            raise error(errno.EPROTOTYPE)
        return found

    def _destination(self, address: Address) -> Address:
        host = checked(self.family, address[0])
        return HERE.get(host, host), address[1]

    def _source_for(self, host: str) -> Address:
        """Take a port if it has none, and say where its data to `host` is seen to come from."""
        if self.claim is None:
            self.table.claim_port(self, self.local[0], 0)
        own, port = self.local
        return ("::1" if ":" in host else "127.0.0.1") if own in HERE else own, port

    def shown(self, address: Address) -> Address:
        host, port = address
        return MAPPED + host if self.family == INET6 and ":" not in host else host, port

    def may_share_port(self, other: Socket) -> bool:
        if self.options.get(REUSE_PORT) and other.options.get(REUSE_PORT):
            return self.owner[0] == other.owner[0]
        return bool(self.options.get(REUSE_ADDRESS) and other.options.get(REUSE_ADDRESS)) and not other.listening

    # Options

    @property
    def only_ipv6(self) -> bool:
        return bool(self.options.get(_ONLY_IPV6))

    def get_option(self, key: tuple[int, int]) -> int:
        """A pending error is raised."""
        if key == _ERROR:
            self.raise_problem()
            return 0
        protocol = 0 if self.family == UNIX else 17 if self.kind == DATAGRAM else 6
        facts = {_TYPE: self.kind, _LISTENING: int(self.listening), _PROTOCOL: protocol, _FAMILY: self.family}
        return facts[key] if key in facts else self.options.get(key, self._default(key))

    def set_option(self, key: tuple[int, int], value: int) -> None:
        self._default(key)
        self.options[key] = 2 * min(max(value, 2304), BUFFER_BYTES) if key in _BUFFER_SIZES else max(value, 0)

    def _default(self, key: tuple[int, int]) -> int:
        if key[0] != _SOCKET and self.family == UNIX:
            raise error(errno.EOPNOTSUPP)
        if key not in _DEFAULTS or (key[0] == _TCP and self.kind == DATAGRAM):
            raise error(errno.ENOPROTOOPT)
        return _DEFAULTS[key]
