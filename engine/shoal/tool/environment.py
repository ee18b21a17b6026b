"""Merging environment variables that may come from a model."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping

from shoal.calls.request import checked_env

# Each makes bash, the loader or a common interpreter run code of the setter's choosing.
_INJECTING = re.compile(
    r"(LD|DYLD|BASH_FUNC|GIT_CONFIG)_.*|BASH_ENV|ENV|SHELLOPTS|BASHOPTS|PS4|PROMPT_COMMAND|IFS|CDPATH|GLOBIGNORE"
    r"|GCONV_PATH|NODE_(OPTIONS|PATH)|PYTHON(PATH|HOME|STARTUP|USERBASE|WARNINGS)|PERL5?(OPT|LIB)|RUBY(OPT|LIB)"
    r"|JAVA_TOOL_OPTIONS|GIT_(SSH|SSH_COMMAND|EXEC_PATH|EXTERNAL_DIFF|PAGER|EDITOR|ASKPASS|DIR)|LESS(OPEN|CLOSE)"
    r"|RIPGREP_CONFIG_PATH|ZDOTDIR",
    re.IGNORECASE,
)
# These are normal to inherit, but choose which programs and settings are used.
_STEERING = frozenset({"PATH", "HOME", "SHELL", "PAGER", "EDITOR", "VISUAL", "XDG_CONFIG_HOME"})


def merge_env(base: Mapping[str, str], overrides: Mapping[str, str], *, allow: Collection[str] = ()) -> dict[str, str]:
    """`base` without the variables that inject code, and `overrides` on top.

    An override of such a variable, or of one like PATH, raises `ValueError` unless `allow` names it.
    """
    merged = {name: value for name, value in base.items() if name in allow or not _INJECTING.fullmatch(name)}
    for name, value in checked_env(overrides).items():
        if not (name.isascii() and name.isidentifier()):
            raise ValueError(f"{name!r} is not a variable's name")
        if name not in allow and (_INJECTING.fullmatch(name) or name.upper() in _STEERING):
            raise ValueError(f"{name} may not be overridden, since it changes which code runs")
        merged[name] = value
    return merged
