"""Commands that tell of the machine. None of them reveals anything of the host."""

import os
from time import monotonic, time_ns
from typing import Annotated

from shoal.commands.kit import Failure, Operands, Option, UsageError, check_operands, command, encode, say
from shoal.kernel import Process
from shoal.kernel.procfs import memory
from shoal.kernel.system import HOST_NAME, PROCESSORS, RELEASE

_SYSTEM = {
    "s": "Linux",
    "n": HOST_NAME,
    "r": RELEASE,
    "v": "#1 SMP",
    "m": "x86_64",
    "p": "unknown",
    "i": "unknown",
    "o": "GNU/Linux",
}
_NAMESPACES = {"@dns": "6ba7b810", "@url": "6ba7b811", "@oid": "6ba7b812", "@x500": "6ba7b814"}


@command("hostname", "Print the machine's name.", "[OPTION]", inert="-s,--short -f,--fqdn,--long", effect="depends")
def hostname(
    process: Process, operands: Operands, address: Annotated[bool, Option("-i", "-I", "--ip-address")] = False
) -> int:
    if operands:
        raise Failure(
            "the host name cannot be changed" if process.user.privileged else "you must be root to change the host name"
        )
    say(process, "127.0.0.1" if address else HOST_NAME)
    return 0


@command("uname", "Print the kind of system.", "[OPTION]...", effect="reads")
def uname(
    process: Process,
    operands: Operands,
    parts: Annotated[
        list[str] | None,
        Option("-a", "--all", const="snrvmo", help="all that is known"),
        Option("-s", "--kernel-name", const="s", help="the kernel's name"),
        Option("-n", "--nodename", const="n", help="the machine's name"),
        Option("-r", "--kernel-release", const="r", help="the kernel's release"),
        Option("-v", "--kernel-version", const="v", help="the kernel's version"),
        Option("-m", "--machine", const="m", help="the architecture"),
        Option("-p", "--processor", const="p", help="the processor"),
        Option("-i", "--hardware-platform", const="i", help="the platform"),
        Option("-o", "--operating-system", const="o", help="the operating system"),
    ] = None,
) -> int:
    check_operands(operands, 0, 0)
    say(process, " ".join(value for letter, value in _SYSTEM.items() if letter in "".join(parts or "s")))
    return 0


uname.variant("arch", "The same as uname -m.", "-m", effect="reads")


@command("nproc", "Print the number of processors to plan for.", "[OPTION]...", inert="--all", effect="reads")
def nproc(process: Process, operands: Operands, ignore: Annotated[int, Option("--ignore")] = 0) -> int:
    check_operands(operands, 0, 0)
    say(process, str(max(PROCESSORS - ignore, 1)))
    return 0


@command("free", "Print how much of the session's memory is in use.", "[OPTION]...", effect="reads")
def free(
    process: Process,
    operands: Operands,
    unit: Annotated[
        int,
        Option("-b", "--bytes", const=1),
        Option("-k", "--kibi", const=1 << 10),
        Option("-m", "--mebi", const=1 << 20),
        Option("-g", "--gibi", const=1 << 30),
        Option("--kilo", const=10**3),
        Option("--mega", const=10**6),
        Option("--giga", const=10**9),
    ] = 1 << 10,
    readable: Annotated[bool, Option("-h", "--human")] = False,
    with_total: Annotated[bool, Option("-t", "--total")] = False,
) -> int:
    """The total is Limits.memory_bytes."""
    check_operands(operands, 0, 0)
    total, used = memory(process.kernel)
    rows = {"Mem:": (total, used, total - used, 0, 0, total - used), "Swap:": (0, 0, 0)}
    rows |= {"Total:": rows["Mem:"][:3]} if with_total else {}
    say(
        process,
        " " * 8 + "".join(f"{name:>12}" for name in ("total", "used", "free", "shared", "buff/cache", "available")),
    )
    for label, sizes in rows.items():
        say(process, f"{label:<8}" + "".join(f"{_short(size) if readable else size // unit:>12}" for size in sizes))
    return 0


def _short(size: int) -> str:
    power = max(size.bit_length() - 1, 0) // 10
    amount = size / 1024**power
    return f"{size}B" if not power else (f"{amount:.1f}" if amount < 9.95 else str(int(amount))) + " KMG"[power] + "i"


@command("uptime", "Print how long the session has been running.", "[OPTION]", effect="reads")
def uptime(
    process: Process,
    operands: Operands,
    form: Annotated[str, Option("-p", "--pretty", const="pretty"), Option("-s", "--since", const="since")] = "",
) -> int:
    from shoal.commands.kit.clock import strftime, zone_of

    check_operands(operands, 0, 0)
    age = monotonic() - process.kernel.booted
    days, hours, minutes = int(age // 86400), int(age // 3600 % 24), int(age // 60 % 60)
    counts = {"day": days, "hour": hours, "minute": minutes}
    words = {unit: f"{count} {unit}{'' if count == 1 else 's'}" for unit, count in counts.items()}
    if form == "since":
        say(process, strftime("%F %T", time_ns() - int(age * 1e9), zone_of(process)))
    elif form == "pretty":
        say(process, "up " + (", ".join(words[unit] for unit in counts if counts[unit]) or words["minute"]))
    else:
        span = (f"{words['day']}, " if days else "") + (f"{hours:2}:{minutes:02}" if hours else f"{minutes} min")
        now = strftime("%T", time_ns(), zone_of(process))
        say(process, f" {now} up {span},  0 user,  load average: 0.00, 0.00, 0.00")
    return 0


@command("tty", "Print the name of the terminal, of which a sandbox has none.", "[OPTION]", effect="depends")
def tty(
    process: Process, operands: Operands, silent: Annotated[bool, Option("-s", "--silent", "--quiet")] = False
) -> int:
    check_operands(operands, 0, 0)
    process.stdout.write(b"not a tty\n" if not silent else b"")
    return 1


@command("clear", "Clear the terminal's screen.", "[OPTION]", effect="neutral")
def clear(process: Process, operands: Operands, keep_scrollback: Annotated[bool, Option("-x")] = False) -> int:
    check_operands(operands, 0, 0)
    process.stdout.write(b"\x1b[H\x1b[2J" + (b"\x1b[3J" if not keep_scrollback else b""))
    return 0


@command("uuidgen", "Print a new UUID.", "[OPTION]...", effect="reads")
def uuidgen(
    process: Process,
    operands: Operands,
    version: Annotated[
        int,
        Option("-r", "--random", const=4),
        Option("-t", "--time", const=1),
        Option("-m", "--md5", const=3),
        Option("-s", "--sha1", const=5),
    ] = 4,
    namespace: Annotated[str, Option("-n", "--namespace", help="a UUID, or @dns, @url, @oid or @x500")] = "",
    name: Annotated[str | None, Option("-N", "--name")] = None,
) -> int:
    import hashlib
    import uuid

    check_operands(operands, 0, 0)
    if (version in (3, 5)) != bool(namespace) or bool(namespace) != (name is not None):
        raise UsageError("--namespace, --name, and one of --md5 and --sha1 go together")
    seed = os.urandom(16)
    if name is not None:
        try:
            space = uuid.UUID(
                _NAMESPACES[namespace] + "-9dad-11d1-80b4-00c04fd430c8" if namespace in _NAMESPACES else namespace
            )
        except ValueError:
            raise Failure(f"invalid uuid for namespace: '{namespace}'") from None
        seed = hashlib.new(
            "md5" if version == 3 else "sha1", space.bytes + encode(name), usedforsecurity=False
        ).digest()
    # A random node, so that the host's hardware address stays out of it.
    made = (
        uuid.uuid1(int.from_bytes(seed[:6]) | 1 << 40, seed[6])
        if version == 1
        else uuid.UUID(bytes=seed[:16], version=version)
    )
    say(process, str(made))
    return 0
