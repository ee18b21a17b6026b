"""A pack's tool: a large WASI command that the host installed, such as the compiler."""

import resource
import struct
from pathlib import Path
from typing import NamedTuple

from shoal_wasi.failures import Crash
from shoal_wasi.guest import Guest

_SPARE_ADDRESS = 1024  # at the far end of its stack
_SPACE_TO_COMPILE = 6 << 30  # wasmtime aborts the process if an allocation fails


class Tool(NamedTuple):
    """`folder_at` is the address of its libc's pointer to the working folder, which WASI gives no way to set."""

    name: str
    module: Path
    sha256: str
    folder_at: int

    def read_to_compile(self) -> bytes:
        if 0 <= resource.getrlimit(resource.RLIMIT_AS)[0] < _SPACE_TO_COMPILE:
            raise Crash(f"to prepare the {self.name} pack, the host needs an RLIMIT_AS of 6 GiB or more", 126)
        return self.module.read_bytes()

    def enter_working_folder(self, guest: Guest) -> None:
        guest.put(_SPARE_ADDRESS, guest.system.getcwd().encode("utf-8", "surrogateescape") + b"\0")
        guest.put(self.folder_at, struct.pack("<I", _SPARE_ADDRESS))
