"""rm, rmdir and unlink."""

import errno
from collections.abc import Sequence
from typing import Annotated

from shoal.commands.kit import (
    Failure,
    Operands,
    Option,
    Options,
    Visit,
    base_name,
    check_operands,
    command,
    parent_of,
    quote,
    reason,
    say,
    tell,
    walk,
    warn,
)
from shoal.kernel import Process
from shoal.kernel.bulk import remove_files


def confirm(process: Process, question: str) -> bool:
    tell(process, f"{base_name(process.argv[0])}: {question}? ")
    return process.stdin.readline()[:1] in (b"y", b"Y")


class RemoveOptions(Options):
    prompt: Annotated[
        str,
        Option("-f", "--force", const="force", help="ignore missing files, and never ask"),
        Option("-i", const="always"),
        Option("-I", const="once"),
        Option("--interactive", implied="always", choices=("never", "once", "always")),
    ] = "never"
    recursive: Annotated[bool, Option("-r", "-R", "--recursive")] = False
    empty_folders: Annotated[bool, Option("-d", "--dir")] = False
    verbose: Annotated[bool, Option("-v", "--verbose")] = False
    one_file_system: Annotated[bool, Option("--one-file-system", help="skip mounts")] = False
    preserve_root: Annotated[bool, Option("--preserve-root"), Option("--no-preserve-root", const=False)] = True


class Remover:
    def __init__(self, process: Process, options: RemoveOptions) -> None:
        self.process, self.options, self.status = process, options, 0
        self.kept: set[str] = set()  # folders that cannot go, because something in them stays

    def _keep(self, path: str) -> None:
        while path not in self.kept and len(path) < 8192:  # A longer one names no file.
            self.kept.add(path)
            path = parent_of(path)

    def _fail(self, path: str, error: OSError) -> None:
        if not (self.options.prompt == "force" and error.errno in (errno.ENOENT, errno.ENOTDIR)):
            self.status = warn(self.process, f"cannot remove {quote(path)}: {reason(error)}")
            self._keep(path.rstrip("/"))

    def _remove(self, entry: Visit) -> None:
        inode, files = entry.inode, self.process.fs
        if self.options.prompt == "always":
            kind = "directory" if inode.is_dir else "symbolic link" if inode.is_symlink else "regular empty file"
            if not confirm(
                self.process, f"remove {kind.replace('empty ', '') if inode.size else kind} {quote(entry.path)}"
            ):
                self._keep(entry.path)
                return
        try:
            (files.rmdir if inode.is_dir else files.unlink)(entry.path)
        except OSError as error:
            self._fail(entry.path, error)
        else:
            if self.options.verbose:
                say(self.process, f"removed {'directory ' * inode.is_dir}{quote(entry.path)}")

    def _remove_run(self, folder: Visit, names: Sequence[str]) -> int:
        return remove_files(self.process, folder.path, names)

    def remove(self, top: str) -> None:
        options = self.options
        self.kept.clear()
        in_bulk = None if options.verbose or options.prompt == "always" else self._remove_run
        for entry in walk(
            self.process.fs, top, self._fail, leave=True, one_file_system=options.one_file_system, in_bulk=in_bulk
        ):
            if entry.leaving:
                if entry.path.rstrip("/") not in self.kept:
                    self._remove(entry)
            elif not entry.inode.is_dir:
                self._remove(entry)
            elif not entry.depth and (refusal := self._refusal(top)):
                entry.pruned, self.status = True, warn(self.process, refusal)
            elif not options.recursive:
                entry.pruned = True
                self._remove(entry)
            elif entry.foreign:
                entry.pruned = True
                self.status = warn(self.process, f"skipping {quote(entry.path)}, since it's on a different device")
                self._keep(entry.path)
            elif options.prompt == "always" and entry.inode.children():
                entry.pruned = not confirm(self.process, f"descend into directory {quote(entry.path)}")

    def _refusal(self, folder: str) -> str:
        if not (self.options.recursive or self.options.empty_folders):
            return f"cannot remove {quote(folder)}: Is a directory"
        if base_name(folder) in (".", ".."):
            return f"refusing to remove '.' or '..' directory: skipping {quote(folder)}"
        if self.options.preserve_root and self.process.fs.realpath(folder) == "/":
            return "it is dangerous to operate recursively on '/'\nrm: use --no-preserve-root to override this failsafe"
        return ""


@command("rm", "Remove files and folders.", effect="writes", destroys=True)
def rm(process: Process, names: Operands, options: RemoveOptions) -> int:
    check_operands(names, options.prompt != "force")
    if options.prompt == "once" and (options.recursive or len(names) > 3):
        plural, how = ("s" if len(names) > 1 else ""), " recursively" * options.recursive
        if not confirm(process, f"remove {len(names)} argument{plural}{how}"):
            return 0
    remover = Remover(process, options)
    for name in names:
        remover.remove(name)
    return remover.status


@command("rmdir", "Remove empty folders.", "[OPTION]... DIRECTORY...", effect="writes", destroys=True)
def rmdir(
    process: Process,
    names: Operands,
    parents: Annotated[bool, Option("-p", "--parents")] = False,
    ignore_non_empty: Annotated[bool, Option("--ignore-fail-on-non-empty")] = False,
    verbose: Annotated[bool, Option("-v", "--verbose")] = False,
) -> int:
    check_operands(names, 1)
    status = 0
    for name in names:
        path = name
        while True:
            if verbose:
                say(process, f"rmdir: removing directory, {quote(path)}")
            try:
                process.fs.rmdir(path)
            except OSError as error:
                if not (ignore_non_empty and error.errno == errno.ENOTEMPTY):
                    status = warn(
                        process, f"failed to remove {'directory ' * (path != name)}{quote(path)}: {reason(error)}"
                    )
                break
            if not parents or "/" not in path.rstrip("/"):
                break
            path = parent_of(path)
    return status


@command("unlink", "Remove one file.", "FILE", effect="writes", destroys=True)
def unlink(process: Process, names: Operands) -> int:
    check_operands(names, 1, 1)
    try:
        process.fs.unlink(names[0])
    except OSError as error:
        raise Failure(f"cannot unlink {quote(names[0])}: {reason(error)}") from None
    return 0
