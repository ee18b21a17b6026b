"""`compgen`, and `complete` and `compopt`, which without a terminal only keep records."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from shoal.commands.posix.signals import NAMES
from shoal.shell import builtins
from shoal.shell.builtins.lookup import KEYWORDS
from shoal.shell.control import BuiltinError, BuiltinMisuse
from shoal.shell.expansion.dynamic import parse_piece
from shoal.shell.expansion.pathnames import matching_paths
from shoal.shell.expansion.substitution import compile_command_substitution
from shoal.shell.expansion.words import compile_words
from shoal.shell.functions import call_function
from shoal.shell.interpreter import Shell
from shoal.shell.options import SET_OPTIONS, SHOPT_OPTIONS
from shoal.shell.variables import assigning, reading
from shoal.shell.variables.table import ARRAY, EXPORTED, is_name
from shoal.text.globs import compile_glob, escape
from shoal.text.quoting import single_quote
from shoal_grammar import nodes, parse_word, skip_quoting

_LETTERS = dict(
    zip(
        "abcdefgjksuv",
        "alias builtin command directory export file group job keyword service user variable".split(),
        strict=True,
    )
)
_SETTINGS = ("bashdefault", "default", "dirnames", "filenames", "noquote", "nosort", "nospace", "plusdirs")


def _variables(shell: Shell, flags: int = 0) -> list[str]:
    table = shell.variables.table
    names = (
        name
        for name in sorted(table)
        if (is_name(name) and table[name].flags & flags == flags) or (flags == ARRAY and table[name].flags & ARRAY)
    )
    return [name for name in names if reading.value_of(shell, name, table[name]) is not None]


def _paths(shell: Shell, word: str, folders_only: bool) -> list[str]:
    folder = word[: word.rfind("/") + 1]
    files = shell.process.fs
    try:
        paths = [folder + name for name in files.listdir(folder or ".")]
    except OSError:
        return []
    return [path for path in paths if not folders_only or files.is_dir(path)]


def _commands(shell: Shell, word: str) -> list[str]:
    files = shell.process.fs
    if "/" in word:
        return [path for path in _paths(shell, word, False) if files.access(path, 1)]
    names = [*sorted(shell.aliases), *KEYWORDS, *sorted(shell.functions), *sorted(builtins.MODULES)]
    for folder in reading.search_folders(shell, "PATH")[:100]:
        paths = _paths(shell, f"{folder or '.'}/", False)
        names += [path.rpartition("/")[2] for path in paths if files.access(path, 1) and not files.is_dir(path)]
    return names


def _jobs(shell: Shell, paused: bool | None) -> list[str]:
    jobs = list(shell.jobs.table.values()) if shell.jobs else []
    return [job.text().partition(" ")[0] for job in reversed(jobs) if paused in (None, job.process.paused)]


# In the order that bash generates them.
_ACTIONS: dict[str, Callable[[Shell, str], Iterable[str]]] = {
    "alias": lambda shell, word: sorted(shell.aliases),
    "arrayvar": lambda shell, word: _variables(shell, ARRAY),
    "binding": lambda shell, word: [],
    "builtin": lambda shell, word: sorted(builtins.MODULES),
    "disabled": lambda shell, word: sorted(shell.settings.disabled),
    "enabled": lambda shell, word: sorted(builtins.MODULES.keys() - shell.settings.disabled),
    "export": lambda shell, word: _variables(shell, EXPORTED),
    "function": lambda shell, word: sorted(shell.functions),
    "helptopic": lambda shell, word: sorted(builtins.MODULES),
    "hostname": lambda shell, word: ["localhost"],
    "job": lambda shell, word: _jobs(shell, None),
    "keyword": lambda shell, word: KEYWORDS,
    "running": lambda shell, word: _jobs(shell, False),
    "setopt": lambda shell, word: SET_OPTIONS,
    "shopt": lambda shell, word: SHOPT_OPTIONS,
    "signal": lambda shell, word: [
        *(f"SIG{name}" if n else name for n, name in NAMES.items()),
        "DEBUG",
        "ERR",
        "RETURN",
    ],
    "stopped": lambda shell, word: _jobs(shell, True),
    "variable": lambda shell, word: _variables(shell),
    "command": _commands,
    "file": lambda shell, word: _paths(shell, word, False),
    "user": lambda shell, word: [user.name for user in shell.process.kernel.accounts.users],
    "group": lambda shell, word: [group.name for group in shell.process.kernel.accounts.groups],
    "service": lambda shell, word: [],
    "directory": lambda shell, word: _paths(shell, word, True),
}


def _parse(argv: list[str], flags: str) -> tuple[list[tuple[str, str]], list[str]]:
    """Unlike other builtins' options, these may repeat. An action's letter is given as `-A` and its name."""
    options: list[tuple[str, str]] = []
    words = argv[1:]
    while words and len(words[0]) > 1 and words[0][0] in ("-+" if argv[0] == "compopt" else "-") and len(options) < 200:
        word = words.pop(0)
        if word == "--":
            break
        for place, letter in enumerate(word[1:100], 2):
            if letter in flags or letter in _LETTERS:
                options.append(("-A", _LETTERS[letter]) if letter in _LETTERS else ("-" + letter, ""))
                continue
            if letter not in "oAGWFCXPS":
                raise BuiltinMisuse(word if word == "--help" else f"-{letter}: invalid option")
            if not word[place:] and not words:
                raise BuiltinMisuse(f"-{letter}: option requires an argument")
            value = word[place:] or words.pop(0)
            if value not in {"o": _SETTINGS, "A": _ACTIONS}.get(letter, [value]):
                raise BuiltinError(f"{value}: invalid {'option' if letter == 'o' else 'action'} name", 2)
            options.append((word[0] + letter, value))
            break
    return options, words


def compgen(shell: Shell, argv: list[str]) -> int:
    given, operands = _parse(argv, "")
    if not given:
        return 0
    word, options = operands[0] if operands else "", dict(given)

    def starting(names: Iterable[str]) -> list[str]:
        return [name for name in names if name.startswith(word)]

    found = [
        name for action, names in _ACTIONS.items() if ("-A", action) in given for name in starting(names(shell, word))
    ]
    found += matching_paths(shell, options["-G"]) if "-G" in options else []
    found += starting(_word_list(shell, options.get("-W", "")))
    found += _from_function(shell, options["-F"], word) if "-F" in options else []
    if "-C" in options:
        command = nodes.CommandSubstitution(None, f"{options['-C']} compgen {single_quote(word)} ''")
        found += compile_command_substitution(command)(shell).splitlines()
    if excluded := options.get("-X"):
        keeps = excluded.startswith("!") and not excluded.startswith("!(")
        pattern = excluded[keeps:].replace("\\&", "\0").replace("&", escape(word[:4096])).replace("\0", "&")
        glob = compile_glob(pattern, extglob="extglob" in shell.options, budget=shell.process)
        found = [name for name in found if glob.matches(name, shell.process) == keeps]
    lines = [(options.get("-P", ""), name, options.get("-S", "")) for name in found]
    if ("-o", "plusdirs") in given or (not found and ("-o", "dirnames") in given):
        lines = [*lines, *(("", name, "") for name in starting(_paths(shell, word, True)))]
    if not lines and ("-o", "default") in given:
        lines = [("", name, "") for name in starting(_paths(shell, word, False))]
    for line in lines:
        shell.write("".join(line) + "\n")
    return 0 if lines else 1


def _word_list(shell: Shell, text: str) -> list[str]:
    cuts = skip_quoting(text, reading.field_separators(shell), shell.parse_progress)
    pieces = (text[start + 1 : end] for start, end in zip([-1, *cuts], [*cuts, len(text)], strict=True))
    expand = compile_words([parse_piece(shell, parse_word, piece) for piece in pieces if piece])
    options, shell.options = shell.options, shell.options | {"noglob"}
    try:
        return expand(shell)
    finally:
        shell.options = options


def _from_function(shell: Shell, name: str, word: str) -> list[str]:
    shell.complain("compgen: warning: -F option may not work as you expect")
    if name not in shell.functions:
        raise BuiltinError(f"function `{name}' not found")
    scope = shell.variables.push("command")
    try:
        for variable, value in (("COMP_LINE", ""), ("COMP_POINT", "0"), ("COMP_CWORD", "-1")):
            assigning.assign_temporary(shell, variable, value, False)
        call_function(shell, shell.functions[name], [name, "compgen", word, ""])
    finally:
        shell.variables.pop(scope)
    replies = reading.elements(shell, reading.load(shell, "COMPREPLY"))
    if (reply := shell.variables.table.get("COMPREPLY")) is not None:
        assigning.unset(shell, "COMPREPLY", reply)
    return replies


def _spelled(options: Iterable[tuple[str, str]]) -> tuple[str, ...]:
    letters = {name: letter for letter, name in _LETTERS.items()}
    spellings = []
    for option, value in sorted(set(options), key=lambda pair: ("oAGWPSXCF".find(pair[0][1]), pair[1])):
        if option == "-A" and value in letters:
            spellings.append("-" + letters[value])
        elif value:
            spellings.append(f"{option} {value if option[1] in 'oAF' else single_quote(value)}")
    return tuple(spellings)


def _record(shell: Shell, name: str, spellings: tuple[str, ...] | None) -> None:
    records = {other: record for other, record in shell.settings.completions.items() if other != name}
    if spellings is not None:
        shell.process.reserve(len(name) + sum(map(len, spellings)) + 200)
        records[name] = spellings
    shell.settings = shell.settings._replace(completions=records)


def complete(shell: Shell, argv: list[str]) -> int:
    given, names = _parse(argv, "prDEI")
    options = dict(given)
    names = [option for option in ("-D", "-E", "-I") if option in options] or names
    defines = "-p" not in options and "-r" not in options and bool(given)
    if defines and not names:
        raise BuiltinMisuse
    status = 0
    for name in names or list(shell.settings.completions):
        shell.process.tick()
        if defines or (not given and names):
            _record(shell, name, _spelled(given))
        elif name not in shell.settings.completions:
            shell.complain(f"complete: {name}: no completion specification")
            status = 1
        elif "-r" in options:
            _record(shell, name, None)
        else:
            shell.write(" ".join(["complete", *shell.settings.completions[name], name]) + "\n")
    return status


def compopt(shell: Shell, argv: list[str]) -> int:
    given, names = _parse(argv, "DEI")
    names = [option for option, _ in given if option in ("-D", "-E", "-I")] or names
    if not names:
        raise BuiltinError("not currently executing completion function")
    for name in names:
        shell.process.tick()
        record = shell.settings.completions.get(name)
        if record is None:
            raise BuiltinError(f"{name}: no completion specification")
        on = [
            each
            for each in _SETTINGS
            if (f"-o {each}" in record or ("-o", each) in given) and ("+o", each) not in given
        ]
        _record(shell, name, (*(f"-o {each}" for each in on), *(part for part in record if not part.startswith("-o "))))
        if not any(option[1] == "o" for option, _ in given):
            shell.write(
                " ".join(["compopt", *(f"{'-' if each in on else '+'}o {each}" for each in _SETTINGS), name]) + "\n"
            )
    return 0
