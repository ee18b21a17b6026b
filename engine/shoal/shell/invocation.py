"""The `bash` program: its command line, what it takes from the environment, and where it reads its script."""

from __future__ import annotations

from shoal.commands.posix.conditions import parse_integer
from shoal.kernel import BLOCK, Blocked, OpenFile, Process
from shoal.shell.builtins.sourcing import find_script, read_script, run_file
from shoal.shell.compiler.body import Body
from shoal.shell.functions import import_functions
from shoal.shell.interpreter import Action, Frame, Shell
from shoal.shell.loader import Findings, Loader
from shoal.shell.options import DEFAULTS, SET_LETTERS, SET_OPTIONS, SHOPT_NAMES, switched
from shoal.shell.scripts import admit_statement, read_statement, report_syntax_error, run_statement, run_text
from shoal.shell.state import ShellState
from shoal.shell.subshells import run_to_end
from shoal.shell.toplevel import enter_folder, new_shell
from shoal.shell.variables.assigning import assign
from shoal.shell.variables.specials import MACHINE, VERSION
from shoal.shell.variables.table import EXPORTED
from shoal.text.codec import decode, encode
from shoal_grammar import ParseError

_USAGE = """Usage:\tbash [option] ... [script-file [argument] ...]
\tbash [option] ... -c command [name [argument] ...]
Options: -c -i -l -s -O shopt_option -o option -abefhkmnptuvxBCEHPT
\t--help --login --noediting --noprofile --norc --posix --rcfile file --verbose --version"""
# There is no profile and no line editing to turn off.
_WITHOUT_EFFECT = ("noprofile", "noediting")
_INTERACTIVE = frozenset(["emacs", "expand_aliases", "histexpand", "history", "interactive"])


class _Finished(Exception):
    """The command line is all there is to act on."""

    def __init__(self, status: int) -> None:
        self.status = status


class _CommandLine:
    def __init__(self, process: Process) -> None:
        self.options = DEFAULTS
        self.modes = ""
        self.rcfile = process.env.get("HOME", "") + "/.bashrc"
        self.words = list(process.argv[1:])
        self._process = process
        for name in f"{process.env.get('SHELLOPTS', '')}:{process.env.get('BASHOPTS', '')}".split(":"):
            if name in SHOPT_NAMES or name in SET_OPTIONS:
                self.options = switched(self.options, name, True)
        if "POSIXLY_CORRECT" in process.env:
            self.options = switched(self.options, "posix", True)
        while self.words and self.words[0].startswith(("-", "+")):
            word = self.words.pop(0)
            if word in ("-", "--"):
                break
            if not self._long_option(word):
                for letter in word[1:]:
                    self._letter(word[0], letter)

    def _refuse(self, message: str, usage: bool = True) -> _Finished:
        self._process.complain(f"{self._process.argv[0]}: {message}" + (f"\n{_USAGE}" if usage else ""))
        return _Finished(2)

    def _argument(self, option: str) -> str:
        if not self.words:
            raise self._refuse(f"{option}: option requires an argument", False)
        return self.words.pop(0)

    def _long_option(self, word: str) -> bool:
        name = word.lstrip("-")
        if name in ("version", "help"):
            usage = f"{_USAGE}\n" if name == "help" else ""
            self._process.write(1, f"GNU bash, version {VERSION} ({MACHINE})\n{usage}".encode())
            raise _Finished(0)
        if name in ("posix", "verbose", "login"):
            self.options = switched(self.options, "login_shell" if name == "login" else name, True)
        elif name in ("rcfile", "init-file", "norc"):
            named = "" if name == "norc" else self._argument(word)
            self.rcfile = self.rcfile and named
        elif name not in _WITHOUT_EFFECT:
            if word.startswith("--"):
                raise self._refuse(f"{word}: invalid option")
            return False
        return True

    def _letter(self, sign: str, letter: str) -> None:
        name = SET_LETTERS.get(letter) or ("login_shell" if letter == "l" else None)
        if letter in "oO":
            name = self._argument(sign + letter)
            if name not in (SET_OPTIONS if letter == "o" else SHOPT_NAMES):
                raise self._refuse(f"line 0: {name}: invalid {'' if letter == 'o' else 'shell '}option name", False)
        if letter in "cis":
            self.modes += letter
        elif name is None:
            raise self._refuse(f"{sign}{letter}: invalid option")
        if name is not None:
            self.options = switched(self.options, name, sign == "-")


def main(process: Process, loader: Loader) -> int:
    try:
        line = _CommandLine(process)
    except _Finished as finished:
        return finished.status
    shell = _start(process, loader, line)
    words = line.words
    if "c" in line.modes:
        if not words:
            process.complain(f"{process.argv[0]}: -c: option requires an argument")
            return 2
        shell.arguments = words[2:]
        shell.settings = shell.settings._replace(name=words[1] if len(words) > 1 else process.argv[0])
        assign(shell, "BASH_EXECUTION_STRING", words[0])
        return _run(shell, line, lambda shell: run_text(shell, words[0], 1, "-c", is_all=True))
    if "s" in line.modes or not words:
        shell.arguments = words
        shell.settings = shell.settings._replace(invocation="s")
        return _run(shell, line, _run_stdin)
    try:
        text = read_script(shell, words[0] if process.fs.exists(words[0]) else find_script(shell, words[0]))
    except OSError as error:
        process.complain(f"{process.argv[0]}: {words[0]}: {error.strerror}")
        return 127 if isinstance(error, FileNotFoundError) else 126
    shell.arguments = words[1:]
    shell.settings = shell.settings._replace(name=words[0], invocation="")
    shell.frame = Frame("main", words[0], 0, shell.arguments, False, None)
    return _run(shell, line, lambda shell: run_text(shell, text))


def _start(process: Process, loader: Loader, line: _CommandLine) -> Shell:
    env = process.env
    level = max((parse_integer(env.get("SHLVL", "")) or 0) + 1, 0)
    inherited = {**env, "SHLVL": str(level if level < 1000 else 1)}
    if "OLDPWD" in env and not process.fs.is_dir(env["OLDPWD"]):
        del inherited["OLDPWD"]
    shell = new_shell(process, loader, ShellState.initial(inherited), process.argv[0])
    parent_pid = process.parent.pid if process.parent else 1
    shell.settings = shell.settings._replace(parent_pid=parent_pid, ignored_signals=frozenset(process.dispositions))
    enter_folder(shell)
    for name in ("LC_ALL", "LC_CTYPE"):
        if env.get(name, "") not in ("", "C", "POSIX") and "UTF" not in env[name].upper():
            process.complain(f"{process.argv[0]}: warning: setlocale: {name}: cannot change locale ({env[name]})")
    import_functions(shell, env)
    shell.set_options(line.options)
    for name in ("SHELLOPTS", "BASHOPTS"):
        if name in env:
            shell.variables.own(name, 0).flags |= EXPORTED
            shell.export_option_lists()
    return shell


def _run(shell: Shell, line: _CommandLine, script: Action) -> int:
    def life(shell: Shell) -> int:
        path = shell.process.env.get("BASH_ENV")
        if "i" in line.modes:
            path = line.rcfile
            shell.set_options(shell.options | _INTERACTIVE)
            history = shell.process.env.get("HOME", "") + "/.bash_history"
            for name, value in (("PS1", r"\s-\v\$ "), ("PS2", "> "), ("HISTFILE", history)):
                assign(shell, name, shell.process.env.get(name, value))
        if path and "posix" not in shell.options and shell.process.fs.access(path, 4):
            run_file(shell, path, read_script(shell, path), None)
        return script(shell)

    return run_to_end(shell, life)


class _ScriptInput(OpenFile):
    """Stdin, with what the shell has read ahead put back in front, so that a command reads on from its own line."""

    readable = True

    def __init__(self, file: OpenFile) -> None:
        self.file = file.hold()
        self.ahead = b""
        self.offset = 0

    def closed(self) -> None:
        self.file.drop()

    def read(self, process: Process, count: int) -> bytes:
        data = self.ahead[self.offset : self.offset + count]
        self.offset += len(data)
        return data or self.file.read(process, count)

    def readline(self, process: Process, delimiter: bytes, limit: int) -> bytes:
        if self.offset >= len(self.ahead):
            return self.file.readline(process, delimiter, limit)
        end = self.ahead.find(delimiter, self.offset) + 1 or len(self.ahead)
        return self.read(process, min(end - self.offset, limit))

    def ready(self, writing: bool) -> bool:
        return self.offset < len(self.ahead) or self.file.ready(writing)

    def channel(self) -> set[Process]:
        return self.file.channel()

    def read_ahead(self, process: Process) -> bool:
        """Take in all that has arrived, waiting for at least something. False at the end of the input."""
        chunks = [self.ahead[self.offset :]]
        size = len(chunks[0])
        while len(chunks) == 1 or (chunks[-1] and self.file.ready(False)):
            process.tick()
            chunks.append(self.file.read(process, BLOCK))
            size += len(chunks[-1])
            process.afford(3 * size)
            if size > process.call.ceilings.script_bytes:
                raise process.call.exceeded("script_bytes")
        process.release(len(self.ahead))
        process.reserve(size)
        self.ahead, self.offset = b"".join(chunks).replace(b"\0", b""), 0
        return bool(chunks[-1])


def _run_stdin(shell: Shell) -> int:
    process = shell.process
    if 0 not in process.fds or not process.fds[0].readable:
        return 0
    source = _ScriptInput(process.fds[0])
    process.install(0, source.hold())
    shell.settings = shell.settings._replace(stdin=source)
    line, more = 1, True
    try:
        while more:
            more = source.read_ahead(process)
            end = source.ahead.rfind(b"\n") + 1 if more else len(source.ahead)
            line = _run_available(shell, source, end, line, more)
    except ParseError as error:
        return report_syntax_error(shell, error, "")
    except Blocked as refusal:
        process.complain(str(refusal))
        return 126
    finally:
        source.drop()
    return shell.status


def _run_available(shell: Shell, source: _ScriptInput, end: int, line: int, more: bool) -> int:
    """Run the whole statements that have been read ahead, and give the line after them."""
    text = decode(source.ahead[:end])
    admitted: Findings = shell.loader.load(shell.process, text, line, "extglob" in shell.options).findings
    shell.loader.admit(shell.process, admitted)
    position = 0
    while True:
        try:
            statement = read_statement(shell, text, position, line)
        except ParseError as error:
            if more and error.incomplete:
                return line
            raise
        if statement is None:
            return line
        if more and statement.end == len(text) and (statement.warnings or text.endswith("\\\n")):
            return line
        admit_statement(shell, statement, admitted)
        source.offset = offset = source.offset + len(encode(text[position : statement.end]))
        shell.status = run_statement(shell, statement, Body(statement.command), text, position)
        position = statement.end + len(decode(source.ahead[offset : source.offset]))
        line = statement.next_line
