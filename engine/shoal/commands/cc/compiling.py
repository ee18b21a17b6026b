"""Compiles one source. clang needs no other program for that, so it runs as it is, with flags that make it like gcc."""

from collections.abc import Iterator, Sequence

from shoal.commands.cc import llvm
from shoal.commands.cc.arguments import Source
from shoal.commands.cc.prefixes import prefix_of
from shoal.kernel import Process

# The pack's libraries were built with the same.
_TARGET = f"""--target=wasm32-unknown-unknown -matomics -mbulk-memory -mexception-handling
    -mllvm -wasm-enable-sjlj -mllvm -wasm-use-legacy-eh=false
    --sysroot={llvm.ROOT} -resource-dir={llvm.ROOT}/clang""".split()
_MANNERS = """--no-default-config -fintegrated-cc1 -Qunused-arguments -fno-crash-diagnostics
    -D__linux__ -D__linux -D__unix__ -D__unix""".split()
_CLANG = ["clang", *_TARGET, *_MANNERS]
_LOWEST_SPARE_FD = 10
# gcc 12 only warns of these.
_FORGIVEN = """implicit-function-declaration implicit-int int-conversion incompatible-pointer-types
    incompatible-function-pointer-types return-mismatch""".split()


def _defaults(language: str, flags: Sequence[str]) -> Iterator[str]:
    if language.startswith("c++"):
        yield from ("-D_GNU_SOURCE", "-Wno-error=c++11-narrowing")
        if "-fno-exceptions" not in flags:
            yield "-fwasm-exceptions"
    elif not {"-Werror", "-pedantic-errors"} & set(flags):
        yield from (f"-Wno-error={warning}" for warning in _FORGIVEN)
    # Address 0 is ordinary memory, so only a check can make it fault. That would slow an optimised program.
    if next((flag for flag in reversed(flags) if flag.startswith("-O")), "-O0") in ("-O0", "-Og"):
        yield "-fsanitize=null"


def _closing(flags: Sequence[str]) -> Iterator[str]:
    """What must come after the user's own flags."""
    yield from ("-Wno-error=unknown-warning-option", "-Wno-error=ignored-optimization-argument")
    if "-nostdinc" not in flags:
        yield from ("-isystem", "/usr/local/include", "-idirafter", "/usr/include")
    if any(flag.startswith("-fsanitize=") for flag in flags):
        yield "-fno-sanitize=function,vptr"


def _command(source: Source, flags: Sequence[str]) -> list[str]:
    language = ["-x", source.language] if source.language else []
    return [*_CLANG, *_defaults(source.language, flags), *flags, *_closing(flags), *language, source.path]


def compile_source(process: Process, source: Source, flags: Sequence[str]) -> int:
    if source.language == "c++" and (prefix := prefix_of(process, source.path, flags)):
        text, bearing = prefix
        making = _command(Source("-", "c++-header"), [*bearing, "-fpch-instantiate-templates", "-o", "-"])
        if header := llvm.precompiled(process, making, text):
            fd = process.free_fd(_LOWEST_SPARE_FD)
            return llvm.run(process, _command(source, [*flags, "-include-pch", f"/dev/fd/{fd}"]), {fd: header})
    return llvm.run(process, _command(source, flags))


def ask(process: Process, flags: Sequence[str]) -> int:
    return llvm.run(process, [*_CLANG, *flags])
