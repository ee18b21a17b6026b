"""Turns a guest's memory into a module that holds only that memory, which wasmtime maps copy-on-write."""

from shoal_wasi.binary import DATA, EXPORT, MEMORY, assemble, shared_limits, signed, sized, unsigned, vector

_WASM_PAGE = 1 << 16


def memory_module(memory: bytes, stack_size: int, shared: bool) -> bytes:
    """The stack comes first in memory, and holds nothing between calls, so it is left out."""
    segment = b"\0\x41" + signed(stack_size) + b"\x0b" + sized(memory[stack_size:].rstrip(b"\0"))
    pages = len(memory) // _WASM_PAGE
    limits = shared_limits(pages) if shared else b"\0" + unsigned(pages)
    return assemble([(MEMORY, vector([limits])), (EXPORT, vector([b"\6memory\2\0"])), (DATA, vector([segment]))])
