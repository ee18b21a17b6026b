"""Compiles `while`, `until`, `for` and `select`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from shoal.shell.compiler.body import Compile
from shoal.shell.compiler.pacing import pace
from shoal.shell.control import ArithmeticAbort, AssignmentAbort, ExitShell, LoopJump
from shoal.shell.dispatch import run_builtin
from shoal.shell.expansion.targets import all_arguments
from shoal.shell.expansion.words import compile_arithmetic, compile_words
from shoal.shell.interpreter import Action, Shell
from shoal.shell.redirects import closing_substitutions
from shoal.shell.traps import command_text
from shoal.shell.variables import reading
from shoal.shell.variables.assigning import assign, set_value
from shoal.shell.variables.table import NAMEREF, SMALL, is_name
from shoal.text.codec import encode
from shoal_grammar import nodes


def compile_loop(node: nodes.While | nodes.For | nodes.ArithmeticFor, compile_command: Compile) -> Action:
    body = compile_command(node.body)
    if isinstance(node, nodes.While):
        return _while(compile_command(node.condition), body, node.until)
    if isinstance(node, nodes.For):
        return closing_substitutions(_for(node, body), [word.text for word in node.words or ()])
    return _arithmetic_for(node, body)


def direct_continues(body: nodes.Command) -> Iterator[nodes.SimpleCommand]:
    """Each plain `continue` in a loop's body that can end the turn by giving `CONTINUED`."""
    todo = [body]
    for node in todo:
        pace()
        if type(node) is nodes.SimpleCommand:
            if len(node.words) == 1 and node.words[0].text == "continue" and not (node.assignments or node.redirects):
                yield node
        elif type(node) is nodes.Sequence:
            todo += node.commands
        elif type(node) is nodes.Group:
            todo.append(node.body)
        elif type(node) is nodes.AndOr:
            todo.append(node.commands[-1])
        elif type(node) is nodes.If:
            todo += [branch.body for branch in node.branches]
            todo += [] if node.otherwise is None else [node.otherwise]
        elif type(node) is nodes.Case:
            todo += [item.body for item in node.items if item.terminator == ";;"]


def _ends_loop(shell: Shell, jump: LoopJump) -> bool:
    """Take one level off a jump, and pass it on if it has more."""
    shell.status = jump.status
    if jump.levels > 1:
        jump.levels -= 1
        raise jump
    return not jump.resumes


def _while(condition: Action, body: Action, until: bool) -> Action:
    def run(shell: Shell) -> int:
        status = turns = 0
        limit = shell.call.ceilings.loop_iterations
        shell.loops += 1
        try:
            while True:
                turns += 1
                try:
                    shell.tested += 1
                    try:
                        if (not condition(shell)) == until:
                            break
                    finally:
                        shell.tested -= 1
                    if turns > limit:
                        raise shell.call.exceeded("loop_iterations")
                    status = body(shell)
                except LoopJump as jump:
                    status = jump.status
                    if _ends_loop(shell, jump):
                        break
                    if turns > limit:
                        raise shell.call.exceeded("loop_iterations") from None
        finally:
            shell.loops -= 1
        shell.status = status = status or 0  # `CONTINUED` goes no further.
        return status

    return run


def _for(node: nodes.For, body: Action) -> Action:
    name = node.name
    is_valid = is_name(name)
    expand = all_arguments if node.words is None else compile_words(node.words)

    def run(shell: Shell) -> int:
        shell.current = node
        shell.process.tick()
        if not is_valid:
            shell.complain(f"`{name}': not a valid identifier")
            if "posix" in shell.options:
                raise ExitShell(2)
            shell.status = 1
            return 1
        words = expand(shell)
        held = shell.keep_scratch() if shell.scratch else 0
        shell.loops += 1
        try:
            status = _iterate(shell, node, _choices(shell, words) if node.select else words, body)
        finally:
            shell.loops -= 1
            if held:
                shell.process.release(held)
        shell.status = status = status or 0  # `CONTINUED` goes no further.
        return status

    return run


def _iterate(shell: Shell, node: nodes.For, values: Iterable[str | None], body: Action) -> int:
    name = node.name
    status = 0
    limit = shell.call.ceilings.loop_iterations
    variables = shell.variables
    variable = variables.table.get(name)
    rebinds = variable is not None and variable.flags & NAMEREF and not node.select
    for turns, value in enumerate(values):
        if value is None:
            return 1
        if turns >= limit:
            raise shell.call.exceeded("loop_iterations")
        shell.current = node
        if shell.watched and shell.attend() and "xtrace" in shell.options:
            from shoal.shell.xtrace import trace

            trace(shell, command_text(node))
        variable = variables.table.get(name)
        try:
            if variable is not None and not variable.flags and variable.owner is variables.token and len(value) < SMALL:
                variable.value = value
            elif rebinds and variable is not None:
                set_value(shell, name, variables.own(name, variable.depth), None, value, False)
            else:
                assign(shell, name, value)
        except AssignmentAbort:
            if "posix" in shell.options:
                raise ExitShell(1) from None
            return 1
        try:
            status = body(shell)
        except LoopJump as jump:
            status = jump.status
            if _ends_loop(shell, jump):
                break
    return status


def _choices(shell: Shell, words: list[str]) -> Iterator[str | None]:
    """What is picked from the menu of `select`, and None at the end of the input."""
    from shoal.commands.posix.conditions import parse_integer
    from shoal.shell.builtins.read import read

    show_menu = True
    while words:
        shell.process.step()
        prompt = reading.get(shell, "PS3")
        try:
            text = (_menu(shell, words) if show_menu else "") + ("#? " if prompt is None else prompt)
            shell.process.write(2, encode(text))
        except OSError:
            pass  # The choice can be made unseen.
        if run_builtin(shell, read, ["read"]):
            run_builtin(shell, _new_line, ["select"])
            yield None
        reply = reading.get(shell, "REPLY")
        if reply:
            number = parse_integer(reply) or 0
            yield words[number - 1] if 0 < number <= len(words) else ""
        show_menu = not reading.get(shell, "REPLY")


def _new_line(shell: Shell, argv: list[str]) -> int:
    shell.write("\n")
    return 0


def _menu(shell: Shell, words: list[str]) -> str:
    from shoal.commands.posix.conditions import parse_integer

    digits = len(str(len(words)))
    width = max(map(len, words)) + digits + 4
    shell.process.afford(len(words) * (width + 64))
    columns = max((parse_integer(reading.get(shell, "COLUMNS") or "") or 80) // width, 1)
    rows = -(-len(words) // columns)
    rows = len(words) if rows == 1 else rows
    lines = []
    for row in range(rows):
        shell.process.tick()
        line, column = "", 0
        for place, index in enumerate(range(row, len(words), rows)):
            tabs = place * width // 8 - column // 8
            line += "\t" * tabs + " " * (place * width % 8 if tabs else place * width - column)
            cell = f"{index + 1:{digits if place else len(str(rows))}}) {words[index]}"
            line, column = line + cell, place * width + len(cell)
        lines.append(line + "\n")
    return "".join(lines)


def _arithmetic_for(node: nodes.ArithmeticFor, body: Action) -> Action:
    from shoal.shell.arithmetic.expression import Expression
    from shoal.shell.compiler.conditions import evaluate_watched

    words = (node.start, node.condition, node.step)
    start, condition, step = (compile_arithmetic(word) if word.text.strip() else Expression("1") for word in words)

    def run(shell: Shell) -> int:
        status = turns = 0
        limit = shell.call.ceilings.loop_iterations
        shell.process.tick()
        shell.loops += 1
        change = start
        try:
            while True:
                shell.current = node
                try:
                    if shell.watched:
                        shell.attend()
                        evaluate_watched(shell, change, True)
                        shell.attend()
                        if not evaluate_watched(shell, condition, True):
                            break
                    else:
                        change.evaluate(shell)
                        if not condition.evaluate(shell):
                            break
                except (ArithmeticAbort, AssignmentAbort):
                    status = 1
                    break
                change = step
                turns += 1
                if turns > limit:
                    raise shell.call.exceeded("loop_iterations")
                try:
                    status = body(shell)
                except LoopJump as jump:
                    status = jump.status
                    if _ends_loop(shell, jump):
                        break
        finally:
            shell.loops -= 1
        shell.status = status = status or 0  # `CONTINUED` goes no further.
        return status

    return run
