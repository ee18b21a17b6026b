"""Tells whether a wheel that was built for another machine can do without its native files.

Nothing is run or compiled. Its imports are read line by line: a module that imports an extension with no way round
needs it, and so does one that imports that module in turn.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from shoal.commands.packages.unpacking import Members
from shoal.kernel import Process

_MAGIC = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"\0asm", b"!<arch>")
_LONGEST_SOURCE, _LONGEST_LINE = 1 << 21, 400
_LINE = re.compile(
    rb"^([ \t]{0,80}+)(import|from|try|except|else|elif|if|def|async|class|with|raise|finally)\b([^\n#]*+)",
    re.MULTILINE,
)
_DOCSTRING = re.compile(rb'"""(?:[^"]++|"(?!""))*+(?:"""|\Z)')
_OF_PLATFORM = re.compile(r"platform|os\.name|version_info|LINUX|POSIX|WINDOWS|MACOS|BSD")
_NOT_ITS_USE = re.compile(r"(?:^|\.)(?:tests?|testing|conftest|benchmarks?|examples?)(?:[._]|$)")
_MOST_BROKEN = 1 / 3  # of its modules


def native_files(members: Members) -> list[str]:
    return [
        path
        for path, member in members.items()
        if path.endswith((".so", ".pyd", ".dylib")) or (member.data.startswith(_MAGIC) and not path.endswith(".wasm"))
    ]


def needed_file(process: Process, members: Members, native: list[str]) -> str | None:
    """A native file that the rest is of no use without, if there is one."""
    sources = {_module(path): path for path in members if path.endswith(".py")}
    extensions = {_module(path): path for path in native if _is_extension(path)}
    if programs := [path for path in native if ".data/scripts/" in path]:
        return programs[0]
    if native and not extensions:
        return max(native, key=lambda path: len(members[path].data))  # a library or a program, in a wrapper
    # mypyc and Cython leave the source beside what they make of it.
    extensions = {name: path for name, path in extensions.items() if name not in sources and "__mypyc" not in name}
    if not extensions:
        return None
    used = {name: path for name, path in sources.items() if not _NOT_ITS_USE.search(name)}
    graph = _import_graph(process, {name: (path, members[path].data) for name, path in used.items()})
    main = _main_package([*used, *extensions])
    for name, path in extensions.items():
        broken = _needing(process, name, graph.importers)
        is_most = len(broken) - 1 > max(len(used) * _MOST_BROKEN, 2)
        is_public = not any(part.startswith("_") for part in name.split(".")) and not _NOT_ITS_USE.search(name)
        is_only_put_off = name in graph.put_off and ("." not in name or broken.isdisjoint(graph.tried))
        if main in broken or is_most or is_only_put_off or (is_public and broken.isdisjoint(graph.optional)):
            return path
    return None


def _is_extension(path: str) -> bool:
    named = all(part.isidentifier() for part in _module(path).split(".")) or "__mypyc" in path
    is_library = re.fullmatch(r"lib[^.]*+\.so", path.rpartition("/")[2])
    return path.endswith((".so", ".pyd")) and named and not is_library


def _module(path: str) -> str:
    folder, slash, name = path.rpartition("/")
    return f"{folder}{slash}{name.partition('.')[0]}".replace("/", ".").removesuffix(".__init__")


def _main_package(modules: list[str]) -> str:
    sizes: dict[str, int] = defaultdict(int)
    for name in modules:
        sizes[name.partition(".")[0]] += 1
    return max(sizes, key=sizes.__getitem__)


def _needing(process: Process, name: str, importers: dict[str, set[str]]) -> set[str]:
    found, waiting = {name}, [name]
    while waiting:
        process.tick()
        fresh = importers.get(waiting.pop(), set()) - found
        found |= fresh
        waiting += fresh
    return found


class _Graph(NamedTuple):
    """`importers` are the modules that cannot do without each name. Some module can do without an `optional` one:
    it is `tried`, with a way on if it fails, or `put_off` until a function is called, or it depends on a condition.
    """

    importers: dict[str, set[str]]
    optional: set[str]
    tried: set[str]
    put_off: set[str]


def _import_graph(process: Process, sources: dict[str, tuple[str, bytes]]) -> _Graph:
    graph = _Graph(defaultdict(set), set(), set(), set())
    for name, (path, source) in sources.items():
        package = name if path.endswith("/__init__.py") else name.rpartition(".")[0]
        graph.importers[name.rpartition(".")[0]].add(name)
        for line, blocks in _imports(process, source):
            targets, guards = _targets(line, package), {block.keyword for block in blocks if block.is_optional}
            for target in () if guards else targets:
                graph.importers[target].add(name)
            graph.optional.update(targets if guards else ())
            graph.tried.update(targets if guards & {"try", "with"} else ())
            graph.put_off.update(targets if "def" in guards else ())
    return graph


class _Line(NamedTuple):
    indent: int
    keyword: str
    rest: str


class _Block:
    """`is_optional`: the module can be imported though what is in this block fails, or is never run."""

    def __init__(self, line: _Line, attempt: _Block | None) -> None:
        self.indent, self.keyword = line.indent, line.keyword
        self.attempt = attempt  # the `try` that an `except` belongs to
        if line.keyword in ("if", "elif"):
            self.is_optional = not _OF_PLATFORM.search(line.rest)
        else:
            self.is_optional = line.keyword != "with" or "suppress" in line.rest


def _imports(process: Process, source: bytes) -> list[tuple[_Line, list[_Block]]]:
    """Each import, with the blocks that it is in."""
    found: list[tuple[_Line, list[_Block]]] = []
    blocks: list[_Block] = []
    for line in _lines(process, source):
        closed = None
        while blocks and blocks[-1].indent >= line.indent:
            closed = blocks.pop()
        if line.keyword in ("import", "from"):
            process.afford(1000 * len(found))
            found.append((line, blocks.copy()))
        elif line.keyword != "raise":
            blocks.append(_Block(line, (closed.attempt or closed) if closed and line.keyword == "except" else None))
        elif blocks and blocks[-1].attempt:  # the handler only explains the failure
            blocks[-1].attempt.is_optional = False
    return found


def _lines(process: Process, source: bytes) -> Iterator[_Line]:
    source = _DOCSTRING.sub(b"", source[:_LONGEST_SOURCE])
    for match in _LINE.finditer(source):
        process.tick()
        rest = match[3][:_LONGEST_LINE]
        if match[2] == b"from" and b"(" in rest:
            rest = source[match.start(3) : match.start(3) + _LONGEST_LINE].partition(b")")[0]
        yield _Line(len(match[1]), match[2].decode(), rest.decode("ascii", "replace"))


def _targets(line: _Line, package: str) -> list[str]:
    origin, _, names = line.rest.partition(" import") if line.keyword == "from" else ("", "", line.rest)
    listed = [words[0] for part in names.replace("(", " ").split(",") if (words := part.split())]
    if not (origin := origin.strip()):
        return listed
    if level := len(origin) - len(origin.lstrip(".")):
        above = package.split(".")
        origin = ".".join(filter(None, [*above[: max(len(above) - level + 1, 0)], origin[level:]]))
    return [origin, *(f"{origin}.{name}" for name in listed)]
