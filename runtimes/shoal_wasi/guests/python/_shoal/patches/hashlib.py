"""Adds `pbkdf2_hmac` and `scrypt`, which CPython takes from OpenSSL. So do these: the host's.

`new` takes OpenSSL's names too.
"""

import errno

from ..host import calls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_TOO_MUCH = "this sandbox derives a key in at most 2**24 rounds, from at most 1 MiB"
_USUAL_MEMORY = 32 << 20
_ALIASES = {"blake2b512": "blake2b", "blake2s256": "blake2s", "shake128": "shake_128", "shake256": "shake_256"}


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


def _own_name(name: str) -> str:
    """OpenSSL knows each hash by several names, in either case."""
    name = name.lower().removeprefix("rsa-").removesuffix("withrsaencryption").removeprefix("ssl3-")
    name = name.replace("sha2-", "sha").replace("sha3-", "sha3_").replace("-", "")
    return _ALIASES.get(name, name)


def patch(hashlib: "Any") -> None:
    exact = hashlib.new

    def new(name: str, *data: "Any", **options: "Any") -> "Any":
        own = _own_name(name) if isinstance(name, str) else name
        return exact(own if own in hashlib.algorithms_available else name, *data, **options)

    new.__doc__, hashlib.new = exact.__doc__, new

    def pbkdf2_hmac(hash_name: str, password: bytes, salt: bytes, iterations: int, dklen: int | None = None) -> bytes:
        """Password based key derivation function 2 (PKCS #5 v2.0) with HMAC as pseudorandom function."""
        blank = new(hash_name)
        if iterations < 1:
            raise ValueError("iteration value must be greater than 0.")
        if (size := blank.digest_size if dklen is None else dklen) < 1:
            raise ValueError("key length must be greater than 0.")
        return _derive(calls.pbkdf2, size, blank.name.encode(), password, salt, iterations)

    hashlib.pbkdf2_hmac, hashlib.scrypt = pbkdf2_hmac, scrypt
    hashlib.__all__ += ("pbkdf2_hmac",)
