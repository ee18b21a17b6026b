"""How ls shows files: names, long rows and columns."""

import stat
from time import time_ns
from typing import Annotated, NamedTuple

from shoal.commands.files.metadata import disk_bytes, type_letter
from shoal.commands.kit import Option, Options, choose, display_width, human, quote, quote_if_needed, size
from shoal.kernel import Inode, Process
from shoal.kernel.credentials import Owner
from shoal.text.escapes import c_escape

_HALF_YEAR = 15_778_476 * 10**9
_TIME_STYLES = {
    "full-iso": "%Y-%m-%d %H:%M:%S.%N %z",
    "long-iso": "%Y-%m-%d %H:%M",
    "iso": "%Y-%m-%d \n%m-%d %H:%M",
    "locale": "%b %e  %Y\n%b %e %H:%M",
}
_COLOURS = {"d": "01;34", "l": "01;36", "p": "33", "s": "01;35", "c": "01;33", "x": "01;32"}


class ListOptions(Options):
    hidden: Annotated[
        str, Option("-a", "--all", "-f", const="all"), Option("-A", "--almost-all", const="all but . and ..")
    ] = ""
    format: Annotated[
        str,
        Option("-l", const="long"),
        Option("-C", const="vertical"),
        Option("-x", const="across"),
        Option("-m", const="commas"),
        Option("--format", choices=("long", "verbose", "vertical", "across", "horizontal", "commas", "single-column")),
        Option("-g", const="long"),
        Option("-o", const="long"),
        Option("-n", "--numeric-uid-gid", const="long"),
        Option("--full-time", const="long"),
    ] = "single-column"
    one_per_line: Annotated[bool, Option("-1")] = False
    no_owner: Annotated[bool, Option("-g")] = False
    no_group: Annotated[bool, Option("-G", "--no-group"), Option("-o")] = False
    numeric_ids: Annotated[bool, Option("-n", "--numeric-uid-gid")] = False
    folders_as_files: Annotated[bool, Option("-d", "--directory")] = False
    recursive: Annotated[bool, Option("-R", "--recursive")] = False
    sort_by: Annotated[
        str,
        Option("-t", const="time"),
        Option("-S", const="size"),
        Option("-X", const="extension"),
        Option("-v", const="version"),
        Option("-U", const="none"),
        Option("--sort", choices=("none", "time", "size", "extension", "version", "width")),
    ] = ""
    reverse: Annotated[bool, Option("-r", "--reverse")] = False
    folders_first: Annotated[bool, Option("--group-directories-first")] = False
    time: Annotated[
        str,
        Option("-c", const="ctime"),
        Option("-u", const="atime"),
        Option("--time", choices=("atime", "access", "use", "ctime", "status", "mtime")),
    ] = "mtime"
    time_style: Annotated[str, Option("--time-style"), Option("--full-time", const="full-iso")] = ""
    units: Annotated[
        str, Option("-h", "--human-readable", const="human"), Option("--si", const="si"), Option("--block-size")
    ] = ""
    show_blocks: Annotated[bool, Option("-s", "--size")] = False
    show_inode: Annotated[bool, Option("-i", "--inode")] = False
    indicators: Annotated[
        str,
        Option("-F", "--classify", const="classify"),
        Option("-p", const="slash"),
        Option("--file-type", const="file-type"),
        Option("--indicator-style", choices=("none", "slash", "file-type", "classify")),
    ] = "none"
    follow_symlinks: Annotated[
        str, Option("-L", "--dereference", const="always"), Option("-H", "--dereference-command-line", const="operands")
    ] = ""
    quoting: Annotated[
        str,
        Option("-N", "--literal", "--show-control-chars", const="literal"),
        Option("-Q", "--quote-name", const="c"),
        Option("-b", "--escape", const="escape"),
        Option("-q", "--hide-control-chars", const="question marks"),
        Option(
            "--quoting-style",
            choices=("literal", "c", "escape", "shell", "shell-always", "shell-escape", "shell-escape-always"),
        ),
    ] = "literal"
    ignore: Annotated[list[str] | None, Option("-I", "--ignore"), Option("-B", "--ignore-backups", const="*~")] = None
    hide: Annotated[list[str] | None, Option("--hide")] = None
    colour: Annotated[str, Option("--color", implied="always", choices=("always", "auto", "never", "none", "tty"))] = (
        "never"
    )
    width: Annotated[int | None, Option("-w", "--width", invalid="invalid line width")] = None
    tab_size: Annotated[int, Option("-T", "--tabsize", invalid="invalid tab size")] = 8
    end: Annotated[str, Option("--zero", const="\0", help="end each line with NUL")] = "\n"


class Item(NamedTuple):
    name: str
    path: str
    inode: Inode


def scaled(amount: int, units: str, default: int) -> str:
    """A size in the units that -h, --si or --block-size named."""
    if not units:
        return str(-(-amount // default))
    if units in ("human", "human-readable", "si"):
        return human(amount, 1000 if units == "si" else 1024)
    suffix = units.replace("KB", "kB") if units[:1].isalpha() else ""
    return f"{-(-amount // (size(units) or 1))}{suffix}"


class _Name(str):
    """A cell that is aligned to the left, as numbers are not."""


def _directive(cell: str, width: int) -> str:
    return f"%-{width}s " if type(cell) is _Name else f"%{width}s "


class Layout:
    def __init__(self, process: Process, options: ListOptions) -> None:
        self._known_owners: dict[Owner, list[str]] = {}
        self.process, self.options = process, options
        self.long = options.format in ("long", "verbose")
        self.time_attribute = {"a": "atime_ns", "u": "atime_ns", "m": "mtime_ns"}.get(options.time[0], "ctime_ns")
        style = (options.time_style or process.env.get("TIME_STYLE") or "locale").removeprefix("posix-")
        self.time_style = (
            style[1:] if style[:1] == "+" else _TIME_STYLES[choose(style, tuple(_TIME_STYLES), "time style")]
        )
        self._shows_nanoseconds = "N" in self.time_style
        self._known_times: dict[tuple[int, bool], str] = {}
        # As in GNU's, there are colours only if the environment names a terminal that has them.
        self.uses_colour = options.colour == "always" and any(map(process.env.get, ("LS_COLORS", "TERM", "COLORTERM")))
        self.coloured = False
        self._shows_bare_names = options.quoting == "literal" and options.indicators == "none" and not self.uses_colour

    def quoted(self, name: str) -> str:
        style = self.options.quoting
        if style == "literal":
            return name
        if style.startswith("shell"):
            return quote(name) if style.endswith("always") else quote_if_needed(name)
        if style == "question marks":
            return "".join(char if char.isprintable() else "?" for char in name)
        special = '\\"' if style == "c" else "\\ "
        text = "".join(
            "\\" + char if char in special else char if char.isprintable() else c_escape(char) for char in name
        )
        return f'"{text}"' if style == "c" else text

    def _indicator(self, inode: Inode | None) -> str:
        style = self.options.indicators
        if style == "none" or inode is None or (style == "slash" and not inode.is_dir):
            return ""
        executable = "*" if style == "classify" and inode.is_file and bool(inode.mode & 0o111) else ""
        return {"d": "/", "l": "@", "p": "|", "s": "="}.get(type_letter(inode), executable)

    def _name(self, item: Item) -> tuple[str, int]:
        """As it is printed, and its width."""
        if self._shows_bare_names and not item.inode.target and item.name.isascii() and item.name.isprintable():
            return item.name, len(item.name)
        inode, name = item.inode, self.quoted(item.name)
        after = self._indicator(inode)
        if self.long and inode.is_symlink:
            after = f" -> {self.quoted(inode.target)}{self._indicator(self.process.fs.probe(item.path))}"
        width = display_width(name + after)
        if self.uses_colour:
            if code := _COLOURS.get("x" if inode.is_file and inode.mode & 0o111 else type_letter(inode)):
                name = ("\x1b[0m" if not self.coloured else "") + f"\x1b[{code}m{name}\x1b[0m"
                self.coloured = True
        return name + after, width

    def _details(self, inode: Inode) -> list[str]:
        options = self.options
        cells = [str(inode.ino)] * options.show_inode
        if options.show_blocks:
            cells.append(scaled(disk_bytes(inode), options.units, 1024))
        if self.long:
            cells += [stat.filemode(inode.mode), str(inode.nlink), *self._owners(inode.owner)]
            cells.append(scaled(inode.size, options.units, 1) if options.units else str(inode.size))
        return cells

    def _owners(self, owner: Owner) -> list[str]:
        if owner not in self._known_owners:
            options, accounts = self.options, self.process.kernel.accounts
            found = (None, None) if options.numeric_ids else (accounts.user(owner[0]), accounts.group(owner[1]))
            cells = [_Name(each.name) if each else str(number) for each, number in zip(found, owner, strict=True)]
            self._known_owners[owner] = cells[options.no_owner : 2 - options.no_group]
        return self._known_owners[owner]

    def _time(self, inode: Inode) -> str:
        moment = getattr(inode, self.time_attribute)
        is_recent = 0 <= time_ns() - moment < _HALF_YEAR
        key = moment if self._shows_nanoseconds else moment // 10**9, is_recent
        if (text := self._known_times.get(key)) is None:
            from shoal.commands.kit.clock import strftime, zone_of

            text = strftime(self.time_style.split("\n")[-1 if is_recent else 0], moment, zone_of(self.process))
            if len(self._known_times) < 1024 and len(text) < 100:
                self._known_times[key] = text
        return text

    def render(self, items: list[Item], also_aligned: list[Item]) -> str:
        options = self.options
        details = [self._details(item.inode) for item in (*items, *also_aligned)]
        widths = [max(map(len, column)) for column in zip(*details, strict=True)]
        templates: dict[Owner, str] = {}  # Only an owner's cells can be names.
        cells: list[tuple[str, int]] = []
        for item, row in zip(items, details, strict=False):
            self.process.tick()
            if (template := templates.get(item.inode.owner)) is None:
                template = templates[item.inode.owner] = "".join(map(_directive, row, widths))
            lead = template % tuple(row)
            name, width = self._name(item)
            self.process.afford(3 * len(cells) * len(cells[-1][0]) if cells else 0)
            cells.append((f"{lead}{self._time(item.inode)} {name}" if self.long else lead + name, len(lead) + width))
        if self.long or options.format == "single-column" or options.one_per_line or not cells:
            return "".join(text + options.end for text, _ in cells)
        columns = self.process.env.get("COLUMNS", "")
        limit = (int(columns[:9]) if columns.isdecimal() else 80) if options.width is None else options.width or 1 << 30
        return _with_commas(cells, limit) if options.format == "commas" else self._in_columns(cells, limit)

    def _in_columns(self, cells: list[tuple[str, int]], limit: int) -> str:
        for count in range(max(min(len(cells), -(-limit // 3)), 1), 0, -1):
            self.process.tick()
            height = -(-len(cells) // count)
            if self.options.format == "vertical":
                rows = [cells[row::height] for row in range(height)]
            else:
                rows = [cells[start : start + count] for start in range(0, len(cells), count)]
            widths = [max((row[at][1] + 2 for row in rows if at < len(row)), default=3) for at in range(count)]
            if sum(widths) - 2 * (len(rows[0]) == count) < limit:
                break
        tab, lines = self.options.tab_size * (not self.uses_colour), []
        for row in rows:
            line, position = "", 0
            for (text, width), column in zip(row[:-1], widths, strict=False):
                at, position = position + width, position + column
                line += text
                while at < position:
                    tabbed = tab and position // tab > (at + 1) // tab
                    line, at = (line + "\t", at + tab - at % tab) if tabbed else (line + " ", at + 1)
            lines.append(line + row[-1][0] + self.options.end)
        return "".join(lines)


def _with_commas(cells: list[tuple[str, int]], limit: int) -> str:
    pieces, position = [cells[0][0]], cells[0][1]
    for text, width in cells[1:]:
        fits = position + width + 2 < limit
        pieces.append((", " if fits else ",\n") + text)
        position = (position + 2) * fits + width
    return "".join(pieces) + "\n"
