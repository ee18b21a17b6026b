"""/proc: the session's processes and its budgets, made afresh at each look. Nothing in it comes from the host."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from stat import S_IFDIR, S_ISSOCK
from time import monotonic, time_ns
from typing import TYPE_CHECKING

from shoal.kernel.descriptors import RegularFile
from shoal.kernel.inodes import Node
from shoal.kernel.system import PROC, PROCESSORS, RELEASE, Lazy, Symlink, Tree, TreeEntry, system_file
from shoal.text.codec import encode

if TYPE_CHECKING:
    from shoal.kernel.machine import Kernel
    from shoal.kernel.process import Process

_MOST_SHOWN = 1 << 36  # of memory, when its limit is lifted


def memory(kernel: Kernel) -> tuple[int, int]:
    """The bytes that the session may use, and those that it uses."""
    total = min(kernel.ceilings.memory_bytes, _MOST_SHOWN)
    return total, min(kernel.memory_in_use(), total)


def _meminfo(kernel: Kernel) -> str:
    total, used = memory(kernel)
    rows = {"MemTotal": total, "MemFree": total - used, "MemAvailable": total - used}
    rows |= dict.fromkeys(
        ("Buffers", "Cached", "SwapCached", "Active", "Inactive", "SwapTotal", "SwapFree", "Shmem"), 0
    )
    return "".join(f"{name + ':':<15} {size // 1024:8} kB\n" for name, size in rows.items())


def _cpuinfo(kernel: Kernel) -> str:
    return "".join(
        f"processor\t: {number}\nvendor_id\t: shoal\nmodel name\t: shoal virtual processor\nphysical id\t: 0\n"
        f"siblings\t: {PROCESSORS}\ncore id\t\t: {number}\ncpu cores\t: {PROCESSORS}\nflags\t\t:\n\n"
        for number in range(PROCESSORS)
    )


def _mounts(kernel: Kernel) -> str:
    lines = ["shoal / shoalfs rw,nosuid 0 0", "proc /proc proc ro,nosuid 0 0"]
    for top, path in kernel.filesystem.mounts.tops.items():
        shown = path.translate({ord(char): f"\\{ord(char):03o}" for char in " \t\n\\"})
        lines.append(f"host {shown} shoalfs {'ro' if top.read_only else 'rw'},nosuid 0 0")
    return "\n".join(lines) + "\n"


_FILES: Mapping[str, Callable[[Kernel], str]] = {
    "cpuinfo": _cpuinfo,
    "loadavg": lambda kernel: f"0.00 0.00 0.00 1/{kernel.process_count()} {kernel.last_pid}\n",
    "meminfo": _meminfo,
    "mounts": _mounts,
    "uptime": lambda kernel: f"{monotonic() - kernel.booted:.2f} 0.00\n",
    "version": lambda kernel: f"Linux version {RELEASE} #1 SMP\n",
}


def _file(make: Callable[[], str], mode: int = 0o444) -> Lazy:
    return Lazy(lambda: encode(make()), None, mode, time_ns())


class ProcListing:
    def __init__(self, viewer: Process) -> None:
        self._viewer = viewer

    def get(self, name: str) -> Node | None:
        viewer = self._viewer
        if name in _FILES:
            return system_file(PROC, name, _file(partial(_FILES[name], viewer.kernel))).node
        if name == "self":
            return system_file(PROC, name, Symlink(str(viewer.pid))).node
        process = viewer.find(int(name)) if name.isascii() and name.isdigit() and len(name) < 10 else None
        if process is None or not process.pid or str(process.pid) != name:
            return None
        folder = system_file(PROC, name, _process_tree(viewer, process))
        folder.mode, folder.owner = S_IFDIR | 0o555, process.user.owner
        for node in folder.children().values():
            assert node.original is not None
            node.original.owner = folder.owner
        return folder.node

    def all(self) -> Mapping[str, Node]:
        names = [*_FILES, "self", *(str(process.pid) for process in self._viewer.kernel.processes())]
        return {name: node for name in names if (node := self.get(name))}

    def pin(self, name: str | None) -> bool:
        return False


def _process_tree(viewer: Process, process: Process) -> Tree:
    name = process.argv[0].rpartition("/")[2][:15]
    state = "R (running)" if process is viewer else "T (stopped)" if process.paused else "S (sleeping)"
    parent = process.parent.pid if process.parent else 1
    uid, gid, groups, _ = process.user

    def status() -> str:
        rows = {"Name": name, "Umask": f"{process.umask:04o}", "State": state, "Tgid": process.pid, "Pid": process.pid}
        rows |= {"PPid": parent, "Uid": "\t".join([str(uid)] * 4), "Gid": "\t".join([str(gid)] * 4)}
        rows |= {"Groups": "".join(f"{each} " for each in groups), "VmRSS": f"{process.reserved // 1024:8} kB"}
        return (
            "".join(f"{key}:\t{value}\n" for key, value in rows.items())
            + f"Threads:\t{len(process.threads or [process])}\n"
        )

    def strings(items: Callable[[], list[str]], mode: int = 0o444) -> Lazy:
        return _file(lambda: "".join(f"{item}\0" for item in _first(items(), 1 << 16)), mode)

    tree: dict[str, TreeEntry] = {
        "cmdline": strings(lambda: list(process.argv)),
        "comm": _file(lambda: f"{name}\n"),
        "environ": strings(lambda: [f"{key}={value[: 1 << 16]}" for key, value in process.env.items()], 0o400),
        "mounts": _file(partial(_mounts, process.kernel)),
        "stat": _file(lambda: f"{process.pid} ({name}) {state[0]} {parent} {process.pid}{' 0' * 47}\n"),
        "status": _file(status),
    }
    if viewer.user.acts_for(uid):
        tree |= {"fd": partial(_descriptors, viewer, process), "root": Symlink("/")}
        if process.kernel.filesystem.holds(process.folder):
            tree["cwd"] = Symlink(process.cwd)
        if name in process.kernel.programs:
            tree["exe"] = Symlink(f"/usr/bin/{name}")
    return tree


def _first(items: list[str], room: int) -> list[str]:
    """What is open is held outside any budget, so it is kept small."""
    kept = []
    for item in items:
        if room <= 0:
            break
        kept.append(item[:room])
        room -= len(item) + 1
    return kept


def _descriptors(viewer: Process, process: Process) -> Tree:
    """Only a process's own pipes can be opened again, and that is through /dev/fd."""
    filesystem, tree = process.kernel.filesystem, {}
    for fd, file in dict(process.fds).items():
        node = file.node if isinstance(file, RegularFile) else file.stat().node
        if filesystem.holds(node):
            tree[str(fd)] = Symlink(filesystem.path_of(node))
        else:
            kind = "socket" if S_ISSOCK(file.stat().mode) else "pipe"
            tree[str(fd)] = Symlink(f"/dev/fd/{fd}" if process is viewer else f"{kind}:[{node.number}]")
    return tree
