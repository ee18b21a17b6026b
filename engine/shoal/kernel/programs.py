"""From a command's name to the function that runs it: PATH, `#!` lines, and the policy on commands."""

from __future__ import annotations

import errno
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from shoal.kernel import host_venvs, signals
from shoal.kernel.interrupts import Killed, Stopped, error
from shoal.kernel.machine import Program
from shoal.kernel.scheduler import report_crash
from shoal.kernel.system import PATH, PROGRAM_MAGIC, USERS_PATH
from shoal.text.codec import decode, encode

if TYPE_CHECKING:
    from shoal.kernel.process import Process

_INTERPRETERS_MAX = 4
_WORD_COST = 9  # Linux counts each argument's NUL and its pointer


def which(process: Process, name: str, search_path: str | None) -> str | None:
    if "/" in name:
        candidates: Iterable[str] = [name]
    elif is_stock(process, name, search_path):
        return f"/usr/bin/{name}" if name in process.kernel.programs else None
    else:
        candidates = candidates_of(name, PATH if search_path is None else search_path)
    files, user = process.fs, process.user
    for candidate in candidates:
        path = host_venvs.program_path(process, candidate)
        if ((at := files.probe(path)) and at.is_file and at.permits(user, 1)) or host_venvs.is_hosts_python(
            process, path
        ):
            return path
    return None


def is_stock(process: Process, name: str, search_path: str | None) -> bool:
    """Whether a search for `name` would find just the runtime's own programs, so that it need not be made."""
    if search_path == USERS_PATH:
        return process.kernel.filesystem.stock and name in process.kernel.programs
    return process.kernel.filesystem.stock and (search_path is None or search_path == PATH)


def candidates_of(name: str, search_path: str) -> Iterator[str]:
    start = 0
    while name and start <= len(search_path):
        end = search_path.find(":", start)
        folder = search_path[start : end if end >= 0 else None]
        yield f"{folder.rstrip('/') if folder else '.'}/{name}"
        start += len(folder) + 1


def argument_size(word: str) -> int:
    """What one argument counts for against `Limits.argument_bytes`."""
    return _WORD_COST + len(word if word.isascii() else encode(word))


def argument_room(process: Process, argv: Collection[str], env: Mapping[str, str]) -> int:
    """How much of `Limits.argument_bytes` these would leave."""
    variables = sum(map(argument_size, env)) + sum(len(encode(value)) + 1 for value in env.values())
    return process.call.ceilings.argument_bytes - variables - sum(map(argument_size, argv))


def _check_size(process: Process, argv: Sequence[str], env: Mapping[str, str]) -> None:
    most = process.call.ceilings.argument_bytes
    least = sum(map(len, [*argv, *env, *env.values()])) + _WORD_COST * (len(argv) + len(env))
    # A character is one to four bytes, so they need counting only near the limit.
    if 4 * least > most and (least > most or argument_room(process, argv, env) < 0):
        process.call.note_limit("argument_bytes")
        raise error(errno.E2BIG)


def prepare(process: Process, argv: Sequence[str], env: Mapping[str, str], path: str | None) -> Program:
    """Find what `argv` would run. The result turns a process into that program."""
    name = argv[0]
    if path is None and name in process.kernel.programs and is_stock(process, name, env.get("PATH")):
        program = process.kernel.programs[name]
    else:
        name, program, argv = _load(process, path or _search(process, name, env.get("PATH", PATH)), argv)
    _check_size(process, argv, env)

    def become(process: Process) -> int:
        process.argv, process.env = argv, env
        if process.dispositions:
            process.dispositions = signals.inherited(process.dispositions)
        call = process.call
        if name in call.screened or call.policy.allow_commands is not None:
            return run_watched(process, name, argv, lambda: _contained(process, program), builtin=False)
        return _contained(process, program)

    return become


def _contained(process: Process, program: Program) -> int:
    try:
        return program(process) & 255
    except Exception as problem:
        return report_crash(process, problem)


def _search(process: Process, name: str, search_path: str) -> str:
    if "/" in name:
        return name
    if found := which(process, name, search_path):
        return found
    files = process.fs
    candidates = [] if is_stock(process, name, search_path) else candidates_of(name, search_path)
    there = any((at := files.probe(path)) and at.is_file for path in candidates)
    raise error(errno.EACCES if there else errno.ENOENT, name)


def _load(process: Process, path: str, argv: Sequence[str]) -> tuple[str, Program, Sequence[str]]:
    """The name of the program that the file comes down to, the program, and its arguments."""
    programs, files = process.kernel.programs, process.fs
    for _ in range(_INTERPRETERS_MAX + 1):
        path = host_venvs.program_path(process, path)
        if host_venvs.is_hosts_python(process, path):
            return "python", programs["python"], argv
        inode = files.stat(path)
        if not inode.is_file or not inode.permits(process.user, 1):
            raise error(errno.EISDIR if inode.is_dir else errno.EACCES, path)
        head = process.kernel.filesystem.content(inode).read(0, 256)
        if head.startswith(PROGRAM_MAGIC):
            name = decode(head[len(PROGRAM_MAGIC) :])
            if name not in programs:
                raise error(errno.ENOEXEC, path)
            return name, programs[name], argv
        if head.startswith(b"\0asm"):  # its name for the policy always has the suffix, so it cannot pose as `cat`
            return os.path.basename(path).removesuffix(".wasm") + ".wasm", _wasm(path), argv
        line = head.partition(b"\n")[0]
        words = decode(line[2:]).replace("\t", " ").strip(" ").split(" ", 1)
        if line.startswith(b"#!") and words[0]:
            path, argv = words[0], [words[0], *(word.lstrip(" ") for word in words[1:]), path, *argv[1:]]
        elif b"\0" in line:
            raise error(errno.ENOEXEC, path)
        else:
            return "bash", programs["bash"], ["bash", path, *argv[1:]]
    raise error(errno.ELOOP, path)


def _wasm(path: str) -> Program:
    def run(process: Process) -> int:
        if not process.call.policy.wasm:
            process.call.deny("wasm", path)
            process.complain(f"shoal: {path}: running .wasm files is not allowed (set Policy.wasm)")
            return 126
        return process.kernel.services.guests.run_wasm(process, process.fs.read_bytes(path))

    return run


def refuses(process: Process, name: str, *, builtin: bool = False) -> bool:
    """Whether the policy refuses a command. If so, that is recorded and said."""
    if process.call.permits_command(name, builtin=builtin):
        return False
    field = "deny_commands" if process.kernel.denies(name) else "allow_commands"
    process.complain(f"shoal: {name}: denied by the policy (see Policy.{field})")
    return True


def run_watched(process: Process, name: str, argv: Sequence[str], body: Callable[[], int], *, builtin: bool) -> int:
    """Run a command if the policy allows it, between its two trace events."""
    call = process.call
    if (not builtin or name in process.kernel.denied) and refuses(process, name, builtin=builtin):
        return 126
    trace = call.trace
    if trace is None:
        return body()
    if trace.is_spent:
        call.screened = process.kernel.denied
        return body()
    shown = trace.shown(argv, process.env)
    trace.command("command.start", shown, None, process.pid)
    status = None
    try:
        status = body()
    except (Killed, Stopped) as end:
        status = end.status
        raise
    except BaseException as jump:  # `exit` and `return` leave by an exception, which may carry the status
        status = getattr(jump, "status", 0)
        raise
    finally:
        trace.command("command.exit", shown, status, process.pid)
    return status
