"""Runs a command by name: a function, a builtin or a program."""

from __future__ import annotations

import errno
from collections.abc import Mapping

from shoal.kernel.programs import candidates_of, is_stock
from shoal.kernel.system import PATH, USERS_PATH
from shoal.shell import builtins, subshells
from shoal.shell.builtins import Builtin
from shoal.shell.control import AssignmentAbort, BuiltinError, BuiltinMisuse, ExitShell
from shoal.shell.functions import call_function
from shoal.shell.interpreter import Shell
from shoal.shell.variables.reading import get

_MOST_HASHED = 256


def find_builtin(shell: Shell, name: str) -> Builtin | None:
    return builtins.load(name) if name in builtins.MODULES and name not in shell.settings.disabled else None


def invoke(shell: Shell, argv: list[str], *, functions: bool = True, search_path: str | None = None) -> int:
    name = argv[0]
    if functions and name in shell.functions and not (name in builtins.SPECIAL and "posix" in shell.options):
        return call_function(shell, shell.functions[name], argv)
    builtin = find_builtin(shell, name)
    if builtin is None:
        return run_program(shell, argv, search_path)
    if name in shell.call.screened:
        return shell.process.run_builtin(argv, lambda: run_builtin(shell, builtin, argv, functions))
    return run_builtin(shell, builtin, argv, functions)


def run_builtin(shell: Shell, builtin: Builtin, argv: list[str], direct: bool = True) -> int:
    try:
        return builtin(shell, argv)
    except (BuiltinError, AssignmentAbort, OSError) as problem:
        status = report(shell, argv, problem)
    is_fatal = status == 2 or argv[0] in (".", "source", "readonly", "export")
    if direct and is_fatal and not shell.tested and "posix" in shell.options and argv[0] in builtins.SPECIAL:
        raise ExitShell(status)
    return status


def report(shell: Shell, argv: list[str], problem: BuiltinError | AssignmentAbort | OSError) -> int:
    """Say what ended a builtin, and give its status."""
    name = argv[0]
    if isinstance(problem, OSError):
        shell.complain(f"{name}: {problem.filename or 'write error'}: {problem.strerror}")
        return 1
    if isinstance(problem, BuiltinMisuse):
        from shoal.shell.builtins.topics import help_text, synopsis

        if problem.message == "--help":
            shell.write(help_text(name))
            return 2
        if problem.message:
            shell.complain(f"{name}: {problem.message}")
        shell.process.complain(f"{name}: usage: {synopsis(name)}")
    elif isinstance(problem, BuiltinError):
        shell.complain(f"{name}: {problem.message}")
    return problem.status


def locate(shell: Shell, name: str, search_path: str | None = None) -> str | None:
    """The file that `name` would run. Failing an executable one, any file of that name, as in bash."""
    if "/" in name:
        return name
    if search_path is None:
        hashed = shell.hashed.get(name)
        if hashed is not None and ("checkhash" not in shell.options or shell.process.fs.exists(hashed[0])):
            return hashed[0]
        search_path = get(shell, "PATH") or "."
    found = shell.process.which(name, search_path)
    if found is not None or is_stock(shell.process, name, search_path) or not name or "posix" in shell.options:
        return found
    paths = candidates_of(name, search_path)
    return next((path for path in paths if (inode := shell.process.fs.probe(path)) and inode.is_file), None)


def environment_for_own(shell: Shell, name: str) -> Mapping[str, str] | None:
    """The environment to run `name` in, if it plainly means one of the kernel's own programs."""
    env = shell.variables.environment()
    kernel = shell.process.kernel
    is_own = name in kernel.programs and name not in shell.functions and kernel.filesystem.stock
    hashed = shell.hashed.get(name)
    is_usual = env.get("PATH") in (USERS_PATH, PATH) and env["PATH"] == get(shell, "PATH")
    if is_own and is_usual and (hashed is None or hashed[0] == "/usr/bin/" + name):
        return env
    return None


def run_program(shell: Shell, argv: list[str], search_path: str | None = None) -> int:
    name = argv[0]
    process = shell.process
    env = shell.variables.environment()
    path = locate(shell, name, search_path)
    if path is None:
        return _not_found(shell, argv)
    if (size := sum(map(len, argv))) > 1 << 16:
        process.afford(size)
    # The kernel knows its own programs without a look at their files.
    known = path.startswith("/usr/bin/") and path[9:] == name and is_stock(process, name, env.get("PATH", ""))
    try:
        if shell.is_last(shell.current):
            return process.exec(argv, env, path=None if known else path)
        if path is not name and search_path is None and "hashall" in shell.options:
            hits = shell.hashed[name][1] if name in shell.hashed else 0
            shell.hashed = {**(shell.hashed if len(shell.hashed) < _MOST_HASHED else {}), name: (path, hits + 1)}
        return process.run(argv, env=env, path=None if known else path, counted=True)
    except OSError as error:
        return report_start_failure(shell, path, error)


def report_start_failure(shell: Shell, path: str, error: OSError) -> int:
    reason = error.strerror
    if error.errno == errno.ENOEXEC:
        reason = "cannot execute binary file: Exec format error"
    elif error.errno == errno.ENOENT and shell.process.fs.exists(path):
        reason = "cannot execute: required file not found"
    elif error.filename not in (None, path):
        reason = f"{error.filename}: bad interpreter: {reason}"
    shell.complain(f"{path}: {reason}")
    return 127 if error.errno == errno.ENOENT else 126


def _not_found(shell: Shell, argv: list[str]) -> int:
    name = argv[0]
    handler = shell.functions.get("command_not_found_handle")
    if handler is not None:
        child = shell.fork(shell.process.fork())
        return subshells.perform(child, lambda child: call_function(child, handler, [handler.definition.name, *argv]))
    from shoal.text.quoting import printable

    shell.complain(f"{printable(name)}: {'command not found' if get(shell, 'PATH') else 'No such file or directory'}")
    return 127
