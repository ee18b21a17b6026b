"""A pack's tool: a large WASI command that the host installed, such as the compiler."""

import struct
from pathlib import Path
from typing import NamedTuple

from shoal_wasi.guest import Guest

_SPARE_ADDRESS = 1024  # at the far end of its stack


class Tool(NamedTuple):
    """`folder_at` is the address of its libc's pointer to the working folder, which WASI gives no way to set."""

    name: str
    module: Path
    sha256: str
    folder_at: int

    def enter_working_folder(self, guest: Guest) -> None:
        guest.put(_SPARE_ADDRESS, guest.system.getcwd().encode("utf-8", "surrogateescape") + b"\0")
        guest.put(self.folder_at, struct.pack("<I", _SPARE_ADDRESS))
