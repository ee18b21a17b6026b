"""The host calls, one file to a family. Importing this fills `table.CALLS`."""

from shoal_wasi.calls import clocks, descriptors, paths, poll, posix_files, posix_processes, process, sockets

__all__ = ["clocks", "descriptors", "paths", "poll", "posix_files", "posix_processes", "process", "sockets"]
