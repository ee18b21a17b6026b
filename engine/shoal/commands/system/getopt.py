"""getopt: put a script's options into a normal form, for `eval set --`."""

import re
from collections.abc import Iterator, Sequence
from typing import Annotated

from shoal.commands.kit import Operands, Option, Options, UsageError, command, say, tell
from shoal.kernel import Process
from shoal.text.pacing import paced


class GetoptOptions(Options):
    short_options: Annotated[str | None, Option("-o", "--options")] = None
    long_options: Annotated[Sequence[str], Option("-l", "--longoptions")] = ()
    alternative: Annotated[bool, Option("-a", "--alternative", help="long options may start with one dash")] = False
    name: Annotated[str, Option("-n", "--name", help="the name to use in errors")] = "getopt"
    quiet: Annotated[bool, Option("-q", "--quiet")] = False
    quiet_output: Annotated[bool, Option("-Q", "--quiet-output")] = False
    shell: Annotated[str, Option("-s", "--shell", choices=("bash", "sh"))] = "bash"
    test: Annotated[bool, Option("-T", "--test")] = False
    unquoted: Annotated[bool, Option("-u", "--unquoted")] = False


class _Normaliser:
    """The tables give the colons after each option: one if it needs an argument, two if it may have one."""

    def __init__(self, process: Process, shorts: str, options: GetoptOptions) -> None:
        self.process, self.options, self.order = process, options, shorts[:1]
        self.shorts = dict(re.findall(r"(?s)([^:])(:{0,2})", shorts.lstrip("+-")))
        self.longs = {
            found[1]: found[2]
            for found in paced(process, re.finditer(r"([^:,\s]+)(:{0,2})", ",".join(options.long_options)), 100)
        }
        self.output: list[str] = []
        self.errors: list[str] = []

    def _quoted(self, word: str) -> str:
        return word if self.options.unquoted else "'" + word.replace("'", "'\\''") + "'"

    def _emit(self, option: str, colons: str, attached: str | None, rest: Iterator[str], lacking: str) -> None:
        if (argument := next(rest, None) if attached is None and colons == ":" else attached or "") is None:
            self.errors.append(lacking)
        else:
            self.output += [option, self._quoted(argument)] if colons else [option]

    def _long(self, word: str, rest: Iterator[str]) -> bool:
        dashes = "--" if word[1] == "-" else "-"
        name, equals, attached = word[len(dashes) :].partition("=")
        matches = [name] if name in self.longs else [known for known in self.longs if known.startswith(name)]
        if dashes == "-" and word[1] in self.shorts and (len(word) == 2 or not matches):
            return False
        if len(matches) != 1:
            listed = "".join(f" '{dashes}{match}'" for match in matches)
            self.process.reserve(len(listed))
            self.errors.append(
                f"option '{word}' is ambiguous; possibilities:{listed}" if matches else f"unrecognized option '{word}'"
            )
        elif equals and not self.longs[matches[0]]:
            self.errors.append(f"option '{dashes}{matches[0]}' doesn't allow an argument")
        else:
            lacking = f"option '{dashes}{matches[0]}' requires an argument"
            self._emit("--" + matches[0], self.longs[matches[0]], attached if equals else None, rest, lacking)
        return True

    def _cluster(self, word: str, rest: Iterator[str]) -> None:
        for at, letter in enumerate(word[1:], 2):
            self.process.tick()
            self.process.reserve(100 + len(self.options.name))
            if letter not in self.shorts:
                self.errors.append(f"invalid option -- '{letter}'")
                continue
            self._emit(
                "-" + letter,
                self.shorts[letter],
                (self.shorts[letter] and word[at:]) or None,
                rest,
                f"option requires an argument -- '{letter}'",
            )
            if self.shorts[letter]:
                return

    def run(self, words: list[str]) -> str:
        operands, rest = [], iter(words)
        for word in rest:
            self.process.tick()
            if word == "--":
                break
            if word[:1] == "-" and word != "-":
                if not ((word[1] == "-" or self.options.alternative) and self._long(word, rest)):
                    self._cluster(word, rest)
            elif self.order == "-":
                self.output.append(self._quoted(word))
            else:
                operands.append(word)
                if self.order == "+":
                    break
        return " ".join(["", *self.output, "--", *map(self._quoted, [*operands, *rest])])


@command(
    "getopt",
    "Parse a script's options.",
    "[OPTION]... -o OPTIONS [--] ARG...",
    trouble=2,
    permute=False,
    effect="reads",
    short="hV",
)
def getopt(process: Process, words: Operands, options: GetoptOptions) -> int:
    if options.test:
        return 4
    if options.short_options is None and not words:
        raise UsageError("missing optstring argument")
    options.unquoted |= not process.argv[1].startswith("-")
    normaliser = _Normaliser(process, words.pop(0) if options.short_options is None else options.short_options, options)
    line = normaliser.run(words)
    if not options.quiet:
        tell(process, "".join(f"{options.name}: {error}\n" for error in normaliser.errors))
    if not options.quiet_output:
        say(process, line)
    return int(bool(normaliser.errors))
