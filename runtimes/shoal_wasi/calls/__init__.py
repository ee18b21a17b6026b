"""The host calls, one file to a family. Importing this fills `table.CALLS`."""

from shoal_wasi.calls import (
    clocks,
    computing,
    descriptors,
    extensions,
    paths,
    poll,
    posix_files,
    posix_processes,
    process,
    sockets,
    threads,
)

__all__ = [
    "clocks",
    "computing",
    "descriptors",
    "extensions",
    "paths",
    "poll",
    "posix_files",
    "posix_processes",
    "process",
    "sockets",
    "threads",
]
