"""`git grep`."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from shoal.commands.git.colors import Palette
from shoal.commands.git.diffs.lines import is_binary
from shoal.commands.git.errors import Fatal
from shoal.commands.git.history.revisions import resolve, unknown_argument
from shoal.commands.git.history.selection import could_be_path
from shoal.commands.git.invocation import Git
from shoal.commands.git.matching import dialect_of, regex
from shoal.commands.git.names import in_order, relative
from shoal.commands.git.options import OPERAND, Given, verb
from shoal.commands.git.repository import Repository, open_or_stand_in, open_repository
from shoal.commands.git.store.objects import SYMLINK
from shoal.commands.git.store.trees import files_of
from shoal.commands.git.worktree.ignores import Ignores
from shoal.commands.git.worktree.pathspec import Pathspec
from shoal.commands.git.worktree.scan import Others, Scan
from shoal.commands.patterns import Pattern

Test = Callable[[str], object]
_OPERATORS = ("and", "or", "not", "(", ")")


@verb(
    "grep [<options>] [-e] <pattern> [<rev>...] [[--] <path>...]",
    """cached no-index untracked exclude-standard v,invert-match i,ignore-case w,word-regexp a,text I r,recursive
    max-depth= E,extended-regexp G,basic-regexp F,fixed-strings P,perl-regexp n,line-number column h H full-name
    l,name-only,files-with-matches L,files-without-match z,null o,only-matching c,count color? break heading
    NUM,C,context= B,before-context= A,after-context= p,show-function W,function-context f= e= and or not q,quiet
    all-match m,max-count=""",
)
def grep(git: Git, given: Given) -> int:
    repo = open_or_stand_in(git) if "no-index" in given else open_repository(git)
    events = [(value, "") if name == OPERAND and value in ("(", ")") else (name, value) for name, value in given.events]
    given, tokens = Given(events), list[tuple[str, str]]()
    words, dashes = list(given.operands), given.dashes
    for name, value in events:
        if name == "f":
            tokens += [("e", line) for line in git.split(git.decoded(git.given_file(value or "", "cannot open '{}'")))]
        elif name in ("e", *_OPERATORS):
            tokens.append((name, value or ""))
    if not tokens:
        if not words:
            raise Fatal("no pattern given")
        tokens, dashes = [("e", words.pop(0))], dashes and dashes - 1
    count = (
        next((n for n, word in enumerate(words) if not resolve(repo, word)), len(words)) if dashes is None else dashes
    )
    for word in words[count:] if dashes is None else ():
        if not could_be_path(repo, word):
            raise unknown_argument(word)
    search, found = _Search(repo, given, tokens), False
    for label, path, data in _files(repo, given, words[:count], Pathspec(repo, words[count:], here=True)):
        found |= search.file(label, path, data)
        if found and "quiet" in given:
            break
    return int(not found)


def _files(repo: Repository, given: Given, revisions: list[str], spec: Pathspec) -> Iterator[tuple[str, str, bytes]]:
    depth = given.number("max-depth", 0 if given.denied("recursive") else -1)
    start = max((each.path.count("/") + 1 for each in spec.patterns if each.path and not each.is_wild), default=0)

    def chosen(paths: list[str]) -> list[str]:
        return [path for path in spec.select(paths) if depth < 0 or path.count("/") - start <= depth]

    for name in revisions:
        if (oid := resolve(repo, name)) is None:
            raise Fatal(f"unable to resolve revision: {name}")
        if (tree := repo.objects.peeled(oid, "tree")) is None:
            yield name, "", repo.objects.blob(oid)
            continue
        items = files_of(repo.process, repo.objects, tree, spec.enters)
        yield from (
            (f"{name}:", path, repo.objects.blob(items[path].oid))
            for path in chosen(list(items))
            if items[path].is_regular
        )
    if revisions:
        return
    paths = [] if "no-index" in given else repo.index.paths()
    if given.any("untracked", "no-index"):
        ignores = Ignores(repo, standard=given.flag("exclude-standard", "untracked" in given))
        everything = [each for each in repo.git.fs.scandir(repo.work.top) if each[0] != ".git"]
        others = Others(repo, spec, ignores, everything) if "no-index" in given else Scan(repo, spec).others(ignores)
        paths = in_order([*paths, *others.files()])
    for path in chosen(paths):
        if "cached" in given:
            yield from [("", path, repo.objects.blob(item.oid))] if (item := repo.index.item(path)).is_regular else []
        elif (inode := repo.work.lstat(path)) and inode.is_file and repo.index.item(path).mode != SYMLINK:
            yield "", path, repo.git.fs.read_bytes(repo.work.top + path)


class _Search:
    def __init__(self, repo: Repository, given: Given, tokens: list[tuple[str, str]]) -> None:
        self._repo, self._git, self._given, self._tokens = repo, repo.git, given, tokens[::-1]
        self._paint = Palette(repo.config, given, "grep")
        self._patterns: list[Pattern] = []
        self._alternatives = self._either()
        if self._tokens:
            raise Fatal("incomplete pattern expression")
        self._needs_a_match = "invert-match" not in given and all(name != "not" for name, _ in tokens)
        self._before, self._after = (
            given.number(name, given.number("context", 0)) for name in ("before-context", "after-context")
        )
        self._has_context = bool(self._before or self._after or "function-context" in given)
        self._has_shown = False

    def _take(self, name: str) -> bool:
        return bool(self._tokens and self._tokens[-1][0] == name and self._tokens.pop())

    def _either(self) -> list[Test]:
        tests = []
        while self._tokens and self._tokens[-1][0] != ")":
            self._take("or")
            parts = [self._single()]
            while self._take("and"):
                parts.append(self._single())
            tests.append(parts[0] if len(parts) == 1 else _all_of(parts))
        return tests

    def _single(self) -> Test:
        if self._take("not"):
            inner = self._single()
            return lambda line: not inner(line)
        if self._take("("):
            tests = self._either()
            if not self._take(")"):
                raise Fatal("unmatched parenthesis")
            return lambda line: any(test(line) for test in tests)
        if not self._tokens or self._tokens[-1][0] != "e":
            raise Fatal("incomplete pattern expression")
        given = self._given
        dialect = dialect_of(given, self._repo.config.text("grep.patterntype", "basic").replace("default", "basic"))
        self._patterns.append(
            regex(
                self._git,
                self._tokens.pop()[1],
                dialect,
                "ignore-case" in given,
                "word" if "word-regexp" in given else "",
            )
        )
        return self._patterns[-1].searcher(self._repo.process)

    def _hits(self, text: str) -> tuple[list[str], list[int]]:
        process, given, tests = self._repo.process, self._given, self._alternatives
        if self._needs_a_match and not any(pattern.search(process, text) for pattern in self._patterns):
            return [], []
        lines, hits, inverts = self._git.split(text), [], "invert-match" in given
        for number, line in enumerate(lines):
            process.tick()
            if any(test(line) for test in tests) != inverts:
                hits.append(number)
        if "all-match" in given and not all(any(test(lines[number]) for number in hits) for test in tests):
            return lines, []
        return lines, hits[: most if (most := given.number("max-count", -1)) >= 0 else None]

    def file(self, label: str, path: str, data: bytes) -> bool:
        git, given = self._git, self._given
        if "I" in given and is_binary(data):
            return False
        lines, hits = self._hits(git.decoded(data))
        is_listed = bool(hits) != ("files-without-match" in given)
        if not is_listed or "quiet" in given:
            return is_listed
        name = path and (path if "full-name" in given else relative(path, self._repo.prefix))
        name = self._paint("magenta", label + (name if "null" in given else self._repo.quote(name)))
        if given.any("files-with-matches", "files-without-match"):
            git.put(name + ("\0" if "null" in given else "\n"))
        elif "count" in given:
            git.say(("" if given.last("h", "H") == "h" else name + self._separator(":")) + str(len(hits)))
        elif is_binary(data) and "text" not in given:
            git.say(f"Binary file {name} matches")
        else:
            self._show(name, lines, hits)
        return True

    def _separator(self, sign: str) -> str:
        return "\0" if "null" in self._given else self._paint("cyan", sign)

    def _signs(self, lines: list[str], hits: list[int]) -> dict[int, str]:
        """For each line to show: ":" for a match, "-" for context and "=" for the heading of a function."""
        signs, searched = dict[int, str](), 0
        for hit in hits:
            self._git.tick()
            start, end = max(hit - self._before, 0), min(hit + self._after + 1, len(lines))
            headings = (n for n in range(hit, searched - 1, -1) if _is_heading(lines[n]))
            heading, searched = (
                next(headings, None) if self._given.any("show-function", "function-context") else None,
                hit,
            )
            if "function-context" in self._given:
                stop = next((n for n in range(hit + 1, len(lines)) if _is_heading(lines[n])), len(lines))
                while not lines[stop - 1].strip() and stop - 1 > hit:
                    stop -= 1
                start, end = start if heading is None else min(start, heading), max(end, stop)
            signs.update({n: "-" for n in range(start, end) if n not in signs})
            signs.update({} if heading is None else {heading: "="})
        return dict(sorted((signs | dict.fromkeys(hits, ":")).items()))

    def _show(self, name: str, lines: list[str], hits: list[int]) -> None:
        git, given, process, last = self._git, self._given, self._repo.process, None
        if self._has_shown and ("break" in given or self._has_context):
            git.say("" if "break" in given else self._paint("cyan", "--"))
        self._has_shown, is_named = True, given.last("h", "H") != "h"
        git.put(name + "\n" if "heading" in given and is_named else "")
        numbers = given.flag("line-number", self._repo.config.flag("grep.linenumber"))
        for number, sign in self._signs(lines, hits).items():
            if self._has_context and last not in (None, number - 1):
                git.say(self._paint("cyan", "--"))
            line, last = lines[number], number
            wants_spans = sign == ":" and (self._paint or given.any("only-matching", "column"))
            spans = (
                sorted(found.span() for each in self._patterns for found in each.matches(process, line) if found[0])
                if wants_spans
                else []
            )
            fields = [name][: is_named and "heading" not in given] + [self._paint("green", str(number + 1))][:numbers]
            shown = (
                [(start, self._paint("bold red", line[start:end])) for start, end in spans]
                if "only-matching" in given
                else [(spans[0][0] if spans else 0, self._lit(line, spans))]
            )
            for column, text in shown:
                git.say(
                    self._separator(sign).join([*fields, *[str(column + 1)][: "column" in given and sign == ":"], text])
                )

    def _lit(self, line: str, spans: list[tuple[int, int]]) -> str:
        pieces, at = list[str](), 0
        for start, end in spans:
            if start >= at:
                pieces, at = [*pieces, line[at:start], self._paint("bold red", line[start:end])], end
        return "".join([*pieces, line[at:]])


def _all_of(tests: list[Test]) -> Test:
    return lambda line: all(test(line) for test in tests)


def _is_heading(line: str) -> bool:
    return line[:1].isalpha() or line[:1] in ("_", "$")
