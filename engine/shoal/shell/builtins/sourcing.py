"""`eval` and `source`."""

from __future__ import annotations

import errno

from shoal.shell.builtins.arguments import parse_options
from shoal.shell.control import BuiltinError, BuiltinMisuse, ExitShell, Return
from shoal.shell.interpreter import Frame, Shell
from shoal.shell.scripts import run_text
from shoal.shell.traps import run_trap
from shoal.shell.variables.reading import search_folders
from shoal.text.codec import decode


def eval_(shell: Shell, argv: list[str]) -> int:
    text = shell.join(parse_options(argv, "")[1], " ")
    current = shell.current
    try:
        return shell.nest(lambda shell: run_text(shell, text, current.line, "eval"))
    finally:
        shell.current = current


def find_script(shell: Shell, name: str) -> str:
    """The first readable file of that name in PATH, or else the name."""
    for folder in [] if "/" in name else search_folders(shell, "PATH"):
        shell.process.tick()
        path = f"{folder.rstrip('/') or '.'}/{name}"
        inode = shell.process.fs.probe(path)
        if inode is not None and not inode.is_dir and inode.permits(shell.process.user, 4) and not inode.node.stock:
            return path
    return name


def read_script(shell: Shell, path: str) -> str:
    """Raises OSError, for a binary file too."""
    process = shell.process
    limit = process.call.ceilings.script_bytes
    with process.fs.open(path) as stream:
        if stream.stat().size > limit:
            raise process.call.exceeded("script_bytes")
        data = bytearray()
        for chunk in stream.chunks():
            data += chunk
            process.afford(2 * len(data))
            if len(data) > limit:
                raise process.call.exceeded("script_bytes")
    if b"\0" in data[:80].partition(b"\n")[0]:
        raise OSError(errno.ENOEXEC, "cannot execute binary file", path)
    process.afford(len(data) * (2 if data.isascii() else 7))
    text = decode(data)
    process.tick()
    return text


def source(shell: Shell, argv: list[str]) -> int:
    operands = parse_options(argv, "")[1]
    if not operands:
        raise BuiltinMisuse("filename argument required")
    path = find_script(shell, operands[0]) if "sourcepath" in shell.options else operands[0]
    if "posix" in shell.options and "/" not in path:
        raise BuiltinError(f"{path}: file not found")
    try:
        text = read_script(shell, path)
    except OSError as problem:
        if problem.errno in (errno.EISDIR, errno.ENOEXEC):
            is_folder = problem.errno == errno.EISDIR
            raise BuiltinError(
                f"{path}: {'is a directory' if is_folder else problem.strerror}", 1 if is_folder else 126
            ) from None
        shell.complain(f"{path}: {problem.strerror}")
        if "posix" in shell.options:
            raise ExitShell(1) from None
        return 1
    return run_file(shell, path, text, operands[1:] or None)


def run_file(shell: Shell, path: str, text: str, arguments: list[str] | None) -> int:
    frame, current, outer_arguments = shell.frame, shell.current, shell.arguments
    shell.frame = Frame("source", path, current.line, arguments or [path], False, frame)
    if arguments is not None:
        shell.arguments = arguments
    hidden = shell.traps.get("DEBUG") if "functrace" not in shell.options else None
    if hidden is not None:
        shell.traps = {name: action for name, action in shell.traps.items() if name != "DEBUG"}
    try:
        status = shell.nest(lambda shell: run_text(shell, text))
    except Return as jump:
        status = jump.status
    finally:
        shell.frame, shell.current = frame, current
        # Outside a function, arguments that the file has set for itself stay.
        if arguments is not None and (shell.arguments is arguments or shell.variables.function_depth()):
            shell.arguments = outer_arguments
        if hidden is not None:
            shell.traps = {"DEBUG": hidden, **shell.traps}
            shell.review()
    if "RETURN" in shell.traps:
        run_trap(shell, "RETURN")
    return status
