"""Differences as text in git's diff format."""

from __future__ import annotations

import io
import re
import zlib
from base64 import b85encode
from codecs import getincrementaldecoder
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterable, Iterator
from hashlib import sha1
from typing import NamedTuple

from shoal.kernel.content import CHUNK, Content, of
from shoal.kernel.filesystem import FileSystem
from shoal.kernel.inodes import Inode
from shoal.kernel.limits import Ceilings
from shoal.state.allowance import Allowance, Exhausted
from shoal.state.differences import Difference
from shoal.text.budget import Budget
from shoal.text.codec import encode
from shoal.text.diff import Effort, find_changes
from shoal.text.diff_hunks import Headings, grouped, unified
from shoal.text.escapes import c_escape
from shoal.text.paths import within
from shoal.text.quoting import backslashed

_CONTEXT = 3
# Sparse files and hard links cost a script nothing, and would cost whoever reads the patch their full size.
# So there are bounds on what one patch reads, on what it holds of one file to compare it, and on its own length.
# The last two are lower for a session with little memory, and the work ends with the session's timeout.
_MOST_READ, _MOST_HOLES = 512 << 20, 64 << 20
_MOST_HELD = 256 << 20
_MOST_WRITTEN = 64 << 20
_LINE_COST = 100  # what a line costs beyond its text, counted in bytes
# The search is rationed, to be the same on any host. Each file adds a share, or a hard one would spoil the rest.
_STEPS = 5_000_000
_STEPS_PER_LINE = 4


_SYMLINK = "120000"
_LONGEST_NAME = 4095
# One such name makes git reject the whole patch. It counts the spellings that NTFS or HFS+ would take for the same.
_GIT_FOLDER = re.compile(r"(^|[/\\])(\.git|git~1)[ .]*([/\\:]|\Z)", re.IGNORECASE | re.ASCII)
_GIT_MODULES = re.compile(r"(^|[/\\])(\.gitmodules|gitmod~[1-4]|gi7eba~[1-9])[ .]*([/:]|\Z)", re.IGNORECASE | re.ASCII)
_LOOSE_OBJECT = re.compile(r"/\.git/objects(/[0-9a-f]{2}/[0-9a-f]{38})\Z")
_IGNORED_BY_HFS = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")
_NOT_RECORDED = "in a way that git does not record"


class _Blob(NamedTuple):
    mode: str
    content: Content
    budget: Budget

    def chunks(self) -> Iterator[bytes]:
        for offset in range(0, self.content.size, CHUNK):
            self.budget.tick()
            yield self.content.read(offset, CHUNK)


class _TooLarge(Exception):
    pass


def render(filesystem: FileSystem, found: Iterable[Difference], root: str, mounts: Collection[str] = ()) -> str:
    """What is under one of the `mounts` but outside `root` is shown too, as comments, since it may reach the host."""
    every = list(found)
    elsewhere = [
        each for each in every if not within(each.path, root) and any(within(each.path, top) for top in mounts)
    ]
    room = _Room(filesystem.ceilings)
    own = _Patch(filesystem, every, root, room).text()
    shown = _Patch(filesystem, elsewhere, "/", room).text() if elsewhere else ""
    pieces = (shown[start : start + CHUNK].replace("\n", "\n# ") for start in range(0, len(shown), CHUNK))
    return "".join(["# ", *pieces]).removesuffix("# ") + own


def _notes(excused: list[Difference], excuses: dict[str, str]) -> Iterator[str]:
    """A commit adds an object for each file, and one line says as much of them as many would."""
    objects: Counter[str] = Counter()
    for found in excused:
        loose = _LOOSE_OBJECT.search(found.path)
        if loose and not found.before and found.after and found.after.is_file:
            objects[found.path[: loose.start(1)]] += 1
        else:
            yield f"# {_verb(found)}, {excuses[found.path]}: {_quoted(found.path)}\n"
    yield from (f"# added, {count} of git's objects: {_quoted(folder)}\n" for folder, count in objects.items())


class _Room(Allowance):
    """What is left for one patch."""

    def __init__(self, ceilings: Ceilings) -> None:
        super().__init__(ceilings)
        self.held = min(_MOST_HELD, self.memory)
        # One wide character makes the whole text four times as big.
        self.writable = min(_MOST_WRITTEN, self.memory // 8)
        self._readable, self._holes = _MOST_READ, _MOST_HOLES

    def read(self, size: int, holes: int = 0) -> None:
        if size > self._readable or holes > self._holes:
            raise _TooLarge
        self._readable -= size
        self._holes -= holes


class _Patch:
    def __init__(self, filesystem: FileSystem, found: list[Difference], root: str, room: _Room) -> None:
        self._filesystem, self._found, self._root, self._room = filesystem, found, root, room
        self._prefix = root.rstrip("/") + "/"
        self._effort = Effort(_STEPS)
        # Where a folder gives way to a file, or the reverse.
        swaps = [path for path, before, after in found if before and after and before.is_dir != after.is_dir]
        self._swaps: dict[str, str | None] = {path: path for path in swaps}

    def text(self) -> str:
        excuses = {found.path: excuse for found in self._found if (excuse := self._excuse(found))}
        shown = [found for found in self._found if found.path not in excuses]
        sources = self._moves(shown)
        moved = {source.path for source in sources.values()}
        sections: dict[str, str] = {}
        # The small go first, so that a large file cannot keep them from a reviewer.
        for found in _by_size(shown):
            try:
                if found.path in sources:
                    sections[found.path] = self._rename(sources[found.path], found)
                elif found.path not in moved:
                    sections[found.path] = self._section(found)
            except _TooLarge:
                excuses[found.path] = "but too large to show"
            except Exhausted as problem:
                excuses[found.path] = f"but not shown (raise Limits.{problem.limit})"
            except OSError as problem:
                excuses[found.path] = f"but cannot be read ({problem.strerror})"
            if sections.get(found.path) == "" or (found.before and _is_special(found.after)):
                excuses[found.path] = _NOT_RECORDED
        # git cannot put anything where something stays that the patch does not remove.
        blocked = {self._swap_at(path) for path, before, _ in self._found if before and path in excuses} - {None}
        for path, _, after in shown if blocked else ():
            if _mode(after) and path not in excuses and self._swap_at(path) in blocked:
                excuses[path] = "in place of something that git cannot remove"
                sections[path] = ""
                if source := sources.get(path):
                    excuses[source.path] = f"by a move to {_quoted(path)}"
        for path, before, after in self._found:
            old = sources[path].before if path in sources else before
            if old and after and old.owner != after.owner and excuses.get(path, _NOT_RECORDED) == _NOT_RECORDED:
                excuses[path] = "{} (owner {}:{} to {}:{})".format(_NOT_RECORDED, *old.owner, *after.owner)
        notes = _notes([found for found in self._found if found.path in excuses], excuses)
        return "".join([*notes, *(sections.get(found.path, "") for found in shown)])

    def _name(self, found: Difference) -> str:
        return found.path[len(self._prefix) :]

    def _excuse(self, found: Difference) -> str:
        """Why git cannot be given this difference, if that can be told without reading anything."""
        if not found.path.startswith(self._prefix):
            return f"outside {_quoted(self._root)}"
        modes = _mode(found.before), _mode(found.after)
        if not any(modes) or _is_special(found.before):
            return _NOT_RECORDED
        name = _IGNORED_BY_HFS.sub("", self._name(found))
        too_long = len(_raw(self._name(found))) > _LONGEST_NAME
        if too_long or _GIT_FOLDER.search(name) or (_SYMLINK in modes and _GIT_MODULES.search(name)):
            return "under a name that git refuses"
        return ""

    def _swap_at(self, path: str) -> str | None:
        """The swap at or above a path. There is at most one, since nothing is under a file."""
        below = []
        while self._swaps and path and path not in self._swaps:
            below.append(path)
            path = path.rpartition("/")[0]
        swap = self._swaps.get(path)
        self._swaps |= dict.fromkeys(below, swap)  # so that depth is paid for once
        return swap

    def _moves(self, shown: list[Difference]) -> dict[str, Difference]:
        """For each added file that is a deleted one under a new name, the deleted one."""
        deleted: defaultdict[int, deque[Difference]] = defaultdict(deque)
        for found in shown:
            if found.after is None and found.before and found.before.is_file and found.before.size:
                deleted[id(found.before.content)].append(found)
        sources = {}
        for path, before, after in shown:
            if before is None and after and after.is_file and (twins := deleted.get(id(after.content))):
                # From one swap into another, a move that cannot be made would block the first, and so on in a chain.
                if not (self._swap_at(path) and self._swap_at(twins[0].path)):
                    sources[path] = twins.popleft()
        return sources

    def _rename(self, source: Difference, target: Difference) -> str:
        old, new = self._name(source), self._name(target)
        return (
            f"diff --git {_quoted(f'a/{old}')} {_quoted(f'b/{new}')}\n"
            f"{_mode_lines(_mode(source.before), _mode(target.after))}"
            f"similarity index 100%\nrename from {_quoted(old)}\nrename to {_quoted(new)}\n"
        )

    def _section(self, found: Difference) -> str:
        name, (_, before, after) = self._name(found), found
        if before and after and before.is_file and after.is_file and before.content is after.content:
            return _header(name, _mode(before), _mode(after)) if _mode(before) != _mode(after) else ""
        self._room.tick()
        files = [self._filesystem.sized(inode) for inode in (before, after) if inode and inode.is_file]
        self._room.read(sum(inode.size for inode in files), sum(map(_holes, files)))
        old, new = self._blob(before), self._blob(after)
        changes_kind = old and new and (old.mode == _SYMLINK) != (new.mode == _SYMLINK)
        written = io.StringIO()
        for pair in [(old, None), (None, new)] if changes_kind else [(old, new)]:
            for piece in self._file(name, *pair):
                self._room.tick()
                if written.tell() + len(piece) > self._room.writable:
                    raise _TooLarge
                written.write(piece)
        self._room.writable -= written.tell()
        return written.getvalue()

    def _blob(self, inode: Inode | None) -> _Blob | None:
        if inode is None or not _mode(inode):
            return None
        content = of(_raw(inode.target)) if inode.is_symlink else self._filesystem.content(inode)
        return _Blob(_mode(inode), content, self._room)

    def _file(self, name: str, old: _Blob | None, new: _Blob | None) -> Iterator[str]:
        old_mode, new_mode = old.mode if old else "", new.mode if new else ""
        old_name, new_name = _object_name(old), _object_name(new)
        if old_name == new_name and old_mode == new_mode:
            return
        yield _header(name, old_mode, new_mode)
        if old_name == new_name:
            return
        mode = f" {old_mode}" if old_mode == new_mode else ""
        old_count, new_count = _count_lines(old), _count_lines(new)
        if old_count is None or new_count is None:
            yield f"index {old_name}..{new_name}{mode}\nGIT binary patch\n"
            yield from _literal(new)
            yield from _literal(old)
            return
        yield f"index {old_name[:7]}..{new_name[:7]}{mode}\n"
        old_size, new_size = (blob.content.size if blob else 0 for blob in (old, new))
        if size := old_size + new_size:
            held = size + (old_count + new_count) * _LINE_COST
            if held > self._room.held or abs(new_size - old_size) > self._room.writable:
                raise _TooLarge
            self._room.read((old_count + new_count) * _LINE_COST)
            end = "\t\n" if " " in name else "\n"
            yield f"--- {_quoted(f'a/{name}')}{end}" if old else "--- /dev/null\n"
            yield f"+++ {_quoted(f'b/{name}')}{end}" if new else "+++ /dev/null\n"
            yield from map(bytes.decode, self._hunks(_lines(old), _lines(new)))

    def _hunks(self, old: list[bytes], new: list[bytes]) -> Iterator[bytes]:
        self._effort.steps = max(self._effort.steps, 0) + _STEPS_PER_LINE * (len(old) + len(new)) + 1000
        changes = find_changes(old, new, self._room.tick, horizon=_CONTEXT, effort=self._effort)
        headings = Headings(old, _is_heading, lambda line: line[:80].decode(errors="ignore").encode())
        return unified(old, new, grouped(changes, len(old), _CONTEXT), headings.above)


def _by_size(found: list[Difference]) -> Iterator[Difference]:
    """Only by the order of magnitude, which needs no sort of them all."""
    classes: defaultdict[int, list[Difference]] = defaultdict(list)
    for each in found:
        size = sum(inode.size for inode in (each.before, each.after) if inode and inode.is_file)
        classes[size.bit_length()].append(each)
    return (each for magnitude in sorted(classes) for each in classes[magnitude])


def _verb(found: Difference) -> str:
    return "added" if found.before is None else "deleted" if found.after is None else "modified"


def _mode(inode: Inode | None) -> str:
    """Empty for what git does not record."""
    if inode is not None and inode.is_file:
        return "100755" if inode.mode & 0o100 else "100644"
    return _SYMLINK if inode is not None and inode.is_symlink else ""


def _holes(inode: Inode) -> int:
    content = inode.content
    return max(content.size - max(content.footprint, len(content.base)), 0) if isinstance(content, Content) else 0


def _is_special(inode: Inode | None) -> bool:
    return inode is not None and not inode.is_dir and not _mode(inode)


def _is_heading(line: bytes) -> bool:
    """git's default rule, as gitattributes(5) gives it."""
    return line[:1].isalpha() or line[:1] in (b"_", b"$")


def _raw(text: str) -> bytes:
    return encode(text)


def _quoted(path: str) -> str:
    text = backslashed(path, '"')
    if not (text.isascii() and text.isprintable()):
        text = text.translate({ord(char): c_escape(char) for char in set(text) if not " " <= char < "\x7f"})
    # git takes a space before a slash for the gap between the two names of a header, unless they are quoted.
    return path if text == path and " /" not in path else f'"{text}"'


def _header(name: str, old_mode: str, new_mode: str) -> str:
    return f"diff --git {_quoted(f'a/{name}')} {_quoted(f'b/{name}')}\n{_mode_lines(old_mode, new_mode)}"


def _mode_lines(old: str, new: str) -> str:
    if not old:
        return f"new file mode {new}\n"
    if not new:
        return f"deleted file mode {old}\n"
    return "" if old == new else f"old mode {old}\nnew mode {new}\n"


def _count_lines(blob: _Blob | None) -> int | None:
    """None for what must go as binary, so that the patch is text whatever the file holds."""
    decoder, count = getincrementaldecoder("utf-8")(), 0
    try:
        for chunk in blob.chunks() if blob else ():
            if "\0" in decoder.decode(chunk):
                return None
            count += chunk.count(b"\n")
        decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        return None
    return count


def _lines(blob: _Blob | None) -> list[bytes]:
    if blob is None:
        return []
    whole, lines = io.BytesIO(), list[bytes]()
    whole.writelines(blob.chunks())
    whole.seek(0)
    while batch := whole.readlines(CHUNK):
        blob.budget.tick()
        lines += batch
    return lines


def _object_name(blob: _Blob | None) -> str:
    if blob is None:
        return "0" * 40
    digest = sha1(b"blob %d\0" % blob.content.size, usedforsecurity=False)
    for chunk in blob.chunks():
        digest.update(chunk)
    return digest.hexdigest()


def _literal(blob: _Blob | None) -> Iterator[str]:
    yield f"literal {blob.content.size if blob else 0}\n"
    packer, packed = zlib.compressobj(), b""
    for chunk in blob.chunks() if blob else ():
        packed += packer.compress(chunk)
        whole = len(packed) - len(packed) % 52
        yield from _base85_lines(packed[:whole])
        packed = packed[whole:]
    yield from _base85_lines(packed + packer.flush())
    yield "\n"


def _base85_lines(packed: bytes) -> Iterator[str]:
    for start in range(0, len(packed), 52):
        piece = packed[start : start + 52]
        length = chr(ord("A") + len(piece) - 1) if len(piece) <= 26 else chr(ord("a") + len(piece) - 27)
        yield f"{length}{b85encode(piece, pad=True).decode()}\n"
