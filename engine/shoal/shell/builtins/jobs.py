"""The builtins that deal with jobs. Without a terminal there is no job control, as in bash."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from shoal.commands.posix import signals
from shoal.commands.posix.conditions import parse_integer
from shoal.kernel import Process
from shoal.shell.builtins.arguments import parse_options
from shoal.shell.control import BuiltinError, BuiltinMisuse
from shoal.shell.dispatch import invoke
from shoal.shell.interpreter import Shell
from shoal.shell.jobs import Ended, Job, jobs_of
from shoal.shell.variables import assigning
from shoal.shell.variables.table import READONLY

_ENDINGS = {1: "Hangup", 2: "Interrupt", 3: "Quit", 6: "Aborted", 9: "Killed", 13: "Broken pipe", 15: "Terminated"}


class _Interrupted(Exception):
    """A trapped signal ends `wait` at once."""

    def __init__(self, signal: int) -> None:
        self.status = 128 + signal


def _find_job(shell: Shell, spec: str) -> Job | None:
    return None if shell.jobs is None else shell.jobs.find(spec)


def _pid_of(shell: Shell, spec: str) -> int | None:
    job = _find_job(shell, spec)
    return None if job is None else job.process.pid


def kill(shell: Shell, argv: list[str]) -> int:
    process = shell.process
    if argv[1:] == ["-l"] and "posix" in shell.options:
        shell.write(" ".join(name for number, name in signals.NAMES.items() if number) + "\n")
        return 0
    status = signals.kill(
        process, argv[1:], lambda text: shell.complain(f"kill: {text}"), lambda spec: _pid_of(shell, spec)
    )
    if status is None:
        raise BuiltinMisuse
    process.tick()
    shell.status = status
    process.handle_signals()
    return status


def _block(shell: Shell, children: Sequence[Process | Ended], done: Callable[[], bool]) -> None:
    process = shell.process
    process.wait_until(
        lambda: done() or process.caught, *(child.exit_channel() for child in children if isinstance(child, Process))
    )
    if process.caught and not done():
        raise _Interrupted(process.caught[0])


def _reap(shell: Shell, child: Process | Ended) -> int:
    _block(shell, [child], lambda: child.status is not None)
    jobs_of(shell).forget(child)
    return child.status or 0


def _child(shell: Shell, word: str) -> Process | Ended:
    jobs = jobs_of(shell)
    if word.startswith("%"):
        if (job := jobs.find(word)) is None:
            raise BuiltinError(f"{word}: no such job", 127)
        return job.process
    pid = parse_integer(word) if word[:1].isdigit() else None
    if pid is None:
        raise BuiltinError(f"`{word}': not a pid or valid job spec")
    if pid not in jobs.children:
        raise BuiltinError(f"pid {pid} is not a child of this shell", 127)
    return jobs.children[pid]


def wait(shell: Shell, argv: list[str]) -> int:
    options, operands = parse_options(argv, "fnp:")
    variable = shell.variables.table.get(options.get("p", ""))
    if variable is not None and not variable.flags & READONLY:
        assigning.unset(shell, options["p"], variable)
    try:
        status, child = _wait_for_next(shell, operands) if "n" in options else _wait_for_all(shell, operands)
    except _Interrupted as interruption:
        shell.status = interruption.status
        shell.process.handle_signals()
        return interruption.status
    if "p" in options and child is not None and not assigning.assign_reference(shell, options["p"], str(child.pid)):
        raise BuiltinError(f"`{options['p']}': not a valid identifier")
    return status


def _wait_for_all(shell: Shell, operands: list[str]) -> tuple[int, Process | Ended | None]:
    jobs = jobs_of(shell)
    status, child = 0, None
    if not operands:
        last = jobs.children.get(shell.settings.last_job or 0)
        for each in [job.process for job in jobs.table.values()] + ([last] if last else []):
            _block(shell, [each], lambda each=each: each.status is not None)  # type: ignore[misc]
        jobs.table = {}
        jobs.children = {pid: each for pid, each in jobs.children.items() if each.status is None}
    for word in operands:
        shell.process.tick()
        try:
            status = _reap(shell, child := _child(shell, word))
        except BuiltinError as problem:
            shell.complain(f"wait: {problem.message}")
            status, child = problem.status, None
    return status, child


def _wait_for_next(shell: Shell, operands: list[str]) -> tuple[int, Process | None]:
    children = [job.process for job in jobs_of(shell).table.values()]
    if operands:
        named = []
        for word in operands:
            try:
                named.append(_child(shell, word))
            except BuiltinError:
                shell.complain(f"wait: {word}: no such job")
        children = [child for child in children if child in named]
    if not children:
        return 127, None
    _block(shell, children, lambda: any(child.status is not None for child in children))
    first = next(child for child in children if child.status is not None)
    return _reap(shell, first), first


def _state(process: Process) -> str:
    if process.status is None:
        return "Stopped" if process.paused else "Running"
    if process.signal:
        return _ENDINGS.get(process.signal, f"Signal {process.signal}")
    return f"Exit {process.status}" if process.status else "Done"


def _chosen(shell: Shell, builtin: str, specs: list[str]) -> tuple[list[Job], int]:
    """The jobs named, and the status that goes with any that are not there."""
    jobs = list(shell.jobs.table.values()) if shell.jobs else []
    found = []
    for spec in specs:
        job = next((job for job in jobs if str(job.process.pid) == spec), None) or _find_job(shell, spec)
        if job is None:
            shell.complain(f"{builtin}: {'current' if spec == '%' else spec}: no such job")
        else:
            found.append(job)
    return found if specs else jobs, int(len(found) < len(specs))


def jobs(shell: Shell, argv: list[str]) -> int:
    options, specs = parse_options(argv, "lnprsx")
    if "x" in options:
        words = [str(_pid_of(shell, word) or word) if word.startswith("%") else word for word in specs]
        return shell.nest(lambda shell: invoke(shell, words)) if words else 0
    chosen, status = _chosen(shell, "jobs", specs)
    marks = dict(zip(reversed(shell.jobs.table if shell.jobs else {}), "+-", strict=False))
    for job in chosen:
        state = _state(job.process)
        has_ended = state not in ("Running", "Stopped")
        if (
            ("r" in options and state != "Running")
            or ("s" in options and state != "Stopped")
            or ("n" in options and not has_ended)
        ):
            continue
        is_own = shell.jobs is not None and shell.jobs.owner is shell.process
        if has_ended and ((shell.settings.invocation == "c" and not job.earlier) or not is_own):
            continue  # By now bash would have dropped it from the table without a word.
        if "p" in options:
            shell.write(f"{job.process.pid}\n")
            continue
        pid = f"{job.process.pid:5}" if "l" in options else ""
        shell.write(
            f"[{job.number}]{marks.get(job.number, ' ')} {pid} {state:<24}{job.text()}{' &' * (state == 'Running')}\n"
        )
        if has_ended:
            jobs_of(shell).forget(job.process)
    return status


def disown(shell: Shell, argv: list[str]) -> int:
    options, specs = parse_options(argv, "ahr")
    table = jobs_of(shell)
    chosen, status = _chosen(shell, "disown", specs or ([] if "a" in options or "r" in options else ["%"]))
    for job in chosen:
        # With -h a job stays in the table, and is only spared a SIGHUP that is never sent here.
        if "h" not in options and ("r" not in options or job.process.status is None):
            table.forget(job.process)
            table.children.pop(job.process.pid, None)
    return status


def _resume(shell: Shell, argv: list[str]) -> Job:
    if "monitor" not in shell.options:
        raise BuiltinError("no job control")
    spec = (parse_options(argv, "")[1] or ["%"])[0]
    job = jobs_of(shell).find(spec)
    if job is None:
        raise BuiltinError(f"{'current' if spec == '%' else spec}: no such job")
    job.process.kill(signals.signal_number("CONT") or 0, tree=True)
    return job


def fg(shell: Shell, argv: list[str]) -> int:
    job = _resume(shell, argv)
    shell.write(job.text() + "\n")
    return wait(shell, ["wait", str(job.process.pid)])


def bg(shell: Shell, argv: list[str]) -> int:
    job = _resume(shell, argv)
    shell.write(f"[{job.number}]+ {job.text()} &\n")
    return 0


def suspend(shell: Shell, argv: list[str]) -> int:
    raise BuiltinError("cannot suspend: no job control")
