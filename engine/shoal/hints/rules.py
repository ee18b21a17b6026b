"""One rule for each kind of failure. They read the script, and the wording that bash and the GNU tools share."""

from __future__ import annotations

import html
import posixpath
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

from shoal.commands import registry
from shoal.hints.evidence import Evidence, Hint, OutOfTime, Scene
from shoal.hints.packages import PYTHON_TOOLS, package_hints, remedy
from shoal.hints.permissions import permission_hints
from shoal.hints.removals import may_remove
from shoal.hints.spelling import COMMAND_POSITION, nearest, places, replaced
from shoal.kernel import Stopped
from shoal.kernel.credentials import SUPERUSER
from shoal.kernel.limits import explain
from shoal.text.binary import FROM_UTF_16, UTF_16_MARKS
from shoal.text.printable import printable

_MOST_HINTS = 5
# Every pattern here is linear: a run of characters is entered only at its start, or is bounded.
_WRITE_POSITION = re.compile(r"""(?:>|\btee\s++(?:-a\s)?)\s*+["']?""")
_VARIABLE_POSITION = re.compile(r"\$\{?")
_BUILTINS = "alias cd declare eval exit export local read return set shift source trap type unset wait".split()
_ELSEWHERE = {
    **dict.fromkeys(("apk", "yum", "dnf", "brew", "dpkg"), "the system's software is fixed"),
    **dict.fromkeys(
        ("conda", "mamba", "micromamba"), "use python -m venv for an environment, and pip or uv to fill it"
    ),
    **dict.fromkeys(("poetry", "pipenv", "pipx", "virtualenv"), "use pip, uv or python -m venv"),
    **dict.fromkeys(("yarn", "pnpm", "bun", "deno", "corepack"), "use npm, npx and node"),
    **dict.fromkeys(("cargo", "go", "java", "ruby"), "use python or js"),
    "perl": "use sed -E (with -i to edit in place), grep -P or awk for a one-liner, and python for a script",
    **dict.fromkeys(("vi", "vim", "nvim", "nano", "emacs"), "there is no terminal; use sed -i, ed or a here-document"),
    **dict.fromkeys(
        ("tmux", "screen"), "there is no terminal; start a job with `COMMAND > log 2>&1 &`, and read the log"
    ),
    **dict.fromkeys(
        ("docker", "docker-compose", "podman"), "it is a container already; run the image's commands directly"
    ),
}
# make runs a simple command with no shell, and so has its own words for this.
_MISSING_COMMAND = re.compile(
    r"(?<![\w.+-])([\w.+-]++): command not found"
    r"|make(?:\[\d++\])?: ([\w.+-]++): No such file or directory\n(?=make[^\n]{0,300}Error 127)"
)
_MISSING_PATH = re.compile(
    r"""(?:['‘"](?P<quoted>[^'‘’"\n]++)['’"](?: for \w+)?|(?:: |can't read |open )(?P<plain>[^\s:'"]++)): """
    r"""(?:\[Errno \d+\] )?No such file or directory|No such file or directory: '(?P<python>[^'\n]+)'"""
)


def diagnose(evidence: Evidence) -> list[Hint]:
    """Those that there is time for. The cheap rules come first."""
    scene = Scene(evidence)
    rules = (_encoding, _limits, _commands, _paths, _executables, permission_hints, _flags, _variables, package_hints)
    found: dict[Hint, None] = {}
    with suppress(Stopped, OutOfTime):
        for hint in (hint for rule in rules for hint in rule(scene)):
            found[hint] = None
            if len(found) == _MOST_HINTS:
                break
    return [Hint(hint.code, _shown(hint.message), hint.fix if _offered(scene, hint.fix) else None) for hint in found]


def _shown(message: str) -> str:
    """A script chooses the names in it, which may be long, and need not be text."""
    return printable(message if len(message) <= 1000 else f"{message[:700]}...{message[-300:]}")


def _offered(scene: Scene, fix: str | None) -> bool:
    if fix is None or scene.script != scene.evidence.script:
        return False
    try:
        return not may_remove(scene, fix)
    except (Stopped, OutOfTime):
        return False


def _encoding(scene: Scene) -> Iterator[Hint]:
    script = scene.script
    plain = script.removeprefix("\ufeff").replace("\r\n", "\n")
    if script.startswith("\ufeff"):
        yield Hint("bom", "The script starts with a byte-order mark (BOM), which bash reads as part of a word.", plain)
    first_line = _first_line_of_refused(scene)
    if script.startswith(("\udcff\udcfe", "\udcfe\udcff")) or first_line.startswith(UTF_16_MARKS):
        yield Hint("bom", f"What was run is in UTF-16, which bash cannot read. {FROM_UTF_16}")
    if "\r\n" in script:
        yield Hint(
            "crlf", "The script has CRLF line ends, and bash reads each carriage return as part of a word.", plain
        )
    elif re.search(r"\\r'|\r|\^M", scene.stderr) or (
        "required file not found" in scene.stderr and first_line.endswith(b"\r\n")
    ):
        yield Hint("crlf", "A file that was run seems to have CRLF line ends. Convert it with dos2unix.")
    elif "\ufeff" in scene.stderr and not script.startswith("\ufeff"):
        yield Hint("bom", "A file that was run starts with a byte-order mark (BOM). Remove it with dos2unix.")
    if re.search(r"&(amp|gt|lt|quot);", script) and re.search(
        r"syntax error|(amp|gt|lt|quot): command not", scene.stderr
    ):
        fix = re.sub(r"&(?:amp|gt|lt|quot|apos|#39|#x27);", lambda entity: html.unescape(entity[0]), script)
        yield Hint("html-escaped", "The script holds HTML escapes, such as &amp; for & or &gt; for >.", fix)


def _first_line_of_refused(scene: Scene) -> bytes:
    for path in re.findall(r"(?<![^\s:])([^\s:]++): cannot execute", scene.stderr)[:3]:
        if (inode := scene.files.probe(path)) and inode.is_file:  # opening a FIFO would wait
            with suppress(OSError), scene.files.open(path) as file:
                return file.readline(limit=256)
    return b""


def _limits(scene: Scene) -> Iterator[Hint]:
    evidence = scene.evidence
    if evidence.limit == "timeout":
        yield Hint("limit", "The call ran out of time. Do less in one call, or raise its timeout (Limits.timeout).")
    elif evidence.limit is not None:
        sentence = explain(evidence.limit, getattr(evidence.kernel.ceilings, evidence.limit)).removeprefix("shoal: ")
        yield Hint("limit", f"The call met a limit: {sentence}.")
    for code, subject in dict.fromkeys(evidence.notes):
        if code == "denied-sudo":
            yield Hint(
                "denied",
                f"This session may not run commands as {subject}. Go without sudo and su, in folders that are yours, "
                "or have the host set Policy(sudo=True).",
            )
        elif code.startswith("denied-") and code not in ("denied-install", "denied-package"):
            yield Hint("denied", f"The policy refused this ({code.removeprefix('denied-')}: {subject}).")


def _commands(scene: Scene) -> Iterator[Hint]:
    for name in dict.fromkeys(filter(None, chain.from_iterable(_MISSING_COMMAND.findall(scene.stderr)))):
        local = scene.files.probe(name)
        if name in ("amp", "gt", "lt", "quot") or f"\ufeff{name}" in scene.stderr:
            continue
        if name in _ELSEWHERE:
            yield Hint("missing-package", f"{name} is not in this sandbox: {_ELSEWHERE[name]}. `help` lists what is.")
        elif name in PYTHON_TOOLS:
            yield Hint("missing-package", f"{name} is not installed. {remedy(scene, 'python', name)}")
        elif local is not None and local.is_file:
            fix = replaced(scene.script, name, f"./{name}", COMMAND_POSITION)
            yield Hint("unknown-command", f"The current folder is not on PATH. Did you mean ./{name}?", fix)
        elif guesses := nearest(name, _known_commands(scene), scene.tick):
            sure = len(guesses) == 1
            fix = replaced(scene.script, name, guesses[0], COMMAND_POSITION) if sure else None
            yield Hint("unknown-command", f"There is no command {name}. Did you mean {' or '.join(guesses)}?", fix)
        else:
            yield Hint("unknown-command", f"There is no command {name}. `help` lists those that exist.")


def _known_commands(scene: Scene) -> list[str]:
    folders = dict.fromkeys(scene.search_path.split(":")[:20])
    return [*_BUILTINS, *(name for folder in folders for name in scene.names_in(folder or "."))]


def _paths(scene: Scene) -> Iterator[Hint]:
    files, script = scene.files, scene.script
    for match in islice(_MISSING_PATH.finditer(scene.stderr), 10):
        path = match["quoted"] or match["plain"] or match["python"]
        if path not in script:
            path = path.removeprefix(scene.evidence.cwd.rstrip("/") + "/")
        if len(path) > 1024 or files.exists(path):
            continue
        line = scene.stderr[scene.stderr.rfind("\n", 0, match.start()) + 1 : match.end()]
        written = any(places(script, path, _WRITE_POSITION))
        creating = bool(written or re.search(r"cannot (create|touch|move)", line))
        folder = posixpath.dirname(path.rstrip("/"))
        if creating and folder and not files.exists(folder):
            fix = f"mkdir -p -- {shlex.quote(folder)}\n{script}" if "cd " not in script else None
            yield Hint("missing-parent", f"The folder {folder} does not exist. Make it first, with mkdir -p.", fix)
        elif guesses := _near_paths(scene, path):
            fix = replaced(script, path, guesses[0]) if len(guesses) == 1 else None
            yield Hint("missing-path", f"{path} does not exist. Did you mean {' or '.join(guesses)}?", fix)


def _near_paths(scene: Scene, path: str) -> list[str]:
    paths = ["/" if path.startswith("/") else ""]
    for step in filter(None, path.split("/")):
        longer = []
        for folder in paths[:3]:
            scene.tick()
            exact = scene.files.exists(posixpath.join(folder, step))
            names = [step] if exact else nearest(step, scene.names_in(folder or "."), scene.tick)
            longer += [posixpath.join(folder, name) for name in names]
        paths = longer
    return paths[:3]


def _executables(scene: Scene) -> Iterator[Hint]:
    for path in dict.fromkeys(re.findall(r": ([^\s:/]*+/[^\s:]++): Permission denied", scene.stderr)):
        scene.tick()
        inode = scene.files.probe(path)
        run = next(places(scene.script, path, COMMAND_POSITION), None)
        if run and inode is not None and inode.is_file and not inode.permits(scene.process.user, 1):
            if not scene.process.user.acts_for(inode.owner[0]):
                if not inode.permits(SUPERUSER, 1):
                    yield Hint("not-executable", f"{path} is not executable, and only its owner can change that.")
                continue
            chmod = f"chmod +x {shlex.quote(path)}"
            # Just before the command, since the script may be what writes the file.
            at = run.end()
            simple = scene.script[: run.start() + 1].rstrip()[-1:] != "|" and "xargs" not in run[0]
            fix = f"{scene.script[:at]}{chmod} && {scene.script[at:]}" if simple else f"{chmod}\n{scene.script}"
            yield Hint("not-executable", f"{path} is not executable. Run `{chmod}` first.", fix)


def _flags(scene: Scene) -> Iterator[Hint]:
    for command, flag in dict.fromkeys(
        re.findall(r"(?m)^([\w-]+): .*?(?:option|argument|flag) ['`‘]?(--[\w-]+)", scene.stderr)
    ):
        if command in registry.NAMES:
            guesses = nearest(flag, set(re.findall(r"--[\w-]+", scene.help_text(command))), scene.tick)
            fix = replaced(scene.script, flag, guesses[0]) if len(guesses) == 1 else None
            advice = f"Did you mean {' or '.join(guesses)}?" if guesses else f"`{command} --help` lists its options."
            yield Hint("unknown-flag", f"{command} does not take {flag}. {advice}", fix)
    for command, letter in dict.fromkeys(re.findall(r"(?m)^([\w-]+): invalid option -- '(.)'", scene.stderr)):
        yield Hint("unknown-flag", f"{command} does not take -{letter}. `{command} --help` lists its options.")


def _variables(scene: Scene) -> Iterator[Hint]:
    for name in dict.fromkeys(
        re.findall(r": (\w+): (?:unbound variable|parameter (?:null or )?not set)", scene.stderr)
    ):
        guesses = nearest(name, {*scene.variables(), *re.findall(r"\b(\w++)=", scene.script)}, scene.tick)
        fix = replaced(scene.script, name, guesses[0], _VARIABLE_POSITION) if len(guesses) == 1 else None
        advice = f" Did you mean {' or '.join(guesses)}?" if guesses else ""
        yield Hint("unset-variable", f"The variable {name} is not set.{advice}", fix)
