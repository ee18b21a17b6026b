"""Requirements as they are typed: on the command line, and in requirements files."""

import codecs
import re
import shlex
from collections.abc import Iterator
from typing import Annotated, NamedTuple, Self
from urllib.parse import unquote, urljoin

from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from shoal.commands.kit import Failure, Option, Options, inside, parent_of, reason
from shoal.commands.packages.python.metadata import requirement_of
from shoal.commands.packages.python.settings import Settings
from shoal.commands.packages.repositories import fetch_url
from shoal.commands.packages.subcommands import Grammar
from shoal.commands.packages.ticking import ticking
from shoal.kernel import Process

ARCHIVES = (".whl", ".tar.gz", ".tgz", ".zip", ".tar.bz2", ".tar.xz", ".tar")
_URL = re.compile(r"[a-z][a-z+]{1,12}://|file:")
_COMMENT = re.compile(r"(?:^|\s)#.*")
_VARIABLE = re.compile(r"\$\{([A-Z0-9_]++)\}")
_LONGEST_FILE, _LONGEST_LINE, _MOST_NESTED, _LINE_BYTES = 8 << 20, 1 << 17, 32, 4096


class Line(NamedTuple):
    """One requirement. It has a `requirement`, or the `location` of a file or a project, or both."""

    text: str
    requirement: Requirement | None
    location: str | None = None
    extras: frozenset[str] = frozenset()
    marker: Marker | None = None
    editable: bool = False
    hashes: tuple[str, ...] = ()
    comes_from: str = ""

    @property
    def key(self) -> str | None:
        return canonicalize_name(self.requirement.name) if self.requirement else None


def line_of(requirement: Requirement, comes_from: str = "") -> Line:
    extras = frozenset(requirement.extras)
    shown = f"{requirement.name}[{','.join(sorted(extras))}]" if extras else requirement.name
    shown += f"@ {requirement.url}" if requirement.url else str(requirement.specifier)
    return Line(shown, requirement, requirement.url, extras, requirement.marker, comes_from=comes_from)


def parse_line(process: Process, text: str, comes_from: str = "", *, editable: bool = False) -> Line:
    process.tick()
    text = text.strip()
    try:
        located = _located(process, text, editable)
        line = located or line_of(requirement_of(text))
    except ValueError as problem:
        advice = "\nHint: = is not a valid operator. Did you mean == ?" if re.search(r"\w=\w", text) else ""
        if process.fs.exists(text):
            advice = f"\nHint: It looks like a path. If it is a requirements file, use the '-r' flag: -r {text}"
        where = f" (from {comes_from})" if comes_from else ""
        raise Failure(f"Invalid requirement: {text[:200]!r}: {str(problem)[:400]}{where}{advice}") from None
    if editable and line.location is None:
        raise Failure(
            f"{text} is not a valid editable requirement. It should either be a path to a local project or a VCS URL."
        )
    return line._replace(comes_from=comes_from, editable=editable)


def _located(process: Process, text: str, editable: bool) -> Line | None:
    """A path or a URL, with no name before it."""
    is_url = _URL.match(text)
    place, _, marker = text.partition("; " if is_url else ";")
    place, extras = place.strip(), ""
    if place.endswith("]") and "[" in place:
        place, _, extras = place[:-1].rpartition("[")
    looks_like_path = "/" in place or place.startswith(".") or place.endswith(ARCHIVES)
    if not is_url and not (looks_like_path or editable):
        return None
    if not is_url and not process.fs.exists(place) and ("@" in place or not looks_like_path):
        return None
    if len(marker) > _LINE_BYTES:
        raise ValueError("its marker is too long")
    names = frozenset(filter(None, map(str.strip, extras.split(","))))
    return Line(place, None, place, names, Marker(marker) if marker.strip() else None)


def is_remote(location: str) -> bool:
    return bool(_URL.match(location)) and not location.startswith("file:")


def local_path(location: str) -> str:
    """Of a path or a `file:` URL."""
    if not location.startswith("file:"):
        return location
    path = unquote(location.partition("#")[0].removeprefix("file:"), errors="surrogateescape")
    return path.removeprefix("//localhost") if path.startswith("//localhost/") else path.removeprefix("//")


class SourceOptions(Options):
    """Those that may also be lines of a requirements file."""

    requirement_files: Annotated[list[str], Option("-r", "--requirement", help="install from this file")] = []
    constraint_files: Annotated[list[str], Option("-c", "--constraint", help="constrain versions by this file")] = []
    editables: Annotated[list[str], Option("-e", "--editable", help="install this project in editable mode")] = []
    index_url: Annotated[str | None, Option("-i", "--index-url", help="use this index alone")] = None
    extra_index_urls: Annotated[list[str], Option("--extra-index-url", help="use this index too")] = []
    find_links: Annotated[list[str], Option("-f", "--find-links", help="look in this folder or page too")] = []
    no_index: Annotated[bool, Option("--no-index", help="use no index")] = False
    pre: Annotated[bool, Option("--pre", help="include pre-releases")] = False
    prefer_binary: Annotated[bool, Option("--prefer-binary", help="prefer a wheel to a newer sdist")] = False
    formats: Annotated[
        list[tuple[str, bool]],
        Option("--no-binary", parse=lambda names: (names, False), help="use no wheels of these"),
        Option("--only-binary", parse=lambda names: (names, True), help="use no sdists of these"),
    ] = []
    require_hashes: Annotated[bool, Option("--require-hashes", help="each requirement must have a hash")] = False
    inert = "--trusted-host="


class _LineOptions(SourceOptions):
    hashes: Annotated[list[str], Option("--hash")] = []


_LINE = Grammar(_LineOptions)


class Requirements:
    """Gathers lines from operands and files. The options in those files go into `settings`."""

    def __init__(self, process: Process, settings: Settings) -> None:
        self._process, self._settings = process, settings
        self._reading: list[str] = []
        self.lines: list[Line] = []
        self.constraints: list[Line] = []

    def add(self, operands: list[str], options: SourceOptions) -> Self:
        self.lines += [parse_line(self._process, text) for text in operands]
        self._take(options, "", "", self.lines)
        return self

    def _take(self, options: SourceOptions, file: str, comes_from: str, lines: list[Line]) -> None:
        sources = self._settings.sources
        if options.index_url is not None:
            sources.index_url = options.index_url
        sources.extra_index_urls += options.extra_index_urls
        for link in options.find_links:
            beside = _beside(file, link)
            sources.find_links.append(beside if self._process.fs.exists(beside) else link)
        sources.no_index |= options.no_index
        sources.pre |= options.pre
        sources.prefer_binary |= options.prefer_binary
        for names, to_wheels in options.formats:
            sources.restrict(names, to_wheels=to_wheels)
        self._settings.require_hashes |= options.require_hashes
        lines += [parse_line(self._process, text, comes_from, editable=True) for text in options.editables]
        for name in options.constraint_files:
            self.read(_beside(file, name), "-c")
        for name in options.requirement_files:
            self.read(_beside(file, name), "-r")

    def read(self, file: str, flag: str = "-r") -> None:
        if file in self._reading or len(self._reading) > _MOST_NESTED:
            raise Failure(f"{file} recursively references itself in {self._reading[-1]}")
        self._reading.append(file)
        lines = self.constraints if flag == "-c" else self.lines
        for number, text in self._lines_of(file):
            self._process.reserve(_LINE_BYTES + len(text))
            comes_from = f"{flag} {file} (line {number})"
            requirement, _, rest = f" {text}".replace("\t", " ").partition(" -")
            try:
                with ticking(self._process, len(rest) // 4):
                    operands, options = _LINE.parse(self._process, shlex.split(f"-{rest}") if rest else [])
            except (ValueError, Failure) as problem:
                raise Failure(f"Invalid requirement: {text[:200]}\n{problem} (from {comes_from})") from None
            if requirement.strip():
                lines.append(parse_line(self._process, requirement, comes_from)._replace(hashes=tuple(options.hashes)))
            else:
                options.editables = [" ".join([editable, *operands]) for editable in options.editables]
                self._take(options, file, comes_from, lines)
        self._reading.pop()

    def _lines_of(self, file: str) -> Iterator[tuple[int, str]]:
        """Joined at backslashes, with no comments, and with the number of the first."""
        joined, first = "", 0
        for number, line in enumerate([*self._text_of(file).splitlines(), ""], 1):
            self._process.tick()
            first = first or number
            if len(joined) + len(line) > _LONGEST_LINE:
                raise Failure(f"Invalid requirement: line {first} of {file} is over {_LONGEST_LINE} characters long")
            if line.endswith("\\") and not line.lstrip().startswith("#"):
                joined += line[:-1]
                continue
            if text := _COMMENT.sub("", f"{joined} {line}" if line.startswith("#") else joined + line).strip():
                yield first, self._expanded(text)
            joined, first = "", 0

    def _expanded(self, text: str) -> str:
        env = self._process.env
        self._process.afford(sum(len(env.get(name, "")) for name in _VARIABLE.findall(text)))
        return _VARIABLE.sub(lambda name: env.get(name[1]) or name[0], text)[:_LONGEST_LINE]

    def _text_of(self, file: str) -> str:
        process = self._process
        try:
            data = fetch_url(process, file) if is_remote(file) else process.fs.read_bytes(local_path(file))
        except OSError as problem:
            message = f"[Errno {problem.errno}] {reason(problem)}: {file!r}"
            raise Failure(f"Could not open requirements file: {message}") from None
        if len(data) > _LONGEST_FILE:
            raise Failure(f"Could not open requirements file: {file!r} is over {_LONGEST_FILE >> 20} MiB long")
        process.reserve(4 * len(data) + 64 * data.count(b"\n"))
        # PowerShell's `pip freeze >` writes UTF-16, and pip reads it.
        return data.decode("utf-16" if data.startswith(codecs.BOM_UTF16_LE) else "utf-8-sig", "replace")


def _beside(file: str, name: str) -> str:
    """A path in a file starts from that file's folder."""
    if is_remote(file):
        return urljoin(file, name)
    return name if "/" not in file or name.startswith("/") or _URL.match(name) else inside(parent_of(file), name)
