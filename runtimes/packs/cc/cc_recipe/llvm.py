"""Takes what the pack needs from YoWASP's build of LLVM."""

import hashlib
import re
import struct
import tarfile
from pathlib import Path

from recipe import wasm
from recipe.inputs import BuildError

# clang's own headers, less those for other processors.
_HEADERS = re.compile(r"include/((?:__std|__float|std|float|limits|iso646|inttypes|tgmath|unwind|varargs|wasm_)\w*\.h)")
_RUNTIME = "lib/wasm32-unknown-wasip1/libclang_rt.builtins.a"

# In wasi-libc's fstat: its call of the host, and its storing of a block size of 0; and then of 64 KiB.
_FSTAT, _NO_BLOCKS, _BLOCKS = map(bytes.fromhex, ("108780808000", "20014200370338", "200142808004370338"))


def _with_buffers(module: bytes) -> bytes:
    """LLVM's buffer for a file is the size of its blocks, so it would otherwise make a host call for each word."""
    sections = dict(wasm.sections_of(module))
    reader = wasm.Reader(sections[wasm.CODE])
    bodies = [reader.sized() for _ in reader.items()]
    found = [index for index, body in enumerate(bodies) if _FSTAT in body and body.count(_NO_BLOCKS) == 1]
    if len(found) != 1:
        raise BuildError("fstat was not found in LLVM's module")
    bodies[found[0]] = bodies[found[0]].replace(_NO_BLOCKS, _BLOCKS)
    sections[wasm.CODE] = wasm.vector([wasm.sized(body) for body in bodies])
    return wasm.assemble(sections.items())


def _working_folder(module: bytes) -> int:
    """The address of wasi-libc's pointer to its working folder. It is the one variable that starts as "/"."""
    reader = wasm.Reader(dict(wasm.sections_of(module))[wasm.DATA])
    (base, constants), (start, variables) = [
        (reader.byte() + reader.address()[0], reader.sized()) for _ in reader.items()
    ]
    words = enumerate(struct.iter_unpack("<I", variables[: len(variables) & -4]))
    found = [
        start + 4 * index for index, (word,) in words if word >= base and constants.startswith(b"/\0", word - base)
    ]
    if len(found) != 1:
        raise BuildError("the working folder was not found in LLVM's module")
    return found[0]


def install(package: Path, target: Path) -> dict[str, object]:
    """Returns what the host needs to know of the module."""
    (target / "lib/clang/include").mkdir(parents=True)
    with tarfile.open(package / "llvm-resources.tar") as resources:
        for entry in resources:
            name = entry.name.removeprefix("./")
            header = _HEADERS.fullmatch(name)
            if (header or name == _RUNTIME) and (content := resources.extractfile(entry)):
                path = f"clang/include/{header[1]}" if header else "lib/libcompiler-rt.a"
                (target / "lib" / path).write_bytes(content.read())
    module = _with_buffers((package / "llvm.core.wasm").read_bytes())
    (target / "llvm.wasm").write_bytes(module)
    return {"file": "llvm.wasm", "sha256": hashlib.sha256(module).hexdigest(), "folder_at": _working_folder(module)}
