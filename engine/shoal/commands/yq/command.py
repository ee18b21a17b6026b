"""The `yq` command, which is jq for YAML, as Debian's is."""

from collections.abc import Iterator
from typing import Annotated

from shoal.commands.kit import Failure, Operands, Option, Options, UsageError, command, open_source, split_lines
from shoal.kernel import Preloaded, Process
from shoal.kernel.pipes import Collector

_JQ_ARGUMENTS = {
    **dict.fromkeys(("--arg", "--argjson", "--slurpfile", "--rawfile"), 2),
    **dict.fromkeys(("--indent", "-L", "-f", "--from-file"), 1),
}
_JQ_LETTERS = frozenset("acejnrsCMRS")
_JQ_FLAGS = frozenset(
    f"--{name}"
    for name in """args ascii-output color-output compact-output exit-status join-output jsonargs monochrome-output
    null-input raw-input raw-output raw-output0 seq slurp sort-keys stream tab unbuffered""".split()
)
_PASSED = "--jq="
_OTHER_YQ = (
    "this is the yq that wraps jq, not Mike Farah's. Use a jq filter: -r prints bare strings, -y prints YAML, "
    "and -y -i edits in place"
)


class YqOptions(Options):
    output: Annotated[
        str,
        Option("-y", "--yaml-output", "--yml-output", const="plain", help="print YAML, not JSON"),
        Option("-Y", "--yaml-roundtrip", "--yml-roundtrip", const="styled", help="and keep tags and quoting"),
    ] = ""
    grammar: Annotated[str, Option("--yaml-output-grammar-version", "--yml-out-ver", choices=("1.1", "1.2"))] = "1.1"
    width: Annotated[int | None, Option("-w", "--width")] = None
    indentless: Annotated[bool, Option("--indentless-lists", "--indentless")] = False
    in_place: Annotated[bool, Option("-i", "--in-place")] = False
    for_jq: Annotated[list[str] | None, Option("--jq", help="pass this word on to jq")] = None


def _marked_for_jq(words: list[str]) -> list[str]:
    return list(_sorted_words(iter(words)))


def _sorted_words(words: Iterator[str]) -> Iterator[str]:
    for word in words:
        if word == "--":
            yield from (word, *words)
        elif word in _JQ_ARGUMENTS or word in _JQ_FLAGS:
            yield _PASSED + word
            yield from (_PASSED + value for _, value in zip(range(_JQ_ARGUMENTS.get(word, 0)), words, strict=False))
        elif word.startswith(("-o", "-P", "-I", "--output-format", "--inplace", "--prettyPrint")):
            raise UsageError(f"{word}: {_OTHER_YQ}")
        elif word.startswith("-") and word[1:].isalpha() and "w" not in word:
            yield from (f"{_PASSED if letter in _JQ_LETTERS else ''}-{letter}" for letter in word[1:])
        else:
            yield word


@command(
    "yq",
    "Run a jq filter on YAML documents.",
    "[OPTION]... FILTER [FILE]...",
    effect="depends",
    rewrite=_marked_for_jq,
    short="h",
)
def yq(process: Process, operands: Operands, options: YqOptions) -> int:
    """It takes jq's options too. Comments and anchors do not survive -y or -Y."""
    argv = ["jq", *(options.for_jq or ())]
    if operands[:1] in (["e"], ["eval"], ["ea"], ["eval-all"]):
        raise UsageError(f"{operands[0]}: {_OTHER_YQ}")
    if options.output:
        argv = [word for word in argv if word not in ("-C", "--tab")] + ["-c"]
    if "-f" not in argv and "--from-file" not in argv:
        argv += operands[:1] or ["."]
        del operands[:1]
    if "--args" in argv or "--jsonargs" in argv:
        argv, operands = argv + operands, []
    if not options.in_place:
        status, output = _filtered(process, argv, operands or ["-"], options)
        process.stdout.write(output)
        return status
    if not options.output:
        raise Failure(f"-i/--in-place can only be used with -y/-Y: {_OTHER_YQ}")
    if not operands or "-" in operands:
        raise Failure("-i/--in-place can only be used with filename arguments, not on standard input")
    for name in operands:
        status, output = _filtered(process, argv, [name], options)
        if status:
            return status
        process.fs.write_bytes(name, output)
    return 0


def _filtered(process: Process, argv: list[str], names: list[str], options: YqOptions) -> tuple[int, bytes]:
    """jq's status, and the YAML that is still to be written."""
    from shoal.commands.yq import dumping, loading  # the library is slow to load

    data = bytearray()
    for name in names:
        try:
            source = open_source(process, name, "can't open {1}", "can't open {1}")
        except Failure as failure:
            raise Failure(str(failure), 2) from None
        for document in loading.documents(source, with_notes=options.output == "styled"):
            process.afford(3 * (len(data) + len(document)))
            data += document.encode() + b"\n"
        source.stream.close()
    text = Preloaded(bytes(data), process.call)
    data.clear()
    if not options.output:
        return process.run(argv, fds={0: text}), b""
    collector = Collector(process.call)
    status = process.run(argv, fds={0: text, 1: collector})
    answer = collector.collect(process)
    process.reserve(2 * len(answer) + 64 * answer.count(b"\n"))
    lines, old_grammar = split_lines(answer), options.grammar == "1.1"
    return status, dumping.as_yaml(
        process, lines, width=options.width, indentless=options.indentless, old_grammar=old_grammar
    )
