"""Turning a line of a recipe, or the argument of `$(shell)`, into a running program."""

from __future__ import annotations

import errno
import re
from collections.abc import Mapping

from shoal.commands.kit import decode, reason
from shoal.commands.make.expansion import Expander
from shoal.commands.make.variables import Origin, Variable
from shoal.commands.make.words import SHORT, words_of
from shoal.kernel import Process
from shoal.kernel.pipes import Collector
from shoal.kernel.process import Redirects

_NEEDS_SHELL = re.compile(r"""[#;"*?\[\]&|<>(){}$`^~!\n]""")
_WORD = re.compile(r"(?s)(?:'[^']*'|\\.|[^ \t'\\])+|['\\]")
_QUOTED = re.compile(r"(?s)'([^']*)'|\\(.)")
_SHELL_WORDS = frozenset(
    ". : alias bg break case cd command continue eval exec exit export fc fg for getopts hash if jobs login logout "
    "read readonly return set shift test times trap type ulimit umask unalias unset wait while".split()
)


def shell_of(make: Expander) -> list[str]:
    """What goes before a command's text."""
    words = words_of(make.process, make.setting("SHELL")) or ["/bin/sh"]
    flags = make.setting(".SHELLFLAGS")
    return words + (_simple_words(flags) or words_of(make.process, flags))


def _simple_words(text: str) -> list[str] | None:
    """The words of a command in which a shell would find nothing to do but remove quotes."""
    if len(text) > SHORT:
        return None
    words = _WORD.findall(text)
    if "'" in words or "\\" in words or _NEEDS_SHELL.search(_QUOTED.sub("", text)):
        return None
    return [
        _QUOTED.sub(lambda found: found[1] or found[2] or "", word.replace("\\\n", ""))
        for word in words
        if word != "\\\n"
    ]


def argv_of(shell: list[str], text: str) -> list[str]:
    """A simple command is run with no shell, which shows in the message when it is missing."""
    if shell in (["/bin/sh", "-c"], ["/bin/sh", "-ec"]):
        words = _simple_words(text)
        if words and words[0] not in _SHELL_WORDS and "=" not in words[0]:
            return words
    return [*shell, text]


def start(make: Expander, argv: list[str], env: Mapping[str, str], fds: Redirects | None = None) -> Process | None:
    """`None`, after a message, if it cannot be started."""
    make.console.enter()
    try:
        try:
            return make.process.spawn(argv, env=env, fds=fds)
        except OSError as error:
            if error.errno != errno.ENOEXEC:
                raise
            script = make.process.which(argv[0], env.get("PATH")) or argv[0]
            return make.process.spawn(["/bin/sh", script, *argv[1:]], env=env, fds=fds)
    except OSError as error:
        make.console.warn(f"{argv[0]}: {'Permission denied' if error.errno == errno.EISDIR else reason(error)}")
        return None


def output_of(make: Expander, text: str, *, every_newline: bool = True) -> str:
    """A command's output as one line, less the newline at its end, or with `every_newline` all that are there."""
    process = make.process
    if not text.strip():
        return ""
    collector = Collector(process.call)
    child = start(make, argv_of(shell_of(make), text), process.env, {1: collector})
    output = decode(collector.collect(process)).replace("\r\n", "\n") if child else ""
    status = process.wait(child) if child else 127
    make.disk.forget()
    make.globals.variables[".SHELLSTATUS"] = Variable(str(status), Origin.OVERRIDE)
    process.afford(3 * len(output))
    return (output.rstrip("\n") if every_newline else output.removesuffix("\n")).replace("\n", " ")
