"""The user's regular expressions and globs, matched under the budgets."""

from collections.abc import Sequence

from shoal.commands.git.errors import Fatal
from shoal.commands.git.invocation import Git
from shoal.commands.git.options import Given
from shoal.commands.patterns import Pattern, PatternError, compile_pattern
from shoal.text.globs import compile_glob

DIALECTS = {"extended-regexp": "extended", "fixed-strings": "fixed", "perl-regexp": "perl", "basic-regexp": "basic"}


def dialect_of(given: Given, default: str = "basic") -> str:
    return DIALECTS.get(given.last(*DIALECTS) or "", default)


def regex(git: Git, source: str, dialect: str = "extended", ignore_case: bool = False, extent: str = "") -> Pattern:
    try:
        return compile_pattern(
            source, dialect, ignore_case=ignore_case, mode="multiline", extent=extent, budget=git.process
        )
    except PatternError as problem:
        raise Fatal(f"command line, '{source}': {problem}") from None


def matches_glob(git: Git, patterns: Sequence[str], text: str, ignore_case: bool = False) -> bool:
    globs = (compile_glob(pattern, ignore_case=ignore_case, budget=git.process) for pattern in patterns)
    return any(glob.matches(text, git.process) for glob in globs)
