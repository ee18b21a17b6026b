"""Memories that short runs have used, put back to the bytes of their image and kept for later runs.

A page that a run writes to costs a fault and a copy, and unmapping it costs again. Most runs write to the same few
hundred, so overwriting those is several times cheaper. A run has no other state: its instance and its store are new.
"""

from shoal_wasi.native import SharedMemory
from shoal_wasi.pages import PAGE, written_pages

_MOST_KEPT = 4
_MOST_WRITTEN = (3 << 20) // PAGE  # beyond that, a fresh mapping is as quick, and holds nothing


class Spares:
    """`image` is a memory of the program in which nothing has ever run."""

    def __init__(self, image: SharedMemory) -> None:
        self._image = image
        self._kept: list[SharedMemory] = []

    def take(self) -> SharedMemory | None:
        try:
            return self._kept.pop()
        except IndexError:
            return None

    def offer(self, used: SharedMemory) -> None:
        """Nothing else may still use it."""
        memory, image = used.view(), self._image.view()
        if len(self._kept) >= _MOST_KEPT or len(memory) != len(image):
            return
        written = written_pages(memory) + b"\0"
        if written.count(1) > _MOST_WRITTEN:
            return
        end = 0
        while (start := written.find(1, end)) >= 0:
            end = written.find(0, start)
            memory[start * PAGE : end * PAGE] = image[start * PAGE : end * PAGE]
        self._kept.append(used)
