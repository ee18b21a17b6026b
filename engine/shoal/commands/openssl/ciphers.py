"""openssl enc, and base64, which is enc with no cipher."""

from __future__ import annotations

import binascii
import os
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from shoal.commands.kit import positive, regrouped, say
from shoal.commands.openssl import keys
from shoal.commands.openssl.arguments import Arguments, Refusal
from shoal.commands.openssl.digests import DIGESTS
from shoal.kernel import Process

_MAGIC = b"Salted__"
_SALT = 8
_BLOCK = 16
_LINE = 48  # bytes, which make 64 characters


class Cipher(NamedTuple):
    mode: str
    key_length: int

    @property
    def iv_length(self) -> int:
        return 0 if self.mode == "ecb" else _BLOCK


CIPHERS = {
    **{
        f"aes-{bits}-{mode}": Cipher(mode, bits // 8)
        for bits in (128, 192, 256)
        for mode in ("cbc", "ctr", "ecb", "cfb", "ofb")
    },
    **{f"aes{bits}": Cipher("cbc", bits // 8) for bits in (128, 192, 256)},
    "chacha20": Cipher("chacha20", 32),
}


def base64_lines(chunks: Iterable[bytes], one_line: bool = False) -> Iterator[bytes]:
    for data in regrouped(chunks, _LINE):
        if one_line:
            yield binascii.b2a_base64(data, newline=False)
        else:
            yield b"".join(binascii.b2a_base64(data[at : at + _LINE]) for at in range(0, len(data), _LINE))


def _from_base64(chunks: Iterable[bytes]) -> Iterator[bytes]:
    for text in regrouped((chunk.translate(None, b" \t\r\n") for chunk in chunks), 4):
        try:
            yield binascii.a2b_base64(text, strict_mode=True)
        except binascii.Error:
            raise Refusal("error reading input file: it is not base64") from None


def enc(process: Process, name: str, words: list[str]) -> int:
    arguments = Arguments(
        process,
        name,
        words,
        "a A base64 d e list ciphers none nopad nosalt p P pbkdf2 salt",
        "in out iter iv k K kfile md pass S",
        lambda option: option in CIPHERS or option.endswith(("-gcm", "-ccm")),
    )
    if arguments.last_of("list", "ciphers"):
        say(process, "Supported ciphers:\n" + "\n".join(f"-{each}" for each in sorted(CIPHERS)))
        return 0
    if arguments.choice and arguments.choice not in CIPHERS:
        raise arguments.misuse("AEAD ciphers not supported")
    if arguments.operands:
        raise arguments.misuse(f"Extra argument: {arguments.operands[0]}")
    cipher = None if "none" in arguments else CIPHERS.get(arguments.choice or name)
    decodes, armoured = arguments.last_of("d", "e") == "d", name == "base64" or arguments.last_of("a", "base64")
    chunks = arguments.source(arguments.given.get("in", "-")).chunks()
    password = keys.password_of(arguments) if cipher else None
    output = arguments.output()
    if armoured and decodes:
        chunks = _from_base64(chunks)
    if cipher:
        chunks = _transformed(arguments, cipher, password, chunks, decodes)
    if armoured and not decodes:
        chunks = base64_lines(chunks, "A" in arguments)
    for data in chunks:
        output.write(data)
    return 0


def _hex(arguments: Arguments, option: str, length: int) -> bytes:
    text = arguments.given[option]
    if len(text) > 2 * length:
        arguments.warn("hex string is too long, ignoring excess")
    elif len(text) < 2 * length:
        arguments.warn("hex string is too short, padding with zero bytes to length")
    try:
        return binascii.unhexlify(text[: 2 * length].ljust(2 * length, "0"))
    except ValueError:
        what = {"K": "key", "S": "salt"}.get(option, option)
        raise Refusal(f"non-hex digit\ninvalid hex {what} value") from None


def _read_salt(chunks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    start, needed = b"", len(_MAGIC) + _SALT
    while len(start) < needed:
        if (data := next(chunks, None)) is None:
            raise Refusal("error reading input file")
        start += data
    if not start.startswith(_MAGIC):
        raise Refusal("bad magic number")
    return start[len(_MAGIC) : needed], chain([start[needed:]], chunks)


def _derived(arguments: Arguments, password: bytes, salt: bytes, length: int) -> bytes:
    name = arguments.given.get("md", "sha256")
    if (digest := DIGESTS.get(name.lower())) is None or digest.length:
        raise arguments.misuse(f"Unknown option or message digest: {name}")
    if not arguments.last_of("pbkdf2", "iter"):
        arguments.warn("*** WARNING : deprecated key derivation used.\nUsing -iter or -pbkdf2 would be better.")
        return keys.chained(digest, password, salt, length)
    try:
        rounds = positive(arguments.given.get("iter", "10000"))
    except ValueError:
        raise arguments.misuse(f'Can\'t parse "{arguments.given["iter"]}" as a positive number') from None
    return keys.pbkdf2(arguments.process, digest, password, salt, rounds, length)


def _transformed(
    arguments: Arguments, cipher: Cipher, password: bytes | None, chunks: Iterator[bytes], decodes: bool
) -> Iterator[bytes]:
    salt = header = key = iv = b""
    if password is not None:
        if arguments.last_of("salt", "nosalt") == "nosalt":
            pass
        elif "S" in arguments:
            salt = _hex(arguments, "S", _SALT)
        elif decodes:
            salt, chunks = _read_salt(chunks)
        else:
            salt = os.urandom(_SALT)
            header = _MAGIC + salt
        material = _derived(arguments, password, salt, cipher.key_length + cipher.iv_length)
        key, iv = material[: cipher.key_length], material[cipher.key_length :]
    elif "K" not in arguments:
        raise Refusal("bad password read: there is no terminal to ask on, so use -pass or -k")
    if "iv" in arguments and not cipher.iv_length:
        arguments.warn("warning: iv not used by this cipher")
    elif "iv" in arguments:
        iv = _hex(arguments, "iv", cipher.iv_length)
    elif len(iv) < cipher.iv_length:
        raise Refusal("iv undefined")
    if "K" in arguments:
        key = _hex(arguments, "K", cipher.key_length)
    if shows := arguments.last_of("p", "P"):
        for label, value in (("salt", salt), ("key", key), ("iv ", iv)):
            if value:
                say(arguments.process, f"{label}={value.hex().upper()}")
    if shows != "P":
        yield header
        yield from _ciphered(cipher, key, iv, chunks, decodes, padded="nopad" not in arguments)


def _ciphered(
    cipher: Cipher, key: bytes, iv: bytes, chunks: Iterable[bytes], decodes: bool, *, padded: bool
) -> Iterator[bytes]:
    from cryptography.hazmat.decrepit.ciphers import modes as old_modes  # all of it is slow to load
    from cryptography.hazmat.primitives import ciphers, padding
    from cryptography.hazmat.primitives.ciphers import algorithms, modes

    engine: Any
    if cipher.mode == "chacha20":
        engine = ciphers.Cipher(algorithms.ChaCha20(key, iv), None)
    elif cipher.mode == "ecb":
        engine = ciphers.Cipher(algorithms.AES(key), modes.ECB())
    else:
        mode: Any = {"cbc": modes.CBC, "ctr": modes.CTR, "cfb": old_modes.CFB, "ofb": old_modes.OFB}[cipher.mode]
        engine = ciphers.Cipher(algorithms.AES(key), mode(iv))
    stages = [engine.decryptor() if decodes else engine.encryptor()]
    if padded and cipher.mode in ("cbc", "ecb"):
        scheme = padding.PKCS7(8 * _BLOCK)
        stages = [*stages, scheme.unpadder()] if decodes else [scheme.padder(), *stages]
    for stage in stages:
        chunks = _through(stage, chunks, "bad decrypt" if decodes else "bad encrypt")
    yield from chunks


def _through(stage: Any, chunks: Iterable[bytes], complaint: str) -> Iterator[bytes]:
    yield from map(stage.update, chunks)
    try:
        last = stage.finalize()
    except ValueError:
        raise Refusal(complaint) from None
    yield last
