"""Work that the host's libraries do for a guest: compressing, and deriving keys from passwords."""

import errno

from shoal_wasi.abi import error
from shoal_wasi.calls.table import shoal
from shoal_wasi.guest import Guest

# A derivation cannot be interrupted, and is left to finish when its call is stopped. Each takes a few seconds at most.
_MOST_ROUNDS = 1 << 24
_MOST_BYTES = 1 << 20
_MOST_REQUEST_BYTES = 1 << 20


def _bytes(guest: Guest, address: int, size: int) -> bytes:
    if size > _MOST_BYTES:
        raise error(errno.E2BIG)
    return bytes(guest.span(address, size))


@shoal("IIIIIIqII")
def shoal_pbkdf2(guest: Guest, *arguments: int) -> None:
    """ENOTSUP for an unknown hash, and E2BIG for too much work."""
    import hashlib

    name, name_size, password, password_size, salt, salt_size, iterations, out, size = arguments
    algorithm, secrets = (
        guest.text(name, name_size),
        (_bytes(guest, password, password_size), _bytes(guest, salt, salt_size)),
    )
    if algorithm not in hashlib.algorithms_guaranteed or algorithm.startswith("shake"):
        raise error(errno.ENOTSUP)
    blocks = -(-size // hashlib.new(algorithm, usedforsecurity=False).digest_size)
    if not 0 < blocks * (iterations + salt_size // 64) <= _MOST_ROUNDS or iterations < 1 or size > _MOST_BYTES:
        raise error(errno.E2BIG)
    guest.put(out, guest.system.aside(lambda: hashlib.pbkdf2_hmac(algorithm, *secrets, iterations, size)))


@shoal("IIIIIIIII")
def shoal_scrypt(guest: Guest, *arguments: int) -> None:
    """EINVAL, ENOMEM, and E2BIG for too much work."""
    import hashlib

    password, password_size, salt, salt_size, n, r, p, out, size = arguments
    secret, seasoning = _bytes(guest, password, password_size), _bytes(guest, salt, salt_size)
    memory = 128 * r * (n + p + 2)
    if n * r * p > _MOST_ROUNDS or r * p * (size + salt_size + 1024) > 8 * _MOST_ROUNDS or size > _MOST_BYTES:
        raise error(errno.E2BIG)
    if memory > min(guest.system.memory_left(), (1 << 31) - 1):
        guest.system.refuse_memory()
        raise error(errno.ENOMEM)
    guest.system.reserve(memory)
    try:
        key = guest.system.aside(
            lambda: hashlib.scrypt(secret, salt=seasoning, n=n, r=r, p=p, maxmem=memory, dklen=size)
        )
    except ValueError:
        raise error(errno.EINVAL) from None
    finally:
        guest.system.release(memory)
    guest.put(out, key)


@shoal("IIIIIIII")
def shoal_codec(guest: Guest, *arguments: int) -> int:
    """One step of `Codecs`. The request and the reply are JSON. Returns how much was written to `out`."""
    import json

    from shoal_wasi.codecs import Codecs

    request, request_size, data, size, out, room, reply, reply_room = arguments
    guest.codecs = guest.codecs or Codecs(guest.system)
    if request_size > _MOST_REQUEST_BYTES:
        raise error(errno.E2BIG)
    try:
        asked = json.loads(bytes(guest.span(request, request_size)))
    except (ValueError, RecursionError):
        raise error(errno.EINVAL) from None
    output, answer = guest.codecs.step(asked, guest.span(data, size), room)
    guest.put(out, output)
    guest.put(reply, json.dumps(answer).encode()[:reply_room].ljust(min(reply_room, 1024)))
    return len(output)
