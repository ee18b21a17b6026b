"""useradd, usermod, userdel, and their like for groups."""

from typing import Annotated

from shoal.commands.kit import Failure, Operands, Option, Options, UsageError, command, failing_as, say, walk, warn
from shoal.commands.users.database import (
    NAME_IN_USE,
    NUMBER_IN_USE,
    STILL_IN_USE,
    Database,
    checked_name,
    checked_number,
    editing,
    free_number,
)
from shoal.kernel import Process
from shoal.kernel.accounts import Group, User


def _name(operands: list[str]) -> str:
    if len(operands) != 1:
        raise UsageError("one name is needed, after the options", 2)
    return operands[0]


class UserOptions(Options):
    uid: Annotated[str | None, Option("-u", "--uid")] = None
    non_unique: Annotated[bool, Option("-o", "--non-unique")] = False
    group: Annotated[str | None, Option("-g", "--gid")] = None
    groups: Annotated[str | None, Option("-G", "--groups")] = None
    home: Annotated[str | None, Option("-d", "--home-dir", "--home")] = None
    shell: Annotated[str | None, Option("-s", "--shell")] = None
    comment: Annotated[str | None, Option("-c", "--comment")] = None
    password: Annotated[str | None, Option("-p", "--password", help="as /etc/shadow is to hold it")] = None


class AddOptions(UserOptions):
    base: Annotated[str, Option("-b", "--base-dir")] = "/home"
    make_home: Annotated[bool, Option("-m", "--create-home"), Option("-M", "--no-create-home", const=False)] = False
    skeleton: Annotated[str, Option("-k", "--skel")] = "/etc/skel"
    own_group: Annotated[bool, Option("-U", "--user-group"), Option("-N", "--no-user-group", const=False)] = True
    system: Annotated[bool, Option("-r", "--system")] = False


def _uid(database: Database, options: UserOptions, own: int | None = None) -> int:
    uid = checked_number(options.uid or "", "user")
    if uid != own and database.accounts.user(uid) and not options.non_unique:
        raise Failure(f"UID {uid} is not unique" if own is None else f"UID '{uid}' already exists", NUMBER_IN_USE)
    return uid


def add_user(process: Process, name: str, options: AddOptions) -> None:
    with editing(process) as database:
        accounts, groups = database.accounts, database.groups(options.groups or "")
        gid = 100 if options.group is None else database.group(options.group).gid
        if accounts.user(checked_name(name, "user")):
            raise Failure(f"user '{name}' already exists", NAME_IN_USE)
        uid = free_number((each.uid for each in accounts.users), options.system)
        uid = uid if options.uid is None else _uid(database, options)
        if options.group is None and options.own_group:
            if accounts.group(name):
                raise Failure(f"group {name} exists - if you want to add this user to that group, use -g.", NAME_IN_USE)
            gid = free_number((each.gid for each in accounts.groups), options.system) if accounts.group(uid) else uid
            database.put_group(name, Group(name, "x", gid, ()))
        home = options.home or f"{options.base.rstrip('/')}/{name}"
        user = User(
            name, "x", uid, gid, options.comment or "", home, "/bin/sh" if options.shell is None else options.shell
        )
        database.put_user(name, user)
        database.set_groups(name, groups)
        database.set_password(name, "!" if options.password is None else options.password)
    if options.make_home and process.fs.exists(home):
        warn(process, f"warning: the home directory {home} already exists.")
        warn(process, "Not copying any file from skel directory into it.")
    elif options.make_home:
        with failing_as("cannot create directory {}", home):
            process.fs.makedirs(home)
        if process.fs.is_dir(options.skeleton):
            process.run(["cp", "-RP", "--preserve=mode", "--", f"{options.skeleton}/.", home], env={})
        _hand_over(process, home, user)


def _hand_over(process: Process, home: str, user: User, before: User | None = None) -> None:
    """All that is in a home, or only what had the numbers from `before`."""
    for entry in walk(process.fs, home, lambda path, problem: None):
        uid = user.uid if before is None or entry.inode.uid == before.uid else None
        gid = user.gid if before is None or entry.inode.gid == before.gid else None
        with failing_as("cannot change the owner of {}", entry.path):
            process.fs.chown(entry.path, uid, gid, follow=False)


@command("useradd", "Add a user.", "[OPTION]... NAME", inert="-l,--no-log-init", trouble=2, effect="changes")
def useradd(process: Process, operands: Operands, options: AddOptions) -> int:
    add_user(process, _name(operands), options)
    return 0


class ModifyOptions(UserOptions):
    append: Annotated[bool, Option("-a", "--append", help="add to the groups of -G, and leave none")] = False
    remove: Annotated[bool, Option("-r", "--remove", help="leave the groups of -G")] = False
    login: Annotated[str | None, Option("-l", "--login", help="a new name")] = None
    move_home: Annotated[bool, Option("-m", "--move-home")] = False
    lock: Annotated[bool | None, Option("-L", "--lock"), Option("-U", "--unlock", const=False)] = None


@command("usermod", "Change a user.", "[OPTION]... NAME", trouble=2, effect="changes")
def usermod(process: Process, operands: Operands, options: ModifyOptions) -> int:
    name = _name(operands)
    if len(process.argv) == 2:
        raise UsageError("no options")
    if (options.append or options.remove) and options.groups is None:
        raise UsageError(f"{'-a' if options.append else '-r'} flag is only allowed with the -G flag")
    if options.move_home and options.home is None:
        raise UsageError("-m flag is only allowed with the -d flag")
    with editing(process) as database:
        old = database.user(name)
        if options.login not in (None, name) and database.accounts.user(checked_name(options.login or "", "user")):
            raise Failure(f"user '{options.login}' already exists", NAME_IN_USE)
        user = old._replace(
            name=options.login or name,
            uid=old.uid if options.uid is None else _uid(database, options, old.uid),
            gid=old.gid if options.group is None else database.group(options.group).gid,
            comment=old.comment if options.comment is None else options.comment,
            home=options.home or old.home,
            shell=old.shell if options.shell is None else options.shell,
        )
        if (user.name, user.uid, user.home) != (old.name, old.uid, old.home):
            _check_idle(process, old)
        if options.groups is not None:
            groups = database.groups(options.groups)
            present = {group.name for group in database.accounts.groups if name in group.members}
            database.set_groups(name, present - groups if options.remove else groups, keep_others=options.append)
        database.put_user(name, user)
        hashed = database.password(user.name) if options.password is None else options.password
        database.set_password(user.name, hashed if options.lock is None else locked(hashed, options.lock))
    if options.move_home and user.home != old.home and process.fs.exists(old.home):
        if process.fs.exists(user.home):
            raise Failure(f"directory {user.home} exists", 12)
        with failing_as("cannot rename directory {} to {}", old.home, user.home):
            process.fs.rename(old.home, user.home)
    if (user.uid, user.gid) != (old.uid, old.gid) and (home := process.fs.probe(user.home)) and home.uid == old.uid:
        _hand_over(process, user.home, user, old)
    return 0


def locked(hashed: str, lock: bool) -> str:
    """Unlocking never leaves an account with no password."""
    return f"!{hashed.removeprefix('!')}" if lock else hashed.removeprefix("!") or hashed


def _check_idle(process: Process, user: User) -> None:
    for other in process.kernel.processes():
        if other.user.uid == user.uid and other.pid:
            raise Failure(f"user {user.name} is currently used by process {other.pid}", STILL_IN_USE)


@command("userdel", "Remove a user.", "[OPTION]... NAME", trouble=2, effect="changes", destroys=True)
def userdel(
    process: Process,
    operands: Operands,
    remove_home: Annotated[bool, Option("-r", "--remove")] = False,
    force: Annotated[bool, Option("-f", "--force", help="even if it has processes, or does not own its home")] = False,
) -> int:
    with editing(process) as database:
        user = database.user(_name(operands))
        if not force:
            _check_idle(process, user)
        database.remove_user(user.name)
        group = database.accounts.group(user.name)
        if group and group.gid == user.gid and not group.members and not _first_in(database, group):
            database.put_group(group.name, None)
    if not remove_home:
        return 0
    if (home := process.fs.probe(user.home)) is None:
        warn(process, f"{user.name} home directory ({user.home}) not found")
        return 0
    if home.uid != user.uid and not force:
        raise Failure(f"{user.home} not owned by {user.name}, not removing", 12)
    return 12 if process.run(["rm", "-rf", "--", user.home], env={}) else 0


def _first_in(database: Database, group: Group) -> User | None:
    return next((user for user in database.accounts.users if user.gid == group.gid), None)


class GroupOptions(Options):
    gid: Annotated[str | None, Option("-g", "--gid")] = None
    non_unique: Annotated[bool, Option("-o", "--non-unique")] = False


class AddGroupOptions(GroupOptions):
    force: Annotated[bool, Option("-f", "--force", help="succeed if it exists, and drop a -g that is taken")] = False
    system: Annotated[bool, Option("-r", "--system")] = False
    users: Annotated[str, Option("-U", "--users")] = ""


@command("groupadd addgroup", "Add a group.", "[OPTION]... NAME", inert="-q,--quiet", trouble=2, effect="changes")
def groupadd(process: Process, operands: Operands, options: AddGroupOptions) -> int:
    name = checked_name(_name(operands), "group")
    with editing(process, 10) as database:
        accounts = database.accounts
        if accounts.group(name):
            if options.force:
                return 0
            raise Failure(f"group '{name}' already exists", NAME_IN_USE)
        gid = None if options.gid is None else checked_number(options.gid, "group")
        if gid is not None and accounts.group(gid) and not options.non_unique:
            if not options.force:
                raise Failure(f"GID '{gid}' already exists", NUMBER_IN_USE)
            gid = None
        gid = free_number((group.gid for group in accounts.groups), options.system) if gid is None else gid
        members = tuple(database.user(user).name for user in filter(None, options.users.split(",")))
        database.put_group(name, Group(name, "x", gid, members))
    return 0


class ModifyGroupOptions(GroupOptions):
    new_name: Annotated[str | None, Option("-n", "--new-name")] = None


@command("groupmod", "Change a group.", "[OPTION]... NAME", trouble=2, effect="changes")
def groupmod(process: Process, operands: Operands, options: ModifyGroupOptions) -> int:
    with editing(process, 10) as database:
        old, accounts = database.group(_name(operands)), database.accounts
        name = old.name if options.new_name is None else checked_name(options.new_name, "group")
        gid = old.gid if options.gid is None else checked_number(options.gid, "group")
        if name != old.name and accounts.group(name):
            raise Failure(f"group '{name}' already exists", NAME_IN_USE)
        if gid != old.gid and accounts.group(gid) and not options.non_unique:
            raise Failure(f"GID '{gid}' already exists", NUMBER_IN_USE)
        database.put_group(old.name, old._replace(name=name, gid=gid))
        for user in accounts.users:
            if user.gid == old.gid != gid:
                database.put_user(user.name, user._replace(gid=gid))
    return 0


@command("groupdel", "Remove a group.", "NAME", trouble=2, effect="changes", destroys=True)
def groupdel(process: Process, operands: Operands) -> int:
    with editing(process, 10) as database:
        group = database.group(_name(operands))
        if user := _first_in(database, group):
            raise Failure(f"cannot remove the primary group of user '{user.name}'", STILL_IN_USE)
        database.put_group(group.name, None)
    return 0


@command("gpasswd", "Change the members of a group.", "OPTION GROUP", trouble=2, effect="changes")
def gpasswd(
    process: Process,
    operands: Operands,
    add: Annotated[str | None, Option("-a", "--add")] = None,
    delete: Annotated[str | None, Option("-d", "--delete")] = None,
    members: Annotated[str | None, Option("-M", "--members")] = None,
) -> int:
    if [add, delete, members].count(None) != 2:
        raise UsageError("one of -a, -d and -M is needed; groups have no passwords here")
    with editing(process) as database:
        group = database.group(_name(operands))
        names = [*group.members] if members is None else list(filter(None, members.split(",")))
        if add is not None:
            names.append(database.user(add).name)
            say(process, f"Adding user {add} to group {group.name}")
        elif delete is not None:
            say(process, f"Removing user {delete} from group {group.name}")
            if delete not in names:
                raise Failure(f"user '{delete}' is not a member of '{group.name}'", 3)
            names.remove(delete)
        else:
            names = [database.user(name).name for name in names]
        database.put_group(group.name, group._replace(members=tuple(dict.fromkeys(names))))
    return 0


class AdduserOptions(Options):
    uid: Annotated[str | None, Option("--uid")] = None
    group: Annotated[str | None, Option("--ingroup", "--gid")] = None
    own_group: Annotated[bool, Option("--group", help="with --system, give it a group of its own")] = False
    home: Annotated[str | None, Option("--home")] = None
    shell: Annotated[str | None, Option("--shell")] = None
    comment: Annotated[str | None, Option("--comment", "--gecos")] = None
    no_home: Annotated[bool, Option("--no-create-home")] = False
    system: Annotated[bool, Option("--system")] = False
    no_login: Annotated[bool, Option("--disabled-login")] = False
    quiet: Annotated[bool, Option("-q", "--quiet")] = False


@command(
    "adduser",
    "Add a user with a home, or add one to a group.",
    "[OPTION]... NAME [GROUP]",
    inert="--disabled-password",
    effect="changes",
)
def adduser(process: Process, operands: Operands, options: AdduserOptions) -> int:
    """It asks nothing, and sets no password."""
    if not process.user.privileged:
        raise Failure("Only root may add a user or group to the system.")
    if len(operands) == 2:
        with editing(process) as database:
            database.set_groups(database.user(operands[0]).name, {database.group(operands[1]).name}, keep_others=True)
        news = f"Adding user `{operands[0]}' to group `{operands[1]}' ...\nDone."
    else:
        name, plain = _name(operands), AddOptions()
        if process.kernel.accounts.user(name):
            raise Failure(f"The user `{name}' already exists.")
        plain.uid, plain.comment, plain.system = options.uid, options.comment, options.system
        plain.group = options.group or ("65534" if options.system and not options.own_group else None)
        plain.home = options.home or ("/nonexistent" if options.system else None)
        plain.shell = options.shell or ("/usr/sbin/nologin" if options.system or options.no_login else "/bin/bash")
        plain.make_home = not options.no_home and plain.home != "/nonexistent"
        plain.groups = None if options.system or not process.kernel.accounts.group("users") else "users"
        add_user(process, name, plain)
        news = f"Adding {'system user' if options.system else 'user'} `{name}' ..."
    if not options.quiet:
        say(process, news)
    return 0
