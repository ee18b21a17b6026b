"""`echo`."""

from __future__ import annotations

from shoal.shell.interpreter import NEGLIGIBLE, Shell
from shoal.text.codec import encode


def echo(shell: Shell, argv: list[str]) -> int:
    size = len(argv[1]) if len(argv) == 2 else sum(map(len, argv))
    if size > NEGLIGIBLE:
        shell.process.afford(2 * size * (1 if all(map(str.isascii, argv)) else 4))
    escapes = "xpg_echo" in shell.options
    if escapes or (len(argv) > 1 and argv[1].startswith("-")):
        from shoal.commands.posix.echo import echo_text

        if size > NEGLIGIBLE:
            shell.process.afford(64 * sum(word.count("\\") for word in argv))
        takes_no_options = escapes and "posix" in shell.options and len(argv) > 1
        words = ["\\0055" + argv[1][1:], *argv[2:]] if takes_no_options and argv[1][:1] == "-" else argv[1:]
        text = echo_text(words, escapes, shell.process.tick)
    else:
        text = " ".join(argv[1:]) + "\n"
    shell.process.write(1, encode(text))
    return 0
