"""Python as a notebook's kernel: each cell is a process that goes on from where the last one was paused."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from shoal.commands.guests.cell_files import CellDescriptors, Kept, KeptFile
from shoal.commands.guests.environments import SITES_VARIABLE, tell_python
from shoal.commands.guests.extensions import Extensions
from shoal.commands.guests.mappings import Span
from shoal.commands.guests.system import GuestSystem
from shoal.kernel import Process
from shoal.kernel.descriptors import RegularFile
from shoal.kernel.machine import CellSource, Interpreter
from shoal.text.codec import encode
from shoal_wasi.host import Host
from shoal_wasi.pauses import Paused
from shoal_wasi.system import System


class _Interpreter(NamedTuple):
    """`shell_env` and `shell_cwd` are what the last cell was given, so that the next takes over only what is new."""

    size: int
    paused: Paused
    files: Mapping[int, Kept]
    mappings: Sequence[tuple[Kept, int, int, int, bool]]
    cwd: str | None
    umask: int
    shell_env: Mapping[str, str]
    shell_cwd: str | None


def run_cell(
    host: Host,
    new_system: Callable[..., GuestSystem],
    extensions: Extensions,
    process: Process,
    cell: CellSource,
    last: Interpreter | None,
) -> tuple[int, Interpreter | None]:
    if last is not None and not (isinstance(last, _Interpreter) and host.can_resume(last.paused)):
        process.complain("shoal: the variables of earlier cells belong to another Runtime, so this cell starts afresh")
        last, process.kernel.kept = None, 0
    shell_env, shell_cwd = process.env, _cwd(process)
    sees_system = tell_python(process, always=True)
    sites, process.env = process.env.get(SITES_VARIABLE, "/usr/bin/python3\x1f\x1f\x1f1\x1f\x1f"), shell_env
    before = last.shell_env if last else shell_env
    changes = {name: shell_env.get(name) for name in {*before, *shell_env} if shell_env.get(name) != before.get(name)}
    request = json.dumps({"code": cell.code, "functions": cell.functions, "env": changes, "sites": sites}).encode()

    def answer(asker: Process, subject: str, message: bytes) -> bytes:
        return request if subject == "request" else cell.answer(asker, subject, message)

    # Children are processes, and so no part of a state. But in this session a later cell can still wait for them.
    children = process.kernel.shared.setdefault("children of cells", {})
    system = new_system(process, partial(CellDescriptors, answer), children)
    files, after = system.files, []
    assert isinstance(files, CellDescriptors)

    def work(_: System) -> int:
        if last is not None:
            _carry_on(process, system, files, last, shell_cwd)
        preload = extensions.preload_for(process, encode(cell.code)) if sees_system and not last else None
        status, paused = host.run_cell(system, last.paused if last else None, preload)
        if paused is not None:
            kept, mappings = files.kept(), [(files.keep(span.file), *span[1:]) for span in system.mappings.left]
            unlinked = {each.inode for each in kept.values() if isinstance(each, KeptFile) and each.path is None}
            size = paused.heap.size + sum(inode.content.footprint for inode in unlinked)
            after.append(_Interpreter(size, paused, kept, mappings, _cwd(process), process.umask, shell_env, shell_cwd))
        return status

    return system.run(work), after[0] if after else None


def _cwd(process: Process) -> str | None:
    with suppress(OSError):
        return process.cwd
    return None


def _carry_on(
    process: Process, system: GuestSystem, files: CellDescriptors, last: _Interpreter, shell_cwd: str | None
) -> None:
    if last.size > process.call.ceilings.memory_bytes:
        raise process.call.exceeded("memory_bytes")
    process.umask = last.umask
    if last.cwd is not None and shell_cwd == last.shell_cwd != last.cwd:
        with suppress(OSError):
            process.fs.chdir(last.cwd)
    files.carry_on(last.files)
    for kept, address, size, offset, writable in last.mappings:
        if isinstance(file := files.reopen(kept), RegularFile):
            system.mappings.left.append(Span(file, address, size, offset, writable))
        else:
            process.complain("shoal: a file that an earlier cell mapped is gone, and its map is now only memory")
