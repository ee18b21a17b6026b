"""The tools for objects and archives, which are LLVM's own."""

from itertools import pairwise
from stat import S_IMODE

from shoal.commands.cc import llvm
from shoal.commands.declaration import Effect
from shoal.commands.kit import Operands, command
from shoal.kernel import Process

_TOOLS: tuple[tuple[str, str, Effect], ...] = (
    ("ar", "Create, list and unpack static libraries.", "changes"),
    ("ranlib", "Index a static library.", "writes"),
    ("ld", "Link WebAssembly objects, as wasm-ld does. For a program that runs here, link with gcc.", "changes"),
    ("nm", "List the symbols of objects and programs.", "reads"),
    ("strip", "Remove symbols from objects and programs.", "changes"),
    ("size", "List the sizes of the sections of objects and programs.", "reads"),
    ("objdump", "Show and disassemble objects and programs.", "reads"),
    ("c++filt", "Demangle C++ symbols.", "reads"),
)
_OWN_NAMES = {"ld": "wasm-ld"}


def _strip(process: Process, words: list[str]) -> int:
    """It replaces each file with a new one, and WASI has no modes."""
    files = process.fs
    output = next((following for word, following in pairwise(words) if word == "-o"), None)
    modes = {word: found.mode for word in words if word != output and (found := files.probe(word)) and found.is_file}
    status = llvm.run(process, ["strip", *words])
    for path, mode in modes.items():
        if (made := files.probe(output or path)) and made.is_file and made.mode != mode:
            files.chmod(output or path, S_IMODE(mode))
    return status


def _as_gnu_ld(words: list[str]) -> list[str]:
    """libtool asks only a GNU-compatible ld whether it can make shared libraries, and assumes that any other can."""
    return ["--version"] if words == ["-v"] else words


def _declare(name: str, summary: str, effect: Effect) -> None:
    def tool(process: Process, words: Operands) -> int:
        """It needs the cc pack. It is LLVM's, which follows GNU's options, and lists them for -h or `--help --help`."""
        llvm.require_pack(process)
        return _strip(process, words) if name == "strip" else llvm.run(process, [_OWN_NAMES.get(name, name), *words])

    command(name, summary, effect=effect, raw=True, rewrite=_as_gnu_ld if name == "ld" else None)(tool)


for _tool in _TOOLS:
    _declare(*_tool)
