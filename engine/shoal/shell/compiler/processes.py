"""Compiles the commands that make subshells: pipelines, `( )`, jobs and coprocesses."""

from __future__ import annotations

from itertools import repeat

from shoal.kernel import OpenFile, Preloaded, Process, Program, pipe
from shoal.shell import builtins, dispatch, subshells
from shoal.shell.compiler.body import Body, Compile
from shoal.shell.expansion.words import constant_field
from shoal.shell.interpreter import Action, Located, Shell
from shoal.shell.variables.assigning import assign, assign_array
from shoal_grammar import nodes

_SIGINT, _SIGQUIT = 2, 3


def compile_processes(node: nodes.Command, compile_command: Compile) -> Action:
    if isinstance(node, nodes.Subshell):
        return _subshell(node)
    if isinstance(node, nodes.Background):
        return _background(node.command)
    if isinstance(node, nodes.Coprocess):
        return _coprocess(node)
    assert isinstance(node, nodes.Pipeline)
    action = compile_command(node.commands[0]) if len(node.commands) == 1 else _pipeline(node)
    if node.negated:
        action = _negated(action, node.commands[0] if len(node.commands) == 1 else None)
    if node.timed:
        from shoal.shell.compiler.timing import timed

        action = timed(action, node.timed != "time")
    return action


def _subshell(node: nodes.Subshell) -> Action:
    body = Body(node.body)

    def run(shell: Shell) -> int:
        child = shell.fork(shell.process.fork())
        child.final, child.loops = body.final, 0
        if shell.ends_with(node):
            for fd in list(shell.process.fds):
                shell.process.install(fd, None)
        status = subshells.perform(child, body.run)
        shell.process.tick()
        return shell.finish(node, status)

    return run


def _negated(action: Action, command: nodes.Command | None) -> Action:
    def run(shell: Shell) -> int:
        # Unless `errexit` is on already, bash excuses the command itself but not the commands inside it.
        tested, exempt = shell.tested, shell.exempt
        shell.tested, shell.exempt = tested + (command is None or "errexit" in shell.options), command
        try:
            shell.status = status = 0 if action(shell) else 1
        finally:
            shell.tested, shell.exempt = tested, exempt
        return status

    return run


def _constant_program(command: nodes.Command) -> list[str] | None:
    """The arguments of a command such as `tr a-z A-Z`, which needs no shell to run it."""
    if type(command) is not nodes.SimpleCommand or command.assignments or command.redirects or not command.words:
        return None
    argv: list[str] = []
    for word in command.words:
        if (constant := constant_field(word)) is None or (not argv and constant in builtins.MODULES):
            return None
        argv.append(constant)
    return argv


def _stage(shell: Shell, body: Body, argv: list[str] | None) -> Program:
    if argv is not None and not shell.watched and (env := dispatch.environment_for_own(shell, argv[0])) is not None:

        def become(process: Process) -> int:
            process.step()
            try:
                return process.exec(argv.copy(), env)
            except OSError as problem:
                return dispatch.report_start_failure(shell.fork(process), f"/usr/bin/{argv[0]}", problem)

        return become

    def run(process: Process) -> int:
        child = shell.fork(process)
        child.final, child.exempt = body.final, body.command
        return subshells.run_to_end(child, body.run)

    return run


def _after_closing(parent: Process, stage: Program) -> Program:
    """Once any stage runs all have been forked, and a shell that only waits for them needs no descriptors."""

    def run(process: Process) -> int:
        for fd in list(parent.fds):
            parent.install(fd, None)
        return stage(process)

    return run


def _last_stage(shell: Shell, body: Body) -> int:
    """Under `lastpipe`. The failure of a simple command is the pipeline's to report."""
    exempt, shell.exempt = shell.exempt, body.command
    try:
        return body.run(shell)
    finally:
        shell.exempt = exempt


def _pipeline(node: nodes.Pipeline) -> Action:
    bodies = [Body(command) for command in node.commands]
    programs = list(map(_constant_program, node.commands))
    announced: list[Located] = [command for command in node.commands if isinstance(command, nodes.SimpleCommand)]

    def run(shell: Shell) -> int:
        if "DEBUG" in shell.traps:
            for shell.current in announced:
                shell.attend()
        shell.variables.environment()  # Brought up to date here, since the stages may ask from several threads.
        last_here = "lastpipe" in shell.options
        forked = shell
        if last_here:
            # The other stages must see the shell as it is now, not as the last one goes on to change it.
            forked = shell.fork(shell.process)
            shell.variables.disown()
        stages = list(map(_stage, repeat(forked), bodies, programs))
        if last_here:
            stages[-1] = lambda process: _last_stage(shell, bodies[-1])
        elif shell.ends_with(node) and not node.timed:
            stages = [_after_closing(shell.process, stage) for stage in stages]
        statuses = shell.process.pipeline(stages, last_here=last_here)
        status = statuses[-1]
        if "pipefail" in shell.options:
            status = next((status for status in reversed(statuses) if status), 0)
        shell.status, shell.statuses = status, statuses
        if status and not shell.tested:
            shell.current = announced[-1] if announced else shell.current
            shell.failed(shell.current)
        return status

    return run


def _start_job(shell: Shell, command: nodes.Command, body: Body, fds: dict[int, OpenFile | None]) -> Process:
    from shoal.shell.jobs import jobs_of

    shell.process.step()
    child = shell.fork(shell.process.fork(fds))
    child.final, child.exempt, child.loops = body.final, command, 0
    if "monitor" not in shell.options:
        for signal in (_SIGINT, _SIGQUIT):
            child.process.set_signal(signal, "ignore")
    subshells.start(shell, child, body.run)
    jobs_of(shell).add(child.process, command)
    shell.status = shell.statuses = 0
    return child.process


def _background(command: nodes.Command) -> Action:
    # A job is a subshell already, and with no second one a trap in `( ... ) &` hears `kill $!`.
    body = Body(command.body if isinstance(command, nodes.Subshell) else command)

    def run(shell: Shell) -> int:
        process = shell.process
        if isinstance(command, nodes.SimpleCommand) and "DEBUG" in shell.traps:
            shell.current = command
            shell.attend()
        is_redirected = process.fds.get(0) is not shell.settings.stdin
        _start_job(shell, command, body, {} if is_redirected else {0: Preloaded(b"")})
        return 0

    return run


def _coprocess(node: nodes.Coprocess) -> Action:
    body = Body(node.body)

    def run(shell: Shell) -> int:
        process = shell.process
        (from_child, its_output), (its_input, to_child) = pipe(shell.call), pipe(shell.call)
        job = _start_job(shell, node, body, {0: its_input, 1: its_output})
        fds = []
        for end, wanted in ((from_child, 63), (to_child, 60)):
            fds.append(next((fd for fd in range(wanted, 9, -1) if fd not in process.fds), None) or process.free_fd(64))
            process.install(fds[-1], end)
        assign_array(shell, node.name, list(map(str, fds)))
        assign(shell, node.name + "_PID", str(job.pid))
        return 0

    return run
