"""Prints the .pyc file for a source of the library."""

import marshal
import sys

_UNCHECKED_HASH = (1).to_bytes(4, "little")


def main() -> None:
    path = sys.argv[1]
    sys.stderr = None  # A warning would land in the output.
    with open(path, "rb") as source:
        code = compile(source.read(), path, "exec", dont_inherit=True)
    magic = sys.modules["_frozen_importlib_external"].MAGIC_NUMBER
    sys.stdout.buffer.write(magic + _UNCHECKED_HASH + bytes(8) + marshal.dumps(code))
