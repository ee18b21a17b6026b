"""Adds `pbkdf2_hmac` and `scrypt`, which CPython takes from OpenSSL. So do these: the host's."""

import errno

from ..host import calls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_TOO_MUCH = "this sandbox derives a key in at most 2**24 rounds, from at most 1 MiB"
_USUAL_MEMORY = 32 << 20


def _derive(call: "Any", size: int, *arguments: object) -> bytes:
    key = bytearray(size)
    try:
        call(*arguments, key)
    except OSError as problem:
        if problem.errno == errno.ENOMEM:
            raise MemoryError from None
        raise ValueError(_TOO_MUCH if problem.errno == errno.E2BIG else problem.strerror) from None
    return bytes(key)


def scrypt(password: bytes, *, salt: bytes, n: int, r: int, p: int, maxmem: int = 0, dklen: int = 64) -> bytes:
    """scrypt password-based key derivation function."""
    if n < 2 or n & n - 1:
        raise ValueError("n must be a power of 2.")
    if not 0 <= maxmem < 1 << 31:
        raise ValueError("maxmem must be positive and smaller than 2147483647")
    if not 0 < dklen < 1 << 31:
        raise ValueError("dklen must be greater than 0 and smaller than 2147483647")
    if r < 1 or p < 1 or 128 * r * (n + p + 2) > (maxmem or _USUAL_MEMORY):
        raise ValueError("[digital envelope routines] memory limit exceeded")
    return _derive(calls.scrypt, dklen, password, salt, n, r, p)


def patch(hashlib: "Any") -> None:
    def pbkdf2_hmac(hash_name: str, password: bytes, salt: bytes, iterations: int, dklen: int | None = None) -> bytes:
        """Password based key derivation function 2 (PKCS #5 v2.0) with HMAC as pseudorandom function."""
        blank = hashlib.new(hash_name.lower().replace("sha3-", "sha3_").replace("-", ""))
        if iterations < 1:
            raise ValueError("iteration value must be greater than 0.")
        if (size := blank.digest_size if dklen is None else dklen) < 1:
            raise ValueError("key length must be greater than 0.")
        return _derive(calls.pbkdf2, size, blank.name.encode(), password, salt, iterations)

    hashlib.pbkdf2_hmac, hashlib.scrypt = pbkdf2_hmac, scrypt
    hashlib.__all__ += ("pbkdf2_hmac",)
