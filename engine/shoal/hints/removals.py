"""Whether a script may remove or move a file. A fix is only a guess, so what cannot be seen counts as a removal."""

from __future__ import annotations

import posixpath
import re
import sys
from collections.abc import Sequence

from shoal.commands.registry import DECLARATIONS
from shoal.hints.evidence import LONGEST_SCRIPT, Scene
from shoal.kernel.system import PROGRAM_MAGIC
from shoal.policy.analysis import Survey
from shoal.policy.arguments import Argument
from shoal.policy.catalog import Verdict
from shoal.policy.wrappers import SHELLS, program_name
from shoal.shell.builtins import MODULES as BUILTINS
from shoal.text.codec import decode
from shoal_grammar.printer import unparse

_MOST_NESTING = 4
_MOVERS = frozenset({"cd", "pushd", "popd", "su", "runuser"})
_UNSEEN = frozenset({"too-complex", "syntax-error", "dynamic-command"})
# Whatever their arguments, these at most make or overwrite files, unless an option says that it removes.
_ONLY_WRITE = frozenset(
    """[ cp csplit curl date dos2unix iconv install mkdir mkfifo mktemp nohup printf shuf sort split tar tee test touch
    uniq unix2dos unzip wget xxd""".split()
)
_REMOVING_OPTION = re.compile(r"--(?:rem|del|unl|recursive-)")
_OF_THE_SHELL = frozenset({None, "privilege", "shell-state", "sed-in-place"})
# In another language: a word for removing or moving, for running other code, or a module of the project's own.
_IN_CODE = re.compile(
    r"(?<![a-z])(?:rm|mv|unlink|remove|rename|move|delete|drop|trunc|shred|system|popen|spawn|exec|eval|subprocess"
    r"""|child_process|importlib|runpy|__import__)|(?<!\w)\.(?:shell|read) |(?:os|Path\([^()\n]*+\))\.replace"""
    r"""|(?:require|import|from)[ (]*+\\?["'`](?!(?:node:)?(?:fs|path|os|util|assert|crypto)\b)""",
    re.IGNORECASE,
)
_IMPORTS = re.compile(r"\bfrom +([\w.]++) +import\b|\bimport +([\w.]++(?:(?: +as +\w++)?, *+[\w.]++)*+)")


def may_remove(scene: Scene, script: str, depth: int = 0) -> bool:
    """Functions, and the files that it runs, are read too."""
    if len(script) > LONGEST_SCRIPT or depth > _MOST_NESTING or re.search(r"\bPATH\+?=", script):
        return True
    survey = Survey(script, "/", scene.tick)
    codes = {reason.code for reason in survey.reasons}
    if codes & _UNSEEN or (codes & {"evaluated-variable", "shell-state"} and _code_may_remove(script)):
        return True
    names = [argv[0].prefix for argv, _ in survey.commands]
    moves = any(name in _MOVERS or name in scene.evidence.shell.functions for name in names)
    search = _Search(scene, script, depth, moves)
    return any(search.command(argv, verdict) for argv, verdict in survey.commands)


def _code_may_remove(code: str) -> bool:
    modules = (name for pair in _IMPORTS.findall(code) for name in "".join(pair).split(","))
    own = any(re.split(r"[. ]", name.strip())[0] not in sys.stdlib_module_names for name in modules)
    return own or _IN_CODE.search(code) is not None


class _Search:
    def __init__(self, scene: Scene, script: str, depth: int, moves: bool) -> None:
        self._scene, self._script, self._depth, self._moves = scene, script, depth, moves

    def command(self, argv: Sequence[Argument], verdict: Verdict) -> bool:
        scene, word = self._scene, argv[0].prefix
        scene.tick()
        if word in scene.evidence.shell.aliases:
            return True
        function = scene.evidence.shell.functions.get(word)
        if function and (function.cost > 100 * LONGEST_SCRIPT or self._bash(unparse(function.definition.body))):
            return True
        if word not in BUILTINS:
            path = word if "/" in word else scene.process.which(word, scene.search_path)
            if path is None:  # another misspelling, or a function of this script's, whose body is among its commands
                return False
            if (text := self._text(path)) != decode(PROGRAM_MAGIC) + program_name(word):
                return self._program(text)
        return self._usual(program_name(word), argv[1:], verdict)

    def _usual(self, name: str, arguments: Sequence[Argument], verdict: Verdict) -> bool:
        """One of the sandbox's own commands."""
        words = [each.value for each in arguments]
        if name in DECLARATIONS and DECLARATIONS[name].destroys:
            return not (name == "chmod" and words[:1] in (["+x"], ["u+x"], ["a+x"]))
        if verdict.code in _OF_THE_SHELL or (name in BUILTINS and verdict.code == "unknown-command"):
            return False
        if name in _ONLY_WRITE and verdict.code != "runs-code":
            return any(
                _REMOVING_OPTION.match(each.prefix) or (name == "tar" and each.may_be_option) for each in arguments
            )
        if name in (*SHELLS, "source", "."):
            return self._bash(self._text(next((word for word in words if not word or word[0] != "-"), None)))
        return verdict.code != "interpreter" or _code_may_remove(self._script) or self._interpreted(name, words)

    def _interpreted(self, name: str, words: list[str | None]) -> bool:
        """The code of python, js or sqlite3, where it is not in the script itself."""
        if name == "sqlite3":
            return None in words or (sum(word[:1] != "-" for word in words if word) < 2 and "<<" not in self._script)
        if words[:1] in ([], ["-"]):
            return "<<" not in self._script
        if words[0] in ("-c", "-e", "-p"):
            return None in words[:2]
        return (code := self._text(words[0])) is None or _code_may_remove(code)

    def _program(self, text: str | None) -> bool:
        first = (text or "").partition("\n")[0]
        if text is None or "\0" in first:
            return True
        if first.startswith("#!") and SHELLS.isdisjoint(map(posixpath.basename, first.split())):
            return not re.search("python|node", first) or _code_may_remove(text) or _code_may_remove(self._script)
        return self._bash(text)

    def _bash(self, text: str | None) -> bool:
        # The script may write that text afresh before it runs it, or have moved to where its paths mean other files.
        if text is None or _code_may_remove(self._script):
            return True
        return may_remove(self._scene, f"cd .\n{text}" if self._moves else text, self._depth + 1)

    def _text(self, path: str | None) -> str | None:
        """None for a file that cannot be read whole, or that the script may not be naming from here."""
        if not path or (self._moves and not path.startswith("/")):
            return None
        try:
            inode = self._scene.files.stat(path)
            return decode(self._scene.files.read_bytes(path)) if inode.is_file and inode.size < LONGEST_SCRIPT else None
        except OSError:
            return None
