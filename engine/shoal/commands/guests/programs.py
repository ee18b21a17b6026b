"""The commands that start each guest."""

from shoal.kernel import Process


def _run(process: Process, guest: str) -> int:
    return int(process.kernel.services.guests.run(process, guest))


def python(process: Process) -> int:
    """Run CPython 3.14, with its standard library."""
    return _run(process, "python")


def pip(process: Process) -> int:
    """List the Python packages that are here. It installs nothing."""
    process.argv = ["python3", "-P", "-m", "pip", *process.argv[1:]]
    return python(process)


def sqlite3(process: Process) -> int:
    """Run the SQLite shell."""
    return _run(process, "sqlite3")


def js(process: Process) -> int:
    """Run JavaScript on QuickJS, with Node's common modules."""
    return _run(process, "js")


def jq(process: Process) -> int:
    """Filter and transform JSON."""
    return _run(process, "jq")
