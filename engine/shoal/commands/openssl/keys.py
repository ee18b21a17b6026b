"""Where `openssl enc` gets its password, and how it makes a key of that."""

from __future__ import annotations

import hashlib
import hmac

from shoal.commands.kit import encode, natural
from shoal.commands.openssl.arguments import Arguments, Refusal
from shoal.commands.openssl.digests import Digest
from shoal.kernel import Process

_LONGEST_PASSWORD = 1023
_ROUNDS_AT_ONCE = 200_000  # hashlib's own loop cannot be stopped


def password_of(arguments: Arguments) -> bytes | None:
    process, given = arguments.process, arguments.given
    if "k" in given:
        return encode(given["k"])
    if "kfile" not in given and "pass" not in given:
        return None
    kind, _, text = given.get("pass", f"file:{given.get('kfile')}").partition(":")
    if kind == "pass":
        return encode(text)
    if kind == "env":
        if text not in process.env:
            raise Refusal(f"No environment variable {text}\nError getting password")
        return encode(process.env[text])
    if kind == "fd" and text.isascii() and text.isdigit():
        stream = process.stream(natural(text))
    elif kind in ("file", "stdin"):
        stream = arguments.source(text if kind == "file" else "-").stream
    else:
        raise Refusal("Invalid password argument: use pass:, env:, file:, fd: or stdin\nError getting password")
    if not (line := stream.readline(limit=_LONGEST_PASSWORD)):
        raise Refusal("Error reading password from BIO\nError getting password")
    return line.rstrip(b"\r\n") if "pass" not in given else line.removesuffix(b"\n")


def chained(digest: Digest, password: bytes, salt: bytes, length: int) -> bytes:
    """The old derivation: each block is the digest of the one before, the password and the salt."""
    material = block = b""
    while len(material) < length:
        block = digest.new(block + password + salt).digest()
        material += block
    return material[:length]


def pbkdf2(process: Process, digest: Digest, password: bytes, salt: bytes, rounds: int, length: int) -> bytes:
    keyed = hmac.new(password, digestmod=digest.new)
    blocks = -(-length // keyed.digest_size)
    if rounds * blocks <= _ROUNDS_AT_ONCE and digest.algorithm in ("md5", "sha1", "sha256", "sha512"):
        return hashlib.pbkdf2_hmac(digest.algorithm, password, salt, rounds, length)
    material = b""
    for number in range(1, blocks + 1):
        link, total = salt + number.to_bytes(4), 0
        for _ in range(rounds):
            process.tick()
            step = keyed.copy()
            step.update(link)
            link = step.digest()
            total ^= int.from_bytes(link)
        material += total.to_bytes(keyed.digest_size)
    return material[:length]
