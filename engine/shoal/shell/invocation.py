"""The `bash` program: its command line, what it takes from the environment, and where it reads its script."""

from __future__ import annotations

from shoal.commands.posix.conditions import parse_integer
from shoal.kernel import Process
from shoal.shell.builtins.sourcing import find_script, read_script, run_file
from shoal.shell.functions import import_functions
from shoal.shell.interpreter import Action, Frame, Shell
from shoal.shell.loader import Loader
from shoal.shell.options import DEFAULTS, SET_LETTERS, SET_OPTIONS, SHOPT_NAMES, switched
from shoal.shell.script_input import run_stdin
from shoal.shell.scripts import run_text
from shoal.shell.state import ShellState
from shoal.shell.subshells import run_to_end
from shoal.shell.toplevel import enter_folder, new_shell
from shoal.shell.variables.assigning import assign
from shoal.shell.variables.specials import MACHINE, VERSION
from shoal.shell.variables.table import EXPORTED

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
        return _run(shell, line, run_stdin)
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
