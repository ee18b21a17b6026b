"""zip: make and change zip archives."""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated
from zipfile import ZipFile, ZipInfo

from shoal.commands.archives.zip_format import BadZip, content_of, open_zip
from shoal.commands.kit import (
    Operands,
    Option,
    Options,
    Source,
    Visit,
    base_name,
    command,
    encode,
    read_names,
    reason,
    say,
    sized,
    walk,
)
from shoal.commands.kit.clock import moment_at, zone_of
from shoal.kernel import Process
from shoal.text.globs import compile_glob

_TICK = 2 * 10**9  # of the times in an archive


class ZipOptions(Options):
    recursive: Annotated[bool, Option("-r", "--recurse-paths")] = False
    junk_paths: Annotated[bool, Option("-j", "--junk-paths")] = False
    quiet: Annotated[bool, Option("-q", "--quiet")] = False
    action: Annotated[
        str,
        Option("-d", "--delete", const="delete"),
        Option("-u", "--update", const="update"),
        Option("-f", "--freshen", const="freshen"),
    ] = "add"
    move: Annotated[bool, Option("-m", "--move", help="remove the files afterwards")] = False
    level: Annotated[int, Option("-NUM")] = 6
    exclude: Annotated[Sequence[str], Option("-x", "--exclude", help="patterns, up to the next option")] = ()
    include: Annotated[Sequence[str], Option("-i", "--include", help="patterns, up to the next option")] = ()
    no_folder_entries: Annotated[bool, Option("-D", "--no-dir-entries")] = False
    store_symlinks: Annotated[bool, Option("-y", "--symlinks")] = False
    names_from_stdin: Annotated[bool, Option("-@", "--names-stdin")] = False
    show_files: Annotated[bool, Option("--show-files", help="list the archive, or what would go in it; also -sf")] = (
        False
    )
    test: Annotated[bool, Option("-T", "--test")] = False


def spread_lists(words: list[str]) -> list[str]:
    """`-x a b` means `-x a -x b`."""
    spread, option = [], ""
    for word in words:
        if word[:1] == "-":
            option = word if word in ("-x", "-i", "--exclude", "--include") else ""
        spread += [word] if not option else ([option, word] if word != option else [])
    return spread


class _Zipper:
    def __init__(self, process: Process, options: ZipOptions) -> None:
        self.process, self.options, self.status = process, options, 0
        self.buffer = io.BytesIO()
        self.archive = ZipFile(self.buffer, "w")
        self.to_stdout = False

    def note(self, message: str) -> None:
        if not self.options.quiet:
            self.process.write(2 if self.to_stdout else 1, encode(message + "\n"))

    def matches(self, name: str, patterns: Sequence[str]) -> bool:
        return any(
            compile_glob(pattern.removeprefix("./"), budget=self.process).matches(name, self.process)
            for pattern in patterns
        )

    def _missing(self, path: str, error: OSError) -> None:
        self.note(
            f"\tzip warning: {'name not matched' if isinstance(error, FileNotFoundError) else reason(error)}: {path}"
        )

    def gather(self, operands: list[str]) -> dict[str, Visit]:
        options, found = self.options, {}
        for top in operands:
            for entry in walk(
                self.process.fs, top, self._missing, follow="never" if options.store_symlinks else "always"
            ):
                entry.pruned, folder = not options.recursive, entry.inode.is_dir
                name = posixpath.normpath(entry.path).lstrip("/").encode("utf-8", "replace").decode() + "/" * folder
                if name in ("./", "/") or (folder and (options.junk_paths or options.no_folder_entries)):
                    continue
                if not self.matches(name, options.exclude) and self.matches(name, options.include or ["*"]):
                    found[base_name(name) if options.junk_paths else name] = entry
        return found

    def header(self, name: str, entry: Visit) -> ZipInfo:
        moment = moment_at(entry.inode.mtime_ns // _TICK * _TICK, zone_of(self.process)).timetuple()[:6]
        info = ZipInfo(name, max(min(moment, (2107, 1, 1, 0, 0, 0)), (1980, 1, 1, 0, 0, 0)))
        info.external_attr, info.create_system = entry.inode.mode << 16 | 0x10 * entry.inode.is_dir, 3
        return info

    def store(self, info: ZipInfo, content: Iterable[bytes]) -> None:
        before = self.buffer.tell()
        with self.archive.open(info, "w") as member:
            for data in content:
                member.write(data)
                self.process.afford(2 * (self.buffer.tell() - before))
        self.process.reserve(2 * (self.buffer.tell() - before) + 600)

    def add(self, name: str, entry: Visit, verb: str) -> None:
        info, inode = self.header(name, entry), sized(self.process, entry.inode)
        try:
            source = Source(self.process, ("./" if entry.path == "-" else "") + entry.path) if inode.is_file else None
        except OSError as error:
            self.status = 18
            self._missing(entry.path, error)
            return
        first = source.read() if source else encode(inode.target * inode.is_symlink)
        info.extract_version = 10
        if self.options.level and len(zlib.compress(first, wbits=-15)) < len(first):
            info.compress_type, info.extract_version = zipfile.ZIP_DEFLATED, 20
            # It is public only from Python 3.13.
            info._compresslevel = min(self.options.level, 9)  # type: ignore[attr-defined]  # noqa: SLF001

        def content() -> Iterator[bytes]:
            yield first
            if source:
                with source.stream:
                    yield from source.chunks()

        self.store(info, content())
        saved = (200 * (info.file_size - info.compress_size) // info.file_size + 1) // 2 if info.file_size else 0
        self.note(f"{verb:>8}: {name} ({'deflated' if info.compress_type else 'stored'} {saved}%)")

    def show(self, old: ZipFile | None, operands: list[str]) -> int:
        if operands:
            found = self.gather(operands).items()
            sizes = {name: sized(self.process, entry.inode).size * entry.inode.is_file for name, entry in found}
        elif old:
            sizes = {info.filename: info.file_size for info in old.infolist()}
        else:
            raise BadZip("no archive")
        self.note("Would Add/Update:" if operands else "Archive contains:")
        for name in sizes:
            self.note("  " + name)
        say(self.process, f"Total {len(sizes)} entries ({sum(sizes.values())} bytes)")
        return 0

    def rebuild(self, old: ZipFile | None, operands: list[str]) -> list[Visit] | None:
        """The files that went in, or None if nothing changed."""
        action, added, changed = self.options.action, [], False
        new = {} if action == "delete" else self.gather(operands)
        for info in {each.filename: each for each in old.infolist()}.values() if old else ():
            entry = new.pop(info.filename, None)
            if action == "delete" and self.matches(info.filename, operands):
                self.note(f"deleting: {info.filename}")
                changed = True
            elif entry and (action == "add" or self.header(info.filename, entry).date_time > info.date_time):
                self.add(info.filename, entry, "freshening" if action == "freshen" else "updating")
                added.append(entry)
            elif old:
                copy = ZipInfo(info.filename, info.date_time)
                copy.external_attr, copy.create_system, copy.compress_type = (
                    info.external_attr,
                    info.create_system,
                    info.compress_type,
                )
                self.store(copy, content_of(self.process, old, info))
        for name, entry in new.items() if action != "freshen" else ():
            self.add(name, entry, "adding")
            added.append(entry)
        self.archive.close()
        return added if added or changed else None


@command(
    "zip",
    "Make or change a zip archive.",
    "[OPTION]... ARCHIVE FILE...",
    trouble=16,
    inert="-X,--no-extra -g,--grow",
    rewrite=lambda words: spread_lists(["--show-files" if word == "-sf" else word for word in words]),
    effect="changes",
    short="h",
)
def zip_(process: Process, operands: Operands, options: ZipOptions) -> int:
    if not operands:
        say(process, "\nzip error: Invalid command arguments (no archive named)")
        return 16
    files, zipper = process.fs, _Zipper(process, options)
    path = operands[0] + (".zip" if "." not in base_name(operands[0]) and operands[0] != "-" else "")
    names = operands[1:] + (read_names(process, "-", b"\n") if options.names_from_stdin else [])
    zipper.to_stdout, options.exclude = (
        path == "-",
        [*options.exclude, posixpath.normpath(path)] if options.action != "delete" else (),
    )
    try:
        old = open_zip(process, path) if path != "-" and files.exists(path) else None
        if options.show_files:
            return zipper.show(old, names)
        if old and not names and options.action in ("update", "freshen"):
            names = [name for name in old.namelist() if files.exists(name)]
        added = zipper.rebuild(old, names)
    except BadZip:
        say(process, f"\nzip error: Zip file structure invalid ({path})")
        return 3
    if added is None and not (options.test and old and not names):
        if options.action in ("add", "delete"):
            say(process, f"\nzip error: Nothing to do! ({path})")
        return 12
    try:
        files.write_bytes("/dev/stdout" if path == "-" else path, zipper.buffer.getvalue())
    except OSError as error:
        say(process, f"zip I/O error: {reason(error)}\nzip error: Could not create output file ({path})")
        return 15
    if options.test:
        zipper.note(f"test of {path} OK")
    for entry in reversed(added or []) if options.move else ():
        if not entry.inode.is_dir or not files.listdir(entry.path):
            (files.rmdir if entry.inode.is_dir else files.unlink)(entry.path)
    return zipper.status
