"""Our guests. One record says all that the host and the commands know of each."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from shoal_wasi import library, python_start
from shoal_wasi.system import System


class GuestKind(NamedTuple):
    """`name` is that of its module, and of its first command. `ability` is what a model is told of it.

    `sources` is the folder of our own code for it, and `files` gives what it sees as /usr/lib/`folder`.
    """

    name: str
    aliases: str
    summary: str
    ability: str
    only_reads: bool = False
    sources: str = ""
    folder: str = ""
    files: Callable[[], Mapping[str, library.File]] = dict
    can_start_warm: Callable[[System], bool] = lambda system: True


_KINDS = (
    GuestKind(
        "python",
        "python3 python3.14",
        "Run CPython 3.14, with its standard library.",
        "python (CPython 3.14 with the standard library, threads, sockets and multiprocessing;"
        " 32-bit, so sys.maxsize is 2**31-1 and C's long has 4 bytes; "
        "sys.platform is wasi; no os.fork, ctypes calls or TLS servers)",
        sources="python",
        folder=library.PYTHON,
        files=library.python_files,
        can_start_warm=python_start.can_start_warm,
    ),
    GuestKind("sqlite3", "", "Run the SQLite shell.", "sqlite3"),
    GuestKind(
        "js",
        "node",
        "Run JavaScript on QuickJS, with Node's common modules.",
        "js/node (QuickJS with Node 20's modules; no native addons)",
        sources="node",
        folder="node",
        files=library.node_files,
    ),
    GuestKind("jq", "", "Filter and transform JSON.", "jq", only_reads=True),
)
GUESTS = {kind.name: kind for kind in _KINDS}
