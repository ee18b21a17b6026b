"""The saved format, which docs/snapshot-format.md describes. Every release must go on reading format 1."""

from __future__ import annotations

import json
import stat
import struct
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from hashlib import sha256
from typing import Any, NamedTuple

from shoal.errors import SnapshotError
from shoal.kernel import content
from shoal.kernel.credentials import DEFAULT_USER, LARGEST_ID, Credentials
from shoal.kernel.filesystem import ENTRY_BYTES, FileSystem
from shoal.kernel.inodes import TYPE_MASK, Inode, Node
from shoal.kernel.limits import Ceilings
from shoal.kernel.mount_view import Fingerprint
from shoal.kernel.system import FOLDERS, SHARED
from shoal.shell.saving import decode_state, encode_state
from shoal.state.differences import LONGEST_PATH
from shoal.state.entries import Entry
from shoal.state.value import Context
from shoal.text.codec import encode

MAGIC = b"\x89shoal\r\n"
VERSION = 2
_PREFIX = struct.Struct(">8sIQQ")  # magic, version, the body's size as stored, and unpacked
_RECORD = struct.Struct(">cI")  # kind, size
HEADER_BYTES = _PREFIX.size + 32
_KINDS = {
    "file": stat.S_IFREG,
    "folder": stat.S_IFDIR,
    "symlink": stat.S_IFLNK,
    "fifo": stat.S_IFIFO,
    "socket": stat.S_IFSOCK,
}
_KIND_NAMES = {mode: name for name, mode in _KINDS.items()}
_LONGEST_ENTRY = 4 << 20
# In format 1 all is the default user's. These folders go to root, unless their modes had been changed from these.
_FOLDERS_OF_FORMAT_1 = {"/": 0o755, "/etc": 0o755, "/home": 0o755, "/var": 0o755, "/tmp": 0o1777, "/var/tmp": 0o1777}


class Archive(NamedTuple):
    context: Context
    entries: Sequence[Entry]


def pack(archive: Archive, filesystem: FileSystem, ceilings: Ceilings, level: int = 6) -> bytes:
    """It gives up as soon as the result would be past the `ceilings`."""
    for entry in archive.entries:
        if entry.inode is not None and entry.inode.content.size > ceilings.file_bytes:
            raise SnapshotError(f"cannot save {entry.path}: it is too large (raise Limits.file_bytes)")
    packer, pieces, size = zlib.compressobj(level), [], 0
    for kind, payload in _records(archive, filesystem):
        pieces.append(packer.compress(_RECORD.pack(kind, len(payload)) + payload))
        size += _RECORD.size + len(payload)
        if size > _most_bytes(ceilings):
            raise SnapshotError("cannot save the session: it is too large (raise Limits.disk_bytes)")
    body = b"".join([*pieces, packer.flush()])
    prefix = _PREFIX.pack(MAGIC, VERSION, len(body), size)
    return prefix + _checksum(prefix, body) + body


def _checksum(prefix: bytes, body: bytes | memoryview) -> bytes:
    digest = sha256(prefix)
    digest.update(body)
    return digest.digest()


def _json(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def _records(archive: Archive, filesystem: FileSystem) -> Iterator[tuple[bytes, bytes]]:
    shell, cwd, root, umask, _, user, _ = archive.context
    identity = {"uid": user.uid, "gid": user.gid, "groups": user.groups}
    yield b"S", _json({"cwd": cwd, "root": root, "umask": umask, **identity, "shell": encode_state(shell)})
    ordinals: dict[bytes, int] = {}
    first_names: dict[Node, str] = {}
    names = Counter(entry.inode.node for entry in archive.entries if entry.inode is not None)
    for entry in archive.entries:
        path, inode, record = entry.path, entry.inode, _under_mount(entry)
        if inode is None:
            record["kind"] = "gone"
        elif (first := first_names.setdefault(inode.node, path)) != path:
            record |= {"kind": "link", "target": first}
        else:
            record |= {"kind": _KIND_NAMES[inode.mode & TYPE_MASK], "mode": inode.mode & 0o7777}
            record |= {"uid": inode.uid, "gid": inode.gid}
            record |= {"mtime": inode.mtime_ns, "atime": inode.atime_ns, "links": names[inode.node]}
            if inode.is_symlink:
                record["target"] = inode.target
            elif inode.is_file:
                try:
                    whole = filesystem.content(inode)
                    record |= {"size": whole.size, "chunks": []}
                    for index, chunk in whole.chunks():
                        if (digest := sha256(chunk).digest()) not in ordinals:
                            ordinals[digest] = len(ordinals)
                            yield b"C", digest + chunk
                        record["chunks"].append([index, ordinals[digest]])
                except OSError as problem:
                    raise SnapshotError(f"cannot save {path}: {problem.strerror}") from None
        yield b"E", _json(record)


def _under_mount(entry: Entry) -> dict[str, Any]:
    record: dict[str, Any] = {"path": entry.path}
    if isinstance(entry.was, Fingerprint):
        record |= {"was": entry.was.digest, "was_mode": entry.was.mode}
        record |= {"from": entry.source, "incidental": entry.incidental or None}
    return {name: value for name, value in record.items() if value is not None}


def _most_bytes(ceilings: Ceilings) -> int:
    return ceilings.disk_bytes + ceilings.memory_bytes + ceilings.files * ENTRY_BYTES


def stored_size(header: bytes, ceilings: Ceilings) -> int:
    """Check a file's first `HEADER_BYTES`, and return how long the whole file must be."""
    if not MAGIC.startswith(header[: len(MAGIC)]):
        raise SnapshotError("this is not a shoal snapshot")
    if len(header) < HEADER_BYTES:
        raise SnapshotError(f"the snapshot is truncated: it has only {len(header)} bytes")
    _, version, stored, unpacked = _PREFIX.unpack_from(header)
    if not 1 <= version <= VERSION:
        cause = "newer than this release reads; upgrade shoal" if version > VERSION else "unknown"
        raise SnapshotError(f"the snapshot's format version, {version}, is {cause}")
    if max(stored, unpacked) > _most_bytes(ceilings):
        raise SnapshotError(f"the snapshot is too large: {max(stored, unpacked)} bytes (raise Limits.disk_bytes)")
    return HEADER_BYTES + int(stored)


def unpack(data: bytes, ceilings: Ceilings) -> Archive:
    expected = stored_size(data[:HEADER_BYTES], ceilings)
    if len(data) != expected:
        cause = "truncated" if len(data) < expected else "damaged"
        raise SnapshotError(f"the snapshot is {cause}: it has {len(data)} bytes, and should have {expected}")
    body = memoryview(data)[HEADER_BYTES:]
    if _checksum(data[: _PREFIX.size], body) != data[_PREFIX.size : HEADER_BYTES]:
        raise SnapshotError("the snapshot is damaged: its checksum does not match")
    try:
        _, version, _, size = _PREFIX.unpack_from(data)
        return _Decoder(body, version, size, ceilings).archive()
    except (ValueError, TypeError, LookupError, RecursionError, zlib.error) as problem:
        raise SnapshotError(f"the snapshot is damaged: {type(problem).__name__}: {str(problem)[:200]}") from None


class _Decoder:
    """Unpacks a record at a time, and checks each before the next, so that a crafted file costs little."""

    def __init__(self, body: memoryview, version: int, size: int, ceilings: Ceilings) -> None:
        self._version = version
        self._body = body
        self._left = size
        self._ceilings = ceilings
        self._unpacker = zlib.decompressobj()
        self._chunks: list[bytes] = []
        self._digests: set[bytes] = set()
        self._linked: dict[str, Inode] = {}
        self._unpacked = self._used = 0

    def _read(self, size: int) -> bytes:
        if size > self._left:
            raise ValueError("a record runs past the end")
        self._left -= size
        pieces = []
        while size:
            packed = self._unpacker.unconsumed_tail
            if not packed:
                packed, self._body = bytes(self._body[:8192]), self._body[8192:]
            piece = self._unpacker.decompress(packed, size)
            if not piece and (not packed or self._unpacker.eof):
                raise ValueError("the body is shorter than the header says")
            pieces.append(piece)
            size -= len(piece)
        return b"".join(pieces)

    def _within(self, limit: str, amount: int) -> None:
        if amount > getattr(self._ceilings, limit):
            raise SnapshotError(f"the snapshot is too large (raise Limits.{limit}, and pass that as limits=)")

    def archive(self) -> Archive:
        kind, size = _RECORD.unpack(self._read(_RECORD.size))
        self._within("memory_bytes", size)
        if kind != b"S" or (text := self._read(min(size, 1))) != b"{":
            raise ValueError("it does not begin with the session")
        text += self._read(size - 1)
        # Each value costs some 64 bytes once it is parsed, however short its text.
        self._within("memory_bytes", 64 * sum(map(text.count, (b",", b"[", b"{"))))
        context = _context(json.loads(text), self._version)
        entries: list[Entry] = []
        while self._left:
            kind, size = _RECORD.unpack(self._read(_RECORD.size))
            if kind == b"C" and size <= 32 + content.CHUNK:
                self._chunk(self._read(size))
            elif kind == b"E" and size <= _LONGEST_ENTRY + self._ceilings.file_bytes // 2048:
                entry = self._entry(json.loads(self._read(size)))
                if entries and entry.path <= entries[-1].path:
                    raise ValueError("the paths are out of order")
                entries.append(entry)
                self._within("files", len(entries) - 64)  # the folders that every session has are not counted
            else:
                raise ValueError(f"a record of kind {kind!r} and {size} bytes")
        return Archive(context, entries)

    def _chunk(self, record: bytes) -> None:
        digest, chunk = record[:32], record[32:]
        if sha256(chunk).digest() != digest or digest in self._digests:
            raise ValueError("a chunk does not match its hash, or is repeated")
        self._digests.add(digest)
        self._chunks.append(chunk)
        self._unpacked += len(chunk)
        self._within("disk_bytes", self._unpacked // 2)

    def _entry(self, record: dict[str, Any]) -> Entry:
        path, kind = checked_path(record["path"]), record["kind"]
        entry = Entry(path, None)
        if "was" in record:
            mode = _number(record["was_mode"], 0, 0o777) if "was_mode" in record else None
            source = checked_path(record["from"]) if "from" in record else None
            was = Fingerprint(_text(record["was"]), mode)
            entry = Entry(path, None, False, was, source, record.get("incidental") is True)
        self._used += max(len(path) + len(record.get("was", "")) + len(entry.source or "") - ENTRY_BYTES, 0)
        if kind == "gone":
            return entry
        if kind == "link":
            return entry._replace(inode=self._linked[record["target"]])
        inode = Inode(Node(), _KINDS[kind] | _number(record["mode"], 0, 0o7777), (), _number(record["mtime"]))
        inode.atime_ns = _number(record["atime"])
        if self._version > 1:
            inode.owner = _identity(record["uid"]), _identity(record["gid"])
        elif inode.is_dir and _FOLDERS_OF_FORMAT_1.get(path) == record["mode"]:
            mode, inode.owner = SHARED if path == "/etc" else FOLDERS[path]  # the user may have files in that /etc
            inode.mode = stat.S_IFDIR | mode
        if path == "/" and not inode.is_dir:
            raise ValueError("the root is not a folder")
        if inode.is_symlink:
            inode.target = _text(record["target"])
        elif inode.is_file:
            inode.content = self._content(_number(record["size"], 0), record["chunks"])
        self._used += inode.content.footprint + len(inode.target)
        self._within("disk_bytes", self._used // 2)
        linked = _number(record["links"], 0) > 1 and not inode.is_dir
        if linked:
            self._linked[path] = inode
        return entry._replace(inode=inode, same_file=not linked)

    def _content(self, size: int, places: list[list[int]]) -> content.Content:
        self._within("file_bytes", size)
        patches = {_number(index, 0): self._chunks[_number(ordinal, 0)] for index, ordinal in places}
        if any(index * content.CHUNK + len(chunk) > size for index, chunk in patches.items()):
            raise ValueError("a chunk lies past the end of its file")
        if size <= content.CHUNK:
            return content.assembled(patches.get(0, b""), {}, size)
        return content.assembled(b"", patches, size)


def _context(session: dict[str, Any], version: int) -> Context:
    try:
        cwd, root, umask = checked_path(session["cwd"]), checked_path(session["root"]), range(0o1000)[session["umask"]]
        user = DEFAULT_USER
        if version > 1:
            groups = tuple(map(_identity, session["groups"]))
            user = Credentials.of(_identity(session["uid"]), _identity(session["gid"]), groups)
        return Context(decode_state(session["shell"]), cwd, root, umask, user=user)
    except (ValueError, TypeError, LookupError, RecursionError) as problem:
        raise SnapshotError(f"the snapshot's shell state is damaged: {str(problem)[:200]}") from None


def _number(value: object, lowest: int = -(1 << 63), highest: int = (1 << 63) - 1) -> int:
    if type(value) is not int or not lowest <= value <= highest:
        raise ValueError(f"{value!r:.40} is not a number in range")
    return value


def _identity(value: object) -> int:
    return _number(value, 0, LARGEST_ID)


def _text(value: object) -> str:
    if not isinstance(value, str) or not value or "\0" in value or len(value) > LONGEST_PATH:
        raise ValueError(f"{value!r:.40} is not a name")
    encode(value)
    return value


def checked_path(value: object) -> str:
    path = _text(value)
    if path != "/" and (path[0] != "/" or not {"", ".", ".."}.isdisjoint(path[1:].split("/"))):
        raise ValueError(f"{path!r:.80} is not a plain absolute path")
    return path
