"""One running shell or subshell: the state that compiled commands act on."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from time import monotonic
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeVar

from shoal.kernel import OpenFile, Process
from shoal.shell import traps
from shoal.shell.control import Abort, ExitShell, Jump
from shoal.shell.options import WATCHING
from shoal.shell.variables.specials import COMPUTED
from shoal.shell.variables.table import EXPORTED, Variables
from shoal.text.codec import encode
from shoal_grammar.nodes import Command, SimpleCommand, Word

if TYPE_CHECKING:
    from shoal.shell.arithmetic.expression import Expression
    from shoal.shell.expansion.pieces import Emit, Part, Text
    from shoal.shell.functions import Function
    from shoal.shell.jobs import Jobs
    from shoal.shell.loader import Loader

T = TypeVar("T")
Action = Callable[["Shell"], int]

# Values smaller than this are too small to count while a command holds them.
NEGLIGIBLE = 2048
# What the syntax tree and the closures for one token come to.
TOKEN_COST = 400


class Located(Protocol):
    """A node that has a line."""

    @property
    def line(self) -> int: ...


class Language(Protocol):
    """The way back up. Bash is recursive: a word holds commands, and a value or a subscript is read as syntax.

    The layers that meet those call the ones above them through this, and so need not import them.
    """

    def compile_command(self, node: Command, shell: Shell) -> Action: ...

    def compile_text(self, word: Word, *, assignment: bool = False, tildes: bool = True) -> Text: ...

    def compile_pieces(self, parts: Sequence[Part], quoted: bool = False, literal_kind: int = ...) -> Emit: ...

    def compile_target(self, word: Word) -> Text: ...

    def compile_arithmetic(self, word: Word) -> Expression: ...

    def evaluate(self, shell: Shell, text: str) -> int: ...


class Line:
    """Stands for the current command where there is none."""

    def __init__(self, line: int) -> None:
        self.line = line


class Frame(NamedTuple):
    """A running function, sourced file or script. `line` is where it was called from."""

    name: str
    source: str
    line: int
    arguments: list[str]
    is_function: bool
    outer: Frame | None


class Particulars(NamedTuple):
    """What seldom changes, gathered so that a subshell inherits it all in one step."""

    name: str = "bash"
    pid: int = 0
    stdin: OpenFile | None = None  # What the shell started with, which its jobs do not get to read.
    directories: tuple[str, ...] = ()
    parent_pid: int = 1
    invocation: str = "c"  # The letter that `$-` ends in: "c" for a command string, "s" for stdin.
    last_job: int | None = None
    disabled: frozenset[str] = frozenset()
    completions: Mapping[str, tuple[str, ...]] = {}
    limits: Mapping[str, tuple[str, str]] = {}
    history: tuple[str, ...] = ()
    ignored_signals: frozenset[int] = frozenset()  # Those ignored from the start, which cannot be trapped.


_START = Line(1)
NO_TRAPS: Mapping[str, str] = {}
_NOTHING: Mapping[str, Any] = {}


class Shell:
    """Every mapping and list here is replaced, not changed in place, so a subshell shares them all. But see `shift`."""

    __slots__ = (
        "aliases",
        "arguments",
        "call",
        "calls",
        "current",
        "cwd",
        "exempt",
        "final",
        "frame",
        "functions",
        "hashed",
        "held",
        "jobs",
        "last_argument",
        "loader",
        "loops",
        "option_offset",
        "options",
        "passing",
        "process",
        "random",
        "running_traps",
        "scratch",
        "settings",
        "shown_traps",
        "skipping",
        "speaker",
        "started",
        "status",
        "statuses",
        "subshells",
        "substituted",
        "substitutions",
        "tested",
        "trapped",
        "traps",
        "unread",
        "variables",
        "watched",
    )

    def __init__(self, process: Process, loader: Loader, variables: Variables, parent: Shell | None = None) -> None:
        self.process: Process = process
        self.call = process.call
        self.loader = loader
        self.variables = variables
        if self.call.on_shell is not None:
            self.call.on_shell(variables)
        self.traps = NO_TRAPS
        self.running_traps: tuple[tuple[str, int], ...] = ()  # Each with the status from before it.
        self.trapped: Located | None = None  # The command that a running trap interrupted.
        self.final: object = None  # The command after which this subshell ends, and which may therefore replace it.
        self.exempt: object = None  # A command whose failure is for someone else to act on.
        self.passing: tuple[int, ...] = ()  # Descriptors of process substitutions, open until their command ends.
        self.random: tuple[int, int] | None = None
        self.scratch = 0  # Memory reserved for the current command's expansions.
        self.held = 0  # Memory reserved for the positional parameters.
        self.skipping = False  # Under `extdebug`, the DEBUG trap has asked that the command not run.
        self.unread = b""  # What the fast path of `read` took before it handed over.
        self.speaker = ""  # The builtin on whose behalf arithmetic complains.
        self.substituted = 0  # The status of the last command substitution.
        if parent is not None:
            self._inherit(parent)
            return
        self.aliases: Mapping[str, str] = NO_TRAPS
        self.functions: Mapping[str, Function] = _NOTHING
        self.hashed: Mapping[str, tuple[str, int]] = _NOTHING
        self.shown_traps = NO_TRAPS  # A parent's, which `trap` lists until the subshell sets one.
        self.arguments: list[str] = []
        self.current: Located = _START
        self.frame: Frame | None = None
        self.jobs: Jobs | None = None
        self.last_argument: str = ""
        self.cwd: str = ""  # The working folder as it was reached, symlinks and all.
        self.started: float = 0
        self.subshells: int = 0
        self.status = 0
        self.statuses: int | Sequence[int] = ()  # Those of the last pipeline.
        self.tested = 0  # How many conditions are being evaluated, inside which a failure is no error.
        self.calls = self.loops = self.substitutions = self.option_offset = 0
        self.watched = False  # Whether `begin` has anything to do.
        self.options: frozenset[str]
        self.settings: Particulars

    def _inherit(self, parent: Shell) -> None:
        self.aliases = parent.aliases
        self.arguments = parent.arguments
        self.calls = parent.calls
        self.current = parent.current
        self.cwd = parent.cwd
        self.frame = parent.frame
        self.functions = parent.functions
        self.hashed = parent.hashed
        self.jobs = parent.jobs
        self.last_argument = parent.last_argument
        self.loops = parent.loops
        self.option_offset = parent.option_offset
        self.options = parent.options
        self.settings = parent.settings
        self.shown_traps = parent.traps or parent.shown_traps
        self.started = parent.started
        self.status = parent.status
        self.statuses = parent.statuses
        self.subshells = parent.subshells + 1
        self.substitutions = parent.substitutions
        self.tested = parent.tested
        self.watched = parent.watched
        if parent.traps:
            traps.inherit_traps(parent, self)

    @property
    def language(self) -> Language:
        return self.loader.language

    def fork(self, process: Process) -> Shell:
        """A subshell. If this shell is to go on while it runs, call `variables.disown` too."""
        return Shell(process, self.loader, self.variables.fork(process), self)

    # Around each command

    def begin(self, node: Located) -> bool:
        """Count a command, and attend to limits, signals and traps. True if it must not take a shortcut."""
        self.current = node
        call = self.call
        call.commands = count = call.commands + 1
        # A stop or a signal zeroes the alarm, so the clock need only be read now and then.
        if self.watched or count > call.max_commands or not count & 15 or not self.process.alarm:
            return self.attend()
        return False

    def attend(self) -> bool:
        """The slow half of `begin`."""
        process = self.process
        if self.call.commands > self.call.max_commands or monotonic() >= process.alarm:
            process.attend()
            if process.caught:
                process.handle_signals()
        if not self.watched:
            return False
        self.drop_scratch()
        if "noexec" in self.options:
            raise Abort(0)
        if "DEBUG" in self.traps and not self.is_forked_command():
            traps.run_debug_trap(self)
        return self.watched

    def is_forked_command(self) -> bool:
        """Whether the current command is a pipeline stage or job by itself, which bash begins in the parent."""
        return self.current is self.final is self.exempt and type(self.current) is SimpleCommand

    def is_last(self, node: object) -> bool:
        """Whether this subshell has nothing to do after `node`, not even a trap."""
        return node is self.final and not any(self.traps.values()) and not self.running_traps

    def ends_with(self, node: object) -> bool:
        """Whether this is a job or pipeline stage with nothing to do after `node`.

        It then holds on to no descriptor for later, so that a job whose output is redirected lets its call return.
        """
        return self.is_last(node) and (self.process.detached or node is self.exempt)

    def failed(self, node: Located, trapped: bool = True) -> None:
        """A command has failed where nothing tests it. The ERR trap counts only if it was set when that began."""
        if node is self.exempt:
            return
        if trapped and "ERR" in self.traps:
            traps.run_error_trap(self, node)
        if "errexit" in self.options:
            raise ExitShell(self.status)

    def finish(self, node: Located, status: int, trapped: bool = True) -> int:
        """Record the status of a command that is a pipeline by itself."""
        self.status = self.statuses = status
        if status and not self.tested:
            self.failed(node, trapped)
        return status

    def pipe_statuses(self) -> Sequence[int]:
        return [self.statuses] if isinstance(self.statuses, int) else self.statuses

    def set_options(self, options: frozenset[str]) -> None:
        if "allexport" in options:
            self.variables.disown()  # So that no assignment takes the path that skips exporting.
        self.options = options
        self.export_option_lists()
        self.review()

    def export_option_lists(self) -> None:
        """These are computed, so an exported copy has to be kept up to date."""
        variables = self.variables
        for name in ("SHELLOPTS", "BASHOPTS", "UID", "EUID"):
            variable = variables.table.get(name)
            if variable is not None and variable.flags & EXPORTED:
                variables.store(name, variables.own(name, variable.depth), COMPUTED[name][1](self))

    def review(self) -> None:
        """Work out `watched` afresh."""
        plain = self.options.isdisjoint(WATCHING) and "DEBUG" not in self.traps and not self.settings.disabled
        self.watched = not plain or self.scratch > 0

    def set_alias(self, name: str, value: str | None) -> None:
        aliases = dict(self.aliases)
        if name in aliases:
            self.variables.refund(alias_cost(name, aliases.pop(name)))
        if value is not None:
            self.variables.charge(alias_cost(name, value))
            aliases[name] = value
        self.aliases = aliases

    def frames(self) -> list[Frame]:
        frames = []
        frame = self.frame
        while frame is not None:
            frames.append(frame)
            frame = frame.outer
        return frames

    # Memory and depth

    def spend(self, size: int) -> None:
        """Reserve memory that the current command is about to take, until the next one begins."""
        if size > NEGLIGIBLE:
            self.process.reserve(size)
            self.process.tick()
            self.scratch += size
            self.watched = True

    def drop_scratch(self) -> None:
        if self.scratch:
            self.process.release(self.keep_scratch())

    def keep_scratch(self) -> int:
        """Hand the current command's reservation to a caller that runs other commands, and will release it."""
        size, self.scratch = self.scratch, 0
        self.review()
        return size

    def join(self, pieces: list[str], separator: str = "") -> str:
        size = sum(map(len, pieces)) + len(separator) * len(pieces)
        if size > NEGLIGIBLE and len(pieces) > 1:
            self.spend(size if separator.isascii() and all(map(str.isascii, pieces)) else 4 * size)
        return separator.join(pieces)

    def parse_progress(self, tokens: int) -> None:
        self.process.tick()
        self.process.afford(tokens * TOKEN_COST)

    def deeper(self, work: Callable[[Shell], T]) -> T:
        """Do work that may recurse, on a fresh thread if this one has used a third of Python's allowance."""
        try:
            sys._getframe(min(sys.getrecursionlimit() // 3, 400))  # noqa: SLF001
        except ValueError:
            pass
        else:
            # A thread's stack is memory too, which matters when the limits on depth are lifted.
            self.process.reserve(1 << 17)
            try:
                return self.process.offload(lambda: work(self))
            finally:
                self.process.release(1 << 17)
        return work(self)

    def nest(self, work: Action) -> int:
        """Run the text of `eval`, `source` or a trap, which counts as a call."""
        if self.calls >= self.call.ceilings.call_depth:
            raise self.call.exceeded("call_depth")
        held = self.keep_scratch() if self.scratch else 0
        self.calls += 1
        try:
            return self.deeper(work)
        finally:
            self.calls -= 1
            if held:
                self.process.release(held)

    # Output and errors

    def write(self, text: str) -> None:
        self.process.write(1, encode(text))

    def source_name(self) -> str:
        return self.frame.source if self.frame is not None else self.settings.name

    def complain(self, message: str) -> None:
        if len(message) > 1 << 17:  # It quotes a huge value, of which each copy would go uncharged.
            message = f"{message[:4096]}...{message[-4096:]}"
        self.process.complain(f"{self.source_name()}: line {self.current.line}: {message}")

    def abort(self, message: str) -> Jump:
        """Report an error in an expansion, and give the jump that bash takes after one."""
        self.complain(message)
        if "posix" in self.options:
            return self._fatal()
        return ExitShell(1, True) if "errexit" in self.options else Abort()

    def die(self, message: str) -> Jump:
        """Report an error that ends the shell, such as an unset variable under `set -u`."""
        self.complain(message)
        return self._fatal()

    def discard_input(self) -> Jump:
        """After a few errors bash throws away all its input, which with `-c` is the whole script."""
        return ExitShell(1) if self.settings.invocation == "c" else Abort()

    def _fatal(self) -> ExitShell:
        from_string = (
            self.settings.invocation == "c"
            and self.subshells == self.is_forked_command()
            and "errexit" not in self.options
        )
        return ExitShell(127 if from_string else 1, "errexit" in self.options or self.subshells > self.substitutions)


def alias_cost(name: str, value: str) -> int:
    return name.__sizeof__() + value.__sizeof__() + 100
