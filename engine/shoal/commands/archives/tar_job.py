"""What tar's operations share: the status, renaming, opening the archive, choosing members and listing them."""

import re
import stat
import tarfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC
from tarfile import BLOCKSIZE, TarInfo
from time import time_ns

from shoal.commands.archives.codecs import Damaged, Decompressed
from shoal.commands.archives.tar_format import CONTINUED, FATAL, LABEL, Reader, mtime_of
from shoal.commands.archives.tar_names import Names, Pattern, Setting
from shoal.commands.archives.tar_options import TarOptions
from shoal.commands.kit import Failure, Source, charset_of, encode, reason, tell, warn
from shoal.commands.kit.clock import SECOND, strftime, zone_of
from shoal.kernel import Process
from shoal.text.quoting import single_quote

_LETTERS = {
    tarfile.REGTYPE: "-",
    tarfile.AREGTYPE: "-",
    tarfile.DIRTYPE: "d",
    tarfile.SYMTYPE: "l",
    tarfile.LNKTYPE: "h",
    tarfile.FIFOTYPE: "p",
    tarfile.CHRTYPE: "c",
    tarfile.BLKTYPE: "b",
    tarfile.CONTTYPE: "C",
    LABEL: "V",
    CONTINUED: "M",
}
_ESCAPES = dict(zip('\\\a\b\f\n\r\t\v"', '\\abfnrtv"', strict=True))
_UNPRINTABLE = re.compile("[\\\\\0-\x1f\x7f-\x9f\ud800-\udfff\u2028\u2029]")
_NOT_ASCII = re.compile("[^ -[\\]-~]")
_EXPRESSION = re.compile(r"flags=([rRsShH]*+);?|(s(.)(?:(?:\\.|(?!\3).)*+\3){2})([gixrRsShH0-9]*+)(?:;|\Z)", re.S)


def _escaped(found: re.Match[str]) -> str:
    return "\\" + _ESCAPES[found[0]] if found[0] in _ESCAPES else "".join(f"\\{byte:03o}" for byte in encode(found[0]))


def _replacers(process: Process, scripts: Iterable[str]) -> Iterator[tuple[set[str], Callable[[str], str]]]:
    """Each `s` command, and whether it is for names (r), the targets of symlinks (s) and those of hard links (h)."""
    usual = set("rsh")
    for script in scripts:
        from shoal.commands.sed.editor import replacer_for  # slow to import
        from shoal.commands.sed.parser import Dialect, Parser, SplitsCharacters

        at = 0
        while at < len(script):
            if not (found := _EXPRESSION.match(script, at)):
                raise Failure("Invalid transform expression")
            at, flags, scope = found.end(), found[4] or found[1] or "", set(usual) if found[2] else set()
            for letter in re.findall("[rRsShH]", flags):
                (scope.add if letter.islower() else scope.discard)(letter.lower())
            if not found[2]:
                usual = scope
                continue
            text = found[2] + re.sub("[xrRsShH]", "", flags)
            try:
                parser = Parser((("", text),), Dialect("x" in flags), "\n", charset_of(process))
                substitution = parser.parse()[0].substitution
            except SplitsCharacters:
                substitution = None
            if not substitution or not substitution.pattern:
                raise Failure("Invalid transform expression")
            yield scope, _bound(process, replacer_for(substitution.pattern, substitution))


def _bound(process: Process, replacer: Callable[[Process, str], tuple[str, object]]) -> Callable[[str], str]:
    return lambda name: replacer(process, name)[0]


class Job:
    """One run of tar."""

    def __init__(self, process: Process, options: TarOptions, names: Names) -> None:
        self.process, self.files, self.options, self.names, self.status = process, process.fs, options, names, 0
        self._replacers = list(_replacers(process, options.transforms))
        self._unprintable = _UNPRINTABLE if charset_of(process).utf8 else _NOT_ASCII
        self._notes: set[str] = set()
        self._column, self._time_width, self._checkpoints = 19, 0, 0
        busy = options.to_stdout or (options.archive == "-" and "create" in options.operations)
        self.log = process.stderr if busy else process.stdout
        if options.index_file:
            self.log = self.files.open(options.index_file, "w")

    def quoted(self, name: str) -> str:
        match self.options.quoting:
            case "literal":
                return name
            case "shell":
                return single_quote(name) if re.search(r"[\s!\"$&'()*;<=>?[\\^`|]|^[#~]", name) else name
            case "shell-always":
                return single_quote(name)
            case "c":
                return '"' + self._unprintable.sub(_escaped, name).replace('"', '\\"') + '"'
        return self._unprintable.sub(_escaped, name)

    def warn(self, name: str, message: str) -> None:
        warn(self.process, f"{self.quoted(name)}: {message}")

    def fail(self, name: str, message: str) -> None:
        self.warn(name, message)
        self.status = 2

    def renamed(self, name: str, scope: str = "r") -> str:
        for scopes, replacer in self._replacers:
            name = replacer(name) if scope in scopes else name
        return name

    def stripped(self, name: str, scope: str = "r") -> str:
        """After --transform and --strip-components. Empty if nothing is left."""
        name = self.renamed(name, scope)
        if count := self.options.strip_components:
            return "/".join([part for part in name.split("/") if part][count:])
        return name

    def relative(self, name: str, what: str = "member names") -> str:
        if self.options.absolute_names or (name and name[0] != "/" and ".." not in name):
            return name
        kept = f"/{name}/".rpartition("/../")[2].lstrip("/")[:-1]
        if (prefix := name[: len(name) - len(kept)]) and prefix + what not in self._notes:
            self.process.reserve(100 + len(prefix))
            self._notes.add(prefix + what)
            warn(self.process, f"Removing leading `{prefix}' from {what}")
        return kept or "."

    def check_folder(self, folder: str) -> None:
        if folder and not self.files.is_dir(folder):
            why = "Not a directory" if self.files.exists(folder) else "No such file or directory"
            raise Failure(f"{folder}: Cannot open: {why}{FATAL}")

    def time_given(self, text: str) -> int | None:
        """In nanoseconds, from a date or a file's name."""
        if not text:
            return None
        from shoal.commands.kit.dates import parse_date  # slow to import

        if text[0] in "./":
            return self.files.stat(text).mtime_ns
        if (moment := parse_date(text, time_ns(), zone_of(self.process))) is None:
            raise Failure(f"{text}: Invalid date format")
        return moment

    def _details(self, info: TarInfo) -> str:
        options, nanoseconds = self.options, mtime_of(info)
        numeric = options.numeric_owner
        owner = f"{(not numeric and info.uname) or info.uid}/{(not numeric and info.gname) or info.gid}"
        size = f"{info.devmajor},{info.devminor}" if info.ischr() or info.isblk() else str(info.size)
        self._column = max(self._column, len(encode(f"{owner} {size}")))
        try:
            zone = UTC if options.utc else zone_of(self.process)
            when = strftime("%F %T" if options.full_time else "%F %R", nanoseconds, zone)
        except (Failure, OverflowError, ValueError):
            when = str(info.mtime)
        if options.full_time and nanoseconds % SECOND:
            when += f".{nanoseconds % SECOND:09}".rstrip("0")
        self._time_width = max(self._time_width, len(when))
        mode = _LETTERS.get(info.type, "?") + stat.filemode(info.mode & 0o7777)[1:]
        return f"{mode} {owner}{size:>{self._column - len(encode(owner))}} {when:{self._time_width}} "

    def show(self, info: TarInfo, detail: int, name: str, target: str = "") -> None:
        if not detail:
            return
        line = self.quoted(name.rstrip("/") + "/" if info.isdir() else name)
        if detail > 1 or self.options.utc:
            line = self._details(info) + line
            if info.issym() or info.islnk():
                line += f" {'->' if info.issym() else 'link to'} {self.quoted(target or info.linkname)}"
            elif info.type == LABEL:
                line += "--Volume Header--"
        if self.options.block_numbers:
            line = f"block {max(info.offset_data // BLOCKSIZE - 1, 0)}: {line}"
        self.log.write(encode(line + "\n"))

    def show_stored(self, info: TarInfo, detail: int) -> None:
        """A member of an archive that is being read."""
        if name := self.stripped(info.name) if self.options.show_transformed else info.name:
            target = self.stripped(info.linkname, "h") if info.islnk() else self.renamed(info.linkname, "s")
            self.show(info, detail, name, target)

    def progress(self, size: int, verb: str) -> None:
        """Report the checkpoints within the first `size` bytes."""
        options = self.options
        every, dotted = options.checkpoint or (10 if options.checkpoint_action else 0, False)
        while every and self._checkpoints + every <= -(-size // options.record_size):
            self._checkpoints += every
            if dotted or options.checkpoint_action in (".", "dot"):
                self.log.write(b".")
            else:
                warn(self.process, f"{verb} checkpoint {self._checkpoints}")

    def total(self, size: int, verb: str) -> None:
        if self.options.totals:
            tell(self.process, f"Total bytes {verb}: {size} ({size // 1024}KiB)\n")

    def open(self) -> Decompressed:
        options = self.options
        try:
            source = Decompressed(Source(self.process, options.archive), also=("lzma",))
        except OSError as error:
            raise Failure(f"{options.archive}: Cannot open: {reason(error)}{FATAL}") from None
        if options.compression not in ("", source.format) and (options.compression, source.format) != ("xz", "lzma"):
            raise Damaged(f"{source.label}: not in {options.compression} format")
        return source

    def reader(self) -> Reader:
        return Reader(self.open(), ignore_zeros=self.options.ignore_zeros)

    def selected(self, reader: Reader) -> Iterator[tuple[TarInfo, Iterable[bytes], str]]:
        """The members that the names ask for, each with the folder that it belongs in."""
        options, names, process = self.options, self.names, self.process
        choice = _Choice([Pattern(process, name, setting, False) for name, setting in names.names])
        start = Pattern(process, options.starting_file, Setting(), False) if options.starting_file else None
        after, labelled = self.time_given(options.changed_after or options.modified_after), not options.label
        for info, content in reader:
            self.progress(reader.end, "Read")
            if not labelled:
                self._check_label(info)
                labelled = True
            if start and not start.matches(info.name):
                continue
            start = None
            setting = choice.setting_for(info.name, options.occurrence) if names.names else names.setting
            if setting and not names.excludes(info.name, names.setting) and (after is None or mtime_of(info) >= after):
                yield info, content, setting.folder
        if options.block_numbers and (options.verbose or "list" in options.operations):
            self.log.write(encode(f"block {reader.end // BLOCKSIZE}: ** Block of NULs **\n"))
        size = reader.end + 2 * BLOCKSIZE
        self.total(size + -size % options.record_size, "read")
        missing = [each for each in choice.patterns if choice.found[each] < max(options.occurrence, 1)]
        if any(each.setting.wildcards is None and re.search(r"[*?[]", each.text) for each in missing):
            warn(process, "Pattern matching characters used in file names")
            warn(process, "Use --wildcards to enable pattern matching, or --no-wildcards to suppress this warning")
        for each in [*missing, *([start] if start else [])]:
            self.fail(each.text, f"{'Required occurrence not' if choice.found[each] else 'Not'} found in archive")

    def _check_label(self, info: TarInfo) -> None:
        label = self.options.label
        if info.type != LABEL:
            raise Failure(f"Archive not labeled to match '{label}'{FATAL}")
        if not Pattern(self.process, label, Setting(wildcards=True), False).matches(info.name):
            raise Failure(f"Volume '{self.quoted(info.name)}' does not match '{label}'{FATAL}")


class _Choice:
    """The names that were given, and how often each has been found. Plain ones are looked up, not tried in turn."""

    def __init__(self, patterns: list[Pattern]) -> None:
        self.patterns, self.found = patterns, Counter[Pattern]()
        self._wild = [each for each in patterns if not each.is_plain]
        self._plain: dict[str, list[Pattern]] = {}
        for each in patterns:
            if each.is_plain:
                self._plain.setdefault(each.text.rstrip("/"), []).append(each)

    def setting_for(self, name: str, occurrence: int) -> Setting | None:
        starts = [name, *(name[: slash.start()] for slash in re.finditer("/", name[:4096]))]
        likely = [each for start in starts for each in self._plain.get(start, ())]
        matched = [each for each in (*likely, *self._wild) if each.matches(name)]
        for each in matched:
            if not self.found[each] or not each.is_plain or each.text.rstrip("/") == name:
                self.found[each] += 1
        return next((each.setting for each in matched if occurrence in (0, self.found[each])), None)
