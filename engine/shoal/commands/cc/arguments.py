"""Sorts gcc's command line into inputs, flags for the compiler and flags for the linker."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from shoal.commands.kit import Failure, curly, decode, open_source
from shoal.kernel import Process

_WITH_VALUE = frozenset(
    """-o -x -I -D -U -L -l -u -z -e -T -include -imacros -isystem -iquote -idirafter -isysroot -iprefix -iwithprefix
    -MF -MT -MQ -Xlinker -Xclang -Xpreprocessor -Xassembler -mllvm --param -include-pch""".split()
)
_NO_LINKING = frozenset("-c -S -E -M -MM -fsyntax-only -###".split())
_OF_THE_LINK = frozenset("-nostdlib -nodefaultlibs -nostartfiles -s".split())
# Every program is static and runs anywhere, the stack's return addresses are out of its reach, and it is optimised as
# a whole when it is first run. So what these ask for is so already.
_ALREADY_SO = re.compile(
    r"-(?:f(?:no-)?(?:PIC|pic|PIE|pie|plt|semantic-interposition|lto(?:=\w+)?|stack-protector(?:-\w+)?|stack-clash-protection"
    r"|cf-protection(?:=\w+)?)|(?:no-)?pie|static(?:-pie|-libgcc|-libstdc\+\+)?|rdynamic|m32|m(?:arch|tune)=(?:native|generic))"
)
_REFUSED = {
    r"-shared|-dynamiclib": "there are no shared libraries here; make a static one with ar",
    r"-m64|-march=.*|-m(?:sse|ssse|avx|bmi|fma|popcnt|aes|fpmath).*": "programs are 32-bit WebAssembly",
    r"-fsanitize=(?:.*,)?(?:address|thread|memory|leak)(?:,.*)?": "the one sanitizer here is -fsanitize=undefined",
    r"-p|-pg|--coverage|-fprofile-(?:arcs|generate.*|instr-generate.*)|-ftest-coverage": "there is no profiler",
    r"-fopenmp(?:=.*)?": "there is no OpenMP library; use threads",
}
_LANGUAGES = {
    ".c": "c",
    ".i": "cpp-output",
    ".h": "c-header",
    ".s": "assembler",
    ".S": "assembler-with-cpp",
    **dict.fromkeys((".cc", ".cp", ".cpp", ".cxx", ".c++", ".C", ".CPP"), "c++"),
    **dict.fromkeys((".hh", ".hpp", ".hxx", ".h++", ".H"), "c++-header"),
    ".ii": "c++-cpp-output",
}
_AS_CXX = {"c": "c++", "c-header": "c++-header", "cpp-output": "c++-cpp-output"}
_MOST_BYTES, _MOST_WORDS, _MOST_FILES = 1 << 17, 1 << 15, 64


class Source(NamedTuple):
    path: str
    language: str


@dataclass(slots=True)
class Arguments:
    """`link` is in the order given: each source, in place of its object, and the linker's own words."""

    cxx: bool
    flags: list[str] = field(default_factory=list)
    link: list[Source | str] = field(default_factory=list)
    objects: list[str] = field(default_factory=list)
    switches: set[str] = field(default_factory=set)
    output: str | None = None

    @property
    def sources(self) -> list[Source]:
        return [each for each in self.link if isinstance(each, Source)]

    @property
    def links(self) -> bool:
        only_headers = not self.objects and all(source.language.endswith("header") for source in self.sources)
        return not only_headers and _NO_LINKING.isdisjoint(self.flags)


def _expanded(process: Process, words: Iterable[str]) -> Iterator[str]:
    """With each @FILE replaced by the words in it."""
    ahead, files = list(words)[::-1], 0
    while ahead:
        process.tick()
        if not (word := ahead.pop()).startswith("@") or not process.fs.exists(word[1:]):
            yield word
            continue
        text, files = b"", files + 1
        for chunk in open_source(process, word[1:]).chunks():
            if len(text := text + chunk) > _MOST_BYTES or files > _MOST_FILES:
                raise Failure(f"error: {word}: at most {_MOST_FILES} such files are read, of {_MOST_BYTES} bytes each")
        try:
            ahead += shlex.split(decode(text))[::-1]
        except ValueError as problem:
            raise Failure(f"error: {word}: {problem}") from None


def _add_input(made: Arguments, path: str, chosen: str) -> None:
    language = _LANGUAGES.get(posixpath.splitext(path)[1], "") if chosen == "none" else chosen
    if made.cxx and chosen == "none":
        language = _AS_CXX.get(language, language)
    if language or path == "-":
        made.link.append(Source(path, language))
    else:
        made.link.append(path)
        made.objects.append(path)


def _add_option(made: Arguments, word: str) -> None:
    for pattern, why in _REFUSED.items():
        if re.fullmatch(pattern, word):
            raise Failure(f"error: {curly(word)} is not supported: {why}")
    if word.startswith("-Wl,"):
        made.link += word.split(",")[1:]
    elif word in _OF_THE_LINK:
        made.switches.add(word)
    else:
        made.flags.append(word)


def parse(process: Process, words: Iterable[str], cxx: bool) -> Arguments:
    made, language, rest = Arguments(cxx), "none", _expanded(process, words)
    for count, word in enumerate(rest):
        if count == _MOST_WORDS:
            raise Failure(f"error: at most {_MOST_WORDS} arguments can be given")
        option, value = word[:2], word[2:]
        if word in _WITH_VALUE:
            if (following := next(rest, None)) is None:
                raise Failure(f"error: missing argument to {curly(word)}")
            option, value = word, following
        if word == "-" or not word.startswith("-"):
            _add_input(made, word, language)
        elif _ALREADY_SO.fullmatch(word):
            continue
        elif option == "-o":
            made.output = value
        elif option == "-x":
            language = value
        elif option in ("-l", "-L"):
            made.link.append(option + value)
        elif word in ("-u", "-z", "-e", "-T"):
            made.link += [word, value]
        elif word == "-Xlinker":
            made.link.append(value)
        elif word in _WITH_VALUE:
            made.flags += [word, value]
        else:
            _add_option(made, word)
    return made
