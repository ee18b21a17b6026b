"""base32, base64 and basenc."""

import base64 as codec
import binascii
from collections.abc import Callable
from typing import Annotated

from shoal.commands.kit import (
    Failure,
    Operands,
    Option,
    Options,
    UsageError,
    check_operands,
    command,
    open_source,
    regrouped,
)
from shoal.kernel import Process

_UPPER = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ"


class BaseOptions(Options):
    decode: Annotated[bool, Option("-d", "--decode")] = False
    ignore_garbage: Annotated[bool, Option("-i", "--ignore-garbage")] = False
    wrap: Annotated[int, Option("-w", "--wrap", invalid="invalid wrap size", help="line length, or 0 for none")] = 76


class _Base:
    """`group` characters of the alphabet stand for `size` bytes."""

    def __init__(
        self, alphabet: bytes, size: int, group: int, encode: Callable[[bytes], bytes], decode: Callable[[bytes], bytes]
    ) -> None:
        self.alphabet, self.size, self.group, self.encode, self.decode = alphabet, size, group, encode, decode

    def _decode_run(self, run: bytes) -> bytes:
        """Whatever whole bytes these characters hold."""
        padded = run + self.alphabet[:1] * (-len(run) % self.group)
        return self.decode(padded)[: len(run) * self.size // self.group]

    def _decode_block(self, process: Process, block: bytes) -> None:
        """A block may hold several encodings end to end, each with its padding."""
        pieces, at, valid = [], 0, True
        junk = block.translate(None, self.alphabet + b"=")
        end = block.index(junk[:1]) if junk else len(block)
        while valid and at < end:
            process.tick()
            stop = padding if (padding := block.find(b"=", at, end)) >= 0 else end
            pieces.append(self._decode_run(block[at:stop]))
            missing = (at - stop) % self.group
            valid = stop > at and block.startswith(b"=" * missing, stop) and (stop - at) % self.group != 1
            at = stop + missing
        process.stdout.write(b"".join(pieces))
        if junk or not valid:
            raise Failure("invalid input")

    def run(self, process: Process, files: list[str], options: BaseOptions) -> int:
        check_operands(files, 0, 1)
        chunks = open_source(process, files[0] if files else "-", unread="read error").chunks()
        if options.decode:
            dropped = bytes(range(256)).translate(None, self.alphabet + b"=") if options.ignore_garbage else b"\n"
            for block in regrouped((chunk.translate(None, dropped) for chunk in chunks), self.group):
                self._decode_block(process, block)
            return 0
        column, wrap = 0, options.wrap
        for text in map(self.encode, regrouped(chunks, self.size)):
            cuts = range(wrap - column, len(text) + 1, wrap) if wrap else range(0)
            process.stdout.write(
                b"\n".join([text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)])
            )
            column = wrap and (column + len(text)) % wrap
        process.stdout.write(b"\n" if column else b"")
        return 0


BASE64 = _Base(_UPPER + _UPPER.lower() + b"0123456789+/", 3, 4, codec.b64encode, binascii.a2b_base64)
BASE32 = _Base(_UPPER + b"234567", 5, 8, codec.b32encode, codec.b32decode)


@command("base64", "Encode or decode base64.", "[OPTION]... [FILE]", effect="reads")
def base64(process: Process, files: Operands, options: BaseOptions) -> int:
    return BASE64.run(process, files, options)


@command("base32", "Encode or decode base32.", "[OPTION]... [FILE]", effect="reads")
def base32(process: Process, files: Operands, options: BaseOptions) -> int:
    return BASE32.run(process, files, options)


def _as_bits(data: bytes, step: int) -> bytes:
    return "".join([f"{byte:08b}"[::step] for byte in data]).encode()


def _from_bits(text: bytes, step: int) -> bytes:
    return bytes([int(text[at : at + 8][::step], 2) for at in range(0, len(text), 8)])


_Z85 = b"0123456789" + _UPPER.lower() + _UPPER + b".-:+=^!/*?&<>()[]{}@%$#"
_B85 = b"0123456789" + _UPPER + _UPPER.lower() + b"!#$%&()*+-;<=>?@^_`{|}~"


class _Z85Base(_Base):
    """It has no padding, and `=` is one of its digits."""

    def __init__(self) -> None:
        super().__init__(
            _Z85, 4, 5, self._encoded, lambda text: codec.b85decode(text.translate(bytes.maketrans(_Z85, _B85)))
        )

    def _encoded(self, data: bytes) -> bytes:
        if len(data) % 4:
            raise Failure("invalid input (length must be multiple of 4 characters)")
        return codec.b85encode(data).translate(bytes.maketrans(_B85, _Z85))

    def _decode_block(self, process: Process, block: bytes) -> None:
        try:
            if len(block) % 5 or block.translate(None, _Z85):
                raise ValueError
            process.stdout.write(self.decode(block))
        except ValueError:
            raise Failure("invalid input") from None


_ENCODINGS = {
    "base64": BASE64,
    "base64url": _Base(BASE64.alphabet[:-2] + b"-_", 3, 4, codec.urlsafe_b64encode, codec.urlsafe_b64decode),
    "base32": BASE32,
    "base32hex": _Base(b"0123456789" + _UPPER[:22], 5, 8, codec.b32hexencode, codec.b32hexdecode),
    "base16": _Base(b"0123456789ABCDEF", 1, 2, codec.b16encode, codec.b16decode),
    "base2msbf": _Base(b"01", 1, 8, lambda data: _as_bits(data, 1), lambda text: _from_bits(text, 1)),
    "base2lsbf": _Base(b"01", 1, 8, lambda data: _as_bits(data, -1), lambda text: _from_bits(text, -1)),
    "z85": _Z85Base(),
}


class EncodingOptions(BaseOptions):
    encoding: Annotated[
        str,
        Option("--base64", const="base64"),
        Option("--base64url", const="base64url"),
        Option("--base32", const="base32"),
        Option("--base32hex", const="base32hex"),
        Option("--base16", const="base16"),
        Option("--base2msbf", const="base2msbf"),
        Option("--base2lsbf", const="base2lsbf"),
        Option("--z85", const="z85"),
    ] = ""


@command("basenc", "Encode or decode in one of several bases.", "[OPTION]... [FILE]", effect="reads")
def basenc(process: Process, files: Operands, options: EncodingOptions) -> int:
    if not options.encoding:
        raise UsageError("missing encoding type")
    return _ENCODINGS[options.encoding].run(process, files, options)
