"""Addresses, and the names that stand for them. The host's resolver is never asked."""

from __future__ import annotations

import errno
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import TYPE_CHECKING

from shoal.kernel.interrupts import error
from shoal.kernel.urls import Prefix
from shoal.text.codec import decode

if TYPE_CHECKING:
    from shoal.kernel.process import Process

# Linux's numbers, whatever the host's are.
UNIX, INET, INET6 = 1, 2, 10
STREAM, DATAGRAM = 1, 2

Address = tuple[str, int]  # a numeric host and a port, or a Unix socket's name and 0
ANYWHERE = {UNIX: "", INET: "0.0.0.0", INET6: "::"}
HERE = {"0.0.0.0": "127.0.0.1", "::": "::1"}
MAPPED = "::ffff:"
NETWORK_IS_OFF = "the network is off (set Policy.network)"

SERVICES = {
    "ftp": 21,
    "ssh": 22,
    "smtp": 25,
    "domain": 53,
    "http": 80,
    "https": 443,
    "mysql": 3306,
    "postgresql": 5432,
    "redis": 6379,
    "http-alt": 8080,
}

_FIRST_MADE_UP = IPv4Address("198.18.0.1")  # RFC 2544 keeps this range off the internet
_LONGEST_NAME = 255
_MOST_HOSTS_BYTES = 1 << 18


class Unknown(OSError):
    """A name does not resolve. `strerror` says why."""


def numeric(host: str) -> str | None:
    """The one spelling of an address. An IPv4 address inside an IPv6 one is plain IPv4."""
    try:
        address = ip_address(host)
    except ValueError:
        return None
    return str(address.ipv4_mapped or address) if isinstance(address, IPv6Address) else str(address)


def checked(family: int, host: str) -> str:
    address = numeric(host)
    if address is None or (":" in host) != (family == INET6):
        raise error(errno.EAFNOSUPPORT if address else errno.EINVAL)
    return address


def port_number(service: str) -> int | None:
    if service.isascii() and service.isdigit() and len(service) < 6:
        return int(service) if int(service) < 1 << 16 else None
    return SERVICES.get(service)


def service_name(port: int) -> str | None:
    return next((name for name, number in SERVICES.items() if number == port), None)


def is_local(address: str) -> bool:
    return address in HERE or address == "::1" or address.startswith("127.")


def local_addresses(process: Process, name: str) -> list[str]:
    """What a name means inside the session: a number, `localhost` and its kin, or a line of /etc/hosts."""
    name = name.lower().removesuffix(".")
    if address := numeric(name):
        return [address]
    found = []
    with suppress(OSError):
        if (hosts := process.kernel.filesystem.lookup("/etc/hosts")) is not None and hosts.is_file:
            for line in decode(process.kernel.filesystem.content(hosts).read(0, _MOST_HOSTS_BYTES)).split("\n"):
                words = line.partition("#")[0].lower().split()
                if name in words[1:] and (address := numeric(words[0])):
                    found.append(address)
    if not found and f".{name}".endswith(".localhost"):
        return ["127.0.0.1", "::1"]
    return list(dict.fromkeys(found))


def allowed_prefixes(process: Process) -> list[Prefix]:
    network = process.call.policy.network
    return [Prefix.parse(url) for url in network.allow] if network else []


def outside_hosts(process: Process) -> dict[str, str]:
    """The address of each host that the policy names. A name gets a made-up one."""
    hosts = dict.fromkeys(prefix.host for prefix in allowed_prefixes(process))
    return {
        host: (local_addresses(process, host) or [str(_FIRST_MADE_UP + index)])[0] for index, host in enumerate(hosts)
    }


def why_closed(process: Process, subject: str) -> str:
    if process.call.policy.network is None:
        return NETWORK_IS_OFF
    return f"{subject} is not under an allowed URL (see Network.allow)"


def resolve(process: Process, name: str) -> list[str]:
    if not 0 < len(name) <= _LONGEST_NAME:
        raise Unknown(errno.ENOENT, "Name or service not known")
    if addresses := local_addresses(process, name):
        return addresses
    if address := outside_hosts(process).get(name.lower().removesuffix(".")):
        return [address]
    process.call.deny("network", name)
    raise Unknown(errno.EACCES, why_closed(process, name))
