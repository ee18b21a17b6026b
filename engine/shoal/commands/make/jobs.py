"""Running recipes, as many at once as there are slots."""

from __future__ import annotations

import re
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from signal import strsignal
from threading import Lock
from typing import NamedTuple

from shoal.commands.kit import encode
from shoal.commands.make.assigning import environment
from shoal.commands.make.console import Fatal, Place
from shoal.commands.make.database import Database, Recipe, Target
from shoal.commands.make.expansion import Expander
from shoal.commands.make.shell import argv_of, shell_of, start
from shoal.commands.make.syntax import collapsed, logical_lines, reference_end
from shoal.commands.make.variables import Scope
from shoal.commands.make.words import joined
from shoal.kernel import Process
from shoal.kernel.interrupts import Killed
from shoal.kernel.pipes import Collector, wake_all

SUCCESS, OUT_OF_DATE, FAILURE = range(3)
_PREFIX = re.compile(r"[ \t@+-]*")
_PROCESSES_FOR_A_JOB = 6
_ENDING_SIGNALS = (1, 2, 15)


class Slots:
    """Each make may always run one job. For any other it takes a slot, from those that a whole tree of makes shares."""

    def __init__(self, process: Process, jobs: int) -> None:
        self._free = min(jobs, max(1, process.call.ceilings.processes // _PROCESSES_FOR_A_JOB)) - 1
        self._guard = Lock()
        self.waiters: set[Process] = set()

    @staticmethod
    def for_make(process: Process, jobs: int, inherit: bool) -> Slots:
        shared: dict[Process, Slots] = process.kernel.shared.setdefault("make", {})
        above = process.parent if inherit else None
        while above is not None and above not in shared:
            above = above.parent
        slots = shared[process] = (above and shared.get(above)) or Slots(process, jobs)

        def leave() -> None:
            shared.pop(process, None)

        process.at_exit += (leave,)
        return slots

    def any_free(self) -> bool:
        return self._free > 0

    def take(self) -> bool:
        with self._guard:
            taken = self._free > 0
            self._free -= taken
        return taken

    def give_back(self) -> None:
        with self._guard:
            self._free += 1
        wake_all(self.waiters)


class _Command(NamedTuple):
    text: str
    prefix: str  # of `@`, `-` and `+`
    place: Place | None


@dataclass(slots=True, eq=False)
class Job:
    """One run of a recipe. `made` has each target that it makes, with its time before."""

    target: Target
    recipe: Recipe
    scope: Scope
    made: list[tuple[Target, int | None]]
    on_end: Callable[[Job], None]
    on_error: Callable[[str], None]
    status: int = SUCCESS
    had_commands: bool = False
    pretended: bool = False  # a command was left out, for -n, -q or -t
    held_output: list[tuple[int, bytes]] = field(default_factory=list)


class Jobs:
    def __init__(self, make: Expander, database: Database, slots: Slots, level: int) -> None:
        self._make, self._database, self._slots, self._level = make, database, slots, level
        self._process, self._flags, self._console = make.process, make.flags, make.console
        self._serial = make.flags.jobs <= 1 or database.declares(".NOTPARALLEL")
        self._taken = 0
        self.running: dict[Job, tuple[Process, Generator[Process, None, None]]] = {}

    def start(self, job: Job) -> None:
        """Waits for a slot. If only one job may run at a time, waits for its end too."""
        make = self._make
        make.scope = job.scope
        commands = list(self._commands(job.recipe))
        shell = shell_of(make)
        env = environment(make, self._level) if commands else {}
        make.scope, make.place = make.globals, None
        while len(self.running) > self._taken:
            if self._slots.take():
                self._taken += 1
            else:
                self.wait(for_slot=True)
        self._advance(job, self._run(job, commands, shell, env))
        while self._serial and self.running:
            self.wait()

    def wait(self, for_slot: bool = False) -> None:
        """Until a command ends, and then start the next one of its recipe."""
        process = self._process
        children = [child for child, _ in self.running.values()]

        def ready() -> bool:
            ended = any(child.status is not None for child in children)
            return ended or bool(process.caught) or (for_slot and self._slots.any_free())

        usual = [signal for signal in _ENDING_SIGNALS if signal not in process.dispositions]
        for signal in usual:
            process.set_signal(signal, self._interrupted)
        try:
            process.wait_until(ready, self._slots.waiters, *(child.exit_channel() for child in children))
            process.handle_signals()
        finally:
            for signal in usual:
                process.set_signal(signal, "default")
        self._make.disk.forget()
        for job, (child, steps) in list(self.running.items()):
            if child.status is not None:
                del self.running[job]
                self._advance(job, steps)

    def _interrupted(self, signal: int) -> None:
        """A half-made target must not pass for a whole one next time."""
        for job, (child, _) in self.running.items():
            child.kill(signal, tree=True)
            self._process.wait(child)
            self._delete_targets(job)
            self._console.warn(f"*** [{job.recipe.place or '<builtin>'}: {job.target.name}] {strsignal(signal)}")
        self.running.clear()
        self._give_back_slots()
        raise Killed(signal)

    def finish(self) -> None:
        """After an error."""
        if self.running:
            self._console.warn("*** Waiting for unfinished jobs....")
        while self.running:
            try:
                self.wait()
            except Fatal as fatal:
                self._console.report(fatal)
        self._give_back_slots()

    def _give_back_slots(self) -> None:
        while self._taken > max(0, len(self.running) - 1):
            self._taken -= 1
            self._slots.give_back()

    def _advance(self, job: Job, steps: Generator[Process, None, None]) -> None:
        if (child := next(steps, None)) is not None:
            self.running[job] = child, steps
            return
        self._give_back_slots()
        self._flush(job)
        job.on_end(job)

    def _commands(self, recipe: Recipe) -> Iterator[_Command]:
        """All of a recipe is expanded before any of it runs. A line may expand to several."""
        make = self._make
        size = 0
        lines = recipe.lines
        one_shell = self._database.declares(".ONESHELL")
        for index, line in enumerate([joined(self._process, lines, "\n")] if one_shell else lines):
            make.place = recipe.place_of(index)
            outer = _prefix_of(line) + ("+" if "$(MAKE)" in line or "${MAKE}" in line else "")
            expanded = make.expand(_without_breaks_in_references(make, line))
            texts = [text for _, text in logical_lines(self._process, expanded)]
            if one_shell and texts:
                if shell_of(make)[0].endswith("sh"):
                    texts[1:] = [text[len(_prefix_of(text)) :] for text in texts[1:]]
                texts = [joined(self._process, texts, "\n")]
            for text in texts:
                size += len(text) + 200
                self._process.tick()
                self._process.afford(size)
                prefix = _prefix_of(text)
                if text[len(prefix) :].replace("\\\n", "").strip():
                    yield _Command(text[len(prefix) :], outer + prefix, make.place)

    def _run(
        self, job: Job, commands: list[_Command], shell: list[str], env: dict[str, str]
    ) -> Generator[Process, None, None]:
        flags, target = self._flags, job.target
        silent = flags.silent or target.silent or self._database.covers_all(".SILENT")
        lenient = flags.ignore_errors or target.ignores_errors or self._database.covers_all(".IGNORE")
        for text, prefix, place in commands:
            self._process.step()
            forced = "+" in prefix
            if not forced and (flags.question or flags.touch):
                job.pretended = True
                if flags.question:
                    job.status = OUT_OF_DATE
                    return
                continue
            job.had_commands = True
            held = not self._serial and flags.output_sync != "none" and (not forced or flags.output_sync == "recurse")
            if flags.dry_run or flags.trace or not (silent or "@" in prefix):
                job.held_output.append((1, encode(text + "\n")))
            if not held:
                self._flush(job)
            if flags.dry_run and not forced:
                job.pretended = True
                continue
            if text == ":":
                continue
            collectors = {fd: Collector(self._process.call) for fd in (1, 2)} if held else {}
            child = start(self._make, argv_of(shell, text), env, collectors)
            if child:
                yield child
                job.held_output += [(fd, collector.collect(self._process)) for fd, collector in collectors.items()]
                if held:
                    self._process.reserve(sum(len(data) for _, data in job.held_output[-2:]))
            status, signal = (child.status, child.signal) if child else (127, 0)
            if status or flags.output_sync == "line":
                self._flush(job)
            if status == 1 and flags.question and forced:
                job.status = OUT_OF_DATE
                return
            if not status:
                continue
            problem = f"[{place or '<builtin>'}: {target.name}] {strsignal(signal) if signal else f'Error {status}'}"
            if lenient or "-" in prefix:
                if not flags.silent:
                    self._console.warn(f"{problem} (ignored)")
                continue
            job.on_error(f"*** {problem}")
            if signal or self._database.declares(".DELETE_ON_ERROR"):
                self._delete_targets(job)
            job.status = FAILURE
            return

    def _flush(self, job: Job) -> None:
        for fd, data in job.held_output:
            self._console.enter()
            self._process.write(fd, data)
        job.held_output.clear()

    def _delete_targets(self, job: Job) -> None:
        fs = self._make.disk.fs
        for target, before in job.made:
            inode = fs.probe(target.name)
            if inode and inode.is_file and inode.mtime_ns != before and not (target.precious or target.phony):
                owner = "" if target is job.target else f"[{job.target.name}] "
                self._console.warn(f"*** {owner}Deleting file '{target.name}'")
                fs.unlink(target.name)


def _prefix_of(line: str) -> str:
    found = _PREFIX.match(line)
    return found[0] if found else ""


def _without_breaks_in_references(make: Expander, line: str) -> str:
    """A continued line goes to the shell as it is, except inside a reference."""
    if "\n" not in line:
        return line
    pieces = []
    start = 0
    while (dollar := line.find("$", start)) >= 0:
        make.process.tick()
        # What the shell is to see as `$(` counts too.
        end = reference_end(make.process, line, dollar + line.startswith("$$(", dollar))
        reference = line[dollar:end]
        pieces += [line[start:dollar], collapsed(make.process, reference) if "\\\n" in reference else reference]
        start = end
    return "".join(pieces) + line[start:]
