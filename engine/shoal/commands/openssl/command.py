"""The `openssl` command, which picks one of its own."""

import os

from shoal.commands.kit import Operands, command, natural, say, tell
from shoal.commands.openssl.arguments import Arguments, Refusal
from shoal.commands.openssl.ciphers import CIPHERS, base64_lines, enc
from shoal.commands.openssl.digests import DIGESTS, dgst
from shoal.kernel import BLOCK, Process


def _rand(process: Process, name: str, words: list[str]) -> int:
    arguments = Arguments(process, name, words, "base64 hex", "out", lambda _: False)
    if len(arguments.operands) != 1:
        raise arguments.misuse("Give one number, of the bytes to make")
    try:
        count = natural(arguments.operands[0])
    except ValueError:
        raise arguments.misuse(f'Can\'t parse "{arguments.operands[0]}" as a number') from None
    if not count:
        raise arguments.misuse("The number must be positive")
    output, form = arguments.output(), arguments.last_of("base64", "hex")
    chunks = (os.urandom(min(BLOCK, count - start)) for start in range(0, count, BLOCK))
    for data in base64_lines(chunks) if form == "base64" else chunks:
        output.write(data.hex().encode() if form == "hex" else data)
    output.write(b"\n" if form == "hex" else b"")
    return 0


def _version(process: Process, name: str, words: list[str]) -> int:
    Arguments(process, name, words, "v", "", lambda _: False)
    say(process, "OpenSSL 3.0 (shoal's own, with dgst, enc, base64 and rand)")
    return 0


_COMMANDS = {
    **dict.fromkeys(("dgst", *DIGESTS), dgst),
    **dict.fromkeys(("enc", "base64", *CIPHERS), enc),
    "rand": _rand,
    "version": _version,
}


@command(
    "openssl",
    "Make digests and random bytes, and encode or encrypt files.",
    "COMMAND [OPTION]... [OPERAND]...",
    effect="changes",
    raw=True,
)
def openssl(process: Process, words: Operands) -> int:
    """dgst [-DIGEST] [-binary | -r | -c] [-hmac KEY | -mac HMAC -macopt key:KEY|hexkey:HEX] [-out FILE] [FILE]...
    enc [-CIPHER] [-d] [-a [-A]] [-in FILE] [-out FILE] [-pass SOURCE | -k PASSWORD | -kfile FILE | -K HEX -iv HEX]
    ... [-pbkdf2] [-iter COUNT] [-md DIGEST] [-S HEX | -nosalt] [-nopad] [-p | -P]
    base64 [-d] [-A] [-in FILE] [-out FILE]
    rand [-hex | -base64] [-out FILE] COUNT
    version

    A DIGEST is md5, sha1, sha224 to sha512, sha512-224, sha512-256, sha3-224 to sha3-512, shake128, shake256,
    blake2b512, blake2s256, rmd160 or sm3. A CIPHER is chacha20, or aes-BITS-MODE with cbc, ctr, ecb, cfb or ofb.
    Either may also be the command. There are no key pairs, certificates or connections.
    """
    if not words or words[0] in ("help", "-help", "-h") or words[1:] in (["-help"], ["--help"]):
        say(process, openssl.help())
        return 0
    try:
        if words[0] not in _COMMANDS:
            raise Refusal(f"Invalid command '{words[0]}'; this openssl has only dgst, enc, base64, rand and version.")
        return _COMMANDS[words[0]](process, words[0], words[1:])
    except Refusal as refusal:
        tell(process, f"{refusal}\n")
        return 1
