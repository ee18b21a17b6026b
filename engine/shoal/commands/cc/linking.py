"""Links a program with wasm-ld, and words its errors as GNU ld does, which is what scripts look for."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from shoal.commands.cc import llvm
from shoal.commands.cc.arguments import Arguments, Source
from shoal.commands.kit import Failure, decode, reason, tell
from shoal.kernel import Process
from shoal.kernel.pipes import Collector

_LIBRARIES = f"{llvm.ROOT}/lib"
# The stack is first, so that running off its end is a fault. A function's address must not be 1, which is SIG_IGN.
_LAYOUT = ["--entry=__start", "--table-base=4", "--stack-first", "-z", f"stack-size={8 << 20}"]
_LAYOUT += ["--shared-memory", f"--max-memory={1 << 32}"]
# libc and libc++ hold all of these.
_BUILT_IN = frozenset(
    f"-l{name}" for name in "m pthread dl rt util crypt resolv gcc gcc_s atomic stdc++fs c++abi".split()
)
# These are about shared libraries, or about the order of archives, which does not matter to wasm-ld.
_MOOT = re.compile(
    r"-E|-[()]|--?(?:export-dynamic|(?:no-)?as-needed|(?:start|end)-group|no-undefined|(?:en|dis)able-new-dtags"
    r"|(?:rpath|rpath-link|hash-style)=.*|Bsymbolic.*)"
)
_MOOT_KEYWORDS = frozenset("relro now lazy noexecstack defs origin".split())
_REWORDINGS = (
    (r"undefined symbol: (.*)", r"undefined reference to `\1'"),
    (r"duplicate symbol: (.*)", r"multiple definition of `\1'"),
    (r"unable to find library (.*)", r"cannot find \1: No such file or directory"),
    (r"(?m)^wasm-ld: (?:error: )?", "ld: "),
)
_VOID_MAIN = re.compile(r"signature mismatch: main\n(?:.*\n)?>>> defined as \(\) -> void")
_MOST_MESSAGE_BYTES = 1 << 16


def _for_wasm_ld(words: Iterable[str]) -> Iterator[str]:
    rest = iter(words)
    for word in rest:
        if word in ("-rpath", "--rpath", "-rpath-link", "-R"):
            next(rest, None)
        elif word == "-z":
            keyword = next(rest, "")
            yield from () if keyword in _MOOT_KEYWORDS else (word, keyword)
        elif word not in _BUILT_IN and not _MOOT.fullmatch(word):
            yield "-lc++" if word == "-lstdc++" else word


def _command(process: Process, arguments: Arguments, objects: Mapping[Source, str]) -> list[str]:
    words = [*_LAYOUT, *_for_wasm_ld(objects[each] if isinstance(each, Source) else each for each in arguments.link)]
    folders = [*filter(None, process.env.get("LIBRARY_PATH", "").split(":")), _LIBRARIES, "/usr/local/lib", "/usr/lib"]
    words += [f"-L{folder}" for folder in folders]
    if not arguments.switches & {"-nostdlib", "-nodefaultlibs"}:
        words += [*(["-lc++"] if arguments.cxx else []), "-lc", "-lcompiler-rt"]
    if "-lc++" in words:
        words.append("--undefined=__catch_all")
    return [*words, "--strip-all"] if "-s" in arguments.switches else words


def _run(process: Process, words: list[str]) -> tuple[int, str]:
    messages = Collector(process.call)
    status = llvm.run(process, ["wasm-ld", *words], {2: messages})
    return status, decode(messages.collect(process)[:_MOST_MESSAGE_BYTES])


def _install(process: Process, linked: str, output: str) -> None:
    """WASI has no modes, so wasm-ld could not make it executable."""
    files = process.fs
    process.afford(files.stat(linked).size)
    try:
        module = files.read_bytes(linked)
        if (old := files.probe(output, follow=False)) and old.is_file:
            with suppress(PermissionError):
                files.unlink(output)
        files.write_bytes(output, module, 0o777)
    except OSError as problem:
        raise Failure(f"error: cannot open output file {output}: {reason(problem)}") from None


def link(process: Process, arguments: Arguments, objects: Mapping[Source, str], scratch: str) -> int:
    words = [*_command(process, arguments, objects), "-o", scratch]
    status, messages = _run(process, words)
    if _VOID_MAIN.search(messages):
        status, messages = _run(process, [f"{_LIBRARIES}/void_main.o", *words])
    for source, path in objects.items():
        messages = messages.replace(path, source.path)
    for pattern, wording in _REWORDINGS:
        messages = re.sub(pattern, wording, messages)
    tell(process, messages)
    if status:
        raise Failure(f"error: ld returned {status} exit status")
    if process.fs.exists(scratch):  # not after --version
        _install(process, scratch, arguments.output or "a.out")
    return 0
