"""One running guest, as its host calls see it: its memory, and what WASI knows of a descriptor that POSIX does not."""

import errno
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from shoal_wasi import abi
from shoal_wasi.abi import Right, error
from shoal_wasi.failures import Crash
from shoal_wasi.native import Store
from shoal_wasi.system import Place, System

if TYPE_CHECKING:
    from shoal_wasi.codecs import Codecs
    from shoal_wasi.compiled import CompiledProgram
    from shoal_wasi.extensions.linking import Libraries
    from shoal_wasi.offspring import Origin

WORKING_FOLDER = -2  # wasi-libc's AT_FDCWD
_LONGEST_PATH = 4096
_MOST_NESTED_HANDLERS = 8


class Exit(BaseException):
    """The guest called proc_exit, with the status that is the argument."""


class ThreadExit(BaseException):
    """A thread of a compiled program has ended."""


class Fault(Exception):
    """The guest gave a host call an address outside its memory."""


@dataclass(slots=True)
class Handle:
    rights: int = Right.ALL
    inherited_rights: int = Right.ALL
    flags: int = 0
    preopened: bool = False
    listing: Sequence[bytes] = ()  # a folder's entries, as they were when the guest began to read them
    listing_bytes: int = 0


class Guest:
    """Our own guests are built on a libc that passes paths straight to the kernel. Any other program is `confined`:
    as WASI specifies, it has only the rights that it asked for, and a path cannot leave the folder that it starts from.
    The memory of a `foreign` one, which the host did not install, is charged as it grows.
    """

    problem: BaseException | None = None  # what a host call could not raise through the guest's frames
    meant_as_relative: str | None = None  # a path that was not under the preopen, but is in the working folder
    root: int | None = None  # the descriptor that a tool takes for /
    origin: "Origin | None" = None
    compiled: "CompiledProgram | None" = None
    _handlers_running = 0
    main_store: Store | None = None  # once it has threads; `store` is then that of the one whose turn it is
    time_of_other_threads = 0
    has_mappings = False
    codecs: "Codecs | None" = None
    libraries: "Libraries | None" = None

    def __init__(self, system: System, store: Store, *, confined: bool, foreign: bool) -> None:
        self.system = system
        self.files = system.files
        self.store = store
        self.confined, self.foreign = confined, foreign
        self.handles: dict[int, Handle] = {}
        self.memory = memoryview(b"")
        self.size = 0
        self.reserved = 0
        self._reserved_for_listings = 0
        self.thread_time_at_start = time.thread_time_ns()

    def finish(self) -> None:
        """While its memory is still there."""
        if self.main_store is not None:
            self.system.threads.end_others()
        if self.has_mappings:
            self.system.mappings.close()

    # Memory

    def notice_growth(self) -> None:
        self.memory = self.store.memory()
        self.size = len(self.memory)
        if not self.foreign:
            self.reserve_up_to(self.size)

    def reserve_up_to(self, size: int) -> None:
        if size > self.reserved:
            self.system.reserve(size - self.reserved)
            self.reserved = size

    def span(self, address: int, size: int) -> memoryview:
        if address + size > self.size:
            raise Fault
        return self.memory[address : address + size]

    def put(self, address: int, data: bytes) -> None:
        end = address + len(data)
        if end > self.size:
            raise Fault
        self.memory[address:end] = data

    def text(self, address: int, size: int) -> str:
        data = self.span(address, size)
        if size >= _LONGEST_PATH:
            raise error(errno.ENAMETOOLONG)
        text = str(data, "utf-8", "surrogateescape")
        if "\0" in text:
            raise error(errno.EINVAL)
        return text

    # Descriptors

    def handle(self, fd: int) -> Handle:
        if fd not in self.handles:
            self.handles[fd] = Handle(*self.possible_rights(fd))
        return self.handles[fd]

    def possible_rights(self, fd: int) -> tuple[int, int]:
        access = self.files.access(fd)
        kind = abi.file_type(self.files.stat(fd).mode)
        if kind == abi.DIRECTORY:
            return Right.OF_FOLDERS, Right.ALL
        rights = Right.OF_FILES
        rights &= ~(0 if access.readable else Right.FD_READ)
        rights &= ~(0 if access.writable else Right.WRITING)
        # libc takes a device that cannot seek for a terminal.
        rights &= ~(0 if access.seekable or kind == abi.CHARACTER_DEVICE else Right.SEEKING)
        return rights, 0

    def require(self, fd: int, rights: int) -> None:
        if self.confined and rights & ~self.handle(fd).rights:
            raise error(abi.ENOTCAPABLE)

    def keep_listing(self, handle: Handle, listing: Sequence[bytes]) -> None:
        """The host holds it while the folder is open, so it is charged."""
        handle.listing, handle.listing_bytes = listing, sum(map(sys.getsizeof, listing))
        growth = sum(other.listing_bytes for other in self.handles.values()) - self._reserved_for_listings
        if growth > 0:
            self.system.reserve(growth)
            self._reserved_for_listings += growth

    def waits_on(self, fd: int) -> bool:
        handle = self.handles.get(fd)
        return handle is None or not handle.flags & abi.NONBLOCK

    # Paths

    def place(self, fd: int, address: int, size: int, rights: int = 0, *, follow: bool = False) -> Place:
        path = self.text(address, size)
        if fd == self.root:
            return Place(None, f"/{path}")
        if not self.confined:
            return Place(None if fd == WORKING_FOLDER or path.startswith("/") else fd, path)
        self.files.folder(fd)
        self.require(fd, rights)
        if path.startswith("/") or self._leaves(fd, path, follow):
            raise error(abi.ENOTCAPABLE)
        return Place(fd, path)

    def _leaves(self, fd: int, path: str, follow: bool) -> bool:
        """Whether a path goes above its folder on the way, by `..` or by a symbolic link."""
        folder = self.files.folder(fd)
        is_root = folder.realpath(".") == "/"
        entered: list[str] = []
        ahead = path.split("/")[::-1]
        links = 0
        while ahead:
            name = ahead.pop()
            if name == "..":
                if not entered:
                    return True
                entered.pop()
            elif name not in ("", "."):
                try:
                    target = folder.readlink("/".join([*entered, name])) if (ahead or follow) and links < 40 else None
                except OSError:
                    target = None
                if target is None:
                    entered.append(name)
                    continue
                if target.startswith("/"):
                    if not is_root:
                        return True
                    entered.clear()
                ahead += target.split("/")[::-1]
                links += 1
        return False

    # Signals

    def attend(self) -> None:
        """Let the kernel stop this guest, run its handlers for the signals that it has caught, and share its time."""
        if self.foreign:
            return self._attend_to_foreign()
        for signal in self.system.tick():
            self.store.call_quietly("shoal_signal", signal)
        if self.main_store is not None and self.system.threads.contended:
            self.store.call_quietly("shoal_preempt")
        if self.has_mappings:
            self.system.mappings.exchange_if_due()

    def _attend_to_foreign(self) -> None:
        for signal in self.system.tick():
            if self._handlers_running == _MOST_NESTED_HANDLERS:
                raise Crash("crashed: its signal handlers are nested too deeply", 139)
            self._handlers_running += 1
            try:
                self.store.call_within("shoal_signal", signal)
            finally:
                self._handlers_running -= 1
        if self.main_store is not None:
            self.system.threads.give_way()
