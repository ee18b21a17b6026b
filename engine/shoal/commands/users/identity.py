"""id, whoami, groups and getent."""

from collections.abc import Callable, Sequence
from typing import Annotated

from shoal.commands.kit import Failure, Operands, Option, UsageError, check_operands, command, curly, decode, say, warn
from shoal.kernel import Process
from shoal.kernel.accounts import MOST_BYTES, Group, User
from shoal.kernel.credentials import Credentials

_ONESELF: Sequence[str | None] = (None,)


def _credentials(process: Process, name: str | None) -> Credentials | None:
    if name is None:
        return process.user
    accounts = process.kernel.accounts
    if (user := accounts.find_user(name)) is None:
        warn(process, f"{curly(name)}: no such user")
        return None
    return accounts.credentials(user)


@command(
    "id", "Print the user's and groups' numbers and names.", "[OPTION]... [USER]...", inert="-r,--real", effect="reads"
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
    if by_name and not only:
        raise Failure("cannot print only names or real IDs in default format")
    accounts, status = process.kernel.accounts, 0

    def shown(number: int, kind: str) -> str:
        nonlocal status
        account = accounts.user(number) if kind == "user" else accounts.group(number)
        if account is None and by_name:
            status = warn(process, f"cannot find name for {kind} ID {number}")
        if account is None or (only and not by_name):
            return str(number)
        return account.name if by_name else f"{number}({account.name})"

    for name in names or _ONESELF:
        if (user := _credentials(process, name)) is None:
            status = 1
        elif only == "user":
            say(process, shown(user.uid, "user"))
        elif only:
            say(process, " ".join(shown(gid, "group") for gid in user.groups[: 1 if only == "group" else None]))
        else:
            groups = [shown(gid, "group") for gid in user.groups]
            say(process, f"uid={shown(user.uid, 'user')} gid={groups[0]} groups={','.join(groups)}")
    return status


@command("whoami", "Print the user's name.", "", effect="reads")
def whoami(process: Process, operands: Operands) -> int:
    check_operands(operands, 0, 0)
    if (user := process.kernel.accounts.user(process.user.uid)) is None:
        raise Failure(f"cannot find name for user ID {process.user.uid}")
    say(process, user.name)
    return 0


@command("groups", "Print the user's groups.", "[USER]...", effect="reads")
def groups(process: Process, names: Operands) -> int:
    status = 0
    for name in names or _ONESELF:
        if (user := _credentials(process, name)) is None:
            status = 1
        else:
            say(
                process, (f"{name} : " if name else "") + " ".join(map(process.kernel.accounts.group_name, user.groups))
            )
    return status


@command("getent", "Print entries of the system's databases.", "DATABASE [KEY]...", effect="reads")
def getent(process: Process, operands: Operands) -> int:
    """The databases are passwd, group, shadow and hosts. Hosts are looked for in /etc/hosts alone."""
    if not operands:
        raise UsageError("wrong number of arguments")
    database, *keys = operands
    accounts = process.kernel.accounts
    find: Callable[[str], str | None]
    if database == "passwd":
        every, find = [user.line() for user in accounts.users], lambda key: _line(accounts.find_user(key))
    elif database == "group":
        every, find = [group.line() for group in accounts.groups], lambda key: _line(accounts.find_group(key))
    elif database == "shadow":
        every = _lines(process, "/etc/shadow")
        find = {line.partition(":")[0]: line for line in reversed(every)}.get
    elif database == "hosts":
        rows = [row for line in _lines(process, "/etc/hosts") if len(row := line.partition("#")[0].split()) > 1]
        every = [f"{row[0]:<15} {' '.join(row[1:])}" for row in rows]
        pairs = sorted(zip(reversed(rows), reversed(every), strict=True), key=lambda pair: ":" in pair[0][0])
        find = {name: line for row, line in pairs for name in row}.get  # an IPv6 address is preferred
    else:
        process.complain(f"Unknown database: {database}")
        process.stdout.write(b"Try `getent --help' or `getent --usage' for more information.\n")
        return 1
    found = [find(key) for key in keys] if keys else list(every)
    for line in filter(None, found):
        say(process, line)
    return 2 if None in found else 0


def _line(account: User | Group | None) -> str | None:
    return None if account is None else account.line()


def _lines(process: Process, path: str) -> list[str]:
    try:
        with process.fs.open(path) as stream:
            return decode(stream.read(MOST_BYTES)).splitlines()
    except OSError:
        return []
