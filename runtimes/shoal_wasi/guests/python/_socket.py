"""The low-level half of `socket`, on the sandbox's own network. The numbers are Linux's."""

import errno as _errno
import os as _os
import select as _select
import time as _time

from _shoal import addresses as _addresses  # type: ignore[import-not-found]
from _shoal.addresses import *  # type: ignore[import-not-found]  # noqa: F403
from _shoal.host import calls as _calls  # type: ignore[import-not-found]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any
del TYPE_CHECKING

SOCK_STREAM, SOCK_DGRAM, SOCK_RAW, SOCK_RDM, SOCK_SEQPACKET, SOCK_NONBLOCK, SOCK_CLOEXEC = 1, 2, 3, 4, 5, 2048, 524288
SOL_IP, SOL_SOCKET, SOL_TCP, SOL_UDP, SOMAXCONN = 0, 1, 6, 17, 4096
IPPROTO_IP, IPPROTO_ICMP, IPPROTO_TCP, IPPROTO_UDP, IPPROTO_IPV6, IPPROTO_RAW = 0, 1, 6, 17, 41, 255
SO_DEBUG, SO_REUSEADDR, SO_TYPE, SO_ERROR, SO_DONTROUTE, SO_BROADCAST, SO_SNDBUF, SO_RCVBUF = range(1, 9)
SO_KEEPALIVE, SO_OOBINLINE, SO_PRIORITY, SO_LINGER, SO_REUSEPORT, SO_RCVTIMEO, SO_SNDTIMEO = 9, 10, 12, 13, 15, 20, 21
SO_ACCEPTCONN, SO_PROTOCOL, SO_DOMAIN = 30, 38, 39
TCP_NODELAY, TCP_MAXSEG, TCP_CORK, TCP_KEEPIDLE, TCP_KEEPINTVL, TCP_KEEPCNT = range(1, 7)
TCP_DEFER_ACCEPT, TCP_QUICKACK, TCP_USER_TIMEOUT, TCP_FASTOPEN, TCP_NOTSENT_LOWAT = 9, 12, 18, 23, 25
IP_TOS, IP_TTL, IP_MULTICAST_TTL, IP_MULTICAST_LOOP, IP_ADD_MEMBERSHIP, IP_DROP_MEMBERSHIP = 1, 2, 33, 34, 35, 36
IPV6_UNICAST_HOPS, IPV6_V6ONLY, IPV6_TCLASS = 16, 26, 67
MSG_OOB, MSG_PEEK, MSG_DONTROUTE, MSG_TRUNC, MSG_DONTWAIT, MSG_WAITALL = 0x1, 0x2, 0x4, 0x20, 0x40, 0x100
MSG_NOSIGNAL, MSG_MORE = 0x4000, 0x8000
SHUT_RD, SHUT_WR, SHUT_RDWR = range(3)
INADDR_ANY, INADDR_LOOPBACK, INADDR_BROADCAST, INADDR_NONE = 0, 0x7F000001, 0xFFFFFFFF, 0xFFFFFFFF
has_ipv6 = True
error, timeout = OSError, TimeoutError

_KNOWN_FLAGS = MSG_PEEK | MSG_DONTROUTE | MSG_DONTWAIT | MSG_WAITALL | MSG_NOSIGNAL | MSG_MORE
_MOST_AT_ONCE = 1 << 20  # that one read gives
_default_timeout: float | None = None


def _error(number: int) -> OSError:
    return OSError(number, _os.strerror(number))


def _seconds(value: "Any") -> float | None:
    if value is None:
        return None
    seconds = value if isinstance(value, float) else float(range(value).stop)
    if not seconds >= 0:
        raise ValueError("Timeout value out of range")
    return seconds


def _checked(flags: int) -> int:
    if flags & ~_KNOWN_FLAGS:
        raise _error(_errno.EOPNOTSUPP)
    return flags


def _bytes_of(data: "Any") -> memoryview:
    try:
        return memoryview(data).cast("B")
    except TypeError:
        raise TypeError(f"a bytes-like object is required, not {type(data).__name__!r}") from None


class socket:
    __slots__ = ("__family", "__fd", "__limits", "__proto", "__timeout", "__type")
    __fd: int
    __family: int
    __type: int
    __proto: int
    __timeout: float | None
    __limits: dict[int, float]  # SO_RCVTIMEO and SO_SNDTIMEO

    def __new__(cls, *arguments: object, **options: object) -> "Any":
        self = super().__new__(cls)
        self.__fd, self.__family, self.__type, self.__proto = -1, 0, 0, 0
        self.__timeout = None
        self.__limits = {}
        return self

    def __init__(self, family: int = -1, type: int = -1, proto: int = -1, fileno: int | None = None) -> None:
        kind = SOCK_STREAM if type == -1 else type & ~(SOCK_NONBLOCK | SOCK_CLOEXEC)
        if fileno is None:
            family, proto = _addresses.AF_INET if family == -1 else family, max(proto, 0)
            if proto not in (0, IPPROTO_TCP if kind == SOCK_STREAM else IPPROTO_UDP) and kind != SOCK_RAW:
                raise _error(_errno.EPROTONOSUPPORT)
            fileno = _calls.socket(family, kind)
        elif range(fileno).stop < 0:
            raise ValueError("negative file descriptor")
        else:
            facts = [_calls.get_option(fileno, SOL_SOCKET, name) for name in (SO_DOMAIN, SO_TYPE, SO_PROTOCOL)]
            family, kind = facts[0] if family == -1 else family, facts[1] if type == -1 else kind
            proto = facts[2] if proto == -1 else proto
        self.__fd, self.__family, self.__type, self.__proto = fileno, int(family), int(kind), int(proto)
        if type != -1 and type & SOCK_NONBLOCK:
            socket.settimeout(self, 0.0)
        elif _default_timeout is not None:
            socket.settimeout(self, _default_timeout)

    family = property(lambda self: self.__family)
    type = property(lambda self: self.__type)
    proto = property(lambda self: self.__proto)
    timeout = property(lambda self: self.__timeout)

    def __repr__(self) -> str:
        return f"<socket object, fd={self.__fd}, family={self.__family}, type={self.__type}, proto={self.__proto}>"

    # The descriptor

    def fileno(self) -> int:
        return self.__fd

    def detach(self) -> int:
        fd, self.__fd = self.__fd, -1
        return fd

    def close(self) -> None:
        if (fd := socket.detach(self)) >= 0:
            _os.close(fd)

    def __del__(self, close: "Any" = _os.close) -> None:
        if self.__fd >= 0:
            try:
                import _warnings

                _warnings.warn(f"unclosed {self!r}", ResourceWarning, 2, self)
            finally:
                fd, self.__fd = self.__fd, -1
                try:
                    close(fd)
                except OSError:
                    return  # noqa: B012

    # Waiting

    def settimeout(self, value: float | None, /) -> None:
        self.__timeout = _seconds(value)
        _os.set_blocking(self.__fd, value is None)

    def gettimeout(self) -> float | None:
        return self.__timeout

    def setblocking(self, flag: bool, /) -> None:
        socket.settimeout(self, None if flag else 0.0)

    def getblocking(self) -> bool:
        return self.__timeout != 0

    def __deadline(self) -> float | None:
        return _time.monotonic() + self.__timeout if self.__timeout else None

    def __await(self, writing: bool, deadline: float) -> bool:
        poll = _select.poll()
        poll.register(self.__fd, _select.POLLOUT if writing else _select.POLLIN)
        return bool(poll.poll(min(max(deadline - _time.monotonic(), 0), 2e6) * 1000))

    def __do(self, writing: bool, deadline: float | None, call: "Callable[..., int]", *arguments: object) -> int:
        """Make a call, waiting as the timeout says. A failure carries the kernel's explanation, if it has one."""
        limit = self.__limits.get(SO_SNDTIMEO if writing else SO_RCVTIMEO) if self.__timeout is None else None
        if limit and not self.__await(writing, _time.monotonic() + limit):
            raise _error(_errno.EAGAIN)
        while True:
            try:
                return call(self.__fd, *arguments)
            except BlockingIOError as problem:
                if deadline is None or problem.errno != _errno.EAGAIN:
                    raise
            except OSError as problem:
                out = bytearray(1024)
                if problem.errno not in (_errno.EBADF, _errno.ENOTSOCK):
                    if explanation := out[: _calls.socket_explain(self.__fd, out)].decode(errors="replace"):
                        problem.args, problem.strerror = (problem.errno, explanation), explanation
                raise
            if not self.__await(writing, deadline):
                raise TimeoutError("timed out")

    # Connections

    def bind(self, address: "Any", /) -> None:
        _calls.bind(self.__fd, *_addresses.for_kernel(self.__family, address, "bind"))

    def listen(self, backlog: int = 128, /) -> None:
        _calls.listen(self.__fd, max(backlog, 0))

    def _accept(self) -> "tuple[int, Any]":
        fd = self.__do(False, self.__deadline(), _calls.accept)
        return fd, self.__address(fd, True)

    def connect(self, address: "Any", /) -> None:
        deadline = self.__deadline()
        try:
            self.__do(True, None, _calls.connect, *_addresses.for_kernel(self.__family, address, "connect"))
            return
        except BlockingIOError:
            if deadline is None:
                raise
        if not self.__await(True, deadline):
            raise TimeoutError("timed out")
        self.__do(True, None, _calls.get_option, SOL_SOCKET, SO_ERROR)

    def connect_ex(self, address: "Any", /) -> int:
        try:
            socket.connect(self, address)
        except _addresses.gaierror:
            raise
        except OSError as problem:
            return problem.errno or _errno.EAGAIN
        return 0

    def shutdown(self, how: int, /) -> None:
        _calls.shutdown(self.__fd, how)

    def __address(self, fd: int, of_peer: bool) -> "Any":
        out = bytearray(256)
        return _addresses.from_kernel(self.__family, bytes(out[: _calls.socket_address(fd, of_peer, out)]))

    def getsockname(self) -> "Any":
        return self.__address(self.__fd, False)

    def getpeername(self) -> "Any":
        return self.__address(self.__fd, True)

    # Data

    def send(self, data: "Any", flags: int = 0, /) -> int:
        if self.__timeout is not None or flags & MSG_DONTWAIT or self.__type != SOCK_STREAM or self.__limits:
            return self.__do(True, self.__deadline(), _calls.send, _bytes_of(data), _checked(flags), b"", 0)
        socket.sendall(self, data, flags)
        return len(_bytes_of(data))

    def sendall(self, data: "Any", flags: int = 0, /) -> None:
        rest, deadline = _bytes_of(data), self.__deadline()
        while rest := rest[self.__do(True, deadline, _calls.send, rest, _checked(flags), b"", 0) :]:
            continue

    def sendto(self, data: "Any", *rest: "Any") -> int:
        if len(rest) not in (1, 2):
            raise TypeError(f"sendto() takes 2 or 3 arguments ({len(rest) + 1} given)")
        flags, target = _checked(rest[0]) if rest[1:] else 0, _addresses.for_kernel(self.__family, rest[-1], "sendto")
        return self.__do(True, self.__deadline(), _calls.send, _bytes_of(data), flags, *target)

    def __receive(self, buffer: "Any", size: int, flags: int, source: bytearray) -> int:
        view = _bytes_of(buffer)
        if view.readonly:
            raise TypeError(f"argument 'buffer' must be read-write bytes-like object, not {buffer.__class__.__name__}")
        if not 0 <= size <= len(view):
            raise ValueError("negative buffersize in recv_into" if size < 0 else "buffer too small for requested bytes")
        view, filled, deadline = view[: size or None], 0, self.__deadline()
        whole = (
            flags & (MSG_WAITALL | MSG_PEEK) == MSG_WAITALL and self.__type == SOCK_STREAM and self.__timeout is None
        )
        while filled < len(view):
            filled += (count := self.__do(False, deadline, _calls.receive, view[filled:], _checked(flags), source))
            if not (whole and count):
                break
        return filled

    def recv_into(self, buffer: "Any", nbytes: int = 0, flags: int = 0) -> int:
        return self.__receive(buffer, nbytes, flags, bytearray())

    def recvfrom_into(self, buffer: "Any", nbytes: int = 0, flags: int = 0) -> "tuple[int, Any]":
        source = bytearray(256)
        count = self.__receive(buffer, nbytes, flags, source)
        address = _addresses.from_kernel(self.__family, bytes(source[1 : source[0] + 1])) if source[0] else None
        return count, address or None

    def recv(self, size: int, flags: int = 0, /) -> bytes:
        buffer = _buffer_for(size, flags)
        return bytes(memoryview(buffer)[: self.__receive(buffer, 0, flags, bytearray())])

    def recvfrom(self, size: int, flags: int = 0, /) -> "tuple[bytes, Any]":
        buffer = _buffer_for(size, flags)
        count, address = socket.recvfrom_into(self, buffer, 0, flags)
        return bytes(memoryview(buffer)[:count]), address

    # Options

    def setsockopt(self, level: int, name: int, value: "Any", /) -> None:
        words = [value] if isinstance(value, int) else list(_bytes_of(value).cast("i"))
        if level == SOL_SOCKET and name in (SO_RCVTIMEO, SO_SNDTIMEO) and len(words) in (2, 4):
            self.__limits[name] = words[0] + words[len(words) // 2] / 1e6
        elif (level, name) == (SOL_SOCKET, SO_LINGER) and len(words) == 2:
            _calls.set_option(self.__fd, level, name, bool(words[0] and not words[1]))  # Nothing else has to linger.
        else:
            _calls.set_option(self.__fd, level, name, words[0])

    def getsockopt(self, level: int, name: int, size: int = 0, /) -> int | bytes:
        try:
            value: int = _calls.get_option(self.__fd, level, name)
        except OSError as problem:
            if (level, name) != (SOL_SOCKET, SO_ERROR) or problem.errno in (_errno.EBADF, _errno.ENOTSOCK):
                raise
            value = problem.errno or 0
        return value.to_bytes(8 if name == SO_LINGER else 4, "little")[:size] if size else value


def _buffer_for(size: int, flags: int) -> bytearray:
    if size < 0:
        raise ValueError("negative buffersize in recv")
    return bytearray(size if flags & MSG_WAITALL else min(size, _MOST_AT_ONCE))


SocketType = socket


def socketpair(family: int = 1, type: int = SOCK_STREAM, proto: int = 0, /) -> tuple[socket, socket]:
    if family != _addresses.AF_UNIX:
        raise _error(_errno.EOPNOTSUPP)
    ends = memoryview(bytearray(8)).cast("i")
    _calls.socketpair(type & ~(SOCK_NONBLOCK | SOCK_CLOEXEC), ends)
    return socket(family, type, proto, ends[0]), socket(family, type, proto, ends[1])


def close(fd: int) -> None:
    _os.close(fd)


def dup(fd: int) -> int:
    return _os.dup(fd)


def getdefaulttimeout() -> float | None:
    return _default_timeout


def setdefaulttimeout(value: float | None) -> None:
    global _default_timeout
    _default_timeout = _seconds(value)


def if_nameindex() -> list[tuple[int, str]]:
    return [(1, "lo")]


def if_nametoindex(name: str) -> int:
    if _os.fsdecode(name) != "lo":
        raise _error(_errno.ENODEV)
    return 1


def if_indextoname(index: int) -> str:
    if index != 1:
        raise _error(_errno.ENXIO)
    return "lo"
