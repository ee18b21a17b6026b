"""gcc and its other names: compile each source, and then link."""

import posixpath

from shoal.commands.cc import compiling, linking, llvm
from shoal.commands.cc.arguments import Arguments, Source, parse
from shoal.commands.cc.scratch import remove_unfinished, scratch_folder
from shoal.commands.kit import Failure, Operands, base_name, command, curly
from shoal.kernel import Process

_USAGE = "[OPTION]... FILE..."
_QUESTIONS = ("--version", "-dump", "-print-", "--print-", "--help")


def _version_is_clangs(words: list[str]) -> list[str]:
    """Alone, it would be answered by the kit."""
    return words * 2 if words == ["--version"] else words


@command("gcc cc clang", "Compile C to WebAssembly.", _USAGE, effect="interprets", raw=True, rewrite=_version_is_clangs)
def gcc(process: Process, words: Operands) -> int:
    """It needs the cc pack. It is clang, and takes gcc's everyday options: -o -c -E -S -O -g -W -std -I -D -L -l -M.
    Programs are 32-bit and static, and run under Policy.wasm. `gcc --help -v` lists all of clang's options.
    """
    return _drive(process, words, cxx=False)


@command(
    "g++ c++ clang++", "Compile C++ to WebAssembly.", _USAGE, effect="interprets", raw=True, rewrite=_version_is_clangs
)
def gxx(process: Process, words: Operands) -> int:
    """As gcc, with the C++ library."""
    return _drive(process, words, cxx=True)


@command(
    "cpp", "Run the C preprocessor.", "[OPTION]... [FILE]", effect="interprets", raw=True, rewrite=_version_is_clangs
)
def cpp(process: Process, words: Operands) -> int:
    """As gcc -E, for a file of any name or for standard input."""
    llvm.require_pack(process)
    arguments = parse(process, ["-E", "-x", "c", *words], cxx=False)
    source, *rest = arguments.sources or [Source("-", "c")]
    output = rest[0].path if rest else arguments.output
    return compiling.compile_source(process, source, [*arguments.flags, *(["-o", output] if output else [])])


def _drive(process: Process, words: list[str], *, cxx: bool) -> int:
    llvm.require_pack(process)
    arguments = parse(process, words, cxx)
    if any(flag.startswith(_QUESTIONS) for flag in arguments.flags) or (
        arguments.flags == ["-v"] and not arguments.link
    ):
        return compiling.ask(process, arguments.flags)
    paths = [*(source.path for source in arguments.sources), *arguments.objects]
    if not paths:
        raise Failure("fatal error: no input files\ncompilation terminated.")
    for path in paths:
        if path != "-" and not process.fs.exists(path):
            raise Failure(f"error: {path}: No such file or directory")
        if (
            arguments.output
            and path != "-"
            and process.fs.probe(path) is process.fs.probe(arguments.output)
            and process.fs.stat(path).is_file
        ):
            raise Failure(f"fatal error: input file {curly(path)} is the same as output file")
    return _build(process, arguments) if arguments.links else _compile_only(process, arguments)


def _compile_only(process: Process, arguments: Arguments) -> int:
    if arguments.output and len(arguments.sources) > 1:
        raise Failure("fatal error: cannot specify ‘-o’ with ‘-c’, ‘-S’ or ‘-E’ with multiple files")
    for path in arguments.objects:
        process.complain(f"{process.argv[0]}: warning: {path}: linker input file unused because linking not done")
    flags = [*arguments.flags, *(["-o", arguments.output] if arguments.output else [])]
    statuses = [0]
    for source in arguments.sources:
        status = None
        try:
            statuses.append(status := compiling.compile_source(process, source, flags))
        finally:
            if status not in (0, 1):
                remove_unfinished(process, arguments.output or base_name(source.path))
    return max(statuses)


def _build(process: Process, arguments: Arguments) -> int:
    output, flags = arguments.output or "a.out", [*arguments.flags, "-c"]
    if {"-MD", "-MMD"} & set(flags):
        flags += [] if "-MF" in flags else ["-MF", f"{posixpath.splitext(output)[0]}.d"]
        flags += [] if {"-MT", "-MQ"} & set(flags) else ["-MQ", output]
    scratch = scratch_folder(process, output)
    sources = [source for source in arguments.sources if not source.language.endswith("header")]
    arguments.link = [each for each in arguments.link if not isinstance(each, Source) or each in sources]
    objects = {source: f"{scratch}/{number}.o" for number, source in enumerate(sources)}
    statuses = [compiling.compile_source(process, source, [*flags, "-o", path]) for source, path in objects.items()]
    return max(statuses, default=0) or linking.link(process, arguments, objects, f"{scratch}/linked")
