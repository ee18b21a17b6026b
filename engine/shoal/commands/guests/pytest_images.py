"""Warm images that hold pytest, whose import is otherwise a third of a short test run.

An image is made in the clean room from a session's own copy of pytest, and is known by the hash of those files. So it
serves only sessions that would have run the same code.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from threading import Lock

from shoal.commands.guests.clean_room import CleanRoom
from shoal.commands.guests.environments import SYSTEM_PYTHON, environment_of, find_python
from shoal.commands.guests.system import GuestSystem
from shoal.kernel import Process
from shoal.kernel.content import Content
from shoal.kernel.inodes import Inode
from shoal.text.codec import encode
from shoal.text.paths import base_name
from shoal_wasi.host import Host
from shoal_wasi.modules import Preload

_PARTS = ("pytest", "_pytest", "py.py", "pluggy", "iniconfig", "packaging", "pygments")
_MOST_ENTRIES, _MOST_BYTES, _LONGEST_PATH = 2000, 16 << 20, 1024
_MOST_IMAGES = 8  # for one runtime, since scripts decide how many copies of pytest there are
_WORKING_BYTES, _SECONDS_NEEDED = 96 << 20, 30
_COPIES = 4  # of the guest's memory, on its way into the cache


class _Unsuitable(Exception):
    """The files are too many, or not plain files that the session holds and the user may read."""


class PytestImages:
    def __init__(self, host: Host, clean_room: CleanRoom, system_of: Callable[[Process], GuestSystem]) -> None:
        self._host, self._clean_room, self._system_of = host, clean_room, system_of
        self._lock = Lock()
        self._seen: set[Preload] = set()
        self._tried: set[Preload] = set()

    def image_for(self, process: Process) -> Preload | None:
        """Makes it if there is time and memory to spare, which are the asker's. `None` costs only time."""
        if process.call.memory_left() < 2 * _WORKING_BYTES or not (site := _site_of_pytest(process)):
            return None
        try:
            files = _sources(process, site)
        except _Unsuitable:
            return None
        image = Preload("pytest", "", _digest(files), site)
        with self._lock:
            if image not in self._seen and len(self._seen) >= _MOST_IMAGES:
                return None
            self._seen.add(image)
        if not self._host.starts_warm(self._system_of(process)):
            return None
        if not self._host.has_image(image) and _can_afford_one(process) and self._claim(image):
            self._make(process, image, files)
        return image if self._host.has_image(image) else None

    def _claim(self, image: Preload) -> bool:
        with self._lock:
            is_first = image not in self._tried
            self._tried.add(image)
        return is_first

    def _make(self, process: Process, image: Preload, files: dict[str, Content]) -> None:
        def make(clean: Process) -> int:
            return self._system_of(clean).run(partial(self._host.make_image, image))

        sources = {path: content.read(0, content.size) for path, content in files.items()}
        process.reserve(_COPIES * _WORKING_BYTES)
        try:
            self._clean_room.run_for(process, make, ["python"], b"", _WORKING_BYTES, env=image.env, files=sources)
        finally:
            process.release(_COPIES * _WORKING_BYTES)


def _can_afford_one(process: Process) -> bool:
    return process.call.remaining() >= _SECONDS_NEEDED and process.call.memory_left() >= (_COPIES + 2) * _WORKING_BYTES


def runs_pytest(process: Process) -> bool:
    words = iter(process.argv[1:])
    for word in words:
        if not word.startswith("-"):
            return base_name(word) in ("pytest", "py.test")
        if word.endswith(("c", "m")):
            return word.endswith("m") and next(words, "") == "pytest"
    return False


def _site_of_pytest(process: Process) -> str | None:
    try:
        sites = environment_of(process, find_python(process, process.argv[0]) or SYSTEM_PYTHON).sites
    except OSError:
        return None
    return next((site for site in sites if process.fs.access(f"{site}/pytest", 5)), None)


def _sources(process: Process, site: str) -> dict[str, Content]:
    """It leaves nothing in the trace."""
    filesystem, files, entries, size = process.kernel.filesystem, {}, 0, 0
    waiting = [(path, inode) for part in _PARTS if (inode := process.fs.probe(path := f"{site}/{part}", False))]
    while waiting:
        path, inode = waiting.pop()
        if not _is_plain(process, path, inode):
            raise _Unsuitable
        if inode.is_dir:
            children = inode.children()
            if (entries := entries + len(children)) > _MOST_ENTRIES:
                raise _Unsuitable
            waiting += [(f"{path}/{name}", filesystem.get(node)) for name, node in children.items()]
        else:
            files[path] = filesystem.content(inode)
            if (size := size + files[path].size) > _MOST_BYTES:
                raise _Unsuitable
    return files


def _is_plain(process: Process, path: str, inode: Inode) -> bool:
    bits = 5 if inode.is_dir else 4
    is_readable = process.fs.access(path, bits) if process.call.watches_files else inode.permits(process.user, bits)
    return is_readable and (inode.is_dir or inode.is_file) and not inode.host and len(path) < _LONGEST_PATH


def _digest(files: dict[str, Content]) -> str:
    from hashlib import sha256  # slow to load

    return sha256(b"".join(encode(path) + b"\0" + files[path].digest() for path in sorted(files))).hexdigest()
