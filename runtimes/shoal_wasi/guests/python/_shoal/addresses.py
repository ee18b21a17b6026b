"""For `_socket`: addresses in their several forms, and the looking up of names."""

import os

from .host import calls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

AF_UNSPEC, AF_UNIX, AF_INET, AF_INET6 = 0, 1, 2, 10
AI_PASSIVE, AI_CANONNAME, AI_NUMERICHOST, AI_V4MAPPED, AI_ALL, AI_ADDRCONFIG = 1, 2, 4, 8, 16, 32
AI_NUMERICSERV = 1024
NI_NUMERICHOST, NI_NUMERICSERV, NI_NOFQDN, NI_NAMEREQD, NI_DGRAM, NI_MAXHOST, NI_MAXSERV = 1, 2, 4, 8, 16, 1025, 32
EAI_BADFLAGS, EAI_NONAME, EAI_AGAIN, EAI_FAIL, EAI_NODATA, EAI_FAMILY, EAI_SOCKTYPE = range(-1, -8, -1)
EAI_SERVICE, EAI_ADDRFAMILY, EAI_MEMORY, EAI_SYSTEM, EAI_OVERFLOW = range(-8, -13, -1)

_KINDS = ((1, 6), (2, 17), (3, 0))  # each type of socket, with its protocol
_PROTOCOLS = {"ip": 0, "icmp": 1, "tcp": 6, "udp": 17, "ipv6": 41}
_SERVICES = {
    "echo": 7,
    "ftp": 21,
    "ssh": 22,
    "telnet": 23,
    "smtp": 25,
    "domain": 53,
    "http": 80,
    "www": 80,
    "pop3": 110,
    "ntp": 123,
    "imap": 143,
    "ldap": 389,
    "https": 443,
    "mysql": 3306,
    "postgresql": 5432,
    "redis": 6379,
    "http-alt": 8080,
}
_UNKNOWN = "Name or service not known"


class herror(OSError):
    __module__ = "socket"


class gaierror(OSError):
    __module__ = "socket"


def _family(address: str) -> int:
    return AF_INET6 if ":" in address else AF_INET


def _name(host: "Any") -> bytes:
    if isinstance(host, str):
        host = host.encode("ascii" if host.isascii() else "idna")
    if not isinstance(host, bytes | bytearray):
        raise TypeError(f"str, bytes or bytearray expected, not {type(host).__name__}")
    if b"\0" in host:
        raise TypeError("host name must not contain null character")
    return bytes(host)


def _resolve(host: "Any", family: int) -> list[str]:
    name, out = _name(host), bytearray(2048)
    if name.replace(b".", b"").isdigit() and (packed := _lenient_ipv4(name.decode())):
        name = inet_ntoa(packed).encode()
    answer = out[: calls.resolve(name, out)].decode()
    if answer.startswith("!"):
        raise gaierror(EAI_NONAME, answer[1:])
    addresses = [name.decode()] if name.lower().startswith(b"::ffff:") else answer.split()
    if suitable := [address for address in addresses if family in (AF_UNSPEC, _family(address))]:
        return suitable
    raise gaierror(EAI_ADDRFAMILY, "Address family for hostname not supported")


def for_kernel(family: int, address: "Any", caller: str) -> tuple[bytes, int]:
    if family == AF_UNIX:
        path = os.fsencode(address) if isinstance(address, str) else bytes(memoryview(address))
        if len(path) > 107 + path.startswith(b"\0"):
            raise OSError("AF_UNIX path too long")
        return path, 0
    label = "AF_INET6" if family == AF_INET6 else "AF_INET"
    if not isinstance(address, tuple):
        raise TypeError(f"{caller}(): {label} address must be tuple, not {type(address).__name__}")
    if not 2 <= len(address) <= (4 if family == AF_INET6 else 2):
        shape = "a tuple (host, port[, flowinfo[, scopeid]])" if family == AF_INET6 else "a pair (host, port)"
        raise TypeError(f"{label} address must be {shape}")
    host, port = _name(address[0]), range(address[1]).stop
    if not 0 <= port < 1 << 16:
        raise OverflowError(f"{caller}(): port must be 0-65535.")
    if not host:
        return b"::" if family == AF_INET6 else b"0.0.0.0", port
    return b"255.255.255.255" if host == b"<broadcast>" else _resolve(host, family)[0].encode(), port


def from_kernel(family: int, text: bytes) -> "Any":
    port, _, host = text.partition(b" ")
    if family == AF_UNIX:
        return host if host.startswith(b"\0") else os.fsdecode(host)
    return (host.decode(), int(port)) + ((0, 0) if family == AF_INET6 else ())


def getaddrinfo(
    host: "Any", port: "Any", family: int = AF_UNSPEC, type: int = 0, proto: int = 0, flags: int = 0
) -> "list[tuple[int, int, int, str, Any]]":
    if not isinstance(host, str | bytes | None):
        raise TypeError("getaddrinfo() argument 1 must be string or None")
    if family not in (AF_UNSPEC, AF_INET, AF_INET6):
        raise gaierror(EAI_FAMILY, "ai_family not supported")
    if (host is None and port is None) or (flags & AI_NUMERICHOST and host and not _is_numeric(os.fsdecode(host))):
        raise gaierror(EAI_NONAME, _UNKNOWN)
    if host is None:
        choices = ["0.0.0.0", "::"] if flags & AI_PASSIVE else ["::1", "127.0.0.1"]
        addresses = [address for address in choices if family in (AF_UNSPEC, _family(address))]
    else:
        addresses = _resolve(host, family)
    kinds = [(kind, protocol) for kind, protocol in _KINDS if type in (0, kind) and proto in (0, protocol)]
    if not kinds:
        raise gaierror(EAI_SOCKTYPE, "ai_socktype not supported")
    name, number = os.fsdecode(host) if host and flags & AI_CANONNAME else "", _port(port)
    ends = [(_family(each), from_kernel(_family(each), f"{number} {each}".encode())) for each in addresses]
    return [(family, kind, protocol, name, end) for family, end in ends for kind, protocol in kinds]


def _port(service: "Any") -> int:
    if not isinstance(service, str | bytes | None) and not hasattr(service, "__index__"):
        raise OSError("Int or String expected")
    text = os.fsdecode(service or "0") if isinstance(service, str | bytes | None) else str(int(service))
    if not text.isdigit() and text not in _SERVICES:
        raise gaierror(EAI_SERVICE, "Servname not supported for ai_socktype")
    return int(text) & 0xFFFF if text.isdigit() else _SERVICES[text]


def _is_numeric(host: str) -> bool:
    try:
        return bool(_lenient_ipv4(host) or inet_pton(AF_INET6, host))
    except OSError:
        return False


def gethostname() -> str:
    return os.uname().nodename


def gethostbyname(host: "Any") -> str:
    return _resolve(host or "0.0.0.0", AF_INET)[0]


def gethostbyname_ex(host: "Any") -> tuple[str, list[str], list[str]]:
    return os.fsdecode(host), [], _resolve(host, AF_INET)


def gethostbyaddr(host: "Any") -> tuple[str, list[str], list[str]]:
    address = _resolve(host, AF_UNSPEC)[0]
    try:
        with open("/etc/hosts", encoding="utf-8", errors="replace") as hosts:
            rows = [line.partition("#")[0].split() for line in hosts]
    except OSError:
        rows = []
    rows = [row for row in rows if len(row) > 1 and row[0] == address]
    for row in sorted(rows, key=lambda row: host not in row):
        return row[1], row[2:], [address]
    raise herror(1, "Unknown host")


def getnameinfo(address: "Any", flags: int) -> tuple[str, str]:
    if not isinstance(address, tuple):
        raise TypeError("getnameinfo() argument 1 must be a tuple")
    host, port = getaddrinfo(address[0], address[1], flags=AI_NUMERICHOST)[0][4][:2]
    try:
        host = host if flags & NI_NUMERICHOST else gethostbyaddr(host)[0]
    except herror:
        if flags & NI_NAMEREQD:
            raise gaierror(EAI_NONAME, _UNKNOWN) from None
    named = not flags & NI_NUMERICSERV and port in _SERVICES.values()
    return host, getservbyport(port) if named else str(port)


def getservbyname(name: str, protocol: str = "tcp", /) -> int:
    if name not in _SERVICES or protocol not in ("tcp", "udp"):
        raise OSError("service/proto not found")
    return _SERVICES[name]


def getservbyport(port: int, protocol: str = "tcp", /) -> str:
    if port not in _SERVICES.values() or protocol not in ("tcp", "udp"):
        raise OSError("port/proto not found")
    return next(name for name, number in _SERVICES.items() if number == port)


def getprotobyname(name: str) -> int:
    if name.lower() not in _PROTOCOLS:
        raise OSError("protocol not found")
    return _PROTOCOLS[name.lower()]


def _lenient_ipv4(text: str) -> bytes | None:
    """Up to four numbers in C's bases, of which the last fills the bytes that are left."""
    parts = text.split(".")
    if len(parts) > 4 or not all(part.isalnum() and part.isascii() for part in parts):
        return None
    try:
        *first, last = (int(part, 16 if part[:2] in ("0x", "0X") else 8 if part[0] == "0" else 10) for part in parts)
        return bytes(first) + last.to_bytes(4 - len(first))
    except (ValueError, OverflowError):
        return None


def inet_aton(text: str) -> bytes:
    if (packed := _lenient_ipv4(str.partition(text, " ")[0])) is None:
        raise OSError("illegal IP address string passed to inet_aton")
    return packed


def inet_ntoa(packed: "Any") -> str:
    if len(packed := bytes(memoryview(packed))) != 4:
        raise OSError("packed IP wrong length")
    return ".".join(map(str, packed))


def inet_pton(family: int, text: str) -> bytes:
    import ipaddress

    if family not in (AF_INET, AF_INET6):
        raise OSError(97, os.strerror(97))
    try:
        if str.find(text, "%") >= 0:
            raise ValueError
        return (ipaddress.IPv4Address if family == AF_INET else ipaddress.IPv6Address)(text).packed
    except ValueError:
        raise OSError("illegal IP address string passed to inet_pton") from None


def inet_ntop(family: int, packed: "Any") -> str:
    import ipaddress

    if family not in (AF_INET, AF_INET6):
        raise ValueError(f"unknown address family {family}")
    if len(packed := bytes(memoryview(packed))) != (4 if family == AF_INET else 16):
        raise ValueError("invalid length of packed IP address string")
    return str(ipaddress.ip_address(packed))


def htons(number: int) -> int:
    return int.from_bytes(int.to_bytes(number, 2), "little")


def htonl(number: int) -> int:
    return int.from_bytes(int.to_bytes(number, 4), "little")


ntohs, ntohl = htons, htonl
__all__ = [name for name in dir() if name not in ("TYPE_CHECKING", "calls", "os", "for_kernel", "from_kernel")]
__all__ = [name for name in __all__ if not name.startswith("_")]
