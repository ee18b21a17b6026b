"""tree: draw the contents of folders."""

import stat
from collections.abc import Callable, Iterator, Sequence
from time import time_ns
from typing import Annotated, Any

from shoal.commands.files.metadata import owner_names, type_letter
from shoal.commands.kit import Operands, Option, Options, command, encode, inside, positive, sized, write_pieces
from shoal.commands.kit.clock import strftime, zone_of
from shoal.kernel import Inode, Process
from shoal.text.escapes import octal_escaped
from shoal.text.globs import compile_glob
from shoal.text.sizes import human


class TreeOptions(Options):
    all_files: Annotated[bool, Option("-a")] = False
    folders_only: Annotated[bool, Option("-d")] = False
    full_paths: Annotated[bool, Option("-f")] = False
    no_indent: Annotated[bool, Option("-i")] = False
    follow_symlinks: Annotated[bool, Option("-l")] = False
    levels: Annotated[int, Option("-L", parse=positive, invalid="Invalid level, must be greater than 0")] = 1 << 30
    patterns: Annotated[Sequence[str], Option("-P", help="list only files that match; | parts patterns")] = ()
    ignored: Annotated[Sequence[str], Option("-I", help="leave out what matches; | parts patterns")] = ()
    ignore_case: Annotated[bool, Option("--ignore-case")] = False
    gitignore: Annotated[bool, Option("--gitignore")] = False
    match_folders: Annotated[bool, Option("--matchdirs", help="list every file of a folder that matches -P")] = False
    prune: Annotated[bool, Option("--prune", help="leave out empty folders")] = False
    file_limit: Annotated[int, Option("--filelimit", help="do not open folders with more entries than this")] = 0
    no_report: Annotated[bool, Option("--noreport")] = False
    first: Annotated[str, Option("--dirsfirst", const="folders"), Option("--filesfirst", const="files")] = ""
    sort_by: Annotated[
        str,
        Option("-t", const="mtime"),
        Option("-c", const="ctime"),
        Option("-v", const="version"),
        Option("--sort", choices=("name", "version", "size", "mtime", "ctime")),
    ] = "name"
    reverse: Annotated[bool, Option("-r")] = False
    classify: Annotated[bool, Option("-F")] = False
    raw_names: Annotated[bool, Option("-N", help="do not escape unprintable characters")] = False
    quote_names: Annotated[bool, Option("-Q")] = False
    permissions: Annotated[bool, Option("-p")] = False
    owner: Annotated[bool, Option("-u")] = False
    group: Annotated[bool, Option("-g")] = False
    sizes: Annotated[bool, Option("-s")] = False
    human_sizes: Annotated[bool, Option("-h")] = False
    sum_folders: Annotated[bool, Option("--du")] = False
    dates: Annotated[bool, Option("-D")] = False
    time_format: Annotated[str, Option("--timefmt")] = ""
    json: Annotated[bool, Option("-J")] = False
    charset: Annotated[str, Option("--charset")] = "utf-8"
    output: Annotated[str | None, Option("-o")] = None


class _Node:
    def __init__(self, name: str, path: str, inode: Inode, is_dir: bool) -> None:
        self.name, self.path, self.inode, self.is_dir = name, path, inode, is_dir
        self.size, self.note = inode.size, ""
        self.matched = False  # whether it is a folder that --matchdirs chose
        self.children: list[_Node] = []


class _Tree:
    def __init__(self, process: Process, options: TreeOptions) -> None:
        from shoal.commands.search.ignores import Ignores

        self.process, self.options = process, options
        self.wanted, self.unwanted = self._matcher(options.patterns or ["*"]), self._matcher(options.ignored)
        self.ignores = Ignores(process, (".gitignore",) * options.gitignore, needs_repository=False)
        self.counts = {True: 0, False: 0}

    def _matcher(self, patterns: Sequence[str]) -> Callable[[str, bool], bool]:
        globs = [
            compile_glob(each, ignore_case=self.options.ignore_case, budget=self.process)
            for pattern in patterns
            for each in pattern.split("|")
        ]
        return lambda name, is_dir: any(
            glob.matches(each, self.process) for glob in globs for each in {name, name + "/" * is_dir}
        )

    def grow(self, node: _Node, above: tuple[Inode, ...]) -> None:
        options, files = self.options, self.process.fs
        try:
            folder, listing = files.stat(node.path), files.scandir(node.path)
        except OSError:
            node.note = "  [error opening dir]"
            return
        if any(inode.node is folder.node for inode in above):
            node.note = "  [recursive, not followed]"
            return
        if 0 < options.file_limit < (count := sum(options.all_files or name[0] != "." for name, _ in listing)):
            node.note = f"  [{count} entries exceeds filelimit, not opening dir]"
            return
        self.process.reserve(400 * len(listing))
        self.ignores.enter(node.path, len(above))
        for name, inode in listing:
            path = inside(node.path, name)
            is_dir = inode.is_dir or (inode.is_symlink and files.is_dir(path))
            if (
                (name[0] == "." and not options.all_files)
                or self.unwanted(name, is_dir)
                or self.ignores.verdict(path, is_dir, len(above) + 1)
            ):
                continue
            child = _Node(name, path, sized(self.process, inode), is_dir)
            child.matched = is_dir and options.match_folders and self.wanted(name, True)
            if is_dir and (inode.is_dir or options.follow_symlinks) and len(above) + 1 < options.levels:
                self.grow(child, (*above, folder))
            if is_dir:
                listed = bool(child.children) or child.matched or not options.prune
            else:
                listed = not options.folders_only and (node.matched or self.wanted(name, False))
            if listed:
                node.children.append(child)
                node.size += child.size * options.sum_folders
        self._sort(node.children)

    def _sort(self, nodes: list[_Node]) -> None:
        from shoal.commands.text.sort_keys import version_key

        keys: dict[str, Callable[[_Node], Any]] = {
            "name": lambda node: 0,
            "version": lambda node: version_key(encode(node.name)),
            "size": lambda node: -node.size,
            "ctime": lambda node: node.inode.ctime_ns,
            "mtime": lambda node: node.inode.mtime_ns,
        }
        nodes.sort(key=keys[self.options.sort_by])
        nodes[:] = nodes[:: -1 if self.options.reverse else 1]
        if self.options.first:
            nodes.sort(key=lambda node: node.is_dir != (self.options.first == "folders"))

    def size(self, amount: int) -> str:
        return human(amount, nearest=True).rjust(4) if self.options.human_sizes else f"{amount:11}"

    def _label(self, node: _Node) -> str:
        options, inode = self.options, node.inode
        details = [stat.filemode(inode.mode)] if options.permissions else []
        if options.owner or options.group:
            details += [f"{name:8}" for name in owner_names(self.process, inode)[not options.owner : 1 + options.group]]
        details += [self.size(node.size)] * (options.sizes or options.human_sizes or options.sum_folders)
        if options.dates or options.time_format:
            recent = 0 <= time_ns() - inode.mtime_ns < 180 * 86400 * 10**9
            details.append(
                strftime(
                    options.time_format or ("%b %e %R" if recent else "%b %e  %Y"),
                    inode.mtime_ns,
                    zone_of(self.process),
                )
            )
        name = node.path if options.full_paths else node.name
        name = name if options.raw_names else octal_escaped(name)
        name = (f'"{name}"' if options.quote_names else name) + (f" -> {inode.target}" if inode.is_symlink else "")
        if options.classify and not options.folders_only:
            executable = "*" if inode.is_file and inode.mode & 0o111 else ""
            name += "/" if node.is_dir else {"p": "|", "s": "="}.get(type_letter(inode), executable)
        return (f"[{' '.join(details)}]  " if details else "") + name + node.note

    def draw(self, node: _Node, lead: str = "", indent: str = "") -> Iterator[str]:
        yield lead * (not self.options.no_indent) + self._label(node) + "\n"
        unicode = self.options.charset.lower() in ("utf-8", "utf8")
        middle, last, through = ("├── ", "└── ", "│\xa0\xa0 ") if unicode else ("|-- ", "`-- ", "|   ")
        for child in node.children:
            self.counts[child.is_dir] += 1
            final = child is node.children[-1]
            yield from self.draw(child, indent + (last if final else middle), indent + ("    " if final else through))

    def as_json(self, node: _Node, indent: str) -> str:
        import json

        inode = node.inode
        fields: dict[str, object] = {
            "type": {"d": "directory", "l": "link", "p": "fifo", "s": "socket"}.get(type_letter(inode), "file")
        }
        fields |= {
            "name": node.path if self.options.full_paths else node.name,
            **({"target": inode.target} if inode.is_symlink else {}),
        }
        text = indent + json.dumps(
            fields | ({"size": node.size} if self.options.sizes else {}), separators=(",", ":"), ensure_ascii=False
        )
        for child in node.children:
            self.counts[child.is_dir] += 1
        contents = ",\n".join(self.as_json(child, indent + "  ") for child in node.children)
        return f'{text[:-1]},"contents":[\n{contents}\n{indent}]}}' if contents else text


@command(
    "tree", "Draw the contents of folders as a tree.", "[OPTION]... [DIRECTORY]...", inert="-n -x -U", effect="depends"
)
def tree(process: Process, names: Operands, options: TreeOptions) -> int:
    drawing, roots, status = _Tree(process, options), [], 0
    output = process.stdout if options.output is None else process.fs.open(options.output, "w")
    for name in names or ["."]:
        inode = process.fs.probe(name)
        roots.append(root := _Node(name, name, inode or process.fs.stat("/"), inode is not None and inode.is_dir))
        drawing.grow(root, ())
        status = status if inode else 2
        drawing.counts[root.is_dir] += bool(root.children) or (inode is not None and not root.is_dir)
        if not options.json:
            write_pieces(output, map(encode, drawing.draw(root)))
    if options.json:
        body = ",\n".join(drawing.as_json(root, "  ") for root in roots)
        files = f',"files":{drawing.counts[False]}' if not options.folders_only else ""
        report = (
            f',\n  {{"type":"report","directories":{drawing.counts[True]}{files}}}' if not options.no_report else ""
        )
        output.write(encode(f"[\n{body}\n{report}\n]\n"))
    elif not options.no_report:
        folders, others = drawing.counts[True], drawing.counts[False]
        used = (
            f"{drawing.size(sum(root.size for root in roots))}{' bytes' * (not options.human_sizes)} used in "
            * options.sum_folders
        )
        report = f"{folders} director{'y' if folders == 1 else 'ies'}" + (
            f", {others} file{'s' * (others != 1)}" if not options.folders_only else ""
        )
        output.write(encode(f"\n{' ' * bool(used)}{used}{report}\n"))
    return status
