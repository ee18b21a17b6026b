"""Turns a guest's memory into a module that holds only that memory, which wasmtime maps copy-on-write."""

_WASM_PAGE = 1 << 16
_MEMORY, _EXPORT, _DATA = 5, 7, 11


def _number(value: int, top: int = 0x7F) -> bytes:
    """LEB128. With a `top` of 0x3F it is the signed form."""
    encoded = bytearray()
    while value > top:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*encoded, value])


def _section(kind: int, only_item: bytes) -> bytes:
    return bytes([kind]) + _number(len(only_item) + 1) + b"\1" + only_item


def memory_module(memory: bytes, stack_size: int, shared: bool) -> bytes:
    """The stack comes first in memory, and holds nothing between calls, so it is left out."""
    data = memory[stack_size:].rstrip(b"\0")
    segment = b"\0\x41" + _number(stack_size, 0x3F) + b"\x0b" + _number(len(data)) + data
    pages = _number(len(memory) // _WASM_PAGE)
    return b"".join(
        [
            b"\0asm\1\0\0\0",
            _section(_MEMORY, b"\3" + pages + _number(1 << 16) if shared else b"\0" + pages),
            _section(_EXPORT, b"\6memory\2\0"),
            _section(_DATA, segment),
        ]
    )
