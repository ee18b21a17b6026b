"""Turns a tree back into text, laid out as bash does for `declare -f`, `jobs` and `$BASH_COMMAND`."""

from . import nodes
from .nodes import Command, Redirect
from .redirects import delimiter_of


def unparse(command: Command) -> str:
    """One command. A function's definition takes a line for each command in it."""
    printer = _Printer()
    printer.command(command)
    printer.end_documents()
    return "".join(printer.output)


def condition_text(expression: nodes.Test | nodes.Logical) -> str:
    if isinstance(expression, nodes.Test):
        words = [word.text for word in expression.operands]
        words.insert(len(words) - 1, expression.operator)
        return " ".join(words)
    operands = [condition_text(operand) for operand in expression.operands]
    if expression.operator == "()":
        return f"( {operands[0]} )"
    return f"! {operands[0]}" if expression.operator == "!" else f" {expression.operator} ".join(operands)


def head_text(command: nodes.For | nodes.Case) -> str:
    """The first line of a `for`, `select` or `case`."""
    if isinstance(command, nodes.Case):
        return f"case {command.subject.text} in "
    words = '"$@"' if command.words is None else " ".join(word.text for word in command.words)
    return f"{'select' if command.select else 'for'} {command.name} in {words}"


def _redirect_text(redirect: Redirect) -> str:
    operator, descriptor, target = redirect.operator, redirect.descriptor, redirect.target.text
    default = 0 if operator[0] == "<" else 1
    duplicates = operator in ("<&", ">&")
    if isinstance(descriptor, str):
        prefix = "{" + descriptor + "}"
    elif duplicates and (target.rstrip("-").isdigit() or target == "-"):
        prefix = str(default if descriptor is None else descriptor)
    else:
        prefix = "" if descriptor in (None, default) else str(descriptor)
    if redirect.here_document is not None:
        delimiter = delimiter_of(redirect.target)
        return prefix + operator + (target if delimiter == target else "'" + delimiter.replace("'", "'\\''") + "'")
    if duplicates:
        return prefix + (">&" if target == "-" else operator) + target
    return f"{prefix}{operator} {target}"


class _Printer:
    def __init__(self) -> None:
        self.output: list[str] = []
        self._indent = 0
        self._in_function = False
        self._documents: list[Redirect] = []

    def _write(self, text: str) -> None:
        self.output.append(text)

    def end_documents(self) -> bool:
        """Write the here-documents that are due, and tell if there were any."""
        documents, self._documents = self._documents, []
        for redirect in documents:
            assert redirect.here_document is not None
            self._write(f"\n{redirect.here_document.text}{delimiter_of(redirect.target)}")
        if documents:
            self._write("\n")
        return bool(documents)

    def _line(self, text: str = "") -> None:
        self.end_documents()
        self._write("\n" + " " * self._indent + text)

    def _terminate(self) -> None:
        if not self.end_documents() and self.output[-1] != " &":
            self._write(";")

    def _block(self, body: Command, terminated: bool = True) -> None:
        self._indent += 4
        self._line()
        self.command(body)
        if terminated:
            self._terminate()
        self._indent -= 4

    def _redirects(self, redirects: tuple[Redirect, ...], separator: str) -> None:
        if redirects:
            self._write(separator + " ".join(map(_redirect_text, redirects)))
            self._documents += [redirect for redirect in redirects if redirect.here_document is not None]

    def _joined(self, commands: tuple[Command, ...], operators: tuple[str, ...]) -> None:
        self.command(commands[0])
        for operator, command in zip(operators, commands[1:], strict=True):
            self._write(" " + operator)
            self._write("  " if self.end_documents() else " ")
            self.command(command)

    def _sequence(self, commands: tuple[Command, ...]) -> None:
        for position, command in enumerate(commands):
            if position:
                in_background = self.output[-1] == " &"
                self._terminate()
                if self._in_function and not in_background:
                    self._line()
                else:
                    self._write(" ")
            self.command(command)

    def command(self, node: Command) -> None:
        match node:
            case nodes.SimpleCommand(assignments, words, redirects):
                self._write(" ".join([assignment.text for assignment in assignments] + [word.text for word in words]))
                self._redirects(redirects, " " if assignments or words else "")
            case nodes.Pipeline(commands, negated, timed):
                self._write((timed + " " if timed else "") + ("! " if negated else ""))
                self._joined(commands, ("|",) * (len(commands) - 1))
            case nodes.AndOr(commands, operators):
                self._joined(commands, operators)
            case nodes.Background(command):
                self.command(command)
                self._write(" &")
            case nodes.Sequence(commands):
                self._sequence(commands)
            case nodes.Redirected(command, redirects):
                self.command(command)
                self._redirects(redirects, " ")
            case nodes.ArithmeticCommand(expression):
                self._write(f"(({expression.text}))")
            case nodes.Conditional(condition):
                self._write(f"[[ {condition_text(condition)} ]]")
            case nodes.Coprocess(name, body):
                self._write("coproc " if isinstance(body, nodes.SimpleCommand) else f"coproc {name} ")
                self.command(body)
            case nodes.FunctionDefinition():
                self._function(node)
            case _:
                self._compound(node)

    def _compound(self, node: Command) -> None:
        match node:
            case nodes.Subshell(body):
                self._write("( ")
                self.command(body)
                self.end_documents()
                self._write(" )")
            case nodes.Group(body) if self._in_function:
                self._write("{ ")
                self._block(body, terminated=False)
                self._line("}")
            case nodes.Group(body):
                self._write("{ ")
                self.command(body)
                self._terminate()
                self._write(" }")
            case nodes.If():
                self._if(node)
            case nodes.While(condition, body, until):
                self._write("until " if until else "while ")
                self.command(condition)
                self._terminate()
                self._write(" do")
                self._loop_body(body)
            case nodes.For():
                self._write(head_text(node) + ";")
                self._line("do")
                self._loop_body(node.body)
            case nodes.ArithmeticFor(start, test, step, body):
                self._write(f"for (({'; '.join(word.text.lstrip() or '1' for word in (start, test, step))}))")
                self._line("do")
                self._loop_body(body)
            case nodes.Case():
                self._case(node)

    def _loop_body(self, body: Command) -> None:
        self._block(body)
        self._line("done")

    def _if(self, node: nodes.If) -> None:
        # bash prints each `elif` as an `if` inside an `else`, which a long ladder could not be read back from.
        nests = len(node.branches) < 30
        for position, branch in enumerate(node.branches):
            if position and nests:
                self._line("else")
                self._indent += 4
            if position:
                self._line()
            self._write("if " if nests or not position else "elif ")
            self.command(branch.condition)
            self._terminate()
            self._write(" then")
            self._block(branch.body)
        if node.otherwise is not None:
            self._line("else")
            self._block(node.otherwise)
        for _ in range(len(node.branches) - 1 if nests else 0):
            self._line("fi;")
            self._indent -= 4
        self._line("fi")

    def _case(self, node: nodes.Case) -> None:
        self._write(head_text(node))
        self._indent += 4
        for item in node.items:
            patterns = " | ".join(pattern.text for pattern in item.patterns)
            self._line(f"({patterns})" if item.patterns[0].text == "esac" else f"{patterns})")
            if item.body == nodes.Sequence(()):
                self._write("\n")
            else:
                self._block(item.body, terminated=False)
            self._line(item.terminator)
        self._indent -= 4
        self._line("esac")

    def _function(self, node: nodes.FunctionDefinition) -> None:
        body = node.body
        redirects: tuple[Redirect, ...] = ()
        if isinstance(body, nodes.Redirected) and isinstance(body.command, nodes.Group):
            redirects, body = body.redirects, body.command
        was_in_function, self._in_function = self._in_function, True
        self._write(f"function {node.name} () " if was_in_function or "=" in node.name else f"{node.name} () ")
        self._line("{ ")
        self._block(body.body if isinstance(body, nodes.Group) else body, terminated=False)
        self._line("}")
        self._in_function = was_in_function
        self._redirects(redirects, " ")
