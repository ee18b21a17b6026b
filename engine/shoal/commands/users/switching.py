"""sudo, su and runuser. Root may always become another user; anyone else needs `Policy.sudo`."""

import errno
import re
from collections.abc import Mapping, Sequence
from typing import Annotated

from shoal.commands.kit import Failure, Operands, Option, Options, UsageError, base_name, command, reason, say, warn
from shoal.commands.kit.children import cannot_run
from shoal.kernel import Process, error
from shoal.kernel.accounts import User
from shoal.kernel.credentials import Credentials
from shoal.kernel.system import HOST_NAME, PATH

_KEPT_BY_SUDO = re.compile(r"COLORS|DISPLAY|HOSTNAME|LANG|LANGUAGE|LC_[A-Z]+|LS_COLORS|PS1|PS2|TERM|TZ")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*+=", re.ASCII)


def _check_allowed(process: Process, target: str) -> None:
    if not process.user.privileged and not process.call.policy.sudo:
        process.call.deny("sudo", target)
        raise Failure(f"running as {target} is denied by the policy (set Policy.sudo, or start with user='root')")


def _gid(process: Process, name: str) -> int:
    if (gid := process.kernel.accounts.gid_of(name.removeprefix("#"))) is None:
        raise Failure(f"unknown group {name}")
    return gid


def _identity(user: User) -> dict[str, str]:
    return {"HOME": user.home, "SHELL": user.shell or "/bin/sh", "USER": user.name, "LOGNAME": user.name}


def _run_as(
    process: Process,
    user: Credentials,
    argv: Sequence[str],
    env: Mapping[str, str],
    folder: str | None,
    path: str | None = None,
) -> int:
    """The command takes this process's place, so that a signal to it reaches the command."""
    process.user = user
    if folder is not None:
        try:
            process.fs.chdir(folder)
        except OSError as problem:
            warn(process, f"warning: cannot change directory to {folder}: {reason(problem)}")
    return process.exec(argv, env, path=path)


class SudoOptions(Options):
    user: Annotated[str | None, Option("-u", "--user")] = None
    group: Annotated[str | None, Option("-g", "--group")] = None
    keep: Annotated[
        Sequence[str], Option("-E", const="*", help="keep the environment"), Option("--preserve-env", implied="*")
    ] = ()
    set_home: Annotated[bool, Option("-H", "--set-home")] = False
    shell: Annotated[str, Option("-s", "--shell", const="plain"), Option("-i", "--login", const="login")] = ""
    folder: Annotated[str | None, Option("-D", "--chdir")] = None
    query: Annotated[
        str,
        Option("-l", "--list", const="list"),
        Option("-v", "--validate", const="validate"),
        Option("-k", "--reset-timestamp", "-K", "--remove-timestamp", const="forget"),
    ] = ""


@command(
    "sudo",
    "Run a command as root, or as another user.",
    "[OPTION]... [NAME=VALUE]... COMMAND [ARG]...",
    inert="-n,--non-interactive -S,--stdin -p,--prompt=",
    permute=False,
    effect="depends",
)
def sudo(process: Process, words: Operands, options: SudoOptions) -> int:
    """It asks for no password, and reads no sudoers file: Policy.sudo decides."""
    accounts = process.kernel.accounts
    me = accounts.user_name(process.user.uid)
    name = options.user or (me if options.group else "root")
    if options.query == "forget" and not words:
        return 0
    _check_allowed(process, name)
    if (user := accounts.find_user(name.removeprefix("#"))) is None:
        raise Failure(f"unknown user {name}")
    if options.query == "validate":
        return 0
    if options.query == "list":
        if words and not (found := process.which(words[0], PATH)):
            raise Failure(f"{words[0]}: command not found")
        everything = f"User {me} may run the following commands on {HOST_NAME}:\n    (ALL : ALL) NOPASSWD: ALL"
        say(process, " ".join([found or "", *words[1:]]) if words else everything)
        return 0
    credentials = accounts.credentials(user)
    if options.group is not None:
        credentials = Credentials.of(user.uid, _gid(process, options.group), credentials.groups)
    env = _sudo_environment(process, user, options) | {"SUDO_USER": me}
    start = next((at for at, word in enumerate(words) if not _ASSIGNMENT.match(word)), len(words))
    assigned, words = dict(word.split("=", 1) for word in words[:start]), words[start:]
    if options.shell:
        # As sudo does, this leaves the shell nothing to interpret but `$`.
        script = " ".join(re.sub(r"[^\w$-]", r"\\\g<0>", word, flags=re.ASCII) or "''" for word in words)
        shell = env["SHELL"] if options.shell == "login" else process.env.get("SHELL", env["SHELL"])
        words = [shell, *(["--login"] if options.shell == "login" else []), *(["-c", script] if words else [])]
    if not words:
        raise UsageError("a command is needed")
    env |= {"SUDO_COMMAND": " ".join(words)[:4096], **assigned}
    try:
        path = process.which(words[0], PATH) if "/" not in words[0] else words[0]
        if path is None:
            raise error(errno.ENOENT)
        return _run_as(
            process, credentials, words, env, options.folder or (user.home if options.shell == "login" else None), path
        )
    except OSError as problem:
        missing = isinstance(problem, FileNotFoundError)
        raise Failure(
            f"{words[0]}: command not found" if missing else f"unable to execute {words[0]}: {reason(problem)}"
        ) from None


def _sudo_environment(process: Process, user: User, options: SudoOptions) -> dict[str, str]:
    named = set(",".join(options.keep).split(","))
    env = {name: value for name, value in process.env.items() if "*" in named or _KEPT_BY_SUDO.fullmatch(name)}
    keeps_home = "*" in named and not options.set_home and options.shell != "login"
    env |= {
        name: value
        for name, value in _identity(user).items()
        if not (keeps_home and name in ("HOME", "SHELL") and name in env)
    }
    env |= {"PATH": PATH, "SUDO_UID": str(process.user.uid), "SUDO_GID": str(process.user.gid)}
    return env | {name: value for name, value in process.env.items() if name in named}


class SuOptions(Options):
    script: Annotated[str | None, Option("-c", "--command", "--session-command")] = None
    login: Annotated[bool, Option("-l", "--login", help="also -")] = False
    keep: Annotated[bool, Option("-m", "-p", "--preserve-environment")] = False
    kept: Annotated[Sequence[str], Option("-w", "--whitelist-environment")] = ()
    shell: Annotated[str | None, Option("-s", "--shell")] = None
    group: Annotated[str | None, Option("-g", "--group")] = None
    groups: Annotated[Sequence[str], Option("-G", "--supp-group")] = ()


class RunuserOptions(SuOptions):
    user: Annotated[str | None, Option("-u", "--user", help="run the operands as a command, with no shell")] = None


def _switch(process: Process, operands: list[str], options: SuOptions, direct: str | None = None) -> int:
    login = options.login or operands[:1] == ["-"]
    operands = operands[1:] if operands[:1] == ["-"] else operands
    name, words = (direct, operands) if direct is not None else ("".join(operands[:1]) or "root", operands[1:])
    accounts = process.kernel.accounts
    if (user := accounts.user(name)) is None:
        raise Failure(f"user {name} does not exist or the user entry does not contain all the required fields")
    _check_allowed(process, name)
    credentials = accounts.credentials(user)
    if gids := [_gid(process, group) for group in filter(None, (options.group, *options.groups))]:
        credentials = Credentials.of(user.uid, gids[0], tuple(gids))
    identity = _identity(user) | ({"SHELL": options.shell} if options.shell else {})
    if login:
        kept = {"TERM", "LANG", "TZ", *",".join(options.kept).split(",")}
        env = {name: value for name, value in process.env.items() if name in kept} | identity | {"PATH": PATH}
    else:
        env = {**identity, **process.env} if options.keep else {**process.env, **identity}
    if direct is None:
        script = [] if options.script is None else ["-c", options.script]
        shell = options.shell or env["SHELL"]
        words = [shell, *(["--login"] if login and base_name(shell) in ("bash", "sh") else []), *script, *words]
    if not words:
        raise UsageError("no command was specified")
    try:
        return _run_as(process, credentials, words, env, user.home if login else None)
    except OSError as problem:
        raise cannot_run(f"failed to execute {words[0]}", problem) from None


@command("su", "Run a shell as root, or as another user.", "[OPTION]... [-] [USER [ARG]...]", effect="depends")
def su(process: Process, operands: Operands, options: SuOptions) -> int:
    """It asks for no password: Policy.sudo decides."""
    return _switch(process, operands, options)


@command("runuser", "As root, run a command as another user.", "[OPTION]... -u USER [--] COMMAND...", effect="depends")
def runuser(process: Process, operands: Operands, options: RunuserOptions) -> int:
    """Without -u, it is used as su is."""
    if not process.user.privileged:
        raise Failure("may not be used by non-root users")
    return _switch(process, operands, options, options.user)


@command("nologin", "Refuse a login.", "", inert="-c,--command=", effect="neutral")
def nologin(process: Process, operands: Operands) -> int:
    say(process, "This account is currently not available.")
    return 1
