"""Runs one of the programs that the pack's module holds."""

from collections.abc import Mapping, Sequence

from shoal.commands.guests.packs import how_to_get
from shoal.commands.kit import Failure
from shoal.kernel import OpenFile, Process

_PACK = "cc"
ROOT = f"/usr/lib/{_PACK}"


def require_pack(process: Process) -> None:
    if _PACK not in process.kernel.services.guests.packs():
        raise Failure(f"not installed; {how_to_get(_PACK)}", 127)


def run(process: Process, argv: Sequence[str], fds: Mapping[int, OpenFile] | None = None) -> int:
    def live(child: Process) -> int:
        child.argv = ["llvm", *argv]
        return process.kernel.services.guests.run_tool(child, _PACK)

    return process.fork(fds).perform(live)


def precompiled(process: Process, argv: Sequence[str], header: bytes) -> OpenFile | None:
    return process.kernel.services.guests.product(process, _PACK, ["llvm", *argv], header, b"CPCH")
