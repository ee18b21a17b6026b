"""passwd and chpasswd. A password is recorded in /etc/shadow, though nothing in the sandbox ever asks for one."""

import hashlib
import os
from base64 import b64encode
from typing import Annotated

from shoal.commands.kit import Failure, Operands, Option, Source, check_operands, command, decode, encode, say
from shoal.commands.users.accounts import locked
from shoal.commands.users.database import editing
from shoal.kernel import Process

_ROUNDS = 5000


def _hashed(password: str) -> str:
    """In the PHC string format."""
    salt = os.urandom(12)
    parts = (salt, hashlib.pbkdf2_hmac("sha256", encode(password), salt, _ROUNDS))
    return f"$pbkdf2-sha256$i={_ROUNDS}$" + "$".join(b64encode(part).decode().rstrip("=") for part in parts)


@command("chpasswd", "Set passwords from lines of NAME:PASSWORD on standard input.", "[OPTION]", effect="changes")
def chpasswd(
    process: Process, operands: Operands, encrypted: Annotated[bool, Option("-e", "--encrypted")] = False
) -> int:
    check_operands(operands, 0, 0)
    with editing(process) as database:
        for number, line in enumerate(Source(process, "-").lines(), 1):
            name, colon, password = decode(line).removesuffix("\n").partition(":")
            if not colon:
                raise Failure(f"line {number}: missing new password")
            if database.accounts.user(name) is None:
                raise Failure(f"line {number}: user '{name}' does not exist")
            database.set_password(name, password if encrypted else _hashed(password))
    return 0


@command("passwd", "Set a user's password from two lines of standard input.", "[OPTION] [NAME]", effect="changes")
def passwd(
    process: Process,
    operands: Operands,
    action: Annotated[
        str,
        Option("-d", "--delete", const="delete"),
        Option("-l", "--lock", const="lock"),
        Option("-u", "--unlock", const="unlock"),
    ] = "",
) -> int:
    """For root alone."""
    check_operands(operands, 0, 1)
    name = operands[0] if operands else process.kernel.accounts.user_name(process.user.uid)
    if process.kernel.accounts.user(name) is None:
        raise Failure(f"user '{name}' does not exist")
    with editing(process) as database:
        if action:
            database.set_password(name, "" if action == "delete" else locked(database.password(name), action == "lock"))
        else:
            database.set_password(name, _hashed(_typed_twice(process)))
    if action:
        say(process, "passwd: password changed.")
    else:
        process.complain("passwd: password updated successfully")
    return 0


def _typed_twice(process: Process) -> str:
    lines, typed = Source(process, "-").lines(), []
    for prompt in (b"New password: ", b"Retype new password: "):
        process.stderr.write(prompt)
        typed.append(next(lines, b"").removesuffix(b"\n"))
    if typed[0] and typed[0] == typed[1]:
        return decode(typed[0])
    process.complain("Sorry, passwords do not match." if typed[0] else "No password has been supplied.")
    raise Failure("password unchanged", 10)
