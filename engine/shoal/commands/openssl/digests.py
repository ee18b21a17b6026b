"""openssl dgst."""

from __future__ import annotations

import hashlib
import hmac
from collections.abc import Iterable
from typing import Any, NamedTuple

from shoal.commands.kit import Source, encode, reason
from shoal.commands.openssl.arguments import Arguments, Refusal
from shoal.kernel import Process


class Digest(NamedTuple):
    """`algorithm` is hashlib's name for it, and `label` the one that is printed. Only a SHAKE has a `length`."""

    algorithm: str
    label: str
    length: int = 0

    def new(self, data: bytes = b"") -> Any:
        try:
            return hashlib.new(self.algorithm, data, usedforsecurity=False)
        except ValueError:
            raise Refusal(f"{self.label} is not in the Python that runs this sandbox") from None


_SIZES = (224, 256, 384, 512)
DIGESTS = {
    "md5": Digest("md5", "MD5"),
    "sha1": Digest("sha1", "SHA1"),
    **{f"sha{two}{bits}": Digest(f"sha{bits}", f"SHA2-{bits}") for bits in _SIZES for two in ("", "2-", "-")},
    **{f"sha512-{bits}": Digest(f"sha512_{bits}", f"SHA2-512/{bits}") for bits in (224, 256)},
    **{f"sha3-{bits}": Digest(f"sha3_{bits}", f"SHA3-{bits}") for bits in _SIZES},
    **{f"shake{bits}": Digest(f"shake_{bits}", f"SHAKE-{bits}", bits // 8) for bits in (128, 256)},
    "blake2b512": Digest("blake2b", "BLAKE2B-512"),
    "blake2s256": Digest("blake2s", "BLAKE2S-256"),
    **dict.fromkeys(("rmd160", "ripemd160"), Digest("ripemd160", "RIPEMD-160")),
    "sm3": Digest("sm3", "SM3"),
}


def dgst(process: Process, name: str, words: list[str]) -> int:
    arguments = Arguments(process, name, words, "binary c hex r", "hmac mac macopt out", DIGESTS.__contains__)
    chosen = arguments.choice or (name if name in DIGESTS else "")
    digest, key = DIGESTS[chosen or "sha256"], _key(arguments)
    label = digest.label if chosen else "SHA256"
    if key is not None and digest.length:
        raise Refusal(f"{label} cannot be used with HMAC")
    output, status = arguments.output(), 0
    for path in arguments.operands or ["-"]:
        try:
            source = Source(process, "./-" if path == "-" and arguments.operands else path)
        except OSError as error:
            arguments.warn(f"{path}: {reason(error)}")
            status = 1
            continue
        result = _hashed(digest, key, source.chunks())
        source.stream.close()
        shown = path.replace("\n", "\\n") if arguments.operands else "stdin"
        if arguments.last_of("binary", "hex") == "binary":
            output.write(result)
        elif arguments.last_of("c", "r") == "r":
            output.write(encode(f"{result.hex()} *{shown}\n"))
        else:
            prefix = "HMAC-" if key is not None and arguments.operands else ""
            output.write(encode(f"{prefix}{label}({shown})= {result.hex(':') if 'c' in arguments else result.hex()}\n"))
    return status


def _hashed(digest: Digest, key: bytes | None, chunks: Iterable[bytes]) -> bytes:
    hasher: Any = digest.new() if key is None else hmac.new(key, digestmod=digest.new)
    for data in chunks:
        hasher.update(data)
    result: bytes = hasher.digest(digest.length) if digest.length and key is None else hasher.digest()
    return result


def _key(arguments: Arguments) -> bytes | None:
    given = arguments.given
    if "hmac" in given:
        return encode(given["hmac"])
    if "mac" not in given:
        return None
    if given["mac"].lower() != "hmac":
        raise Refusal(f"Algorithm {given['mac']} not found")
    kind, _, text = given.get("macopt", "").partition(":")
    try:
        if kind in ("key", "hexkey"):
            return encode(text) if kind == "key" else bytes.fromhex(text.replace(":", ""))
    except ValueError:
        pass  # It is reported as any other bad parameter is.
    raise Refusal(f'MAC parameter error "{given.get("macopt", "")}"')
