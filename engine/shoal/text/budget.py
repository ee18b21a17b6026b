"""What long work on text asks of whoever it is done for."""

from typing import Protocol


class Budget(Protocol):
    """Either method raises when the work must stop. The kernel's `Process` is one."""

    def tick(self) -> None: ...

    def afford(self, size: int) -> None:
        """Check that this many bytes of memory could be had."""
