"""Commands that tell of the user and the machine. None of them reveals anything of the host."""

import os
from typing import Annotated

from shoal.commands.files.metadata import OWNERS
from shoal.commands.kit import Failure, Operands, Option, UsageError, check_operands, command, curly, encode, say
from shoal.kernel import Process

HOST_NAME = "shoal"
PROCESSORS = 4
_SYSTEM = {
    "s": "Linux",
    "n": HOST_NAME,
    "r": "6.1.0-shoal",
    "v": "#1 SMP",
    "m": "x86_64",
    "p": "unknown",
    "i": "unknown",
    "o": "GNU/Linux",
}
_NAMESPACES = {"@dns": "6ba7b810", "@url": "6ba7b811", "@oid": "6ba7b812", "@x500": "6ba7b814"}


def _user(names: list[str]) -> tuple[int, str]:
    check_operands(names, 0, 1)
    for number, name in OWNERS.items():
        if not names or names[0] in (name, str(number)):
            return number, name
    raise Failure(f"{curly(names[0])}: no such user")


@command(
    "id", "Print the user's and groups' numbers and names.", "[OPTION]... [USER]", inert="-r,--real", effect="reads"
)
def id_(
    process: Process,
    names: Operands,
    only: Annotated[
        str,
        Option("-u", "--user", const="user"),
        Option("-g", "--group", const="group"),
        Option("-G", "--groups", const="groups"),
    ] = "",
    by_name: Annotated[bool, Option("-n", "--name")] = False,
) -> int:
    number, name = _user(names)
    if by_name and not only:
        raise Failure("cannot print only names or real IDs in default format")
    say(process, name if by_name else str(number) if only else "uid={0} gid={0} groups={0}".format(f"{number}({name})"))
    return 0


@command("whoami", "Print the user's name.", "", effect="reads")
def whoami(process: Process, operands: Operands) -> int:
    check_operands(operands, 0, 0)
    say(process, _user([])[1])
    return 0


@command("groups", "Print the user's groups.", "[USER]", effect="reads")
def groups(process: Process, names: Operands) -> int:
    say(process, " : ".join([_user(names)[1]] * (1 + len(names))))
    return 0


@command("hostname", "Print the machine's name.", "[OPTION]", inert="-s,--short -f,--fqdn,--long", effect="depends")
def hostname(
    process: Process, operands: Operands, address: Annotated[bool, Option("-i", "-I", "--ip-address")] = False
) -> int:
    if operands:
        raise Failure("you must be root to change the host name")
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
