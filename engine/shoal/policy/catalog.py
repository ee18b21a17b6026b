"""What each known command does to files, given its arguments. It knows the usual host commands too."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from shoal.commands.registry import DECLARATIONS
from shoal.policy.arguments import Argument

Kind = Literal["read-only", "mutating", "neutral", "sed"]
Arguments = Sequence[Argument]


class Verdict(NamedTuple):
    """`code` is the reason, and `detail` the option or sub-command that is the cause."""

    kind: Kind
    code: str | None = None
    detail: str = ""
    writes: Arguments = ()


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_READS = Verdict("read-only")
# Builtins, and commands that only a real host has. Those of the sandbox declare their own effects.
_OTHERS = {
    "neutral": ": break cd continue dirs exit jobs popd pushd return shift",
    "reads": "cal type whereis",
    "copies": "rsync",
    "network": "ftp gh ping scp sftp ssh telnet",
    "interprets": "bun deno java perl php pytest ruby",
}
_EFFECTS = {name: effect for effect, names in _OTHERS.items() for name in names.split()}
_EFFECTS |= {name: declaration.effect for name, declaration in DECLARATIONS.items()}
_SHELL_STATE = _names("alias unalias enable hash set shopt umask ulimit unset bind complete fc")

# Readers, but for these options: the short letters and the long names that write a file, then those that run a program.
_UNLESS = {
    "sort": ("o", "output", "", "compress-program"),
    "shuf": ("o", "output", "", ""),
    "iconv": ("o", "output", "", ""),
    "tree": ("oR", "", "", ""),
    "file": ("C", "compile", "", ""),
    "date": ("s", "set", "", ""),
    "rg": ("", "", "", "pre hostname-bin"),
    "fd": ("", "", "xX", "exec exec-batch"),
}
_SUBCOMMANDS = {
    "npm": _names("ls list view info show outdated why explain root prefix search --version -v"),
    "pnpm": _names("ls list outdated why root --version"),
    "pip": _names("list show freeze check --version"),
    "pip3": _names("list show freeze check --version"),
    "pip3.14": _names("list show freeze check --version"),
    "docker": _names("ps images inspect logs version info --version"),
    "cargo": _names("--version"),
    "go": _names("version"),
}
_GIT_READERS = _names(
    """status log diff show blame grep shortlog describe rev-parse rev-list ls-files ls-tree cat-file merge-base
    name-rev show-ref for-each-ref diff-tree diff-files diff-index check-ignore count-objects whatchanged --version"""
)
# Sub-commands that only list when every argument is one of these.
_GIT_LISTERS = {
    "branch": _names("-a -r -v -vv -l --all --list --remotes --show-current --verbose --no-color --merged --no-merged"),
    "tag": _names("-l --list -n"),
    "remote": _names("-v --verbose"),
    "reflog": _names("show"),
}
SUBCOMMAND_TOOLS = frozenset({*_SUBCOMMANDS, "git", "yarn", "kubectl", "uv", "gh"})


def classify(name: str, arguments: Arguments) -> Verdict:
    if special := _SPECIAL.get(name):
        return special(name, arguments)
    effect = _EFFECTS.get(name)
    if never_writes(name):
        return _READS if effect == "reads" else Verdict("neutral")
    if name in _UNLESS:
        return _unless(arguments, *_UNLESS[name])
    if effect in ("writes", "copies", "changes"):
        return Verdict("mutating", "mutating-command", writes=_targets(name, arguments))
    if name in _SUBCOMMANDS:
        reads = bool(arguments) and arguments[0].value in _SUBCOMMANDS[name]
        return _unless(arguments, "", "log log-file logs-dir cache", "", "python") if reads else _subcommand(arguments)
    if effect == "interprets":
        versioned = [each.value for each in arguments] == ["--version"]
        return _READS if versioned else Verdict("mutating", "interpreter")
    code = "network" if effect == "network" else "shell-state" if name in _SHELL_STATE else "unknown-command"
    return Verdict("mutating", code)


def never_writes(name: str) -> bool:
    return _EFFECTS.get(name) in ("neutral", "reads")


def always_reads(name: str) -> bool:
    """Whether only an option that `classify` points at can make this command write."""
    return never_writes(name) or name in ("rg", "sort", "tree", "find")


def _subcommand(arguments: Arguments) -> Verdict:
    return Verdict("mutating", "mutating-command", arguments[0].text if arguments else "")


def _split(arguments: Arguments) -> tuple[list[Argument], list[Argument]]:
    """What are or may be options, and the rest. After "--" everything is both, as that may be an option's value."""
    end = next((index for index, each in enumerate(arguments) if each.value == "--"), len(arguments))
    ambiguous = 0 < end < len(arguments) and arguments[end - 1].prefix.startswith("-")
    scanned = arguments if ambiguous else arguments[:end]
    options = [
        each for each in scanned if each.may_be_option or (each.prefix[:1] == "-" and each.value not in ("-", "--"))
    ]
    return options, [*(each for each in arguments[:end] if each.prefix[:1] != "-"), *arguments[end + 1 :]]


def _given(option: str, letters: str, names: str) -> bool:
    if option.startswith("--"):
        return any(name.startswith(option[2:].partition("=")[0]) for name in names.split())
    return not set(letters).isdisjoint(option[1:])


def _unless(arguments: Arguments, letters: str, names: str, run_letters: str = "", run_names: str = "") -> Verdict:
    for option in _split(arguments)[0]:
        if option.value is None:
            return Verdict("mutating", "uncertain-argument", option.text)
        if _given(option.value, run_letters, run_names):
            return Verdict("mutating", "runs-code", option.value)
        if _given(option.value, letters, names):
            attached = option.value.partition("=" if option.value[1] == "-" else letters[0])[2]
            following = arguments[list(arguments).index(option) + 1 :][:1]
            target = [Argument(attached, attached, attached)] if attached else following
            return Verdict("mutating", "writing-option", option.value, target)
    return _READS


def _targets(name: str, arguments: Arguments) -> Arguments:
    operands, effect = _split(arguments)[1], _EFFECTS[name]
    elsewhere = _unless(arguments, "t", "target-directory").writes if effect == "copies" or name in ("mv", "ln") else ()
    if effect == "copies" or name == "ln":
        return elsewhere or operands[-1:]
    return () if effect == "changes" else [*operands[name in ("chmod", "chown", "chgrp") :], *elsewhere]


def _second_operand_is_output(name: str, arguments: Arguments) -> Verdict:
    valued = ("-f", "-s", "-w") if name == "uniq" else ("-c", "-g", "-l", "-s", "-o", "-n")
    values = {index + 1 for index, each in enumerate(arguments) if each.value in valued}
    operands = [
        each for n, each in enumerate(arguments) if n not in values and (each.prefix[:1] != "-" or each.value == "-")
    ]
    operands += arguments[next((n + 1 for n, each in enumerate(arguments) if each.value == "--"), len(arguments)) :]
    if unsure := next((each for each in arguments if each.value is None), None):
        return Verdict("mutating", "uncertain-argument", unsure.text)
    return Verdict("mutating", "writing-option", operands[1].text, operands[1:2]) if len(operands) > 1 else _READS


def _find(name: str, arguments: Arguments) -> Verdict:
    for index, each in enumerate(arguments):
        tested = index and arguments[index - 1].value in ("-name", "-iname", "-path") and each.text.startswith('"')
        if each.may_be_option and not (tested and each.text.endswith('"') and "@" not in each.text):
            return Verdict("mutating", "uncertain-argument", each.text)
        if each.value == "-delete":
            starts = arguments[: next(n for n, other in enumerate(arguments) if other.prefix[:1] in "-(!")]
            return Verdict("mutating", "writing-option", each.value, starts)
        if each.value in ("-fprint", "-fprint0", "-fprintf", "-fls"):
            return Verdict("mutating", "writing-option", each.value, arguments[index + 1 : index + 2])
    return _READS


def _git(name: str, arguments: Arguments) -> Verdict:
    rest = list(arguments)
    while rest and rest[0].value in ("--no-pager", "-P", "--no-optional-locks", "-C"):
        del rest[: 2 if rest[0].value == "-C" and rest[1:] and rest[1].value is not None else 1]
    action = rest[0].value if rest else "status"
    if action is None or (action.startswith("-") and action != "--version"):
        return Verdict("mutating", "runs-code", rest[0].text)  # -c and its kin can name a pager, an alias or a hook
    values = [each.value for each in rest[1:]]
    runs = "ext-diff open-files-in-pager upload-pack receive-pack exec"
    risky = _unless(rest[1:], "", "output", "O" if action == "grep" else "", runs)
    if action in _GIT_READERS or risky.code == "runs-code":
        return risky
    listing = action in _GIT_LISTERS and set(values) <= _GIT_LISTERS[action]
    listing |= action in ("stash", "worktree") and values in (["list"], ["show"])
    listing |= action == "config" and None not in values and values[:1] in (["--get"], ["--list"], ["-l"])
    return _READS if listing else _subcommand(rest)


def _tar(name: str, arguments: Arguments) -> Verdict:
    first = (arguments[0].value or "") if arguments else ""
    runs = "to-command checkpoint-action use-compress-program info-script new-volume-script rsh-command"
    risky = _unless(arguments, "", "index-file", "IF", runs)
    lists = re.fullmatch(r"-?[vzjJf]*t[vzjJf]*", first) and len(_split(arguments[1:])[0]) == 0
    return risky if risky.code or lists else Verdict("mutating", "mutating-command")


def _compressor(name: str, arguments: Arguments) -> Verdict:
    options = [each.value or "?" for each in _split(arguments)[0]]
    quiet = "lpt" if name == "unzip" else "clt"
    plain = all(re.fullmatch(f"-[{quiet}qv{'' if name == 'unzip' else 'dk1-9'}]+", option) for option in options)
    reads = plain and bool(options) and arguments[0].value == options[0] and not set(quiet).isdisjoint(options[0])
    return _READS if reads else Verdict("mutating", "mutating-command", writes=_split(arguments)[1])


def _dd(name: str, arguments: Arguments) -> Verdict:
    outputs = [each for each in arguments if each.value is None or each.prefix.startswith("of=")]
    files = [Argument(each.value and each.value[3:], each.prefix[3:], each.text) for each in outputs]
    return Verdict("mutating", "mutating-command", writes=files) if outputs else _READS


def _no_operands(name: str, arguments: Arguments) -> Verdict:
    """`hostname NAME` and `date MMDDhhmm` set what they otherwise show."""
    if name == "hostname":
        return _READS if {each.value for each in arguments} <= {"-f", "-s", "-i", "-I"} else _subcommand(arguments)
    values = {n + 1 for n, each in enumerate(arguments) if each.value in ("-d", "--date", "-r", "-f")}
    settings = [each for n, each in enumerate(arguments) if n not in values and each.prefix[:1] not in "+-"]
    return (
        _subcommand(settings) if settings else _unless([a for a in arguments if a.prefix[:2] != "-I"], *_UNLESS[name])
    )


def _names_a_variable(name: str, arguments: Arguments) -> Verdict:
    """`printf -v` and `test -v` evaluate a subscript, and so run any substitution in it."""
    for index, each in enumerate(arguments[: 1 if name == "printf" else None]):
        splits = each.value is None and not re.fullmatch(r'"[^"@]*"', each.text)
        before_subscript = any(other.value is None or "[" in other.value for other in arguments[index + 1 : index + 2])
        if each.prefix.startswith("-v") or (each.may_be_option and (name == "printf" or splits or before_subscript)):
            return Verdict("mutating", "shell-state" if each.value else "uncertain-argument", each.text)
    return Verdict("neutral") if name == "printf" else _READS


def _set(name: str, arguments: Arguments) -> Verdict:
    usual = all(re.fullmatch(r"[-+][euxo]+|pipefail|errexit|nounset", each.value or "") for each in arguments)
    return Verdict("neutral") if usual else Verdict("mutating", "shell-state")


_SED_TEXT = r"(?:\\[^\n]|[^\\\n\[{0}]|\[\^?\]?(?:\[:\w+:\]|[^]\n\[{0}])*+\])*+"
_SED_ADDRESS = rf"(?:\d++(?:~\d++)?|\$|[+~]\d++|/{_SED_TEXT.format('/')}/[IM]*+)"
_SED_SUBSTITUTIONS = "|".join(
    rf"[sy]{mark}{_SED_TEXT.format(mark)}{mark}(?:\\[^\n]|[^\\\n{mark}])*+{mark}[gpiImM\d]*+"
    for mark in map(re.escape, "/|#,@:!%~")
)
# Every sed command but those that write (w, W, s///w) or run (e, s///e), in spellings that sed can read only one way.
_SAFE_SED = re.compile(
    rf"(?:[\s;]*+(?:{_SED_ADDRESS}(?:\s*+,\s*+{_SED_ADDRESS})?)?\s*+!?\s*+(?:\{{|[aic](?:\\\n)?[^\n]*+(?<!\\)"
    rf"|(?:{_SED_SUBSTITUTIONS}|[}}pPdDnNgGhHxz=]|[qQl] *+\d*+|[:btT] *+\w*+)(?=[^\S\n]*+(?:[;}}\n]|\Z))))*+[\s;]*+"
)


def _sed(name: str, arguments: Arguments) -> Verdict:
    scripts: list[Argument] = []
    operands: list[Argument] = []
    in_place, rest = False, list(arguments)
    while rest:
        each = rest.pop(0)
        word = each.value or ""
        if each.prefix[:1] != "-" and not each.may_be_option:
            operands.append(each)
        elif rest and re.fullmatch(r"-[nErszu]*e|--expression", word):
            scripts.append(rest.pop(0))
        elif re.fullmatch(r"-[nErszu]*i[\w.~-]*|--in-place(=[\w.~-]*)?", word):
            in_place = True
        elif not re.fullmatch(r"-[nErszu]+|--(quiet|silent|regexp-extended|null-data|separate|posix)", word):
            return Verdict("mutating", "uncertain-argument", each.text)
    if not scripts:
        scripts, operands = operands[:1], operands[1:]
    for script in scripts:
        if script.value is None or len(script.value) > 10_000 or not _SAFE_SED.fullmatch(script.value):
            return Verdict("mutating", "runs-code", script.text, operands if in_place else ())
    return Verdict("sed", "sed-in-place", writes=operands) if in_place else _READS


def _awk(name: str, arguments: Arguments) -> Verdict:
    rest = list(arguments)
    while rest and rest[0].prefix[:2] in ("-F", "-v") and rest[0].value is not None:
        del rest[: 2 if len(rest[0].prefix) == 2 and rest[1:] and rest[1].prefix else 1]
    program = rest[0].value if rest else ""
    if program is None or program.startswith("-") or "/inet" in "".join(each.prefix for each in rest):
        return Verdict("mutating", "uncertain-argument", rest[0].text)
    # A ">" is a comparison unless a print comes before it, and "||" is the only harmless bar.
    redirects = ">" in program.partition("print")[2]
    if redirects or re.search(r"system|@|getline|ARGV|\\\n", program) or "|" in program.replace("||", ""):
        return Verdict("mutating", "runs-code", "its program")
    return _READS


_SPECIAL: dict[str, Callable[[str, Arguments], Verdict]] = {
    **dict.fromkeys(("uniq", "xxd"), _second_operand_is_output),
    **dict.fromkeys(("gzip", "gunzip", "bzip2", "bunzip2", "xz", "unxz", "zstd", "unzstd", "unzip"), _compressor),
    **dict.fromkeys(("printf", "test", "["), _names_a_variable),
    **dict.fromkeys(("awk", "gawk", "mawk"), _awk),
    **dict.fromkeys(("hostname", "date"), _no_operands),
    "find": _find,
    "git": _git,
    "tar": _tar,
    "dd": _dd,
    "sed": _sed,
    "set": _set,
}
