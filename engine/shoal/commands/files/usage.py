"""How much room files take: du and df."""

from collections.abc import Sequence
from typing import Annotated

from shoal.commands.files.listing import scaled
from shoal.commands.files.metadata import disk_bytes
from shoal.commands.kit import (
    Failure,
    Operands,
    Option,
    Options,
    UsageError,
    Visit,
    command,
    curly,
    encode,
    quote,
    read_names,
    read_patterns,
    reason,
    say,
    size,
    sized,
    walk,
    warn,
)
from shoal.commands.kit.options import choose
from shoal.kernel import Process
from shoal.text.globs import compile_glob


def _time_style(text: str) -> str:
    styles = {"full-iso": "%F %T.%N %z", "long-iso": "%F %R", "iso": "%F"}
    return text[1:] if text[:1] == "+" else styles[choose(text, tuple(styles), "time style")]


def _units(text: str) -> str:
    scaled(0, text or "?", 1)
    return text


def _threshold(text: str) -> int:
    return -size(text[1:]) if text[:1] == "-" else size(text)


class UsageOptions(Options):
    all_files: Annotated[bool, Option("-a", "--all")] = False
    apparent_size: Annotated[bool, Option("--apparent-size"), Option("-b", "--bytes")] = False
    units: Annotated[
        str,
        Option("-h", "--human-readable", const="human"),
        Option("--si", const="si"),
        Option("-B", "--block-size", parse=_units),
        Option("-b", "--bytes", const="1"),
        Option("-k", const="1K"),
        Option("-m", const="1M"),
    ] = ""
    total: Annotated[bool, Option("-c", "--total")] = False
    max_depth: Annotated[int | None, Option("-d", "--max-depth", invalid="invalid maximum depth")] = None
    summarize: Annotated[bool, Option("-s", "--summarize")] = False
    separate_folders: Annotated[bool, Option("-S", "--separate-dirs")] = False
    follow_symlinks: Annotated[
        str,
        Option("-L", "--dereference", const="always"),
        Option("-D", "-H", "--dereference-args", const="top"),
        Option("-P", "--no-dereference", const="never"),
    ] = "never"
    one_file_system: Annotated[bool, Option("-x", "--one-file-system", help="leave out mounts")] = False
    count_links: Annotated[bool, Option("-l", "--count-links")] = False
    inodes: Annotated[bool, Option("--inodes")] = False
    time_style: Annotated[str, Option("--time-style", parse=_time_style, help="full-iso, long-iso, iso or +FORMAT")] = (
        "%F %R"
    )
    show_time: Annotated[bool, Option("--time", help="show when anything inside was last modified")] = False
    threshold: Annotated[int, Option("-t", "--threshold", parse=_threshold)] = 0
    exclude: Annotated[Sequence[str], Option("--exclude")] = ()
    exclude_from: Annotated[Sequence[str], Option("-X", "--exclude-from")] = ()
    names_from: Annotated[str | None, Option("--files0-from")] = None
    end: Annotated[str, Option("-0", "--null", const="\0", help="end each line with NUL")] = "\n"


@command("du", "Print the room that files and folders take.", effect="reads")
def du(process: Process, names: Operands, options: UsageOptions) -> int:
    if options.summarize:
        if options.max_depth:
            raise UsageError(f"warning: summarizing conflicts with --max-depth={options.max_depth}")
        options.max_depth = 0
    patterns = [*options.exclude, *(line for name in options.exclude_from for line in read_patterns(process, name))]
    globs = [compile_glob(pattern, budget=process) for pattern in patterns]
    seen: set[int] = set()
    status = grand_total = newest = 0

    def fail(path: str, error: OSError) -> None:
        nonlocal status
        status = warn(
            process,
            f"cannot {'read directory' if process.fs.is_dir(path) else 'access'} {quote(path)}: {reason(error)}",
        )

    def report(amount: int, mtime: int, path: str) -> None:
        if options.show_time:
            from shoal.commands.kit.clock import strftime, zone_of

            path = f"{strftime(options.time_style, mtime, zone_of(process))}\t{path}"
        process.write(1, encode(f"{scaled(amount, options.units, 1 if options.inodes else 1024)}\t{path}{options.end}"))

    def excluded(entry: Visit) -> bool:
        parts = entry.path.split("/")
        return any(glob.matches("/".join(parts[at:]), process) for glob in globs for at in range(len(parts)))

    for name in (names or ["."]) if options.names_from is None else read_names(process, options.names_from):
        sums, times = [0], [0]  # one for each folder that is open
        for entry in walk(
            process.fs, name, fail, follow=options.follow_symlinks, leave=True, one_file_system=options.one_file_system
        ):
            if entry.leaving:
                amount, mtime = sums.pop(), times.pop()
                sums[-1] += amount * (not options.separate_folders)
            elif entry.foreign or excluded(entry) or (entry.inode.ino in seen and not options.count_links):
                entry.pruned = True
                continue
            else:
                inode = sized(process, entry.inode)
                seen.add(inode.ino)
                amount = 1 if options.inodes else inode.size if options.apparent_size else disk_bytes(inode)
                grand_total += amount
                sums += [0] if inode.is_dir else []
                times += [0] if inode.is_dir else []
                sums[-1] += amount
                mtime = inode.mtime_ns
            times[-1], newest = max(times[-1], mtime), max(newest, mtime)
            shown = entry.leaving or (not entry.inode.is_dir and (options.all_files or not entry.depth))
            large = amount >= options.threshold if options.threshold >= 0 else amount <= -options.threshold
            if shown and large and (options.max_depth is None or entry.depth <= options.max_depth):
                report(amount, mtime, entry.path)
    if options.total:
        report(grand_total, newest, "total")
    return status


@command("df", "Print how full the sandbox's disk is.", inert="-a,--all -l,--local --sync --no-sync -v", effect="reads")
def df(
    process: Process,
    names: Operands,
    units: Annotated[
        str,
        Option("-h", "--human-readable", const="human"),
        Option("-H", "--si", const="si"),
        Option("-B", "--block-size", parse=_units),
        Option("-k", const="1K"),
        Option("-m", const="1M"),
    ] = "1K",
    inodes: Annotated[bool, Option("-i", "--inodes")] = False,
    print_type: Annotated[bool, Option("-T", "--print-type")] = False,
    portability: Annotated[bool, Option("-P", "--portability")] = False,
    fields: Annotated[str, Option("--output", help="columns, from source,fstype,size,used,avail,pcent,target")] = "",
    types: Annotated[Sequence[str], Option("-t", "--type")] = (),
    excluded_types: Annotated[Sequence[str], Option("-x", "--exclude-type")] = (),
    total: Annotated[bool, Option("--total")] = False,
) -> int:
    if "shoalfs" in excluded_types or (types and "shoalfs" not in types):
        raise Failure("no file systems processed")
    filesystem, ceilings, readable = process.kernel.filesystem, process.call.ceilings, units in ("human", "si")
    capacity, used = (ceilings.files, filesystem.names) if inodes else (ceilings.disk_bytes, filesystem.occupied())
    capacity = min(capacity, 1 << 50)
    amounts = [
        scaled(amount, units if readable or not inodes else "1", 1) for amount in (capacity, used, capacity - used)
    ]
    blocks = "Size" if readable else "1024-blocks" if portability else f"{'1' * units[0].isalpha()}{units}-blocks"
    titles = [blocks, "Used", "Avail" if readable or fields else "Available", "Capacity" if portability else "Use%"]
    titles = ["Inodes", "IUsed", "IFree", "IUse%"] if inodes else titles
    cells = [*amounts, f"{-(-used * 100 // max(capacity, 1))}%"]
    columns = {"source": ("Filesystem    ", "shoal"), "fstype": ("Type", "shoalfs")}
    columns |= dict(zip(("size", "used", "avail", "pcent"), zip(titles, cells, strict=True), strict=True))
    columns["target"] = ("Mounted on", "/")
    chosen = fields.split(",") if fields else [field for field in columns if print_type or field != "fstype"]
    if unknown := [field for field in chosen if field not in columns]:
        raise UsageError(f"option --output: field {curly(unknown[0])} unknown")
    missing = [name for name in names if not process.fs.exists(name)]
    for name in missing:
        warn(process, f"{name}: No such file or directory")
    rows = len(names) - len(missing) if names else 1
    labels = {"source": "total", "fstype": "-", "target": "-"}
    table = {field: (*pair, labels.get(field, pair[1])) for field, pair in columns.items()}
    for row in ([0] if rows else []) + [1] * rows + [2] * (total and bool(rows)):
        line = []
        for field in chosen:
            width = max(*map(len, columns[field]), 4 + (field != "pcent"))
            line.append(
                table[field][row].ljust(width)
                if field in ("source", "fstype", "target")
                else table[field][row].rjust(width)
            )
        say(process, " ".join(line).rstrip())
    return int(bool(missing))
