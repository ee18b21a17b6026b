"""unzip: list, test and unpack zip archives."""

import codecs
import re
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Annotated
from zipfile import ZipFile, ZipInfo

from shoal.commands.archives import zip_format
from shoal.commands.archives.zip_format import (
    BadZip,
    Skipped,
    content_of,
    mode_of,
    mtime_of,
    name_of,
    open_zip,
    padded,
    shown,
)
from shoal.commands.archives.zipinfo import (
    Member,
    ZipinfoOptions,
    choose_members,
    each_archive,
    options_first,
    show_comment,
    show_table,
    zipinfo,
)
from shoal.commands.kit import (
    Operands,
    Option,
    Options,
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
from shoal.commands.kit.clock import SECOND, zone_of
from shoal.kernel import Process

_VERBS = {0: "extracting", 12: "bunzipping"}
_UPPER_CASE_SYSTEMS = (zip_format.FAT, 2, 4, 9, 10, 15)


def _code_page(name: str) -> str:
    try:
        b"a".decode(name, "replace")
        return codecs.lookup(name).name
    except LookupError:
        raise ValueError(name) from None


class UnzipOptions(Options):
    action: Annotated[
        str,
        Option("-l", const="list"),
        Option("-t", const="test"),
        Option("-p", const="print"),
        Option("-c", const="print with names"),
        Option("-z", const="show the comment"),
        Option("-T", const="date the archive"),
    ] = "extract"
    verbose: Annotated[bool, Option("-v", help="list in full")] = False
    zipinfo: Annotated[Sequence[str], Option("-Z", implied="", help="first: be zipinfo, and take its options")] = ()
    folder: Annotated[str, Option("-d", help="where to unpack")] = ""
    exclude: Annotated[Sequence[str], Option("-x", help="patterns, after the archive")] = ()
    always: Annotated[bool, Option("-o", help="overwrite without asking")] = False
    never: Annotated[bool, Option("-n", help="never overwrite")] = False
    only: Annotated[str, Option("-u", const="new or newer"), Option("-f", const="newer")] = ""
    backup: Annotated[bool, Option("-B", help="keep what is replaced, as NAME~")] = False
    password: Annotated[bytes | None, Option("-P")] = None
    code_page: Annotated[str, Option("-O", "-I", parse=_code_page, help="of names that are not UTF-8")] = ""
    junk_paths: Annotated[bool, Option("-j")] = False
    ignore_case: Annotated[bool, Option("-C")] = False
    lower_case: Annotated[int, Option("-L", counted=True, help="lower the names from DOS; twice, all")] = 0
    as_text: Annotated[int, Option("-a", counted=True, help="end the lines of text files in LF; twice, of all")] = 0
    no_times: Annotated[int, Option("-D", counted=True, help="restore no folder's time; twice, no file's")] = 0
    special_bits: Annotated[bool, Option("-K", help="keep the set-ID and sticky bits")] = False
    owners: Annotated[bool, Option("-X", help="restore owners")] = False
    versions: Annotated[bool, Option("-V", help="keep a `;1` at the end of a name")] = False
    quiet: Annotated[int, Option("-q", counted=True)] = 0


def _with_unix_line_ends(pieces: Iterable[bytes]) -> Iterator[bytes]:
    after_return = False
    for piece in pieces:
        text, after_return = piece.removeprefix(b"\n") if after_return else piece, piece.endswith(b"\r")
        yield text.replace(b"\r\n", b"\n").replace(b"\r", b"\n").replace(b"\x1a", b"")


class _Unzipper:
    def __init__(self, process: Process, path: str, archive: ZipFile, options: UnzipOptions) -> None:
        self.process, self.files, self.path, self.archive, self.options = process, process.fs, path, archive, options
        self.zone, self.status, self.backslashes = zone_of(process), 0, False
        self.links: dict[str, str] = {}  # made last, so that no member is written through one
        self.folders: list[tuple[str, ZipInfo]] = []  # whose modes and times are set last

    def note(self, message: str, most_quiet: int = 0) -> None:
        if self.options.quiet <= most_quiet:
            say(self.process, message)

    def fail(self, message: str, status: int) -> None:
        if self.options.action == "test":
            say(self.process, message)
        else:
            tell(self.process, message + "\n")
        self.status = max(self.status, status)

    def _member(self, info: ZipInfo) -> Member:
        name, lower = name_of(info, self.options.code_page), self.options.lower_case
        return Member(name.lower() if lower > (info.create_system not in _UPPER_CASE_SYSTEMS) else name, info)

    def _destination(self, name: str, info: ZipInfo) -> str:
        """It ends in a slash for a folder, and is empty if nothing is left of the name."""
        if info.create_system == zip_format.FAT and "\\" in name and "/" not in name:
            if not self.backslashes:
                self.fail(f"warning:  {self.path} appears to use backslashes as path separators", 1)
            name, self.backslashes = name.replace("\\", "/"), True
        if name.startswith("/"):
            self.fail(f"warning:  stripped absolute path spec from {shown(name)}", 1)
        *folders, last = re.sub("[\0-\x1f\x7f]", "", name).split("/")
        if self.options.junk_paths:
            folders = []
        if ".." in folders:
            self.note(f'warning:  skipped "../" path component(s) in {shown(name)}')
            self.status = max(self.status, 1)
        last = last if self.options.versions else re.sub(r";[0-9]*+\Z", "", last)
        last = {".": "_", "..": "__"}.get(last, last)
        path = "/".join([*(part for part in folders if part not in ("", ".", "..")), last])
        return path and inside(self.options.folder, path)

    def _free_name(self, path: str) -> str:
        """Where a member may go whose own name is taken, or nothing."""
        options = self.options
        while not (options.never or options.always or options.backup) and self.files.probe(path, False):
            tell(self.process, f"replace {path}? [y]es, [n]o, [A]ll, [N]one, [r]ename: ")
            if not (answer := self.process.stdin.readline(limit=9)[:1]):
                self.fail(' NULL\n(EOF or read error, treating as "[N]one" ...)', 1)
            options.always, options.never = answer == b"A", answer in (b"N", b"")
            if answer in (b"y", b"Y", b"n"):
                return "" if answer == b"n" else path
            if answer in (b"r", b"R"):
                tell(self.process, "new name: ")
                path = inside(options.folder, decode(self.process.stdin.readline(limit=4096).rstrip(b"\n")))
        return "" if options.never else path

    def _restore(self, path: str, info: ZipInfo, is_folder: bool) -> None:
        options = self.options
        if options.owners and (owner := zip_format.owner_of(info)):
            with suppress(PermissionError):
                self.files.chown(path, *owner)
        if not is_folder or info.filename.endswith("/"):
            self.files.chmod(path, mode_of(info, self.process.umask) & (0o7777 if options.special_bits else 0o777))
        if options.no_times < (1 if is_folder else 2):
            self.files.utime(path, mtime := mtime_of(info, self.zone), mtime)

    def _content(self, path: str, info: ZipInfo) -> tuple[Iterator[bytes], str]:
        """With the line that announces it."""
        options, content = self.options, content_of(self.process, self.archive, info, self.options.password)
        is_text = options.as_text > 1 or (options.as_text and info.internal_attr & 1)
        kind = "[empty] " if not info.file_size else "[text]  " if is_text else "[binary]"
        verb = _VERBS.get(info.compress_type, "inflating")
        line = f"{verb:>11}: {padded(path)}  {kind if options.as_text == 1 else ''}"
        return _with_unix_line_ends(content) if is_text else content, line

    def _extract(self, name: str, info: ZipInfo) -> None:
        files, options, path = self.files, self.options, self._destination(name, info)
        if not path or path.endswith("/"):
            if path and not files.is_dir(path) and options.only != "newer":
                files.makedirs(path)
                self.note(f"   creating: {path}")
                self.folders.append((path, info))
            return
        if old := files.probe(path, False):
            seconds = old.mtime_ns // SECOND
            seconds += seconds % 2 if zip_format.exact_time(info) is None else 0
            if (options.only and seconds * SECOND >= mtime_of(info, self.zone)) or not (path := self._free_name(path)):
                return
        elif options.only == "newer":
            return
        content, line = self._content(path, info)
        if files.probe(path, False) and options.backup:
            names = (f"{path}~{number or ''}" for number in range(10**6))
            files.rename(path, next(each for each in names if options.always or not files.probe(each, False)))
        elif files.probe(path, False):
            files.unlink(path)
        files.makedirs(parent_of(path))
        self.links.pop(path, None)
        if stat.S_ISLNK(mode_of(info)) and 0 < info.file_size <= 4096:
            self.process.reserve(info.file_size)
            self.links[path] = decode(b"".join(content))
            self.note(f"    linking: {padded(path)}  -> {shown(self.links[path])} ")
            return
        self.note(line)
        with files.open(path, "x") as stream:
            write_pieces(stream, content)
        self._restore(path, info, False)

    def _finish(self) -> None:
        if self.links:
            self.note("finishing deferred symbolic links:")
        for path, target in sorted(self.links.items(), key=lambda pair: -pair[0].count("/")):
            self.note(f"  {padded(path)} -> {shown(target)}")
            try:
                self.files.symlink(target, path)
            except OSError as error:
                self.fail(f"error:  cannot create {path}\n        {reason(error)}", 50)
        for path, info in sorted(self.folders, key=lambda pair: -len(pair[0])):
            self._restore(path, info, True)

    def _unpack(self, members: list[Member]) -> list[int]:
        """Returns the statuses of those that were skipped."""
        action, skipped = self.options.action, []
        for name, info in members:
            self.process.tick()
            try:
                if action == "extract":
                    self._extract(name, info)
                elif action == "test":
                    sum(map(len, self._content(name, info)[0]))
                    self.note(f"    testing: {padded(name)}   OK")
                else:
                    content, line = self._content(name, info)
                    self.note(line)
                    write_pieces(self.process.stdout, content)
                    self.note("")
            except Skipped as problem:
                self.fail(f"   skipping: {problem}", 0)
                skipped.append(problem.status or 81)
            except BadZip as damage:
                self.fail(f"{'    testing:' if action == 'test' else 'error: '} {damage}", 2)
            except OSError as error:
                self.fail(f"error:  cannot create {error.filename or name}\n        {reason(error)}", 50)
        self._finish()
        return skipped

    def run(self, patterns: list[str]) -> int:
        options, everything = self.options, [self._member(info) for info in self.archive.infolist()]
        if (not options.quiet and options.action != "date the archive") or options.action == "show the comment":
            show_comment(self.process, self.archive.comment)
        if options.action == "show the comment":
            return 0
        if not everything:
            self.fail(f"warning [{self.path}]:  zipfile is empty", 1)
            return 1
        members, unmatched, idle = choose_members(
            self.process, everything, patterns, options.exclude, options.ignore_case
        )
        if options.action == "date the archive":
            if times := [mtime_of(info, self.zone) for name, info in members if not name.endswith("/")]:
                self.files.utime(self.path, max(times), max(times))
                self.note(f"Updated time stamp for {self.path}.")
            return 0
        if options.action == "list" or (options.verbose and options.action == "extract"):
            show_table(self.process, members, options.verbose, options.quiet)
            return 0 if members else 11
        if options.action == "extract" and options.folder and not self.files.is_dir(options.folder):
            try:
                self.files.mkdir(options.folder)
            except OSError as error:
                self.fail(f"checkdir:  cannot create extraction directory: {options.folder}\n{'':11}{reason(error)}", 2)
                return 2
        skipped = self._unpack(members)
        for pattern in unmatched:
            self.fail(f"caution: filename not matched:  {pattern}", 11 if self.status < 2 else 0)
        for pattern in idle:
            self.fail(f"caution: excluded filename not matched:  {pattern}", 0)
        if options.action == "test":
            self._verdict(len(members) - len(skipped), len(members) == len(everything) and not patterns and not skipped)
        if skipped and not self.status:
            return 1 if set(skipped) == {82} and len(skipped) < len(members) else min(skipped)
        return self.status or (0 if members else 11)

    def _verdict(self, tested: int, whole: bool) -> None:
        if self.status:
            verdict = f"At least one error was detected in {self.path}."
        elif not tested:
            verdict = f"Caution:  zero files tested in {self.path}."
        elif whole:
            verdict = f"No errors detected in compressed data of {self.path}."
        else:
            verdict = f"No errors detected in {self.path} for the {tested} file{'' if tested == 1 else 's'} tested."
        self.note(verdict, 1)


def _syntax(words: list[str]) -> list[str]:
    """After -Z, each word is handed on as that option's argument."""
    if words and words[0].startswith("-Z"):
        return [f"-Z{word}" for word in ["-" + (words[0][2:] or "-"), *words[1:]]]
    return options_first(words)


@command(
    "unzip",
    "List, test or unpack a zip archive.",
    "[OPTION]... ARCHIVE [PATTERN]...",
    trouble=10,
    inert="-b",
    rewrite=_syntax,
    effect="depends",
    short="h",
)
def unzip(process: Process, operands: Operands, options: UnzipOptions) -> int:
    if options.zipinfo:
        own = ZipinfoOptions()
        own.__dict__, names = zipinfo.parser.parse(options_first([*options.zipinfo, *operands]), process.tick)
        return zipinfo.function(process, names, own)
    check_operands(operands, 1)
    options.quiet += 2 if options.action == "print" else 0

    def work(path: str) -> int:
        if not options.quiet and options.action != "date the archive":
            say(process, f"Archive:  {path}")
        return _Unzipper(process, path, open_zip(process, path), options).run(operands[1:])

    return each_archive(process, operands[0], work, not options.quiet)
