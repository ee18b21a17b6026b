"""chmod, chown and chgrp."""

import stat
from collections.abc import Iterator
from typing import Annotated

from shoal.commands.files.metadata import OWNERS, apply_mode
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


def _identity(name: str, kind: str, whole: str) -> int:
    numbers = {owner: number for number, owner in OWNERS.items()}
    if name not in numbers and not (name.isascii() and name.isdigit()):
        raise Failure(f"invalid {kind}: {curly(whole)}")
    return numbers[name] if name in numbers else int(name[:18])


def _change_owner(targets: _Targets, wanted: set[int], what: str, options: OwnerOptions) -> int:
    """There is one user, with one group, so the only change that can succeed is none."""
    for entry in targets.entries("never" if options.no_dereference or options.recursive else "top"):
        if wanted - {entry.inode.uid} or (wanted and entry.inode.uid == 0):
            targets.fail(f"changing {what} of {quote(entry.path)}: Operation not permitted")
        else:
            targets.report(False, f"{what} of {quote(entry.path)} retained as {targets.change}")
    return targets.status


@command(
    "chown",
    "Change the owner and group of files.",
    "[OPTION]... [OWNER][:GROUP] FILE...",
    effect="writes",
    destroys=True,
)
def chown(process: Process, operands: Operands, options: OwnerOptions) -> int:
    targets = _Targets(process, operands, options)
    named = zip(targets.change.split(":", 1), ("user", "group"), strict=False)
    wanted = {_identity(name, kind, targets.change) for name, kind in named if name}
    return _change_owner(targets, {targets.reference.uid} if targets.reference else wanted, "ownership", options)


@command("chgrp", "Change the group of files.", "[OPTION]... GROUP FILE...", effect="writes")
def chgrp(process: Process, operands: Operands, options: OwnerOptions) -> int:
    targets = _Targets(process, operands, options)
    group = targets.reference.gid if targets.reference else _identity(targets.change, "group", targets.change)
    return _change_owner(targets, {group}, "group", options)
