"""`cd`, `pwd` and the directory stack."""

from __future__ import annotations

import posixpath

from shoal.commands.posix.conditions import parse_integer
from shoal.shell.builtins.arguments import last_of, parse_options
from shoal.shell.control import BuiltinError, BuiltinMisuse
from shoal.shell.interpreter import Shell
from shoal.shell.variables.assigning import assign
from shoal.shell.variables.reading import get, search_folders
from shoal.text.quoting import printable


def _is_physical(shell: Shell, options: dict[str, str]) -> bool:
    choice = last_of(options, "LP")
    return choice == "P" if choice else "physical" in shell.options


def _logical(shell: Shell, path: str) -> str | None:
    """The absolute path with `..` taken textually, or None if it leads through something that is no folder."""
    names = [] if path.startswith("/") else list(filter(None, shell.cwd.split("/")))
    has_descended = False  # The way up from the working folder is trusted, since that may have been removed.
    for name in path.split("/"):
        if name == "..":
            if has_descended and not shell.process.fs.is_dir("/" + "/".join(names)):
                return None
            del names[-1:]
        elif name not in ("", "."):
            names.append(name)
            has_descended = True
    return ("//" if path.startswith("//") and not path.startswith("///") else "/") + "/".join(names)


def _change(shell: Shell, path: str, physical: bool) -> None:
    files = shell.process.fs
    logical = None if physical or len(path) > 4096 else _logical(shell, path)
    if logical is None or not files.is_dir(logical):
        logical = None
    try:
        files.chdir(logical or path)
        shell.cwd = logical or shell.process.cwd
    except OSError as problem:
        raise BuiltinError(f"{printable(path)}: {problem.strerror}") from None
    assign(shell, "OLDPWD", get(shell, "PWD") or "")
    assign(shell, "PWD", shell.cwd)


def _go(shell: Shell, target: str, physical: bool) -> None:
    """Change folder, by way of `-`, CDPATH or `cdable_vars` if they apply, and then say where to."""
    announces = target == "-"
    if announces:
        previous = get(shell, "OLDPWD")
        if previous is None:
            raise BuiltinError("OLDPWD not set")
        target = previous
    elif not target.startswith("/") and target.partition("/")[0] not in (".", "..", ""):
        files = shell.process.fs
        for folder in search_folders(shell, "CDPATH") if get(shell, "CDPATH") else ():
            shell.process.tick()
            if files.is_dir(posixpath.join(folder, target)):
                target, announces = posixpath.join(folder, target), bool(folder)
                break
        if "cdable_vars" in shell.options and not files.is_dir(target) and (named := get(shell, target)):
            target, announces = named, True
    _change(shell, target or ".", physical)
    if announces:
        shell.write(shell.cwd + "\n")


def cd(shell: Shell, argv: list[str]) -> int:
    options, operands = parse_options(argv, "LPe")
    if len(operands) > 1:
        raise BuiltinError("too many arguments")
    target = operands[0] if operands else get(shell, "HOME")
    if target is None:
        raise BuiltinError("HOME not set")
    _go(shell, target, _is_physical(shell, options))
    return 0


def pwd(shell: Shell, argv: list[str]) -> int:
    path = shell.cwd
    if _is_physical(shell, parse_options(argv, "LP")[0]):
        try:
            path = shell.process.cwd
        except OSError as problem:
            raise BuiltinError(f"error retrieving current directory: getcwd: {problem.strerror}") from None
        if "posix" in shell.options:
            shell.cwd = path
            assign(shell, "PWD", path)
    shell.write(path + "\n")
    return 0


def _stack(shell: Shell) -> list[str]:
    return [shell.cwd, *shell.settings.directories]


def _keep(shell: Shell, directories: list[str]) -> None:
    shell.variables.charge(sum(map(len, directories)) - sum(map(len, shell.settings.directories)))
    shell.settings = shell.settings._replace(directories=tuple(directories))


def _place(shell: Shell, word: str) -> int:
    """Where `+N` or `-N` is in the stack."""
    number = parse_integer(word[1:]) if word[1:2].isdigit() else None
    if number is None:
        raise BuiltinMisuse(word if word == "--help" else f"{word}: invalid number")
    size = len(shell.settings.directories) + 1
    if number >= size:
        raise BuiltinError("directory stack empty" if size == 1 else f"{word}: directory stack index out of range")
    return number if word[0] == "+" else size - 1 - number


def dirs(shell: Shell, argv: list[str]) -> int:
    from shoal.shell.expansion.prompts import abbreviate_home

    flags = set()
    entries = list(enumerate(_stack(shell)))
    shown = entries
    for word in argv[1:]:
        if word in ("-c", "-l", "-p", "-v"):
            flags.add(word)
        elif word == "--":
            break
        elif word.startswith(("+", "-")):
            shown = [entries[_place(shell, word)]]
        else:
            raise BuiltinMisuse(f"{word}: invalid option")
    if "-c" in flags:
        _keep(shell, [])
        return 0
    paths = [(place, path if "-l" in flags else abbreviate_home(shell, path)) for place, path in shown]
    cells = [f"{place:2}  {path}" if "-v" in flags else path for place, path in paths]
    shell.write(("\n" if flags & {"-p", "-v"} else " ").join(cells) + "\n")
    return 0


def _stack_arguments(shell: Shell, argv: list[str]) -> tuple[bool, int | None, list[str]]:
    """Whether `-n` was given, the place that `+N` or `-N` names, and the operands."""
    stays, place = False, None
    for position, word in enumerate(argv[1:], 1):
        if word == "-n":
            stays = True
        elif word in ("-", "--") or not word.startswith(("+", "-")):
            return stays, place, argv[position + (word == "--") :]
        else:
            place = _place(shell, word)
    return stays, place, []


def pushd(shell: Shell, argv: list[str]) -> int:
    stays, place, operands = _stack_arguments(shell, argv)
    stack = _stack(shell)
    if len(operands) > 1:
        raise BuiltinError("too many arguments")
    if place is not None:
        stack = stack[place:] + stack[:place]
    elif operands:
        stack.insert(stays, operands[0])
    elif len(stack) < 2:
        raise BuiltinError("no other directory")
    else:
        stack[:2] = stack[1], stack[0]
    if not stays:
        _go(shell, stack[0], "physical" in shell.options)
    _keep(shell, stack[1:])
    return dirs(shell, ["dirs"])


def popd(shell: Shell, argv: list[str]) -> int:
    stays, place, operands = _stack_arguments(shell, argv)
    if operands and argv[1] != "--":
        raise BuiltinMisuse(f"{operands[0]}: invalid argument")
    stack = _stack(shell)
    if len(stack) < 2:
        raise BuiltinError("directory stack empty")
    del stack[place or stays]
    if not place and not stays:
        _change(shell, stack[0], "physical" in shell.options)
    _keep(shell, stack[1:])
    return dirs(shell, ["dirs"])
