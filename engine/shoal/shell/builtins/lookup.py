"""The builtins that say what a name would run, or that run it in another way."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from shoal.kernel.system import PATH
from shoal.shell import builtins, dispatch
from shoal.shell.builtins.arguments import last_of, parse_options
from shoal.shell.control import BuiltinError, ExitShell
from shoal.shell.interpreter import NO_TRAPS, Shell
from shoal.shell.variables.arrays import hash_order
from shoal.shell.variables.reading import get, search_folders

KEYWORDS = "if then else elif fi case esac for select while until do done in function time { } ! [[ ]] coproc".split()


def _is_executable(shell: Shell, path: str) -> bool:
    inode = shell.process.fs.probe(path)
    return inode is not None and not inode.is_dir and inode.permits(shell.process.user, 1)


def _files(shell: Shell, name: str, every: bool, search_path: str | None = None) -> Iterator[str]:
    paths: Iterable[str]
    if "/" in name:
        paths = [name]
    elif every:
        paths = (f"{folder.rstrip('/') if folder else '.'}/{name}" for folder in search_folders(shell, "PATH"))
    else:
        yield from filter(None, [dispatch.locate(shell, name, search_path)])
        return
    for path in paths:
        shell.process.tick()
        if _is_executable(shell, path):
            yield path


def _meanings(
    shell: Shell, name: str, every: bool, functions: bool = True, search_path: str | None = None
) -> Iterator[tuple[str, str, str]]:
    """Each thing that `name` can be, in the order of precedence: its kind, its short form and its description."""
    if name in shell.aliases and "expand_aliases" in shell.options:
        from shoal.shell.builtins.aliases import alias_text

        yield "alias", alias_text(shell, name)[:-1], f"aliased to `{shell.aliases[name]}'"
    if name in KEYWORDS:
        yield "keyword", name, "a shell keyword"
    if functions and name in shell.functions:
        yield "function", name, "a function\n" + shell.functions[name].text()
    if name in builtins.MODULES and name not in shell.settings.disabled:
        is_special = name in builtins.SPECIAL and "posix" in shell.options
        yield "builtin", name, f"a {'special ' if is_special else ''}shell builtin"
    for path in _files(shell, name, every, search_path):
        yield "file", path, f"hashed ({path})" if name in shell.hashed and not every else path


def type_(shell: Shell, argv: list[str]) -> int:
    options, names = parse_options(argv, "afptP")
    form, every = last_of(options, "ptP"), "a" in options
    status = 0
    for name in names:
        shell.process.tick()
        if "P" in options:
            meanings = [("file", path, path) for path in _files(shell, name, every)]
        else:
            meanings = list(_meanings(shell, name, every, "f" not in options))
        for kind, short, description in meanings if every else meanings[:1]:
            if form in ("", "t"):
                shell.write(f"{kind}\n" if form else f"{name} is {description}\n")
            elif kind == "file":
                shell.write(short + "\n")
        if not meanings:
            status = 1
            if not form:
                shell.complain(f"type: {name}: not found")
    return status


def command(shell: Shell, argv: list[str]) -> int:
    options, words = parse_options(argv, "pvV")
    search_path = PATH if "p" in options else None
    form = last_of(options, "vV")
    if not words:
        return 0
    if not form:
        shell.spend(8 * len(words))
        return shell.deeper(lambda shell: dispatch.invoke(shell, words, functions=False, search_path=search_path))
    status = 1
    for name in words:
        shell.process.tick()
        meaning = next(_meanings(shell, name, False, True, search_path), None)
        if meaning is not None:
            shell.write(f"{name} is {meaning[2]}\n" if form == "V" else meaning[1] + "\n")
            status = 0
        elif form == "V":
            shell.complain(f"command: {name}: not found")
    return status


def builtin(shell: Shell, argv: list[str]) -> int:
    words = parse_options(argv, "")[1]
    if words and dispatch.find_builtin(shell, words[0]) is None:
        raise BuiltinError(f"{words[0]}: not a shell builtin")
    shell.spend(8 * len(words))
    return shell.deeper(lambda shell: dispatch.invoke(shell, words, functions=False)) if words else 0


def exec_(shell: Shell, argv: list[str]) -> int:
    options, words = parse_options(argv, "cla:")
    if not words:
        return 0
    path = dispatch.locate(shell, words[0])
    name = ("-" if "l" in options else "") + options.get("a", words[0])
    if path is None:
        shell.complain(f"exec: {words[0]}: not found")
        status = 127
    else:
        try:
            status = shell.process.exec(
                [name, *words[1:]], {} if "c" in options else shell.variables.environment(), path=path
            )
        except OSError as problem:
            status = dispatch.report_start_failure(shell, path, problem)
        else:
            shell.traps = NO_TRAPS  # The shell is gone, and its EXIT trap with it.
            raise ExitShell(status)
    if "execfail" in shell.options and not shell.subshells:
        return status
    raise ExitShell(status)


def hash_(shell: Shell, argv: list[str]) -> int:
    options, names = parse_options(argv, "dlp:rt")
    if "hashall" not in shell.options:
        raise BuiltinError("hashing disabled")
    if not names and ("d" in options or "t" in options):
        raise BuiltinError(f"-{last_of(options, 'dt')}: option requires an argument")
    if "r" in options:
        shell.hashed = {}
    elif not names:
        _list_hashed(shell, "l" in options)
    status = 0
    for name in names:
        shell.process.tick()
        if not _hash_one(shell, name, options, len(names) > 1):
            shell.complain(f"hash: {name}: not found")
            status = 1
    return status


def _list_hashed(shell: Shell, reusable: bool) -> None:
    if not reusable:
        shell.write("hits\tcommand\n" if shell.hashed else "hash: hash table empty\n")
    for name in hash_order(shell.hashed, 256, shell.process.tick):
        path, hits = shell.hashed[name]
        shell.write(f"builtin hash -p {path} {name}\n" if reusable else f"{hits:4}\t{path}\n")


def _hash_one(shell: Shell, name: str, options: dict[str, str], labelled: bool) -> bool:
    others = {other: entry for other, entry in shell.hashed.items() if other != name}
    if "t" in options or "d" in options:
        if name not in shell.hashed:
            return False
        path = shell.hashed[name][0]
        if "d" in options:
            shell.hashed = others
        else:
            shell.write(f"builtin hash -p {path} {name}\n" if "l" in options else f"{name}\t" * labelled + path + "\n")
        return True
    if "/" in name or ("p" not in options and (name in shell.functions or name in builtins.MODULES)):
        return True
    found = options.get("p") or shell.process.which(name, get(shell, "PATH") or ".")
    if found is not None:
        shell.process.reserve(len(name) + len(found) + 200)
        shell.hashed = {**others, name: (found, 0)}
    return found is not None


def enable(shell: Shell, argv: list[str]) -> int:
    options, names = parse_options(argv, "adnpsf:")
    if "f" in options or "d" in options:
        raise BuiltinError("dynamic loading not available", 2)
    disabled = set(shell.settings.disabled)
    status = 0
    for name in [] if names else sorted(builtins.SPECIAL if "s" in options else builtins.MODULES):
        if "a" in options or (name in disabled) == ("n" in options):
            shell.write(f"enable {'-n ' if name in disabled else ''}{name}\n")
    for name in names:
        if name not in builtins.MODULES:
            shell.complain(f"enable: {name}: not a shell builtin")
            status = 1
        else:
            (disabled.add if "n" in options else disabled.discard)(name)
    shell.settings = shell.settings._replace(disabled=frozenset(disabled))
    shell.review()
    return status
