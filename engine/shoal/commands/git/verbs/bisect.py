"""`git bisect`."""

from __future__ import annotations

from collections.abc import Sequence

from shoal.commands.git.errors import Exit, Refused, Unsupported
from shoal.commands.git.history.ancestry import all_parents, children_first, is_ancestor
from shoal.commands.git.history.revisions import commit_named, need_commit
from shoal.commands.git.history.selection import Selection
from shoal.commands.git.history.walk import Walk
from shoal.commands.git.invocation import Git, in_shell
from shoal.commands.git.names import as_arguments, counted
from shoal.commands.git.options import DASHES, OPERAND, Given, Syntax
from shoal.commands.git.repository import Repository, open_work_tree
from shoal.commands.git.store.objects import Commit
from shoal.commands.git.verbs.checkout import checkout
from shoal.commands.git.verbs.log import show

_REFS = "refs/bisect/"
_FILES = ("BISECT_LOG", "BISECT_START", "BISECT_TERMS", "BISECT_NAMES", "BISECT_EXPECTED_REV", "BISECT_FIRST_PARENT")
_START = Syntax(
    "bisect start [<options>] [<bad> [<good>...]] [--] [<paths>...]",
    "term-new,term-bad= term-old,term-good= first-parent",
)
_USAGE = "usage: git bisect (start | bad | good | new | old | skip | next | reset | log | terms | run)"
_SKIPPED = 125


def bisect(git: Git, words: Sequence[str]) -> int:
    search, (action, *rest) = _Search(open_work_tree(git)), words or [""]
    if action == "start":
        return search.start(rest)
    if action == "reset":
        return search.reset(rest)
    if action in ("replay", "visualize", "view"):
        raise Unsupported(f"bisect {action}")
    if action not in ("next", "log", "terms", "run", "skip", "bad", "good", "new", "old", *search.terms):
        raise Exit(129, _USAGE)
    if not search.repo.has("BISECT_START"):
        raise (
            Refused("We are not bisecting.")
            if action == "log"
            else Exit(1, 'You need to start by "git bisect start"\n')
        )
    if action == "run":
        return search.run(rest)
    if action == "log":
        git.put(search.repo.read("BISECT_LOG"))
    elif action == "terms":
        git.say(f"Your current terms are {search.terms[1]} for the old state\nand {search.terms[0]} for the new state.")
    else:
        for name in (rest or ["HEAD"]) if action != "next" else ():
            search.mark(action, name, logs=True)
        return search.step()
    return 0


class _Search:
    """`terms` are the words for the new state and the old."""

    def __init__(self, repo: Repository) -> None:
        self.repo, self._git = repo, repo.git
        self.terms = repo.read("BISECT_TERMS").split()[:2] or ["bad", "good"]
        self._is_done = False

    def _log(self, line: str) -> None:
        self._git.append(self.repo.path("BISECT_LOG"), line + "\n")

    def _clear(self) -> None:
        for name in self.repo.refs.all(_REFS):
            self.repo.refs.delete(name)
        self.repo.discard(*_FILES)

    def start(self, words: Sequence[str]) -> int:
        repo, given = self.repo, _START.parse(self._git, words)
        operands = given.operands
        count = (
            next((n for n, word in enumerate(operands) if not commit_named(repo, word)), len(operands))
            if given.dashes is None
            else given.dashes
        )
        commits = [need_commit(repo, word, "'{}' does not appear to be a valid revision") for word in operands[:count]]
        origin = repo.read("BISECT_START").strip() or repo.branch or need_commit(repo, "HEAD")
        self._clear()
        repo.save("BISECT_START", origin + "\n")
        repo.save("BISECT_NAMES", "".join(f"{path}\n" for path in operands[count:]))
        self.terms = [given.text("term-bad") or "bad", given.text("term-good") or "good"]
        if given.any("term-bad", "term-good"):
            repo.save("BISECT_TERMS", "\n".join([*self.terms, ""]))
        if "first-parent" in given:
            repo.save("BISECT_FIRST_PARENT", "\n")
        for number, oid in enumerate(commits):
            self.mark(self.terms[number > 0], oid)
        self._log("git bisect start" + as_arguments(words))
        return self.step()

    def reset(self, words: Sequence[str]) -> int:
        if not self.repo.has("BISECT_START"):
            self._git.say("We are not bisecting.")
            return 0
        status = checkout(self._git, [words[0] if words else self.repo.read("BISECT_START").strip(), "--"])
        self._clear()
        return status

    def mark(self, term: str, name: str, logs: bool = False) -> None:
        repo = self.repo
        if term in ("new", "old") and not repo.has("BISECT_TERMS"):
            self.terms = ["new", "old"]
        if term not in (*self.terms, "skip"):
            raise Refused(f"Invalid command: you're currently in a {self.terms[0]}/{self.terms[1]} bisect")
        if (oid := commit_named(repo, name)) is None:
            raise Refused(f"Bad rev input: {name}")
        repo.save("BISECT_TERMS", "\n".join([*self.terms, ""]))
        repo.refs.set(_REFS + (term if term == self.terms[0] else f"{term}-{oid}"), oid)
        self._log(
            f"# {term}: [{oid}] {repo.objects.commit(oid).subject}" + (f"\ngit bisect {term} {oid}" if logs else "")
        )

    def _candidates(self, bad: str, good: list[str]) -> list[Commit]:
        repo = self.repo
        words = [(OPERAND, word) for word in (bad, *(f"^{oid}" for oid in good))]
        paths = [(OPERAND, path) for path in self._git.split(repo.read("BISECT_NAMES")) if path]
        given = Given([*[("first-parent", "")][: repo.has("BISECT_FIRST_PARENT")], *words, (DASHES, ""), *paths])
        return list(Walk(repo, given, Selection(repo, given)))

    def step(self) -> int:
        """Check out the commit that best halves what is left, or name the culprit."""
        repo, git, marks = self.repo, self._git, self.repo.refs.all(_REFS)
        bad = marks.get(_REFS + self.terms[0])
        good, skipped = (
            [oid for name, oid in marks.items() if name.startswith(f"{_REFS}{term}-")]
            for term in (self.terms[1], "skip")
        )
        if not bad or not good:
            known = "bad commit known" if bad else f"{counted(len(good), 'good commit')} known"
            status = (
                f"waiting for {'good commit(s)' if bad else 'bad commit'}, {known}"
                if bad or good
                else "waiting for both good and bad commits"
            )
            git.say(f"status: {status}")
            self._log(f"# status: {status}")
            return 0
        if any(is_ancestor(repo, bad, oid) for oid in good):
            if bad in good:
                git.say(f"{bad} was both {self.terms[1]} and {self.terms[0]}")
                return 1
            raise Exit(
                1,
                (
                    "Some good revs are not ancestors of the bad rev.\n"
                    "git bisect cannot work properly in this case.\nMaybe you mistook good and bad revs?"
                ),
            )
        commits = self._candidates(bad, good)
        weights, total = _weights(repo, commits), len(commits)
        choices = [commit for commit in reversed(commits) if commit.oid not in skipped and commit is not commits[0]]
        if not choices:
            return self._conclude([commit.oid for commit in commits] or [bad])
        best = max(choices, key=lambda commit: min(weights[commit.oid], total - weights[commit.oid]))
        if total == 3:
            best = choices[-1] if weights[choices[-1].oid] == 2 else best
        power = total.bit_length() - 1
        steps = 0 if total < 3 else power if 3 * (total - (1 << power)) > 1 << power else power - 1
        git.say(
            f"Bisecting: {counted(total - weights[best.oid] - 1, 'revision')} left to test after this (roughly "
            f"{counted(steps, 'step')})"
        )
        checkout(git, ["-q", best.oid, "--"])
        repo.reload()
        git.say(f"[{best.oid}] {best.subject}")
        return 0

    def _conclude(self, suspects: list[str]) -> int:
        git, term = self._git, self.terms[0]
        self._is_done = True
        if len(suspects) > 1:
            git.say(f"There are only 'skip'ped commits left to test.\nThe first {term} commit could be any of:")
            git.say("\n".join([*suspects[1:], suspects[0], "We cannot bisect more!"]))
            return 2
        git.say(f"{suspects[0]} is the first {term} commit")
        self._log(f"# first {term} commit: [{suspects[0]}] {self.repo.objects.commit(suspects[0]).subject}")
        return show(git, ["--stat", "--summary", "--no-abbrev-commit", "--diff-merges=first-parent", suspects[0], "--"])

    def run(self, words: Sequence[str]) -> int:
        git, command = self._git, as_arguments(words)
        if not words:
            raise Refused("bisect run failed: no command provided.")
        while not self._is_done:
            marks = self.repo.refs.all(_REFS)
            if _REFS + self.terms[0] not in marks or len(marks) < 2:
                raise Refused(f"You need to give me at least one {self.terms[1]} and {self.terms[0]} revision.")
            git.say(f"running {command}")
            status = git.run(in_shell(command), self.repo.root).status
            if status >= 126:
                raise Refused(
                    f"bisect run failed: exit code {status} from '{command}' is "
                    f"{'< 0 or >= 128' if status > 127 else 'that of a command that cannot be run'}"
                )
            self.mark("skip" if status == _SKIPPED else self.terms[not status], "HEAD", logs=True)
            if status := self.step():
                raise Refused("bisect run cannot continue any more", status)
        git.put("bisect found first bad commit")  # git 2.39 ends no line here
        return 0


def _weights(repo: Repository, commits: list[Commit]) -> dict[str, int]:
    """How many of the commits each one reaches. A set of them is the bits of a number."""
    repo.process.afford(len(commits) ** 2 // 8)
    reached: dict[str, int] = {}
    known = {commit.oid for commit in commits}
    for number, commit in enumerate(
        reversed(children_first(commits, all_parents) if any(len(each.parents) > 1 for each in commits) else commits)
    ):
        repo.process.tick()
        parents = [oid for oid in commit.parents if oid in known] or list(reached)[-1:][
            : len(commit.parents) == 1 and bool(repo.read("BISECT_NAMES"))
        ]
        reached[commit.oid] = 1 << number
        for oid in parents:
            reached[commit.oid] |= reached.get(oid, 0)
    return {oid: bits.bit_count() for oid, bits in reached.items()}
