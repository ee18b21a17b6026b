"""`git rev-parse`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from shoal.commands.git.errors import Exit, Fatal, Unsupported
from shoal.commands.git.history.revisions import missing_path, ref_named, unknown_argument
from shoal.commands.git.history.selection import End, could_be_path, ends_of, ref_set
from shoal.commands.git.invocation import Git
from shoal.commands.git.names import as_arguments, relative
from shoal.commands.git.options import whole_number
from shoal.commands.git.repository import Repository, open_repository
from shoal.commands.git.store.refs import is_full_name
from shoal.text.paths import within

_SWITCHES = (
    "--verify",
    "-q",
    "--quiet",
    "--symbolic",
    "--symbolic-full-name",
    "--revs-only",
    "--no-revs",
    "--no-flags",
)
_NOT_BUILT = ("--parseopt", "--sq", "--flags", "--disambiguate", "--since", "--until", "--prefix", "--resolve-git-dir")
_SHARED = ("objects", "refs", "logs/refs", "hooks", "info", "config", "packed-refs", "shallow", "worktrees")


def rev_parse(git: Git, words: Sequence[str]) -> int:
    if words and words[0] == "--sq-quote":
        git.say(as_arguments(words[1:]))
    else:
        _Parsing(git).run(words)
    return 0


class _Parsing:
    """Each word is answered in its turn, under the options that came before it."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._on: set[str] = set()
        self._length: int | None = None
        self._ends: list[End] = []

    @cached_property
    def _repo(self) -> Repository:
        return open_repository(self._git)

    def _located(self, path: str) -> str:
        repo = self._repo
        if "--path-format=absolute" in self._on or not (
            repo.root and repo.is_inside and within(path, f"{repo.root}/.git")
        ):
            return "." if path == self._git.process.cwd and "--path-format=absolute" not in self._on else path
        return relative(path[len(repo.root) + 1 :], repo.prefix).removesuffix("/")

    def _fact(self, word: str) -> str | bool | None:
        repo, cwd = self._repo, self._git.process.cwd
        match word:
            case "--git-dir":
                return self._git.env.get("GIT_DIR") or (repo.gitdir if repo.prefix else self._located(repo.gitdir))
            case "--absolute-git-dir":
                return repo.gitdir
            case "--git-common-dir":
                return self._located(repo.common)
            case "--show-toplevel":
                return repo.work.top[:-1] or "/"
            case "--show-prefix":
                return repo.prefix
            case "--show-cdup":
                return "../" * repo.prefix.count("/")
            case "--is-inside-work-tree":
                return repo.is_inside
            case "--is-inside-git-dir":
                return within(cwd, repo.gitdir)
            case "--is-bare-repository":
                return repo.is_bare
            case "--is-shallow-repository":
                return bool(repo.objects.shallow)
            case "--show-object-format":
                return "sha1"
        return None

    def _emit(self, end: End) -> None:
        repo, text = self._repo, end.oid
        if self._on & {"--abbrev-ref", "--symbolic-full-name"}:
            if (name := ref_named(repo, end.name)) is None or not is_full_name(name := repo.refs.follow(name)[0]):
                return
            text = repo.refs.shorten(name) if "--abbrev-ref" in self._on else name
        elif "--symbolic" in self._on:
            text = end.name
        elif self._length is not None:
            text = repo.short(end.oid, self._length)
        if "--no-revs" not in self._on:
            self._git.say(("^" if end.excluded != ("--not" in self._on) else "") + text)

    def _not_single(self) -> Exit:
        return Exit(1) if self._on & {"-q", "--quiet"} else Fatal("Needed a single revision")

    def run(self, words: Sequence[str]) -> None:
        git, on, rest, default = self._git, self._on, iter(words), None
        repo = self._repo
        for word in rest:
            name, _, value = word.partition("=")
            if word == "--":
                git.put("" if on & {"--verify", "--revs-only"} else "".join(f"{each}\n" for each in (word, *rest)))
            elif word in _SWITCHES or name in ("--abbrev-ref", "--path-format"):
                on.add(name if name == "--abbrev-ref" else word)
            elif word == "--not":
                on ^= {word}
            elif name == "--short":
                self._length = whole_number(value) or 0
                on.add("--verify")
            elif word == "--default":
                default = next(rest, None)
            elif word == "--git-path":
                path = next(rest, "")
                git.say(
                    self._located(
                        f"{repo.common if any(within(path, each) for each in _SHARED) else repo.gitdir}/{path}"
                    )
                )
            elif name in ("--all", "--branches", "--tags", "--remotes", "--glob"):
                for end in (end for end in ref_set(repo, name[2:], value, ()) if end.name != "HEAD"):
                    self._emit(end)
            elif name in _NOT_BUILT:
                raise Unsupported(f"rev-parse {name}")
            elif (fact := self._fact(word)) is not None:
                git.say(fact if isinstance(fact, str) else str(fact).lower())
            elif word.startswith("-"):
                is_silent = on & {"--verify", "--revs-only", "--no-flags"} or word in (
                    "--show-superproject-working-tree",
                    "--end-of-options",
                )
                git.put("" if is_silent else word + "\n")
            else:
                self._operand(word)
        if default and not self._ends:
            self._operand(default)
        if "--verify" in on:
            if len(self._ends) != 1:
                raise self._not_single()
            self._emit(self._ends[0])

    def _operand(self, word: str) -> None:
        repo, verifies = self._repo, "--verify" in self._on
        try:
            ends = ends_of(repo, word)
        except Fatal:
            if not (verifies and self._on & {"-q", "--quiet"}):
                raise
            ends = None
        if ends is not None:
            self._ends += ends
            ordered = ends[::-1] if ".." in word else sorted(ends, key=lambda end: end.excluded)
            for end in () if verifies else ordered:
                self._emit(end)
        elif verifies:
            raise self._not_single()
        elif "--revs-only" not in self._on:
            self._git.say(word)
            if not could_be_path(repo, word):
                raise missing_path(repo, word) or unknown_argument(word)
