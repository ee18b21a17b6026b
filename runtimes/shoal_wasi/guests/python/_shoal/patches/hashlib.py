"""Adds `pbkdf2_hmac`, which CPython takes from OpenSSL."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def patch(hashlib: "Any") -> None:
    def pbkdf2_hmac(hash_name: str, password: bytes, salt: bytes, iterations: int, dklen: int | None = None) -> bytes:
        """Derive a key from a password, as RFC 8018 has it."""
        password, salt = bytes(memoryview(password)), bytes(memoryview(salt))
        blank = hashlib.new(hash_name)
        size = blank.digest_size if dklen is None else dklen
        if iterations < 1:
            raise ValueError("iteration value must be greater than 0.")
        if size < 1:
            raise ValueError("key length must be greater than 0.")
        if len(password) > blank.block_size:
            password = hashlib.new(hash_name, password).digest()
        padded = password.ljust(blank.block_size, b"\0")
        inner, outer = (hashlib.new(hash_name, bytes(byte ^ pad for byte in padded)) for pad in (0x36, 0x5C))

        def block(number: int) -> bytes:
            message, total = salt + number.to_bytes(4), 0
            for _ in range(iterations):
                first, second = inner.copy(), outer.copy()
                first.update(message)
                second.update(first.digest())
                message = second.digest()
                total ^= int.from_bytes(message)
            return total.to_bytes(blank.digest_size)

        return b"".join(block(start // blank.digest_size + 1) for start in range(0, size, blank.digest_size))[:size]

    hashlib.pbkdf2_hmac = pbkdf2_hmac
    hashlib.__all__ += ("pbkdf2_hmac",)
