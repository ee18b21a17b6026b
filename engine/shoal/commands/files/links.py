"""Making and reading links: ln, link, readlink and realpath."""

import errno
import posixpath
from typing import Annotated

from shoal.commands.files.names import Ending
from shoal.commands.files.remove import confirm
from shoal.commands.files.targets import TargetOptions, back_up, for_each, pair_up
from shoal.commands.kit import (
    Failure,
    Operands,
    Option,
    base_name,
    check_operands,
    command,
    encode,
    failing_as,
    inside,
    parent_of,
    quote,
    quote_if_needed,
    reason,
    say,
    warn,
)
from shoal.kernel import Process, error

_MOST_LINKS = 40


def canonical(process: Process, path: str, must_exist: str, follow: bool = True) -> str:
    """An absolute path without . or .. or, if `follow`, symlinks. `must_exist` is "all", "parents" or "none"."""
    if not path:
        raise error(errno.ENOENT)
    resolved, pending, followed = "/" if path[0] == "/" else process.cwd, path.split("/")[::-1], 0
    while pending:
        name = pending.pop()
        if name in ("", ".", ".."):
            resolved = parent_of(resolved) if name == ".." else resolved
            continue
        parent, resolved = resolved, inside(resolved, name)
        try:
            inode = process.fs.lstat(resolved) if follow else process.fs.stat(resolved)
            if inode.is_symlink:
                if (followed := followed + 1) > _MOST_LINKS:
                    raise error(errno.ELOOP)
                pending += inode.target.split("/")[::-1]
                resolved = "/" if inode.target[0] == "/" else parent
            elif pending and not inode.is_dir:
                raise error(errno.ENOTDIR)
        except OSError as problem:
            excused = problem.errno == errno.ENOENT and (not follow or not any(pending))
            if must_exist == "all" or (must_exist == "parents" and not excused):
                raise
    return resolved


class LinkOptions(TargetOptions):
    symbolic: Annotated[bool, Option("-s", "--symbolic")] = False
    overwrite: Annotated[str, Option("-f", "--force", const="always"), Option("-i", "--interactive", const="ask")] = ""
    no_dereference: Annotated[bool, Option("-n", "--no-dereference", help="a symlink to a folder is not a folder")] = (
        False
    )
    relative: Annotated[bool, Option("-r", "--relative")] = False
    follow_source: Annotated[bool, Option("-L", "--logical"), Option("-P", "--physical", const=False)] = False


@command("ln", "Make hard or symbolic links.", "[OPTION]... TARGET... [LINK]", effect="writes")
def ln(process: Process, operands: Operands, options: LinkOptions) -> int:
    files = process.fs

    def link(target: str, path: str) -> None:
        if not options.symbolic:
            with failing_as("failed to access {}", target):
                if (files.stat if options.follow_source else files.lstat)(target).is_dir:
                    raise Failure(f"{quote_if_needed(target)}: hard link not allowed for directory")
        with failing_as(f"failed to create {'symbolic' if options.symbolic else 'hard'} link {{}}", path):
            note = ""
            if (old := files.probe(path, False)) and (options.overwrite or options.backup is not None):
                if old.is_dir:
                    raise Failure(f"{quote_if_needed(path)}: cannot overwrite directory")
                if old.nlink == 1 and (same := files.probe(target)) and same.node is old.node:
                    raise Failure(f"{quote(target)} and {quote(path)} are the same file")
                if options.overwrite == "ask" and not confirm(process, f"replace {quote(path)}"):
                    return
                if not (note := back_up(process, path, options)):
                    files.unlink(path)
            if options.relative:
                target = posixpath.relpath(
                    canonical(process, target, "none"), canonical(process, parent_of(path), "none")
                )
            if options.symbolic:
                files.symlink(target, path)
            else:
                try:
                    files.link(target, path, follow=options.follow_source)
                except OSError as error:
                    if error.errno in (errno.EDQUOT, errno.EEXIST, errno.ENOSPC, errno.EROFS):
                        raise
                    raise Failure(
                        f"failed to create hard link {quote(path)} => {quote(target)}: {reason(error)}"
                    ) from None
        if options.verbose:
            backup = note.removeprefix(" (backup: ").removesuffix(")") + (" ~ " if note else "")
            say(process, f"{backup}{quote(path)} {'->' if options.symbolic else '=>'} {quote(target)}")

    if options.relative and not options.symbolic:
        raise Failure("cannot do --relative without --symbolic")
    if len(operands) == 1 and options.target_directory is None and not options.no_target_directory:
        return for_each(process, [(operands[0], "./" + base_name(operands[0]))], link)
    return for_each(process, pair_up(process, operands, options, follow=not options.no_dereference), link)


@command("link", "Make one hard link.", "FILE LINK", effect="depends")
def link(process: Process, operands: Operands) -> int:
    check_operands(operands, 2, 2)
    with failing_as("cannot create link {1} to {0}", *operands):
        process.fs.link(operands[0], operands[1])
    return 0


@command("readlink", "Print where symbolic links lead.", "[OPTION]... FILE...", effect="reads")
def readlink(
    process: Process,
    names: Operands,
    must_exist: Annotated[
        str,
        Option("-f", "--canonicalize", const="parents"),
        Option("-e", "--canonicalize-existing", const="all"),
        Option("-m", "--canonicalize-missing", const="none"),
    ] = "",
    no_newline: Annotated[bool, Option("-n", "--no-newline")] = False,
    verbose: Annotated[bool, Option("-v", "--verbose"), Option("-q", "-s", "--quiet", "--silent", const=False)] = False,
    end: Ending = "\n",
) -> int:
    check_operands(names, 1)
    status = 0
    for name in names:
        try:
            target = canonical(process, name, must_exist) if must_exist else process.fs.readlink(name)
        except OSError as problem:
            status = warn(process, f"{quote_if_needed(name)}: {reason(problem)}") if verbose else 1
        else:
            process.write(1, encode(target + end * (not no_newline or len(names) > 1)))
    return status


@command("realpath", "Print absolute paths, with symbolic links resolved.", "[OPTION]... FILE...", effect="reads")
def realpath(
    process: Process,
    names: Operands,
    must_exist: Annotated[
        str, Option("-e", "--canonicalize-existing", const="all"), Option("-m", "--canonicalize-missing", const="none")
    ] = "parents",
    symlinks: Annotated[
        str,
        Option("-P", "--physical", const="resolve"),
        Option("-L", "--logical", const="resolve after .."),
        Option("-s", "--strip", "--no-symlinks", const="keep"),
    ] = "resolve",
    quiet: Annotated[bool, Option("-q", "--quiet")] = False,
    relative_to: Annotated[str | None, Option("--relative-to")] = None,
    relative_base: Annotated[str | None, Option("--relative-base")] = None,
    end: Ending = "\n",
) -> int:
    def resolve(path: str) -> str:
        path = canonical(process, path, must_exist, symlinks == "resolve")
        return canonical(process, path, must_exist) if symlinks == "resolve after .." else path

    check_operands(names, 1)
    base = resolve(relative_base) if relative_base else "/"
    origin = resolve(relative_to) if relative_to else relative_base and base
    status = 0
    for name in names:
        try:
            path = resolve(name)
        except OSError as problem:
            status = 1 if quiet else warn(process, f"{quote_if_needed(name)}: {reason(problem)}")
            continue
        if origin and posixpath.commonpath([base, origin, path]) == base:
            path = posixpath.relpath(path, origin)
        process.write(1, encode(path + end))
    return status
