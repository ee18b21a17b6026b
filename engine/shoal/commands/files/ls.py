"""ls: which files it lists, and in what order."""

from collections.abc import Callable
from typing import Any

from shoal.commands.files.listing import Item, Layout, ListOptions, scaled
from shoal.commands.files.metadata import disk_bytes
from shoal.commands.kit import Failure, Operands, command, display_width, encode, inside, quote, reason, sized, warn
from shoal.kernel import Inode, Process
from shoal.text.globs import compile_glob


class _Lister:
    def __init__(self, process: Process, options: ListOptions) -> None:
        self.process, self.options, self.layout = process, options, Layout(process, options)
        patterns = (options.ignore or []) + ((options.hide or []) if not options.hidden else [])
        self.ignored = [compile_glob(pattern, budget=process) for pattern in patterns]
        self.needs_sizes = self.layout.long or options.show_blocks or options.sort_by == "size"
        self.status, self.printed = 0, False

    def fail(self, message: str, status: int) -> None:
        warn(self.process, message)
        self.status = max(self.status, status)

    def _sort_key(self) -> Callable[[Item], Any] | None:
        options, layout = self.options, self.layout
        by = options.sort_by or ("time" if options.time != "mtime" and not layout.long else "")
        if by == "version":
            from shoal.commands.text.sort_keys import version_key

            return lambda item: version_key(encode(item.name))
        keys: dict[str, Callable[[Item], Any]] = {
            "time": lambda item: -getattr(item.inode, layout.time_attribute),
            "size": lambda item: -item.inode.size,
            "extension": lambda item: item.name[item.name.rfind(".") :] * ("." in item.name),
            "width": lambda item: display_width(item.name),
        }
        return keys.get(by)

    def ordered(self, items: list[Item]) -> list[Item]:
        if self.options.sort_by == "none":
            return items
        items.sort(key=lambda item: encode(item.name))
        if key := self._sort_key():
            items.sort(key=key)
        if self.options.reverse:
            items.reverse()
        if self.options.folders_first:
            items.sort(key=lambda item: not self.process.fs.is_dir(item.path))
        return items

    def operand(self, name: str) -> Item | None:
        options, files = self.options, self.process.fs
        try:
            inode = files.stat(name) if options.follow_symlinks else files.lstat(name)
        except OSError as error:
            self.fail(f"cannot access {quote(name)}: {reason(error)}", 2)
            return None
        as_link = options.folders_as_files or self.layout.long or options.indicators == "classify"
        return Item(name, name, files.stat(name) if inode.is_symlink and not as_link and files.is_dir(name) else inode)

    def contents(self, folder: Item) -> list[Item]:
        options, files = self.options, self.process.fs
        entries = files.scandir(folder.path)
        if options.hidden == "all":
            entries += [(".", folder.inode), ("..", files.probe(inside(folder.path, "..")) or folder.inode)]
        items, prefix = [], inside(folder.path, "")
        for name, inode in entries:
            if name[0] == "." and not options.hidden:
                continue
            if self.ignored and any(glob.matches(name, self.process) for glob in self.ignored):
                continue
            path = prefix + name
            if options.follow_symlinks == "always" and inode.is_symlink:
                inode = files.probe(path) or inode
            items.append(Item(name, path, sized(self.process, inode) if self.needs_sizes else inode))
        return self.ordered(items)

    def write(self, text: str) -> None:
        self.process.write(1, encode(text))
        self.printed = True

    def list_folders(self, folders: list[Item], headed: bool) -> None:
        pending: list[tuple[Item, tuple[Inode, ...]]] = [(folder, ()) for folder in reversed(folders)]
        while pending:
            folder, above = pending.pop()
            if any(inode.node is folder.inode.node for inode in above):
                self.fail(f"{folder.path}: not listing already-listed directory", 2)
                continue
            try:
                items = self.contents(folder)
            except OSError as error:
                self.fail(f"cannot open directory {quote(folder.path)}: {reason(error)}", 1 if above else 2)
                continue
            text = ("\n" * self.printed + self.layout.quoted(folder.path) + ":\n") * headed
            if self.layout.long or self.options.show_blocks:
                text += f"total {scaled(sum(disk_bytes(item.inode) for item in items), self.options.units, 1024)}\n"
            self.write(text + self.layout.render(items, []))
            if self.options.recursive:
                above += (folder.inode,)
                pending += [
                    (item, above) for item in reversed(items) if item.inode.is_dir and item.name not in (".", "..")
                ]


@command("ls", "List files and the contents of folders.", trouble=2, inert="-k,--kibibytes", effect="reads")
def ls(process: Process, names: Operands, options: ListOptions) -> int:
    try:
        scaled(0, options.units, 1)
    except ValueError:
        raise Failure(f"invalid --block-size argument '{options.units}'") from None
    lister = _Lister(process, options)
    items = lister.ordered([item for name in names or ["."] if (item := lister.operand(name))])
    folders = [item for item in items if item.inode.is_dir and not options.folders_as_files]
    if others := [item for item in items if not item.inode.is_dir or options.folders_as_files]:
        lister.write(lister.layout.render(others, folders))
    lister.list_folders(folders, len(names) > 1 or options.recursive)
    return lister.status
