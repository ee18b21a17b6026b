"""One rule for each kind of failure. They read the script, and the wording that bash and the GNU tools share."""

from __future__ import annotations

import html
import posixpath
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from shoal.commands import registry
from shoal.hints.evidence import Evidence, Hint
from shoal.hints.spelling import nearest, replaced
from shoal.kernel import Files, Stopped
from shoal.kernel.limits import explain

_MOST_HINTS = 5
_COMMAND_POSITION = r"(?:^|[\n;&|(`{]|\b(?:then|do|else|if|while|until|time|xargs|env)\s)[ \t]*"
_BUILTINS = "alias cd declare eval exit export local read return set shift source trap type unset wait".split()
# A guess that lands on one of these could destroy something, so it is mentioned but never offered as a fix.
_DESTRUCTIVE = {name for name, declaration in registry.DECLARATIONS.items() if declaration.destroys}
_ELSEWHERE = {
    **dict.fromkeys(
        ("apt", "apt-get", "apk", "yum", "brew", "conda", "npm", "npx", "yarn"), "nothing can be installed"
    ),
    **dict.fromkeys(("gcc", "g++", "cc", "make", "cargo", "go", "java", "perl", "ruby"), "use python or js"),
    **dict.fromkeys(("vi", "vim", "nano", "less", "more"), "there is no terminal; use cat, sed or a here-document"),
    "git": "use diff, patch and cp",
    "sudo": "everything outside /usr is already yours",
    "pytest": "use python -m unittest, or have the host pass Runtime(python_packages=['pytest'])",
}
_MISSING_PATH = re.compile(
    r"""(?:['‘"](?P<quoted>[^'’"\n]+)['’"](?: for \w+)?|(?:: |can't read |open )(?P<plain>[^\s:'"]+)): """
    r"""(?:\[Errno \d+\] )?No such file or directory|No such file or directory: '(?P<python>[^'\n]+)'"""
)


def diagnose(evidence: Evidence) -> list[Hint]:
    stderr = evidence.stderr.decode("utf-8", "replace")
    rules = (_encoding, _limits, _commands, _paths, _permissions, _flags, _variables, _packages)
    hints: dict[Hint, None] = {}
    with suppress(Stopped):
        for rule in rules:
            hints |= dict.fromkeys(islice(rule(evidence, stderr), _MOST_HINTS))
    return list(hints)[:_MOST_HINTS]


def _encoding(evidence: Evidence, stderr: str) -> Iterator[Hint]:
    script = evidence.script
    plain = script.removeprefix("\ufeff").replace("\r\n", "\n")
    if script.startswith("\ufeff"):
        yield Hint("bom", "The script starts with a byte-order mark (BOM), which bash reads as part of a word.", plain)
    if "\r\n" in script:
        yield Hint(
            "crlf", "The script has CRLF line ends, and bash reads each carriage return as part of a word.", plain
        )
    elif re.search(r"\\r'|\r|\^M", stderr) or (
        "required file not found" in stderr and _runs_crlf_file(evidence, stderr)
    ):
        yield Hint("crlf", "A file that was run seems to have CRLF line ends. Convert it with dos2unix.")
    elif "\ufeff" in stderr and not script.startswith("\ufeff"):
        yield Hint("bom", "A file that was run starts with a byte-order mark (BOM). Remove it with dos2unix.")
    if re.search(r"&(amp|gt|lt|quot);", script) and re.search(r"syntax error|(amp|gt|lt|quot): command not", stderr):
        fix = re.sub(r"&(?:amp|gt|lt|quot|apos|#39|#x27);", lambda entity: html.unescape(entity[0]), script)
        yield Hint("html-escaped", "The script holds HTML escapes, such as &amp; for & or &gt; for >.", fix)


def _runs_crlf_file(evidence: Evidence, stderr: str) -> bool:
    for path in re.findall(r"([^\s:]+): cannot execute", stderr)[:3]:
        with suppress(OSError), evidence.process().fs.open(path) as file:
            return file.readline(limit=256).endswith(b"\r\n")
    return False


def _limits(evidence: Evidence, stderr: str) -> Iterator[Hint]:
    if evidence.limit == "timeout":
        yield Hint("limit", "The call ran out of time. Do less in one call, or raise its timeout (Limits.timeout).")
    elif evidence.limit is not None:
        sentence = explain(evidence.limit, getattr(evidence.kernel.ceilings, evidence.limit)).removeprefix("shoal: ")
        yield Hint("limit", f"The call met a limit: {sentence}.")
    for code, subject in dict.fromkeys(evidence.notes):
        if code.startswith("denied-"):
            yield Hint("denied", f"The policy refused this ({code.removeprefix('denied-')}: {subject}).")


def _commands(evidence: Evidence, stderr: str) -> Iterator[Hint]:
    for name in dict.fromkeys(re.findall(r"([\w.+-]+): command not found", stderr)):
        local = evidence.process().fs.probe(name)
        if name in ("amp", "gt", "lt", "quot") or f"\ufeff{name}" in stderr:
            continue
        if name in _ELSEWHERE:
            yield Hint("missing-package", f"{name} is not in this sandbox: {_ELSEWHERE[name]}. `help` lists what is.")
        elif local is not None and local.is_file:
            fix = replaced(evidence.script, name, f"./{name}", _COMMAND_POSITION)
            yield Hint("unknown-command", f"The current folder is not on PATH. Did you mean ./{name}?", fix)
        elif guesses := nearest(name, [*evidence.kernel.programs, *_BUILTINS]):
            sure = len(guesses) == 1 and guesses[0] not in _DESTRUCTIVE
            fix = replaced(evidence.script, name, guesses[0], _COMMAND_POSITION) if sure else None
            yield Hint("unknown-command", f"There is no command {name}. Did you mean {' or '.join(guesses)}?", fix)
        else:
            yield Hint("unknown-command", f"There is no command {name}. `help` lists those that exist.")


def _paths(evidence: Evidence, stderr: str) -> Iterator[Hint]:
    files, script = evidence.process().fs, evidence.script
    for match in islice(_MISSING_PATH.finditer(stderr), 10):
        path = match["quoted"] or match["plain"] or match["python"]
        if path not in script:
            path = path.removeprefix(evidence.cwd.rstrip("/") + "/")
        if files.exists(path):
            continue
        line = stderr[stderr.rfind("\n", 0, match.start()) + 1 : match.end()]
        written = re.search(rf"""(>|\btee\s+(-a\s+)?)\s*["']?{re.escape(path)}""", script)
        creating = bool(written or re.search(r"cannot (create|touch|move)", line))
        folder = posixpath.dirname(path.rstrip("/"))
        if creating and folder and not files.exists(folder):
            fix = f"mkdir -p -- {shlex.quote(folder)}\n{script}" if "cd " not in script else None
            yield Hint("missing-parent", f"The folder {folder} does not exist. Make it first, with mkdir -p.", fix)
        elif guesses := _near_paths(files, path):
            sure = len(guesses) == 1 and line.partition(":")[0] not in _DESTRUCTIVE
            fix = replaced(script, path, guesses[0]) if sure else None
            yield Hint("missing-path", f"{path} does not exist. Did you mean {' or '.join(guesses)}?", fix)


def _near_paths(files: Files, path: str) -> list[str]:
    paths = ["/" if path.startswith("/") else ""]
    for step in filter(None, path.split("/")):
        longer = []
        for folder in paths[:3]:
            with suppress(OSError):
                exact = files.exists(posixpath.join(folder, step))
                names = [step] if exact else nearest(step, files.listdir(folder or ".")[:5000])
                longer += [posixpath.join(folder, name) for name in names]
        paths = longer
    return paths[:3]


def _permissions(evidence: Evidence, stderr: str) -> Iterator[Hint]:
    for path in dict.fromkeys(re.findall(r": ([^\s:]*/[^\s:]+): Permission denied", stderr)):
        inode = evidence.process().fs.probe(path)
        run = re.search(_COMMAND_POSITION + re.escape(path), evidence.script)
        if run and inode is not None and inode.is_file and not inode.permits(1):
            chmod = f"chmod +x {shlex.quote(path)}"
            # Just before the command, since the script may be what writes the file.
            at = run.end() - len(path)
            simple = evidence.script[: run.start() + 1].rstrip()[-1:] != "|" and "xargs" not in run[0]
            fix = (
                f"{evidence.script[:at]}{chmod} && {evidence.script[at:]}" if simple else f"{chmod}\n{evidence.script}"
            )
            yield Hint("not-executable", f"{path} is not executable. Run `{chmod}` first.", fix)


def _flags(evidence: Evidence, stderr: str) -> Iterator[Hint]:
    for command, flag in dict.fromkeys(
        re.findall(r"(?m)^([\w-]+): .*?(?:option|argument|flag) ['`‘]?(--[\w-]+)", stderr)
    ):
        if command in registry.NAMES:
            guesses = nearest(flag, set(re.findall(r"--[\w-]+", evidence.help_text(command))))
            fix = replaced(evidence.script, flag, guesses[0]) if len(guesses) == 1 else None
            advice = f"Did you mean {' or '.join(guesses)}?" if guesses else f"`{command} --help` lists its options."
            yield Hint("unknown-flag", f"{command} does not take {flag}. {advice}", fix)
    for command, letter in dict.fromkeys(re.findall(r"(?m)^([\w-]+): invalid option -- '(.)'", stderr)):
        yield Hint("unknown-flag", f"{command} does not take -{letter}. `{command} --help` lists its options.")


def _variables(evidence: Evidence, stderr: str) -> Iterator[Hint]:
    for name in dict.fromkeys(re.findall(r": (\w+): (?:unbound variable|parameter (?:null or )?not set)", stderr)):
        guesses = nearest(name, {*evidence.variables(), *re.findall(r"(\w+)=", evidence.script)})
        fix = replaced(evidence.script, name, guesses[0], r"\$\{?") if len(guesses) == 1 else None
        advice = f" Did you mean {' or '.join(guesses)}?" if guesses else ""
        yield Hint("unset-variable", f"The variable {name} is not set.{advice}", fix)


def _packages(evidence: Evidence, stderr: str) -> Iterator[Hint]:
    for name in dict.fromkeys(re.findall(r"No module named '?(\w+)", stderr)):
        yield Hint(
            "missing-package",
            f"Python has no module {name} here. Use the standard library: only the host can add a package, "
            "and only a pure-Python one, with Runtime(python_packages=[...]).",
        )
    for name in dict.fromkeys(re.findall(r"Cannot find (?:module|package) '([^./'][^']*)'", stderr)):
        yield Hint("missing-package", f"js has no module {name}, and npm packages cannot be installed here.")
