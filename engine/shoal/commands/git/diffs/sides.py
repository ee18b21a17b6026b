"""The two sides of a pair as lines, and the hunks between them."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from shoal.commands.git.diffs.lines import is_binary, lines_of
from shoal.commands.git.diffs.pairs import Pair, content_of
from shoal.commands.git.diffs.settings import DiffSettings
from shoal.commands.git.errors import Fatal
from shoal.commands.git.invocation import in_shell
from shoal.commands.git.repository import Repository
from shoal.text.codec import decode
from shoal.text.diff import Change
from shoal.text.diff_hunks import Group, grouped
from shoal.text.paths import base_name

# What begins a definition, for the drivers that projects most often name in .gitattributes.
_HEADINGS = {
    "python": r"^[ \t]*((class|def|async +def)[ \t].*)",
    "golang": r"^[ \t]*((func|type)[ \t].*)",
    "rust": r"^[ \t]*((pub(\(.*\))? +)?((async|const|unsafe) +)*(fn|struct|enum|mod|trait|impl)[ <].*)",
    "ruby": r"^[ \t]*((class|module|def)[ \t].*)",
    "markdown": r"^ {0,3}(#{1,6}[ \t].*)",
}


def temporary_copy(repo: Repository, path: str, data: bytes, side: str = "") -> str:
    name = f"{repo.git.env.get('TMPDIR') or '/tmp'}/git-blob-{repo.process.pid}{side}_{base_name(path)}"
    repo.git.save(name, data, 0o600)
    return name


class Sides:
    """With `converts`, a driver's textconv is applied."""

    def __init__(self, repo: Repository, settings: DiffSettings, pair: Pair, converts: bool = False) -> None:
        self._repo, self._settings = repo, settings
        self.data = [content_of(repo, pair.old), content_of(repo, pair.new, pair.is_dirty)]
        self._driver = driver = repo.attributes.of(pair.path).get("diff")
        command = repo.config.text(f"diff.{driver}.textconv") if converts and isinstance(driver, str) else ""
        if command and settings.given.flag("textconv", not settings.is_plumbing):
            self.data = [data and self._converted(command, pair.path, data) for data in self.data]
            driver = True
        by_driver = driver is False or (isinstance(driver, str) and repo.config.flag(f"diff.{driver}.binary"))
        self.is_binary = by_driver or (driver is not True and any(map(is_binary, self.data)))

    def _converted(self, command: str, path: str, data: bytes) -> bytes:
        git, name = self._repo.git, temporary_copy(self._repo, path, data)
        status, output = git.run(in_shell(command, name), self._repo.root, output="captured")
        git.delete(name)
        if status:
            raise Fatal("unable to read files to diff")
        return output

    @cached_property
    def old(self) -> list[bytes]:
        return lines_of(self._repo.process, self.data[0])

    @cached_property
    def new(self) -> list[bytes]:
        return lines_of(self._repo.process, self.data[1])

    @cached_property
    def heading_in(self) -> Callable[[bytes], bytes]:
        """A function from a line to the heading that it is, if it is one."""
        repo = self._repo
        source = repo.config.text(f"diff.{self._driver}.xfuncname") or _HEADINGS.get(str(self._driver))
        if not source:
            return lambda line: line if line[:1].isalpha() or line[:1] in (b"_", b"$") else b""
        from shoal.commands.git.matching import regex  # the patterns are slow to import

        patterns = [
            (part.startswith("!"), regex(repo.git, part.removeprefix("!").replace("\\t", "\t")))
            for part in source.split("\n")
        ]

        def heading(line: bytes) -> bytes:
            for negated, pattern in patterns:
                if found := pattern.search(repo.process, decode(line).rstrip("\n")):
                    return (
                        b""
                        if negated
                        else (found[min(pattern.groups, 1)] or found[0]).encode("utf-8", "surrogateescape")
                    )
            return b""

        return heading

    def _matters(self) -> Callable[[Change], bool]:
        given, process = self._settings.given, self._repo.process
        if not given.any("ignore-blank-lines", "ignore-matching-lines"):
            return lambda change: True
        from shoal.commands.git.matching import regex  # the patterns are slow to import

        patterns = [regex(self._repo.git, text) for text in given.texts("ignore-matching-lines")]

        def is_ignored(line: bytes) -> bool:
            if "ignore-blank-lines" in given and not (line.strip() if self._settings.key else line.strip(b"\n")):
                return True
            return any(pattern.search(process, decode(line)) for pattern in patterns)

        return lambda change: (
            not all(map(is_ignored, self.old[change.old : change.old_end] + self.new[change.new : change.new_end]))
        )

    @cached_property
    def hunks(self) -> list[Group]:
        settings = self._settings
        if self.data[0] == self.data[1]:
            return []
        groups = grouped(settings.changes(self.old, self.new), len(self.old), settings.context, self._matters())
        gap, joined = settings.given.number("inter-hunk-context", 0), list[Group]()
        for group in map(self._whole_function, groups) if "function-context" in settings.given else groups:
            if joined and group.span.old - joined[-1].span.old_end <= gap:
                last = joined.pop()
                group = Group(
                    last.span._replace(old_end=group.span.old_end, new_end=group.span.new_end),
                    last.changes + group.changes,
                )
            joined.append(group)
        return joined

    def _whole_function(self, group: Group) -> Group:
        (span, changes), old = group, self.old
        start, end = min(changes[0].old, len(old) - 1), changes[-1].old_end
        if changes[0].old == len(old) and any(map(self.heading_in, self.new[changes[0].new :])):
            return group
        while start > 0 and not self.heading_in(old[start]):
            start -= 1
        while start > 0 and old[start - 1].strip() and not self.heading_in(old[start - 1]):
            start -= 1
        while end < len(old) and not self.heading_in(old[end]):
            end += 1
        while 0 < end < len(old) and not old[end - 1].strip():
            end -= 1
        above, below = max(span.old - max(start, 0), 0), max(end - span.old_end, 0)
        return Group(Change(span.old - above, span.old_end + below, span.new - above, span.new_end + below), changes)

    def counts(self) -> tuple[int, int]:
        """The lines added and removed."""
        changes = [change for hunk in self.hunks for change in hunk.changes]
        return sum(each.new_end - each.new for each in changes), sum(each.old_end - each.old for each in changes)
