"""Which files rg searches: its globs, types, ignore files and order."""

from collections.abc import Iterable, Iterator

from shoal.commands.kit import (
    Failure,
    Visit,
    reason,
    sized,
    tell,
    walk,
)
from shoal.commands.search.ignores import Ignores
from shoal.commands.search.rg_options import TYPES, RgOptions
from shoal.kernel import Process
from shoal.text.ignore_rules import Rule, last_match, parse_rule

_TIMES = {"modified": "mtime_ns", "accessed": "atime_ns", "created": "ctime_ns"}


def file_types(options: RgOptions) -> dict[str, list[str]]:
    types = {name: globs.split() for name, globs in TYPES.items() if name not in options.cleared_types}
    for added in options.added_types:
        name, _, glob = added.partition(":")
        if glob.startswith("include:"):
            globs = [each for other in glob.removeprefix("include:").split(",") for each in types.get(other, ())]
        else:
            globs = [glob]
        types[name] = list(dict.fromkeys([*types.get(name, ()), *globs]))
    return types


class FileFinder:
    def __init__(self, process: Process, options: RgOptions) -> None:
        self.process, self.options, self.failed = process, options, False
        self.globs = self._rules((glob, folded or options.globs_ignore_case) for glob, folded in options.globs)
        self.only_globbed = not all(rule.negated for rule in self.globs)
        types, self.types = file_types(options), list[Rule]()
        for mark, names in (("", options.types), ("!", options.types_not)):
            for name in names:
                if name not in types and name != "all":
                    raise Failure(f"unrecognized file type: {name}")
                self.types += self._rules(
                    (mark + glob, False) for each in types if name in (each, "all") for glob in types[each]
                )
        from_git = ((".git/info/exclude",) if not options.no_ignore_exclude else ()) + (".gitignore",)
        names = from_git * (not options.no_ignore_vcs) + ((".ignore", ".rgignore") if not options.no_ignore_dot else ())
        self.ignores = Ignores(
            process, names * (not options.no_ignore and not options.unrestricted), not options.no_require_git
        )
        self.extra_rules = self.ignores.read(() if options.no_ignore_files else options.ignore_files)

    def _rules(self, globs: Iterable[tuple[str, bool]]) -> list[Rule]:
        return [rule for glob, folded in globs if (rule := parse_rule(glob, folded, True, self.process))]

    def complain(self, path: str, error: OSError) -> None:
        self.failed = True
        if not self.options.no_messages:
            tell(self.process, f"rg: {path}: {reason(error)} (os error {error.errno})\n")

    def _skipped(self, entry: Visit) -> bool:
        options, is_dir, path = self.options, entry.inode.is_dir, entry.path.removeprefix("./").split("/")
        if self.globs:
            if rule := last_match(self.globs, path, is_dir, self.process):
                return rule.negated
            if self.only_globbed and not is_dir:
                return True
        verdict = self.ignores.verdict(entry.path, is_dir, entry.depth)
        if verdict is None and self.extra_rules and (rule := last_match(self.extra_rules, path, is_dir, self.process)):
            verdict = not rule.negated
        if self.types and not is_dir and not verdict:
            rule = last_match(self.types, path, False, self.process)
            verdict = rule.negated if rule else bool(options.types) or verdict
        return entry.name[0] == "." and not (options.hidden or options.unrestricted > 1) if verdict is None else verdict

    def _under(self, top: str) -> Iterator[Visit]:
        options = self.options
        follow = "always" if options.follow_symlinks else "top"
        for entry in walk(
            self.process.fs, top or None, self.complain, follow=follow, one_file_system=options.one_file_system
        ):
            if (entry.foreign and entry.inode.is_dir) or (entry.depth and self._skipped(entry)):
                entry.pruned = True
            elif entry.inode.is_dir:
                if not entry.depth:
                    self.ignores.begin(top, not options.no_ignore_parent)
                entry.pruned = entry.depth >= options.max_depth
                self.ignores.enter(entry.path, entry.depth)
            elif not entry.depth or entry.inode.is_file:
                if (
                    options.max_filesize is None
                    or not entry.depth
                    or sized(self.process, entry.inode).size <= options.max_filesize
                ):
                    yield entry

    def all(self, tops: list[str]) -> Iterable[Visit | str]:
        options = self.options
        if options.sort not in _TIMES and not options.reverse:
            return (file for top in tops for file in (["-"] if top == "-" else self._under(top)))
        entries = [entry for top in tops for entry in self._under(top)]
        if options.sort in _TIMES:
            entries.sort(key=lambda entry: getattr(entry.inode, _TIMES[options.sort]))
        return entries[:: -1 if options.reverse else 1]
