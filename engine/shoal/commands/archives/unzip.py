"""unzip and zipinfo: list, test and unpack zip archives."""

import stat
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated
from zipfile import ZipFile, ZipInfo

from shoal.commands.archives.zip import spread_lists
from shoal.commands.archives.zip_format import BadZip, content_of, mode_of, open_zip
from shoal.commands.kit import (
    Failure,
    Operands,
    Option,
    Options,
    base_name,
    check_operands,
    command,
    decode,
    inside,
    parent_of,
    reason,
    say,
    tell,
    write_pieces,
)
from shoal.commands.kit.clock import MONTHS, nanoseconds_of, zone_of
from shoal.kernel import Process
from shoal.text.globs import compile_glob


class UnzipOptions(Options):
    action: Annotated[
        str,
        Option("-l", const="list"),
        Option("-v", const="list in full"),
        Option("-t", const="test"),
        Option("-p", const="print"),
        Option("-c", const="print with names"),
        Option("-Z", const="zipinfo"),
    ] = "extract"
    names_only: Annotated[bool, Option("-1", help="with -Z, list only the names")] = False
    folder: Annotated[str, Option("-d", help="where to unpack")] = ""
    exclude: Annotated[Sequence[str], Option("-x", help="patterns, up to the next option")] = ()
    overwrite: Annotated[str, Option("-o", const="always"), Option("-n", const="never")] = "ask"
    only_newer: Annotated[bool, Option("-u")] = False
    junk_paths: Annotated[bool, Option("-j")] = False
    ignore_case: Annotated[bool, Option("-C")] = False
    quiet: Annotated[int, Option("-q", counted=True)] = 0


def _when(info: ZipInfo) -> str:
    return "{:04}-{:02}-{:02} {:02}:{:02}".format(*info.date_time)


def _saved(size: int, packed: int) -> int:
    return round(100 * (size - packed) / size) if size else 0


class _Unzipper:
    def __init__(self, process: Process, path: str, archive: ZipFile, options: UnzipOptions) -> None:
        self.process, self.path, self.archive, self.options = process, path, archive, options
        self.status = 0

    def note(self, message: str, most_quiet: int = 0) -> None:
        if self.options.quiet <= most_quiet:
            say(self.process, message)

    def fail(self, message: str, status: int) -> None:
        tell(self.process, message + "\n")
        self.status = max(self.status, status)

    def select(self, patterns: list[str]) -> list[ZipInfo]:
        def matching(pattern: str) -> set[str]:
            glob = compile_glob(pattern, ignore_case=self.options.ignore_case, budget=self.process)
            return {name for name in self.archive.namelist() if glob.matches(name, self.process)}

        wanted: set[str] = set()
        for pattern in patterns or ["*"]:
            wanted |= (found := matching(pattern))
            if patterns and not found:
                self.fail(f"caution: filename not matched:  {pattern}", 11)
        wanted.difference_update(*map(matching, self.options.exclude))
        return [info for info in self.archive.infolist() if info.filename in wanted]

    def show_table(self, members: list[ZipInfo]) -> None:
        size, packed = sum(info.file_size for info in members), sum(info.compress_size for info in members)
        count = f"{len(members)} file{'s' * (len(members) != 1)}"
        if self.options.action == "list":
            head = "  Length      Date    Time    Name\n---------  ---------- -----   ----"
            rows = [f"{info.file_size:9}  {_when(info)}   {info.filename}" for info in members]
            foot = f"---------{'-------':>28}\n{size:9}{'':21}{count}"
        else:
            head = " Length   Method    Size  Cmpr    Date    Time   CRC-32   Name\n"
            head += "--------  ------  ------- ---- ---------- ----- --------  ----"
            rows = [
                f"{info.file_size:8}  {'Defl:N' if info.compress_type else 'Stored'} {info.compress_size:8} "
                f"{_saved(info.file_size, info.compress_size):3}% {_when(info)} {info.CRC:08x}  {info.filename}"
                for info in members
            ]
            foot = f"--------          -------  ---{'-------':>35}\n"
            foot += f"{size:8}{packed:17} {_saved(size, packed):3}%{'':28}{count}"
        self.note(head, 1)
        for row in rows:
            say(self.process, row)
        self.note(foot, 1)

    def show_info(self, members: list[ZipInfo], whole: bool) -> None:
        whole &= not self.options.names_only
        if whole:
            size = self.process.fs.stat(self.path).size
            say(self.process, f"Archive:  {self.path}\nZip file size: {size} bytes, number of entries: {len(members)}")
        for info in members:
            year, month, day, hour, minute, _ = info.date_time
            method = "defN" if info.compress_type else "stor"
            details = f"{stat.filemode(mode_of(info))}  {info.create_version / 10} unx {info.file_size:8} b- {method}"
            when = f"{year % 100:02}-{MONTHS[(month - 1) % 12][:3]}-{day:02} {hour:02}:{minute:02}"
            say(self.process, info.filename if self.options.names_only else f"{details} {when} {info.filename}")
        if whole:
            size, packed = sum(info.file_size for info in members), sum(info.compress_size for info in members)
            totals = (
                f"{size} bytes uncompressed, {packed} bytes compressed:  {100 * (size - packed) / (size or 1):.1f}%"
            )
            say(self.process, f"{len(members)} file{'s' * (len(members) != 1)}, {totals}")

    def _may_replace(self, path: str) -> bool:
        options = self.options
        if options.overwrite != "ask":
            return options.overwrite == "always"
        tell(self.process, f"replace {path}? [y]es, [n]o, [A]ll, [N]one, [r]ename: ")
        if not (answer := self.process.stdin.readline()[:1]):
            self.fail(' NULL\n(EOF or read error, treating as "[N]one" ...)', 1)
        options.overwrite = {b"A": "always", b"N": "never", b"": "never"}.get(answer, "ask")
        return answer in (b"y", b"Y", b"A")

    def _extract(self, info: ZipInfo) -> None:
        files, options, mode = self.process.fs, self.options, mode_of(info)
        name = "/".join(part for part in info.filename.split("/") if part not in ("", ".."))
        path = inside(options.folder, base_name(name) if options.junk_paths else name)
        if info.filename.endswith("/"):
            if name and not options.junk_paths and not files.is_dir(path):
                files.makedirs(path)
                self.note(f"   creating: {path}/")
            return
        try:
            mtime = nanoseconds_of(datetime(*info.date_time, tzinfo=zone_of(self.process)))
        except ValueError:
            mtime = 0
        if old := files.probe(path, False):
            if (options.only_newer and old.mtime_ns >= mtime) or not self._may_replace(path):
                return
            files.unlink(path)
        files.makedirs(parent_of(path))
        content = content_of(self.process, self.archive, info)
        if stat.S_ISLNK(mode):
            self.links.append((target := decode(next(content, b"")[:4096]), path))
            self.note(f"    linking: {path:22}  -> {target} ")
            return
        self.note(f"{'inflating' if info.compress_type else 'extracting':>11}: {path:22}  ")
        with files.open(path, "w") as stream:
            write_pieces(stream, content)
        files.chmod(path, mode & 0o777)
        files.utime(path, mtime, mtime)

    def unpack(self, members: list[ZipInfo]) -> None:
        action = self.options.action
        self.links: list[tuple[str, str]] = []  # made last, so that no member is written through one
        for info in members:
            try:
                if action == "extract":
                    self._extract(info)
                elif action == "test":
                    sum(map(len, content_of(self.process, self.archive, info)))
                    self.note(f"    testing: {info.filename:22}   OK")
                else:
                    self.note(f"{'inflating' if info.compress_type else 'extracting':>11}: {info.filename:22}  ")
                    write_pieces(self.process.stdout, content_of(self.process, self.archive, info))
                    self.note("")
            except BadZip as damage:
                self.fail(f"error:  {damage}", damage.status or 2)
            except OSError as error:
                self.fail(f"error:  cannot create {error.filename or info.filename}\n        {reason(error)}", 50)
        for target, path in self.links:
            self.process.fs.symlink(target, path)
        if action == "test":
            verdict = (
                "At least one error was detected in" if self.status else "No errors detected in compressed data of"
            )
            self.note(f"{verdict} {self.path}.", 1)


@command(
    "unzip",
    "List, test or unpack a zip archive.",
    "[OPTION]... ARCHIVE [PATTERN]...",
    trouble=10,
    inert="-X",
    rewrite=spread_lists,
    effect="depends",
    short="h",
)
def unzip(process: Process, operands: Operands, options: UnzipOptions) -> int:
    check_operands(operands, 1)
    name = operands[0]
    options.quiet += 2 * (options.action in ("print", "zipinfo"))
    if not (
        path := next(
            (each for each in (name, name + ".zip") if (inode := process.fs.probe(each)) and not inode.is_dir), ""
        )
    ):
        raise Failure(f" cannot find or open {name}, {name}.zip or {name}.ZIP.", 9)
    if not options.quiet:
        say(process, f"Archive:  {path}")
    try:
        job = _Unzipper(process, path, open_zip(process, path), options)
    except BadZip as damage:
        raise Failure(f" {path}: {damage}", 9) from None
    members = job.select(operands[1:])
    if options.action == "zipinfo":
        job.show_info(members, not operands[1:])
    elif options.action.startswith("list"):
        job.show_table(members)
    else:
        job.unpack(members)
    return job.status


unzip.variant("zipinfo", "The same as unzip -Z.", "-Z", effect="depends")
