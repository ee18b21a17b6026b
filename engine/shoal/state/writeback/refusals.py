"""What is never written to the host, whoever asks."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from functools import cache
from importlib.util import find_spec
from sysconfig import get_paths

from shoal.commands.guests import cache_folder
from shoal.kernel.filesystem import FileSystem
from shoal.kernel.host_files import Names, is_reserved
from shoal.kernel.inodes import Inode
from shoal.kernel.mount_view import View
from shoal.state.differences import Difference
from shoal.state.writeback.arrangement import Arrangement
from shoal.state.writeback.git_rules import GitRules
from shoal.text.paths import within


@cache
def _installation() -> list[str]:
    """The host paths whose content this process, or the next one, would run."""
    specs = [find_spec(name) for name in ("shoal", "shoal_grammar", "shoal_wasi")]
    packages = [folder for spec in specs if spec for folder in spec.submodule_search_locations or ()]
    scheme = [get_paths()[name] for name in ("stdlib", "purelib", "platlib", "scripts")]
    return [os.path.realpath(path) for path in (*packages, *scheme, os.path.join(sys.prefix, "pyvenv.cfg"))]


class Refusals:
    def __init__(
        self, filesystem: FileSystem, view: View, chosen: Mapping[str, Difference], arrangement: Arrangement
    ) -> None:
        self._host = view.host
        self._chosen = chosen
        self._sources = arrangement.sources
        self._git = GitRules(filesystem, view, arrangement)
        # Case is folded because macOS folds it.
        self._protected = [path.casefold() for path in (*_installation(), os.path.realpath(cache_folder()))]

    def all(self) -> dict[str, str]:
        """The reason, by path."""
        return {
            path: reason for path, each in self._chosen.items() if not self._stays(each) and (reason := self._of(each))
        }

    def _stays(self, difference: Difference) -> bool:
        path, before, after = difference
        return (
            self._sources.get(path) == path and before is not None and after is not None and before.mode == after.mode
        )

    def _names(self, path: str) -> Names:
        return tuple(path[len(self._host.target) + 1 :].split("/"))

    def _of(self, difference: Difference) -> str | None:
        names, after = self._names(difference.path), difference.after
        place = os.path.join(self._host.root, *names).casefold()
        if any(within(place, folder) for folder in self._protected):
            return "it is part of shoal's installation or compile cache"
        if reason := self._git.refusal(difference, self._as_it_was(difference)):
            return reason
        if after is None:
            return None
        if is_reserved(names[-1]):
            return "shoal keeps such names for itself"
        if self._host.excluded.covers(names, after.is_dir):
            return "the mount excludes it"
        if after.is_symlink:
            return (
                "it is a symlink that leads out of the mount" if self._opens_a_way_out(difference.path, after) else None
            )
        return None if after.is_file or after.is_dir else "it is a FIFO or a socket"

    def _as_it_was(self, difference: Difference) -> bool:
        """Whether the file is the host's own, with its content and mode untouched."""
        source = self._sources.get(difference.path)
        before = None if source is None else self._chosen[source].before
        return before is not None and difference.after is not None and before.mode == difference.after.mode

    def _opens_a_way_out(self, path: str, link: Inode) -> bool:
        """A link of the host's own may be moved, as long as that does not aim it at some other place outside."""
        names, source, root = self._names(path), self._sources.get(path), self._host.root
        if source is not None:
            ends = {
                os.path.normpath(os.path.join(root, *each[:-1], link.target)) for each in (names, self._names(source))
            }
            if len(ends) == 1:
                return False
        steps = [step for step in link.target.split("/") if step not in ("", ".")]
        climbs = next((index for index, step in enumerate(steps) if step != ".."), len(steps))
        # A ".." after a name depends on whether that name is a symlink, now or later.
        if link.target.startswith("/") or ".." in steps[climbs:] or climbs >= len(names):
            return True
        return source is None and not within(os.path.realpath(os.path.join(root, *names[:-1], link.target)), root)
