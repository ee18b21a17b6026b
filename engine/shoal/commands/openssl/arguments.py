"""What openssl's commands share: options that are words after one dash, their files, and how they fail."""

from __future__ import annotations

from collections.abc import Callable

from shoal.commands.kit import Source, reason, tell
from shoal.kernel import Process, Stream


class Refusal(Exception):
    """Ends the command with this line, and status 1."""


class Arguments:
    """`given` has the options in the order of their last mention. `is_choice` tells a cipher's or a digest's name."""

    def __init__(
        self, process: Process, name: str, words: list[str], flags: str, valued: str, is_choice: Callable[[str], bool]
    ) -> None:
        self.process, self.name = process, name
        self.given: dict[str, str] = {}
        self.choice = ""
        self.operands: list[str] = []
        rest = iter(words)
        for word in rest:
            process.tick()
            if word in ("-", "--") or not word.startswith("-"):
                self.operands = [*rest] if word == "--" else [word, *rest]
                break
            option, equals, attached = word[1:].removeprefix("-").partition("=")
            self.given.pop(option, None)
            if option in flags.split():
                self.given[option] = ""
            elif option in valued.split():
                if (value := attached if equals else next(rest, None)) is None:
                    raise self.misuse(f"Option -{option} needs a value")
                self.given[option] = value
            elif is_choice(option.lower()):
                self.choice = option.lower()
            else:
                raise self.misuse(f"Unknown or unsupported option: {word}")

    def __contains__(self, option: str) -> bool:
        return option in self.given

    def last_of(self, *options: str) -> str:
        return next((option for option in reversed(self.given) if option in options), "")

    def misuse(self, message: str) -> Refusal:
        return Refusal(f"{self.name}: {message}\n{self.name}: Use -help for summary.")

    def warn(self, message: str) -> None:
        tell(self.process, message + "\n")

    def source(self, name: str) -> Source:
        try:
            return Source(self.process, name)
        except OSError as error:
            raise Refusal(f'Can\'t open "{name}" for reading, {reason(error)}') from None

    def output(self) -> Stream:
        name = self.given.get("out", "-")
        try:
            return self.process.stdout if name == "-" else self.process.fs.open(name, "w")
        except OSError as error:
            raise Refusal(f'Can\'t open "{name}" for writing, {reason(error)}') from None
