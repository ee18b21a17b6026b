"""Puts what went wrong with a module into words, with the status that a native program would have had."""

import re

_ABORTED, _ARITHMETIC, _SEGMENTATION, _CANNOT_RUN = 134, 136, 139, 126
NO_MEMORY = "exceeds memory limits"  # wasmtime's words, and ours for a memory that we make
_TRAPS = {
    "call stack exhausted": ("stack overflow (the recursion is too deep)", _SEGMENTATION),
    "out of bounds memory access": (
        "out of bounds memory access (a bad pointer, or too deep a recursion)",
        _SEGMENTATION,
    ),
    "unreachable": ("it aborted (an unreachable instruction was run)", _ABORTED),
    "integer": (None, _ARITHMETIC),
}


class Crash(Exception):
    """A guest could not start, or crashed."""

    def __init__(self, message: str, status: int, *, out_of_memory: bool = False) -> None:
        super().__init__(message)
        self.status = status
        self.out_of_memory = out_of_memory


def explain(message: str) -> Crash:
    """`message` is wasmtime's: a summary, perhaps a backtrace, and then a chain of causes."""
    if trap := re.search(r"wasm trap: (.*)", message):
        words, status = next((meaning for part, meaning in _TRAPS.items() if part in trap[1]), (None, _SEGMENTATION))
        return Crash(f"crashed: {words or trap[1]}", status)
    if "thrown Wasm exception" in message:
        return Crash("crashed: it threw an exception that nothing caught", _ABORTED)
    if "GC heap out of memory" in message:
        return Crash("crashed: no memory is left for its exceptions", _ABORTED, out_of_memory=True)
    if NO_MEMORY in message:
        return Crash("needs more memory than is left (raise Limits.memory_bytes)", _CANNOT_RUN, out_of_memory=True)
    causes = " ".join(re.sub(r"\n\s*(Caused by:|\d+:)", "", message).split())
    return Crash(f"cannot run this WebAssembly module: {causes[:400]}", _CANNOT_RUN)
