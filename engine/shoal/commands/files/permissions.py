"""chmod, chown and chgrp."""

import stat
from collections.abc import Iterator
from typing import Annotated, NamedTuple

from shoal.commands.files.metadata import apply_mode, owner_names
from shoal.commands.kit import (
    Failure,
    Operands,
    Option,
    Options,
    Visit,
    check_operands,
    command,
    curly,
    quote,
    reason,
    say,
    walk,
    warn,
)
from shoal.kernel import Inode, Process


class ChangeOptions(Options):
    preserve_root: Annotated[bool, Option("--preserve-root"), Option("--no-preserve-root", const=False)] = False
    recursive: Annotated[bool, Option("-R", "--recursive")] = False
    report: Annotated[str, Option("-v", "--verbose", const="all"), Option("-c", "--changes", const="changes")] = ""
    silent: Annotated[bool, Option("-f", "--silent", "--quiet")] = False
    reference: Annotated[str | None, Option("--reference")] = None


class OwnerOptions(ChangeOptions):
    no_dereference: Annotated[bool, Option("-h", "--no-dereference"), Option("--dereference", const=False)] = False
    follow: Annotated[
        str,
        Option("-H", const="top", help="with -R, go through the symlinks that are named"),
        Option("-L", const="always", help="with -R, go through every symlink"),
        Option("-P", const="never", help="with -R, go through none"),
    ] = "never"


class ChownOptions(OwnerOptions):
    only_from: Annotated[str, Option("--from", help="only what has this OWNER:GROUP")] = ""


class _Targets:
    def __init__(self, process: Process, operands: list[str], options: ChangeOptions) -> None:
        self.process, self.options, self.status = process, options, 0
        check_operands(operands, 1 + (options.reference is None))
        self.reference: Inode | None = None
        try:
            if options.reference is not None:
                self.reference = process.fs.stat(options.reference)
        except OSError as error:
            raise Failure(f"failed to get attributes of {quote(error.filename)}: {reason(error)}") from None
        self.change, self.names = ("", operands) if self.reference else (operands[0], operands[1:])

    def fail(self, message: str) -> None:
        self.status = 1 if self.options.silent else warn(self.process, message)

    def _unreachable(self, path: str, error: OSError) -> None:
        self.fail(
            f"cannot {'read directory' if self.process.fs.is_dir(path) else 'access'} {quote(path)}: {reason(error)}"
        )

    def entries(self, follow: str) -> Iterator[Visit]:
        for name in self.names:
            for entry in walk(self.process.fs, name, self._unreachable, follow=follow):
                entry.pruned = not self.options.recursive
                if (
                    self.options.preserve_root
                    and not entry.pruned
                    and entry.inode.node is self.process.fs.stat("/").node
                ):
                    self.fail("it is dangerous to operate recursively on '/'")
                    self.fail("use --no-preserve-root to override this failsafe")
                    entry.pruned = True
                    continue
                yield entry

    def report(self, changed: bool, message: str) -> None:
        if self.options.report == "all" or (changed and self.options.report):
            say(self.process, message)


def _protect_mode(words: list[str]) -> list[str]:
    """`chmod -x` names a mode, not an option."""
    for at, word in enumerate(words):
        if word == "--":
            break
        if word[:1] == "-" and word[1:2] in tuple("rwxXstugoa01234567"):
            return [*words[:at], "\0" + word, *words[at + 1 :]]
    return words


def _shown(mode: int) -> str:
    return f"{mode:04o} ({stat.filemode(mode)[1:]})"


@command(
    "chmod",
    "Change the permissions of files.",
    "[OPTION]... MODE FILE...",
    rewrite=_protect_mode,
    effect="writes",
    destroys=True,
)
def chmod(process: Process, operands: Operands, options: ChangeOptions) -> int:
    operands.sort(key=lambda word: word[:1] != "\0")
    targets = _Targets(process, [word.lstrip("\0") for word in operands], options)
    change = f"{stat.S_IMODE(targets.reference.mode):05o}" if targets.reference else targets.change
    apply_mode(change, 0, 0)
    for entry in targets.entries("top"):
        name, old = quote(entry.path), stat.S_IMODE(entry.inode.mode)
        if entry.inode.is_symlink:
            if not entry.depth:
                targets.fail(f"cannot operate on dangling symlink {name}")
            continue
        new = apply_mode(change, entry.inode.mode, process.umask)
        try:
            process.fs.chmod(entry.path, new)
        except OSError as error:
            targets.fail(f"changing permissions of {name}: {reason(error)}")
            continue
        outcome = f"retained as {_shown(new)}" if new == old else f"changed from {_shown(old)} to {_shown(new)}"
        targets.report(new != old, f"mode of {name} {outcome}")
    return targets.status


class _Wanted(NamedTuple):
    """A user and a group, each `None` to leave it as it is, and the two as they are to be reported."""

    uid: int | None = None
    gid: int | None = None
    shown: str = ""

    def fits(self, inode: Inode) -> bool:
        return self.uid in (None, inode.uid) and self.gid in (None, inode.gid)


def _read_owner(process: Process, text: str) -> _Wanted:
    accounts = process.kernel.accounts
    name, colon, group = text.partition(":")
    if (
        not colon
        and "." in text
        and accounts.uid_of(text) is None
        and accounts.uid_of(text.partition(".")[0]) is not None
    ):
        warn(process, f"warning: '.' should be ':': {curly(text)}")
        name, colon, group = text.partition(".")
    uid, gid = accounts.uid_of(name) if name else None, accounts.gid_of(group) if group else None
    if name and colon and not group:
        if (user := accounts.user(name)) is None:
            raise Failure(f"invalid spec: {curly(text)}")
        gid, group = user.gid, accounts.group_name(user.gid)
    for kind, given, number in (("user", name, uid), ("group", group, gid)):
        if given and number is None:
            raise Failure(f"invalid {kind}: {curly(text)}")
    return _Wanted(uid, gid, f"{name}:{group}" if group else name)


def _change_owner(targets: _Targets, wanted: _Wanted, options: OwnerOptions, only: _Wanted) -> int:
    process = targets.process
    what = "group" if wanted.uid is None and wanted.gid is not None and wanted.shown[:1] != ":" else "ownership"
    follow = options.follow if options.recursive else "never" if options.no_dereference else "top"
    for entry in targets.entries(follow):
        name, changes = quote(entry.path), only.fits(entry.inode) and not wanted.fits(entry.inode)
        if entry.inode.is_symlink and follow != "never" and not entry.depth:
            targets.fail(f"cannot dereference {name}: No such file or directory")
            continue
        user, group = owner_names(process, entry.inode)
        old = group if what == "group" else user if wanted.gid is None else f"{user}:{group}"
        try:
            if only.fits(entry.inode) and wanted[:2] != (None, None):
                process.fs.chown(entry.path, wanted.uid, wanted.gid, follow=not entry.inode.is_symlink)
        except OSError as error:
            targets.fail(f"changing {'group' if wanted.uid is None else 'ownership'} of {name}: {reason(error)}")
            targets.report(False, f"failed to change {what} of {name} from {old} to {wanted.shown}")
            continue
        if changes:
            targets.report(True, f"changed {what} of {name} from {old} to {wanted.shown}")
        else:
            targets.report(False, f"{what} of {name} retained as {old}")
    return targets.status


@command(
    "chown",
    "Change the owner and group of files.",
    "[OPTION]... [OWNER][:GROUP] FILE...",
    effect="writes",
    destroys=True,
)
def chown(process: Process, operands: Operands, options: ChownOptions) -> int:
    targets = _Targets(process, operands, options)
    if model := targets.reference:
        wanted = _Wanted(model.uid, model.gid, ":".join(owner_names(process, model)))
    else:
        wanted = _read_owner(process, targets.change)
    return _change_owner(targets, wanted, options, _read_owner(process, options.only_from))


@command("chgrp", "Change the group of files.", "[OPTION]... GROUP FILE...", effect="writes")
def chgrp(process: Process, operands: Operands, options: OwnerOptions) -> int:
    targets = _Targets(process, operands, options)
    if model := targets.reference:
        wanted = _Wanted(None, model.gid, owner_names(process, model)[1])
    else:
        wanted = _Wanted(None, process.kernel.accounts.gid_of(targets.change), targets.change)
    if wanted.gid is None and targets.change:
        raise Failure(f"invalid group: {curly(targets.change)}")
    return _change_owner(targets, wanted, options, _Wanted())
