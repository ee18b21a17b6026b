"""`git config`."""

from __future__ import annotations

from collections.abc import Callable

from shoal.commands.git.errors import Exit, Fatal, Refused
from shoal.commands.git.invocation import Git
from shoal.commands.git.options import Given, verb
from shoal.commands.git.repository import Repository, find_repository, open_or_stand_in
from shoal.commands.git.store.config import (
    Config,
    ConfigFile,
    Setting,
    as_boolean,
    as_number,
    expand_home,
    global_files,
    system_file,
)
from shoal.commands.git.store.config_format import check_key

# The least and most operands of each action.
_ACTIONS = {
    "get": (1, 2),
    "get-all": (1, 2),
    "get-regexp": (1, 2),
    "list": (0, 0),
    "add": (2, 2),
    "replace-all": (2, 3),
    "unset": (1, 2),
    "unset-all": (1, 2),
    "rename-section": (2, 2),
    "remove-section": (1, 1),
    "edit": (0, 0),
}
_TYPES = ("bool", "int", "bool-or-int", "path")


@verb(
    "config [<options>]",
    f"""global system local worktree f,file= l,list e,edit {" ".join(_ACTIONS)} {" ".join(_TYPES)} t,type= z,null
    name-only show-origin show-scope default= includes fixed-value""",
    stops=True,
)
def config(git: Git, given: Given) -> int:
    repo, operands = find_repository(git), given.operands
    action = given.last(*_ACTIONS) or ("get" if len(operands) == 1 else "set")
    least, most = _ACTIONS.get(action, (2, 3))
    if not least <= len(operands) <= most:
        wanted = least if least == most else f"from {least} to {most}"
        raise given.misuse(f"error: wrong number of arguments, should be {wanted}" if given.events else "")
    scope = given.last("global", "system", "local", "worktree", "file")
    if action in ("get", "get-all", "get-regexp", "list"):
        settings = repo.config if repo else Config.load(git)
        if scope:
            settings, path = Config(git, repo.gitdir if repo else ""), _path(git, repo, given, scope)
            if action == "list" and not git.fs.exists(path):
                raise Fatal(f"unable to read config file '{path}': No such file or directory")
            settings.read(path, "command" if scope == "file" else scope, "includes" in given)
        return _show(git, repo, given, action, settings.settings)
    file = ConfigFile(git, _path(git, repo, given, scope))
    if action == "edit":
        open_or_stand_in(git).edit(git.path(file.path))
    elif action.endswith("-section"):
        if not file.rename_section(operands[0], operands[1] if operands[1:] else None):
            raise Fatal(f"no such section: {operands[0]}")
    else:
        return _change(git, given, action, file)
    return 0


def _path(git: Git, repo: Repository | None, given: Given, scope: str | None) -> str:
    if scope in ("file", "system"):
        return given.text("file") or system_file(git)
    if scope == "global":
        return next(filter(git.fs.exists, reversed(global_files(git))), global_files(git)[-1])
    if repo is None:
        raise Fatal(f"--{scope} can only be used inside a git repository" if scope else "not in a git directory")
    is_own = scope == "worktree" and repo.config.flag("extensions.worktreeconfig")
    return repo.path("config.worktree") if is_own else repo.config_file.path


def _matcher(git: Git, pattern: str | None, is_fixed: bool = False) -> Callable[[str], bool]:
    if pattern is None or is_fixed:
        return lambda value: pattern in (None, value)
    from shoal.commands.git.matching import regex  # the patterns are slow to import

    try:
        compiled = regex(git, pattern.removeprefix("!"))
    except Fatal:
        raise Refused(f"invalid pattern: {pattern}", 6) from None
    return lambda value: bool(compiled.search(git.process, value)) != pattern.startswith("!")


def _typed(git: Git, given: Given, key: str, value: str | None) -> str | None:
    kind = given.text("type") or given.last(*_TYPES)
    if kind not in (None, *_TYPES):
        raise Fatal(f"unrecognized --type argument, {kind}")
    if kind in ("int", "bool-or-int") and (number := as_number(value or "")) is not None:
        return str(number)
    if kind == "int":
        raise Fatal(f"bad numeric config value '{value}' for '{key}': invalid unit")
    if kind in ("bool", "bool-or-int"):
        if (flag := as_boolean(value)) is None:
            raise Fatal(f"bad boolean config value '{value}' for '{key}'")
        return str(flag).lower()
    return expand_home(git, value) if kind == "path" and value else value


def _show(git: Git, repo: Repository | None, given: Given, action: str, settings: list[Setting]) -> int:
    if action != "list":
        name, accepts = given.operands[0], _matcher(git, next(iter(given.operands[1:]), None), "fixed-value" in given)
        is_named = _matcher(git, name) if action == "get-regexp" else check_key(name).__eq__
        settings = [each for each in settings if is_named(each.key) and accepts(each.value or "")]
        if not settings and "default" in given:
            settings = [Setting(name, given.text("default"), "command", "")]
    gap, end = ("\0", "\0") if "null" in given else ("\t", "\n")
    for key, value, scope, path in settings[-1:] if action == "get" else settings:
        path = path.removeprefix(f"{repo.root}/") if repo and scope == "local" else path
        git.put(scope + gap if "show-scope" in given else "")
        git.put((f"file:{path}" if path else "command line:") + gap if "show-origin" in given else "")
        value = value if action == "list" else _typed(git, given, key, value)
        if action in ("get", "get-all"):
            git.put((value or "") + end)
        else:
            separator = "\n" if "null" in given else "=" if action == "list" else " "
            git.put((key if value is None or "name-only" in given else key + separator + value) + end)
    return 0 if settings or action == "list" else 1


def _change(git: Git, given: Given, action: str, file: ConfigFile) -> int:
    key, *rest = given.operands
    check_key(key, 2)
    value = None if action.startswith("unset") else rest.pop(0)
    if value is not None and "path" not in (given.text("type"), given.last(*_TYPES)):
        value = _typed(git, given, key, value)
    if action == "add":
        file.add(key, value or "")
        return 0
    chosen = _matcher(git, rest[0] if rest else None, "fixed-value" in given)
    count = sum(map(chosen, file.values(key)))
    if count > 1 and not action.endswith("-all"):
        git.warn(f"{key} has multiple values")
        advice = (
            "error: cannot overwrite multiple values with a single value\n"
            f"       Use a regexp, --add or --replace-all to change {key}."
        )
        raise Exit(5, advice if action == "set" and not rest else "")
    if value is None and not count:
        return 5
    file.set(key, value, chosen)
    return 0
