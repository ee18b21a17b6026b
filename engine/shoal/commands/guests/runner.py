"""Runs a guest as a kernel process. Importing this loads wasmtime."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from shoal.commands.guests.bytecode import SUFFIX, SharedBytecode
from shoal.commands.guests.clean_room import CleanRoom
from shoal.commands.guests.environments import tell_python
from shoal.commands.guests.extensions import Extensions
from shoal.commands.guests.library import Library
from shoal.commands.guests.packs import Pack
from shoal.commands.guests.products import Products
from shoal.commands.guests.pytest_images import PytestImages, runs_pytest
from shoal.commands.guests.system import GuestSystem
from shoal.kernel import OpenFile, Process
from shoal.kernel.machine import CellSource, Interpreter
from shoal_wasi.catalog import GUESTS
from shoal_wasi.failures import Crash
from shoal_wasi.host import Host
from shoal_wasi.modules import Preload
from shoal_wasi.system import System
from shoal_wasi.tools import Tool


class Runner:
    def __init__(self, cache_folder: Path, library: Library, report: Callable[[str], None]) -> None:
        self._library = library
        self._clean_room = CleanRoom(library.tree, self)
        self._host = Host(cache_folder, self._run_clean, report)
        self._shared = SharedBytecode(self._host, self._clean_room)
        self._products = Products(self._clean_room)
        self.extensions = Extensions(library.packs, self._host.secret)
        # Whoever has the same pytest may be given its image, so that is made with no other package in sight.
        self._bare_room = CleanRoom(Library(dict, dict).tree, self)
        self._pytest = PytestImages(self._host, self._bare_room, self._plain_system)
        self._compiled: dict[str, bytes | None] = {}

    def warm(self) -> None:
        for name in GUESTS:
            self._host.warm(name, self.extensions.preloads if name == "python" else ())
        for pack in self._library.packs().values():
            if "tool" in pack.manifest:
                self._host.warm_tool(_tool_of(pack))

    def close(self) -> None:
        self._clean_room.close()
        self._bare_room.close()
        self._host.close()

    def run(self, process: Process, name: str) -> int:
        preload = self._preload_for(process) if name == "python" else None
        return GuestSystem(process, self._bytecode, self.extensions).run(partial(self._host.run, name, preload=preload))

    def _preload_for(self, process: Process) -> Preload | None:
        sees_system = tell_python(process)
        if runs_pytest(process):
            return self._pytest.image_for(process)
        return self.extensions.preload_for(process) if sees_system else None

    def _plain_system(self, process: Process) -> GuestSystem:
        return GuestSystem(process, _no_bytecode, self.extensions)

    def run_wasm(self, process: Process, wasm: bytes) -> int:
        return self._plain_system(process).run(partial(self._host.run_wasm, wasm))

    def run_cell(self, process: Process, cell: CellSource, last: Interpreter | None) -> tuple[int, Interpreter | None]:
        from shoal.commands.guests.cells import run_cell  # Most hosts run none.

        def new_system(process: Process, *rest: Any) -> GuestSystem:
            return GuestSystem(process, self._bytecode, self.extensions, *rest)

        return run_cell(self._host, new_system, self.extensions, process, cell, last)

    def run_tool(self, process: Process, pack: str) -> int:
        tool = _tool_of(self._library.packs()[pack])
        return self._plain_system(process).run(partial(self._host.run_tool, tool))

    def product(self, process: Process, pack: str, argv: Sequence[str], given: bytes, magic: bytes) -> OpenFile | None:
        tool = _tool_of(self._library.packs()[pack])
        try:  # First, so that the clock that is stopped for it is the asker's.
            self._host.prepare_tool(tool, self._plain_system(process))
        except Crash:
            return None
        return self._products.of(process, pack, argv, given, magic)

    def packs(self) -> Mapping[str, object]:
        return self._library.packs()

    def mark_fetched(self, process: Process, extension: bytes) -> bytes:
        from hashlib import sha256  # slow to load

        return self.extensions.mark(sha256(extension).hexdigest())

    def _run_clean(
        self, argv: Sequence[str], env: Mapping[str, str], work: Callable[[System], int]
    ) -> tuple[int, bytes]:
        return self._clean_room.run(argv, env, lambda process: self._plain_system(process).run(work))

    def _bytecode(self, process: Process, path: str, system: System) -> bytes | None:
        if path.endswith(SUFFIX):
            return self._shared.of(process, path.removesuffix(SUFFIX))
        if (source := self._library.source_of(path)) is None or not _is_as_shipped(process, source[0]):
            return None
        if path not in self._compiled:
            self._compiled[path] = self._host.bytecode(source[0], source[1].load(), system)
        return self._compiled[path]


def _tool_of(pack: Pack) -> Tool:
    tool = pack.manifest["tool"]
    return Tool(pack.name, pack.folder / tool["file"], tool["sha256"], tool["folder_at"])


def _is_as_shipped(process: Process, path: str) -> bool:
    """Root may have edited the library."""
    filesystem = process.kernel.filesystem
    return filesystem.intact or ((inode := filesystem.lookup(path)) is not None and inode is inode.node.original)


def _no_bytecode(process: Process, path: str, system: System) -> None:
    return None
