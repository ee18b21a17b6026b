"""The extensions that one guest has loaded: where each lies, and how its symbols are found."""

import posixpath
import struct
from typing import NamedTuple

from shoal_wasi.binary import Unfit
from shoal_wasi.extensions.adapting import TAGS, Need
from shoal_wasi.extensions.shelf import Extension, Shelf
from shoal_wasi.guest import Guest
from shoal_wasi.native import MOST_TABLE_ELEMENTS, Store
from shoal_wasi.system import ExtensionFile

SUPPORT, LIBCXX = "python-support.so", "python-libcxx.so"
MOST_LOADED = 1000
_DEEPEST = 16
_SLOT_BYTES = 64  # that an instance takes on the host for each function


class Loaded(NamedTuple):
    extension: Extension
    address: int
    first_slot: int
    is_library: bool  # what is loaded after it may use its symbols

    def symbol(self, name: str, is_function: bool) -> int | None:
        layout = self.extension.layout
        offset = (layout.functions if is_function else layout.data).get(name)
        return None if offset is None else offset + (self.first_slot if is_function else self.address)


class Libraries:
    """Each store of the guest has an instance of each, and catches up with the list when its thread has a turn."""

    def __init__(self, shelf: Shelf, loaded: tuple[Loaded, ...] = ()) -> None:
        self._shelf = shelf
        self.loaded = list(loaded)
        self.uninitialised: list[int] = []  # the slots of functions that the guest has yet to call
        # A warm image's extensions are initialised already, so one that is opened again must be a fresh copy.
        self._handles = {each.extension.digest: index for index, each in enumerate(loaded) if each.is_library}

    def copy(self) -> "Libraries":
        made = Libraries(self._shelf, tuple(self.loaded))
        made._handles = dict(self._handles)
        return made

    @property
    def instance_bytes(self) -> int:
        return sum(len(each.extension.layout.arities) * _SLOT_BYTES for each in self.loaded)

    def catch_up(self, store: Store) -> None:
        for extension, address, first_slot, _ in self.loaded[store.extensions :]:
            tags = [store.tag(self._shelf.tags, TAGS[index]) for index in extension.layout.tags]
            store.instantiate_extension(extension.module, address, first_slot, tags)

    def open(self, guest: Guest, path: str) -> int:
        """Returns its index in `loaded`."""
        return self._open(guest, guest.system.extension(path), path, 0)

    def _open(self, guest: Guest, file: ExtensionFile, path: str, depth: int) -> int:
        key = file.digest if depth else f"{file.digest} {path}"
        if key in self._handles:
            return self._handles[key]
        extension = self._shelf.get(file, guest.system)
        if depth > _DEEPEST or len(self.loaded) >= MOST_LOADED:
            raise Unfit("is one library too many")
        is_runtime = path in (SUPPORT, LIBCXX)
        for name in () if is_runtime else extension.layout.libraries:
            self._open_needed(guest, name, posixpath.dirname(path), extension.layout.search_path, depth + 1)
        # Ours are for WASI, whose libc has other numbers and layouts than Emscripten's in a few places.
        prefix = "" if path.endswith("-wasi.so") or is_runtime else "emscripten_"
        if path != SUPPORT and self._unresolved(extension, prefix):
            self._open(guest, self._shelf.shipped(SUPPORT), SUPPORT, depth + 1)
        if not is_runtime and any(name.startswith(("_Z", "__cxa")) for name in self._unresolved(extension, prefix)):
            self._open(guest, self._shelf.shipped(LIBCXX), LIBCXX, depth + 1)
        if missing := self._unresolved(extension, prefix):
            others = f" (and {len(missing) - 1} more)" if missing[1:] else ""
            raise Unfit(f"needs the symbol {missing[0][:200]}{others}, which this sandbox lacks")
        self._place(guest, extension, prefix, bool(depth))
        self._handles[key] = len(self.loaded) - 1
        return self._handles[key]

    def _open_needed(self, guest: Guest, name: str, folder: str, search_path: list[str], depth: int) -> None:
        for place in (*(each.replace("$ORIGIN", folder) for each in search_path), folder):
            try:
                file = guest.system.extension(path := posixpath.join(place, name))
            except FileNotFoundError:
                continue
            self._open(guest, file, path, depth)
            return
        raise Unfit(f"needs the library {name[:200]}, which was not found")

    def _unresolved(self, extension: Extension, prefix: str) -> list[str]:
        own, needs = Loaded(extension, 0, 0, False), extension.layout.needs
        return [need.name for need in needs if not need.is_weak and self._find(need, own, prefix) is None]

    def _find(self, need: Need, own: Loaded, prefix: str) -> int | None:
        name, is_function, symbols = need.name, need.signature is not None, self._shelf.symbols
        if (found := own.symbol(name, is_function)) is not None:
            return found
        if not is_function and name in symbols.data:
            return symbols.data[name]
        if is_function and (entry := symbols.functions.get(prefix + name) or symbols.functions.get(name)):
            if need.signature not in ("", entry[1]):
                raise Unfit(f"needs the symbol {name[:200]} with other parameters than it has here")
            return entry[0]
        offered = (each.symbol(name, is_function) for each in self.loaded if each.is_library)
        return next((each for each in offered if each is not None), None)

    def _place(self, guest: Guest, extension: Extension, prefix: str, is_library: bool) -> None:
        layout, symbols = extension.layout, self._shelf.symbols
        last = self.loaded[-1] if self.loaded else None
        first_slot = last.first_slot + len(last.extension.layout.arities) if last else symbols.first_free_slot
        if first_slot + len(layout.arities) > MOST_TABLE_ELEMENTS:
            raise Unfit("has more functions than there is room left for")
        size = layout.array + 4 * len(layout.needs) + layout.alignment
        block = guest.store.call_quietly("shoal_allocate", size) & 0xFFFFFFFF if size < 1 << 31 else 0
        if not block:
            raise Unfit("needs more memory than is left")
        guest.notice_growth()
        guest.system.reserve(len(layout.arities) * _SLOT_BYTES * len(guest.system.threads))
        own = Loaded(extension, block + -block % layout.alignment, first_slot, is_library)
        found = [self._find(need, own, prefix) or 0 for need in layout.needs]
        for offset, data in [*layout.segments, (layout.array, struct.pack(f"<{len(found)}I", *found))]:
            guest.put(own.address + offset, data)
        guest.put(symbols.arities + first_slot, layout.arities)
        self.loaded.append(own)
        self.catch_up(guest.store)
        self.uninitialised += [first_slot + slot for slot in layout.initialisers]
