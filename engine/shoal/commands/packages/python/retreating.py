"""Finds older versions that do without the native code which the newest ones need.

The resolver could backtrack to them, but it would fetch every version on the way, and end at whichever was so old that
it declared no dependencies. This stays within each major version, takes only wheels, and searches by halves.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Mapping

from packaging.utils import canonicalize_name
from packaging.version import Version

from shoal.commands.packages.python.candidates import Candidate, Loader
from shoal.commands.packages.python.resolving import Need, Provider, Resolution
from shoal.commands.packages.python.wheels import fit_of_file
from shoal.kernel import Process


class Retreat:
    """`chosen` is a resolution in which some candidates have an `obstacle`."""

    def __init__(self, process: Process, provider: Provider, loader: Loader, chosen: Resolution) -> None:
        self._process, self._provider, self._loader = process, provider, loader
        self._chosen: Mapping[str, tuple[Candidate, list[Need]]] = {pair[0].key: pair for pair in chosen}
        self._lost: set[str] = set()  # projects of which no version will do

    def ceilings(self) -> dict[str, Version] | None:
        """The newest version to take of some projects, or `None` if what was asked for cannot be had in any."""
        ceilings: dict[str, Version] = {}
        waiting = [key for key, (candidate, _) in self._chosen.items() if candidate.obstacle]
        while waiting:
            if (key := waiting.pop()) in self._lost:
                continue
            candidate, needs = self._chosen[key]
            if (version := self._newest_that_runs(candidate, needs)) is not None:
                ceilings[key] = version
            elif any(need.is_requested for need in needs):
                return None
            else:
                self._lost.add(key)
                waiting += [canonicalize_name(need.comes_from) for need in needs]
        return {key: version for key, version in ceilings.items() if key not in self._lost}

    def _newest_that_runs(self, candidate: Candidate, needs: list[Need]) -> Version | None:
        if candidate.direct_url:
            return None
        older = [each for each in self._provider.listed(candidate.key, needs) if _may_replace(each, candidate)]
        extras = {extra for need in needs for extra in need.extras}

        def runs(each: Candidate) -> bool:
            self._loader.load(each)
            required = each.metadata.requirements(self._process, extras) if each.metadata else None
            return required is not None and self._lost.isdisjoint(canonicalize_name(one.name) for one in required)

        if not older or not runs(older[-1]):
            return None
        return older[bisect_left(older, True, hi=len(older) - 1, key=runs)].version


def _may_replace(older: Candidate, chosen: Candidate) -> bool:
    is_placeholder = older.version.release[:2] == (0, 0)
    if older.version >= chosen.version or older.version.major != chosen.version.major or is_placeholder:
        return False
    fit = fit_of_file(older.file.name) if older.file and older.file.name.endswith(".whl") else None
    return fit is not None and not (fit.foreign and chosen.obstacle)
