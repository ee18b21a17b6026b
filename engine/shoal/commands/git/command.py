"""The `git` program: its own options, aliases, and the table of subcommands."""

import shlex
from importlib import import_module
from typing import cast

from shoal.commands.git.errors import Exit, Fatal, Unsupported
from shoal.commands.git.invocation import Git, in_shell
from shoal.commands.git.options import Verb
from shoal.commands.git.repository import find_repository
from shoal.commands.git.store.config import Config, override
from shoal.commands.git.store.config_format import check_key
from shoal.commands.kit import Operands, command, reason
from shoal.kernel import Process

# The verbs of each module of `verbs/`. A verb's function has its name, with underscores.
_MODULES = {
    "add": "add stage",
    "am": "am",
    "apply": "apply",
    "archive": "archive",
    "bisect": "bisect",
    "blame": "blame",
    "branch": "branch",
    "bundle": "bundle",
    "checkout": "checkout switch restore",
    "checks": "check-ignore check-attr check-mailmap check-ref-format interpret-trailers stripspace var",
    "cherry_pick": "cherry-pick revert",
    "clean": "clean",
    "clone": "clone",
    "commit": "commit",
    "config": "config",
    "describe": "describe name-rev",
    "diff": "diff diff-files diff-index diff-tree",
    "fetch": "fetch ls-remote",
    "filter_branch": "filter-branch",
    "format_patch": "format-patch",
    "fsck": "fsck",
    "gc": "gc repack prune pack-refs count-objects",
    "grep": "grep",
    "index": "ls-files update-index read-tree checkout-index write-tree",
    "init": "init",
    "log": "log show whatchanged",
    "merge": "merge",
    "merge_tools": "merge-base merge-file merge-tree",
    "move": "mv rm",
    "notes": "notes",
    "objects": "cat-file hash-object ls-tree commit-tree mktree",
    "pull": "pull",
    "push": "push",
    "rebase": "rebase",
    "reflog": "reflog",
    "refs": "for-each-ref show-ref update-ref symbolic-ref",
    "remote": "remote",
    "reset": "reset",
    "rev_list": "rev-list shortlog cherry",
    "rev_parse": "rev-parse",
    "stash": "stash",
    "status": "status",
    "submodule": "submodule",
    "tag": "tag",
    "worktree": "worktree",
}
VERBS = {name: module for module, names in _MODULES.items() for name in names.split()}
_NOT_BUILT = """annotate bugreport column commit-graph credential credential-cache credential-store daemon
    difftool fast-export fast-import fmt-merge-msg gui http-backend index-pack instaweb
    lfs mailinfo mailsplit maintenance mergetool mktag multi-pack-index pack-objects patch-id prune-packed range-diff
    receive-pack replace request-pull rerere send-email show-branch sparse-checkout subtree svn unpack-objects
    update-server-info upload-pack verify-commit verify-pack verify-tag""".split()
_LONGEST_ALIAS = 1 << 14
_VARIABLES = {"--git-dir": "GIT_DIR", "--work-tree": "GIT_WORK_TREE"}
# Nothing is a terminal, reading takes no lock, and replacements are never followed.
_INERT = ("-p", "--paginate", "-P", "--no-pager", "--no-optional-locks", "--no-replace-objects")
_USAGE = (
    "usage: git [-v | --version] [-C <path>] [-c <name>=<value>] [--git-dir=<path>] [--work-tree=<path>] <command> "
    "[<args>]"
)


def _as_verb(words: list[str]) -> list[str]:
    """The kit would answer this itself."""
    return ["version"] if words == ["--version"] else words


@command("git", "Track changes to files.", "[OPTION]... COMMAND [ARG]...", effect="depends", raw=True, rewrite=_as_verb)
def git_command(process: Process, words: Operands) -> int:
    """`git help` lists the commands, and `git COMMAND -h` the options of one. See docs/git.md."""
    git = Git(process)
    try:
        status = _dispatch(git, words)
    except Exit as stop:
        if str(stop):
            git.tell(str(stop))
        status = stop.status
    except BrokenPipeError:
        raise
    except OSError as problem:
        subject = f"unable to access '{problem.filename}'" if problem.filename else "write error"
        git.tell(f"fatal: {subject}: {reason(problem)}")
        status = 128
    git.flush()
    return status


def _take_options(git: Git, words: list[str]) -> list[str]:
    rest = iter(words)
    for word in rest:
        name, equals, value = word.partition("=")
        if word in ("-C", "-c") or (name in _VARIABLES and not equals):
            if (following := next(rest, None)) is None:
                raise Exit(129, f"no value given for '{word}'\n{_USAGE}")
            value = following
        if word == "-C":
            try:
                git.fs.chdir(value or ".")
            except OSError as problem:
                raise Fatal(f"cannot change to '{value}': {reason(problem)}") from None
        elif word == "-c":
            key, equals, text = value.partition("=")
            override(git, check_key(key, 128), text if equals else "true")
        elif name in _VARIABLES:
            git.env[_VARIABLES[name]] = value
        elif word == "--bare":
            git.env.setdefault("GIT_DIR", ".")
            override(git, "core.bare", "true")
        elif word == "--literal-pathspecs":
            git.env["GIT_LITERAL_PATHSPECS"] = "1"
        elif word in ("-v", "--version", "-h", "--help"):
            return ["version" if word in ("-v", "--version") else "help", *rest]
        elif not word.startswith("-"):
            return [word, *rest]
        elif word not in _INERT:
            raise Exit(129, f"unknown option: {word}\n{_USAGE}")
    return []


def _dispatch(git: Git, words: list[str]) -> int:
    expanded = set()
    while words := _take_options(git, words):
        name, *rest = words
        if name in VERBS:
            module = import_module(f"shoal.commands.git.verbs.{VERBS[name]}")
            return cast(Verb, getattr(module, name.replace("-", "_")))(git, rest)
        if name == "version":
            git.say("git version 2.39.5 (shoal)")
            return 0
        if name == "help":
            return _dispatch(git, [rest[0], "--help"]) if rest and rest[0] in VERBS else _help(git, 0)
        if git.process.which(f"git-{name}"):
            return git.run([f"git-{name}", *rest]).status
        repo = find_repository(git)
        alias = (repo.config if repo else Config.load(git)).text(f"alias.{name.lower()}")
        if not alias:
            raise _unknown(name)
        if alias.startswith("!"):
            env = {"GIT_PREFIX": repo.prefix, **repo.child_env} if repo else {}
            return git.run(in_shell(alias[1:], *rest), repo.root if repo else None, env=env).status
        if name in expanded:
            raise Fatal(f"alias loop detected: expansion of '{name}' does not terminate")
        if len(alias) > _LONGEST_ALIAS:
            raise Fatal(f"alias.{name} is too long")
        expanded.add(name)
        try:
            words = [*shlex.split(alias), *rest]
        except ValueError:
            raise Fatal(f"bad alias.{name} string: unclosed quote") from None
    return _help(git, 1)


def _help(git: Git, status: int) -> int:
    from textwrap import fill  # only for help

    listed = fill(" ".join(sorted(VERBS)), 100, initial_indent="   ", subsequent_indent="   ", break_on_hyphens=False)
    git.say(f"{_USAGE}\n\nshoal's git has these commands:\n\n{listed}\n\n'git <command> -h' lists the options of one.")
    return status


def _unknown(name: str) -> Exit:
    from difflib import get_close_matches  # only for a mistake

    if name in _NOT_BUILT:
        return Unsupported(f"'git {name}'")
    similar = get_close_matches(name[:50], VERBS, 1, 0.7)
    advice = f"\n\nThe most similar command is\n\t{similar[0]}" if similar else ""
    return Exit(1, f"git: '{name}' is not a git command. See 'git --help'.{advice}")
