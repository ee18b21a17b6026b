"""Rewrites a side module so that it can be instantiated quickly, and again in each thread, over a memory in use.

All that it then imports is the memory, the table, the stack pointer, its two bases and its tags. It finds every other
symbol through an array after its data, which the loader fills, and offers its own as slots of the table. Its data is
taken out, to be written just once. So its machine code depends on nothing else that is loaded.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from shoal_wasi import binary
from shoal_wasi.binary import Reader, Unfit, signed, sized, unsigned, vector
from shoal_wasi.extensions import instructions as op
from shoal_wasi.extensions.exceptions import Translation

TAGS = ("__cpp_exception", "__c_longjmp")
_BASES = ("__stack_pointer", "__memory_base", "__table_base")
_INITIALISERS = ("__wasm_apply_data_relocs", "__wasm_call_ctors", "_initialize")
_SIZES, _NEEDED, _IMPORT_FLAGS, _SEARCH_PATH = 1, 2, 4, 5
_I32, _I32_CONST, _I32_ADD = b"\x7f", 0x41, 0x6A
_MOST_ITEMS = 1 << 17


class Need(NamedTuple):
    """`signature` is that of a function which is called, or "" for one whose address is taken, or `None` for data."""

    name: str
    signature: str | None
    is_weak: bool


class Layout(NamedTuple):
    """Addresses and slots are counted from the module's own bases."""

    array: int  # where the address or the slot of each need goes. Its memory ends after that.
    alignment: int
    segments: list[tuple[int, bytes]]
    needs: list[Need]
    arities: bytes  # for each of its slots, one more than the function's parameters, or 0 if it returns no pointer
    functions: dict[str, int]
    data: dict[str, int]
    initialisers: list[int]
    tags: list[int]  # which of `TAGS` it imports
    libraries: list[str]
    search_path: list[str]


def adapt(wasm: bytes, tick: Callable[[], object]) -> tuple[bytes, Layout]:
    if not wasm.startswith(binary.HEADER):
        raise Unfit("is compiled for another kind of machine, and this sandbox loads only WebAssembly")
    try:
        return _Adapter(wasm, tick).adapted()
    except (IndexError, KeyError):
        raise Unfit("is not a well-formed side module") from None


def describe(parameters: bytes, results: bytes) -> str:
    return f"{parameters.hex()}:{results.hex()}"


def _value_types(reader: Reader) -> bytes:
    if not op.VALUE_TYPES.issuperset(types := reader.sized()):
        raise Unfit("uses typed references")
    return types


class _Adapter:
    def __init__(self, wasm: bytes, tick: Callable[[], object]) -> None:
        self._tick = tick
        sections = Reader(wasm, len(binary.HEADER)).sections()
        kind, first = next(sections, (None, b"\0"))
        if kind != binary.CUSTOM or (about := Reader(first)).name() != "dylink.0":
            raise Unfit("is WebAssembly, but not a side module (it has no dylink.0 section)")
        self._about = {kind: content for (kind, content), _ in zip(about.sections(), range(16), strict=False)}
        self._sections = {kind: content for (kind, content), _ in zip(sections, range(64), strict=False) if kind}
        if binary.TABLE in self._sections or binary.MEMORY in self._sections:
            raise Unfit("has a table or a memory of its own")
        sizes = Reader(self._about[_SIZES])
        size, self._alignment = sizes.number(), 1 << min(sizes.number(), 12)
        self._array = -(-size // 4) * 4
        self._types = [(_value_types(each), _value_types(each)) for each in self._each(binary.TYPE) if each.byte()]
        self._exports = {each.name(): (each.byte(), each.number()) for each in self._each(binary.EXPORT)}
        flagged = Reader(self._about.get(_IMPORT_FLAGS, b"\0"))
        flags = [(flagged.name(), flagged.name(), flagged.number()) for _ in self._counted(flagged)]
        self._weak = {name for _, name, bits in flags if bits & 1}
        self._needs: list[Need] = []
        self._stubs: list[bytes] = []
        self._function_types: list[int] = []
        self._globals: list[bytes] = []  # what takes the place of reading each that was imported
        self._tag_imports: list[tuple[int, int]] = []
        for each in self._each(binary.IMPORT):
            self._read_import(each)
        self._function_types += [each.number() for each in self._each(binary.FUNCTION)]

    def _counted(self, reader: Reader) -> Iterator[Reader]:
        if (count := reader.number()) > _MOST_ITEMS:
            raise Unfit("has too many functions or symbols")
        for _ in range(count):
            self._tick()
            yield reader

    def _each(self, section: int) -> Iterator[Reader]:
        return self._counted(Reader(self._sections.get(section, b"\0")))

    # Imports

    def _read_import(self, reader: Reader) -> None:
        module, name, kind = reader.name(), reader.name(), reader.byte()
        if kind == binary.FUNCTION_KIND:
            self._function_types.append(reader.number())
            self._stubs.append(self._stub(name, self._function_types[-1]))
        elif kind == binary.GLOBAL_KIND:
            reader.position += 2
            if module == "env" and name in _BASES:
                self._globals.append(bytes([op.GLOBAL_GET, _BASES.index(name)]))
            else:
                self._globals.append(self._look_up(name, "" if module == "GOT.func" else None))
        elif kind == binary.TAG_KIND:
            if name not in TAGS:
                raise Unfit(f"needs the symbol {name[:200]}, which this sandbox lacks")
            self._tag_imports.append((TAGS.index(name), self._tag_type(reader)))
        else:
            reader.position += kind == binary.TABLE_KIND
            for _ in range(1 + (reader.byte() & 1)):
                reader.number()

    def _tag_type(self, reader: Reader) -> int:
        """An exception that held another could keep any amount of memory alive."""
        if reader.byte() or self._types[index := reader.number()] != (_I32, b""):
            raise Unfit("has an exception that holds more than a pointer")
        return index

    def _look_up(self, name: str, signature: str | None) -> bytes:
        self._needs.append(Need(name, signature, name in self._weak))
        return bytes([op.GLOBAL_GET, 1]) + b"\x28\2" + unsigned(self._array + 4 * len(self._needs) - 4)

    def _stub(self, name: str, type_index: int) -> bytes:
        """It has the index that the import had, so no call need change."""
        parameters, results = self._types[type_index]
        arguments = b"".join(bytes([op.LOCAL_GET]) + unsigned(index) for index in range(min(len(parameters), 1000)))
        kind, own = self._exports.get(name, (None, 0))
        if kind == binary.FUNCTION_KIND:
            call = bytes([op.CALL]) + unsigned(own)
        else:
            call = self._look_up(name, describe(parameters, results)) + b"\x11" + unsigned(type_index) + b"\0"
        return b"\0" + arguments + call + bytes([op.END])

    def _imports(self) -> bytes:
        kinds = [b"\2" + binary.shared_limits(1), b"\1\x70\0\0", b"\3\x7f\1", b"\3\x7f\0", b"\3\x7f\0"]
        kinds += [b"\4\0" + unsigned(type_index) for _, type_index in self._tag_imports]
        return vector([b"\0\0" + kind for kind in kinds])

    # Code

    def _global(self, opcode: int, index: int) -> bytes:
        if index >= len(self._globals):
            return bytes([opcode]) + unsigned(index - len(self._globals) + len(_BASES))
        return bytes([opcode]) + self._globals[index][1:]

    def _rewritten(self, body: bytes, function: int, runs_at_start: bool) -> bytes:
        reader = Reader(body)
        declared = [(reader.number(), reader.byte()) for _ in self._counted(reader)]
        if not op.VALUE_TYPES.issuperset(kind for _, kind in declared):
            raise Unfit("uses typed references")
        position, translation = reader.position, None
        found = self._scanned(body, position, runs_at_start)
        locals_ = [unsigned(count) + bytes([kind]) for count, kind in declared]
        if any(instruction.opcode == op.TRY for instruction in found):
            found = self._scanned(body, position, True)
            first_local = len(self._types[self._function_types[function]][0]) + sum(count for count, _ in declared)
            translation = Translation(found, signed(len(self._types)), first_local)
            locals_.append(unsigned(translation.locals_needed) + op.EXNREF)
        pieces = [vector(locals_), translation.prologue if translation else b""]
        for instruction in found:
            if instruction.opcode in (op.GLOBAL_GET, op.GLOBAL_SET):
                new: bytes | None = self._global(instruction.opcode, instruction.operands[0])
            elif instruction.opcode == op.FILL and runs_at_start:
                new = b"\x1a" * 3  # It would clear memory that starts out clear, and is in use by the second time.
            else:
                new = translation.replace(instruction) if translation else None
            if new is not None:
                pieces += body[position : instruction.start], new
                position = instruction.end
        return b"".join([*pieces, body[position:]])

    def _scanned(self, body: bytes, start: int, control: bool) -> list[op.Instruction]:
        found = []
        for instruction in op.scan(body, start, control=control):
            found.append(instruction)
            if not len(found) % 4096:
                self._tick()
        return found

    def _code(self) -> bytes:
        bodies = dict(enumerate((each.sized() for each in self._each(binary.CODE)), len(self._stubs)))
        at_start = set()
        if binary.START in self._sections:
            reader = Reader(bodies[start := Reader(self._sections[binary.START]).number()])
            for _ in self._counted(reader):
                reader.number()
                reader.byte()
            calls = (each for each in self._scanned(reader.data, reader.position, True) if each.opcode == op.CALL)
            at_start = {start, *(call.operands[0] for call in calls)}
        rewritten = [self._rewritten(body, index, index in at_start) for index, body in bodies.items()]
        return vector([sized(body) for body in self._stubs + rewritten])

    # Globals, data and the table

    def _offset(self, reader: Reader) -> tuple[int, bytes]:
        """Of a constant expression, from whichever base it names; and the expression anew."""
        offset, code = 0, b""
        for _ in range(8):
            start, opcode = reader.position, reader.byte()
            if opcode == op.GLOBAL_GET:
                code += self._global(opcode, reader.number())
                continue
            if opcode in (_I32_CONST, _I32_CONST + 1):
                offset += reader.number()
            elif opcode not in (_I32_ADD, op.END):
                break
            code += reader.data[start : reader.position]
            if opcode == op.END:
                return offset, code
        raise Unfit("has a constant that is not an address")

    def _own_globals(self) -> tuple[list[int], bytes]:
        found = [(bytes([each.byte(), each.byte()]), *self._offset(each)) for each in self._each(binary.GLOBAL)]
        return [offset for _, offset, _ in found], vector([kind + code for kind, _, code in found])

    def _segments(self) -> list[tuple[int, bytes]]:
        segments = []
        for each in self._each(binary.DATA):
            if each.number():
                raise Unfit("was built for threads, with passive data")
            segments.append((self._offset(each)[0], each.sized()))
        if any(offset + len(data) > self._array for offset, data in segments):
            raise Unfit("has data outside the memory that it asks for")
        return segments

    def _table(self) -> list[int]:
        """Its own entries, then each exported function that is not among them."""
        table: list[int] = []
        for each in self._each(binary.ELEMENT):
            if each.number() or self._offset(each)[0] != len(table):
                raise Unfit("fills the table in a way that is not supported")
            table += [each.number() for _ in self._counted(each)]
        exported = [index for kind, index in self._exports.values() if kind == binary.FUNCTION_KIND]
        return table + sorted(set(exported) - set(table))

    def _strings(self, part: int) -> list[str]:
        return [each.name() for each in self._counted(Reader(self._about.get(part, b"\0")))]

    def adapted(self) -> tuple[bytes, Layout]:
        table, (addresses, globals_) = self._table(), self._own_globals()
        types = [b"\x60" + sized(parameters) + sized(results) for parameters, results in self._types]
        own_tags = [b"\0" + unsigned(self._tag_type(each)) for each in self._each(binary.TAG)]
        sections = [
            (binary.TYPE, vector([*types, b"\x60\0\2\x7f" + op.EXNREF])),
            (binary.IMPORT, self._imports()),
            (binary.FUNCTION, vector([unsigned(index) for index in self._function_types])),
            (binary.TAG, vector(own_tags)),
            (binary.GLOBAL, globals_),
            *([(binary.START, self._sections[binary.START])] if binary.START in self._sections else []),
            (
                binary.ELEMENT,
                vector([bytes([0, op.GLOBAL_GET, 2, op.END]) + vector([unsigned(each) for each in table])]),
            ),
            (binary.CODE, self._code()),
        ]
        slots = {function: slot for slot, function in enumerate(table)}
        exports = self._exports.items()
        functions = {name: slots[index] for name, (kind, index) in exports if kind == binary.FUNCTION_KIND}
        data = {
            name: addresses[index - len(self._globals)] for name, (kind, index) in exports if kind == binary.GLOBAL_KIND
        }
        layout = Layout(
            array=self._array,
            alignment=self._alignment,
            segments=self._segments(),
            needs=self._needs,
            arities=bytes(_arity(*self._types[self._function_types[function]]) for function in table),
            functions=functions,
            data=data,
            initialisers=[functions[name] for name in _INITIALISERS if name in functions],
            tags=[tag for tag, _ in self._tag_imports],
            libraries=self._strings(_NEEDED),
            search_path=self._strings(_SEARCH_PATH),
        )
        return binary.assemble(sections), layout


def _arity(parameters: bytes, results: bytes) -> int:
    return len(parameters) + 1 if results == _I32 and len(parameters) <= 3 and set(parameters) <= set(_I32) else 0
