"""Which files rg searches: its globs, types, ignore files and order."""

from collections.abc import Iterable, Iterator

from shoal.commands.kit import (
    Entry,
    Failure,
    reason,
    sized,
    tell,
    walk,
)
from shoal.commands.search.ignores import Ignores, last_match, parse_rule
from shoal.commands.search.rg_options import TYPES, RgOptions
from shoal.kernel import Process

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
        self.globs = [parse_rule(process, glob, folded or options.globs_ignore_case) for glob, folded in options.globs]
        self.only_globbed = not all(rule.negated for rule in self.globs)
        types, self.types = file_types(options), []
        for mark, names in (("", options.types), ("!", options.types_not)):
            for name in names:
                if name not in types and name != "all":
                    raise Failure(f"unrecognized file type: {name}")
                self.types += [
                    parse_rule(process, mark + glob) for each in types if name in (each, "all") for glob in types[each]
                ]
        from_git = (".git/info/exclude",) * (not options.no_ignore_exclude) + (".gitignore",)
        names = from_git * (not options.no_ignore_vcs) + (".ignore", ".rgignore") * (not options.no_ignore_dot)
        self.ignores = Ignores(
            process, names * (not options.no_ignore and not options.unrestricted), not options.no_require_git
        )
        self.extra_rules = self.ignores.read(() if options.no_ignore_files else options.ignore_files)

    def complain(self, path: str, error: OSError) -> None:
        self.failed = True
        if not self.options.no_messages:
            tell(self.process, f"rg: {path}: {reason(error)} (os error {error.errno})\n")

    def _skipped(self, entry: Entry) -> bool:
        options, is_dir, path = self.options, entry.inode.is_dir, entry.path.removeprefix("./")
        if self.globs:
            if rule := last_match(self.globs, path, is_dir):
                return rule.negated
            if self.only_globbed and not is_dir:
                return True
        verdict = self.ignores.verdict(entry.path, is_dir, entry.depth)
        if verdict is None and self.extra_rules and (rule := last_match(self.extra_rules, path, is_dir)):
            verdict = not rule.negated
        if self.types and not is_dir and not verdict:
            rule = last_match(self.types, entry.name, False)
            verdict = rule.negated if rule else bool(options.types) or verdict
        return entry.name[0] == "." and not (options.hidden or options.unrestricted > 1) if verdict is None else verdict

    def _under(self, top: str) -> Iterator[Entry]:
        options = self.options
        follow = "always" if options.follow_symlinks else "top"
        for entry in walk(
            self.process, top or None, self.complain, follow=follow, one_file_system=options.one_file_system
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

    def all(self, tops: list[str]) -> Iterable[Entry | str]:
        options = self.options
        if options.sort not in _TIMES and not options.reverse:
            return (file for top in tops for file in (["-"] if top == "-" else self._under(top)))
        entries = [entry for top in tops for entry in self._under(top)]
        if options.sort in _TIMES:
            entries.sort(key=lambda entry: getattr(entry.inode, _TIMES[options.sort]))
        return entries[:: -1 if options.reverse else 1]
