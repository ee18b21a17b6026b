"""One session's kernel: its files, its running calls, and the rules that they run under."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import chain
from time import monotonic
from typing import TYPE_CHECKING, Any, Protocol
from weakref import WeakValueDictionary

from shoal.kernel.access import Rules
from shoal.kernel.call import Call
from shoal.kernel.filesystem import FileSystem
from shoal.kernel.inodes import Node
from shoal.kernel.pipes import Pipe
from shoal.kernel.pool import Pool

if TYPE_CHECKING:
    from shoal.kernel.accounts import Accounts
    from shoal.kernel.descriptors import OpenFile
    from shoal.kernel.process import Process

Program = Callable[["Process"], int]
Answer = Callable[["Process", str, bytes], bytes]

# Every call's shell has this one, so that `$$` names the same temporary file from one call to the next.
SHELL_PID = 100


class Interpreter(Protocol):
    """Python as a cell left it: a value, which holds `size` bytes."""

    @property
    def size(self) -> int: ...


class CellSource(Protocol):
    """`functions` has the docstring of each of the host's."""

    code: str
    functions: Mapping[str, str | None]

    def answer(self, process: Process, subject: str, message: bytes) -> bytes: ...


class GuestRunner(Protocol):
    def run(self, process: Process, name: str) -> int: ...

    def run_wasm(self, process: Process, wasm: bytes) -> int: ...

    def run_cell(
        self, process: Process, cell: CellSource, last: Interpreter | None
    ) -> tuple[int, Interpreter | None]: ...
    def run_tool(self, process: Process, pack: str) -> int: ...

    def product(
        self, process: Process, pack: str, argv: Sequence[str], given: bytes, magic: bytes
    ) -> OpenFile | None: ...

    def packs(self) -> Mapping[str, object]: ...

    def mark_fetched(self, process: Process, extension: bytes) -> bytes: ...


class Services(Protocol):
    """What the sessions of a runtime share, handed down by the core."""

    @property
    def pool(self) -> Pool: ...

    @property
    def programs(self) -> Mapping[str, Program]: ...

    def names_of(self, command: str) -> Collection[str]:
        """One program may have several names, and a policy that gives any of them means the program."""

    @property
    def guests(self) -> GuestRunner: ...


class Kernel:
    kept = 0  # bytes that the variables of cells hold
    _accounts: Accounts | None = None
    _fifos: WeakValueDictionary[Node, Pipe] | None = None

    def __init__(self, services: Services, filesystem: FileSystem, policy: Rules) -> None:
        self.last_pid: int = SHELL_PID
        self.booted: float = monotonic()
        self.shown: tuple[str, ...] = ()  # read-only folders of the host's own making, which `read_roots` need not name
        self.outer: Kernel | None = None  # the session for which this one runs a trial, whose budgets it draws on
        self.services = services
        self.programs = services.programs
        self.filesystem = filesystem
        self.ceilings = filesystem.ceilings
        self.policy = policy
        self.denied = frozenset(chain.from_iterable(map(services.names_of, policy.deny_commands)))
        self.calls: dict[Call, None] = {}  # those with a process still running
        self.shared: dict[str, Any] = {}  # tables that the session's processes share, such as file locks

    @property
    def mount_points(self) -> tuple[str, ...]:
        return tuple(self.filesystem.mounts.tops.values())

    @property
    def fifos(self) -> WeakValueDictionary[Node, Pipe]:
        if self._fifos is None:
            self._fifos = WeakValueDictionary()
        return self._fifos

    @property
    def accounts(self) -> Accounts:
        from shoal.kernel.accounts import read_accounts  # most scripts name no user

        self._accounts = read_accounts(self.filesystem, self._accounts)
        return self._accounts

    def share(self, newcomer: Call, foreground: bool) -> None:
        """From now on these calls draw on one budget. The foreground gets in past it, to be able to end them."""
        for call in tuple(self.calls):
            call.in_company = True
        if self.process_count() > self.ceilings.processes + foreground:
            newcomer.exceeded("processes")

    def _sharers(self) -> list[Call]:
        return [*self.calls, *(self.outer._sharers() if self.outer else ())]  # noqa: SLF001

    def memory_in_use(self) -> int:
        return sum([call.memory for call in self._sharers()], self.kept)

    def process_count(self) -> int:
        return sum([call.tasks() for call in self._sharers()])

    def denies(self, command: str) -> bool:
        return command in self.denied

    def allows(self, command: str) -> bool:
        allowed, names = self.policy.allow_commands, self.services.names_of(command)
        return not self.denies(command) and (allowed is None or any(name in allowed for name in names))

    def nodes_in_use(self) -> set[Node]:
        """The files that are open, and the folders that processes are in."""
        return {*self.filesystem.open_nodes(), *(process.folder for process in self.processes())}

    def processes(self) -> Iterator[Process]:
        for call in tuple(self.calls):
            yield from tuple(call.processes.values())
