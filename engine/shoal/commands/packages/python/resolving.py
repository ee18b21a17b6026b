"""Chooses one version of each project, with resolvelib."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version
from resolvelib import AbstractProvider, BaseReporter, ResolutionImpossible, ResolutionTooDeep, Resolver

from shoal.commands.kit import Failure
from shoal.commands.packages.concurrency import concurrently
from shoal.commands.packages.python.candidates import Candidate, Loader
from shoal.commands.packages.python.finder import Finder
from shoal.commands.packages.python.installed import BUILT_IN, Distribution
from shoal.commands.packages.python.requirements import Line, line_of
from shoal.commands.packages.python.settings import EVERY, NAMED, Settings
from shoal.commands.packages.python.tags import runs_here
from shoal.kernel import Process

PYTHON = "<python>"  # what a candidate needs if it is not for this version of Python. Nothing matches it.
_MOST_ROUNDS = 20_000
_ROUND_BYTES = 64  # what resolvelib keeps, each round, for each project


class Need(NamedTuple):
    """`exactly` is the one candidate that will do, if there is only one."""

    key: str
    extras: frozenset[str]
    specifier: SpecifierSet
    text: str
    comes_from: str = ""
    exactly: Candidate | None = None

    @classmethod
    def of(cls, line: Line, exactly: Candidate | None = None) -> Need:
        requirement = line.requirement
        key = canonicalize_name(requirement.name) if requirement else exactly.key if exactly else ""
        if exactly is not None and exactly.key != key:
            raise Failure(f"Requested {line.text} has inconsistent name: its metadata has {exactly.name!r}")
        extras = frozenset(map(canonicalize_name, line.extras))
        return cls(
            key, extras, requirement.specifier if requirement else SpecifierSet(), line.text, line.comes_from, exactly
        )

    @property
    def is_pinned(self) -> bool:
        return any(each.operator in ("==", "===") and not each.version.endswith(".*") for each in self.specifier)

    @property
    def is_requested(self) -> bool:
        """By the user. If not, `comes_from` is the name of a project."""
        return not self.comes_from or self.comes_from.startswith("-")

    def __str__(self) -> str:
        return f"{self.text} (from {self.comes_from})" if self.comes_from else self.text


class Choice(NamedTuple):
    """A project with extras is chosen apart from the project, and needs exactly that."""

    candidate: Candidate
    extras: frozenset[str]


class Unsatisfiable(Exception):
    """Each cause is a need, and what needed it."""

    def __init__(self, causes: list[tuple[Need, Candidate | None]]) -> None:
        self.causes = causes


Resolution = list[tuple[Candidate, list[Need]]]  # each with what led to it, and after what it depends on
Identity = tuple[str, frozenset[str]]
_NONE: frozenset[str] = frozenset()


class Provider(AbstractProvider[Need, Choice, Identity]):
    """`present` is what the environment has, and `spare` what may be copied into it."""

    def __init__(
        self,
        process: Process,
        settings: Settings,
        finder: Finder,
        loader: Loader,
        present: Mapping[str, Distribution],
        spare: Mapping[str, Distribution],
    ) -> None:
        self._process, self._settings, self._finder, self._loader = process, settings, finder, loader
        self._at_hand = {key: Candidate(key, each.metadata.version, copy=each) for key, each in spare.items()}
        self._present = {key: Candidate(key, each.metadata.version, each) for key, each in present.items()}
        self._found: dict[tuple[str, str], Candidate] = {}
        self._direct: dict[str, Candidate] = {}
        self._named: dict[str, int] = {}
        self.constraints: dict[str, list[Need]] = {}

    def resolve(self, needs: list[Need]) -> Resolution:
        self._named = {need.key: order for order, need in reversed(list(enumerate(needs)))}
        if self._finder.is_remote:
            self._fetch_ahead(needs)
        try:
            result = Resolver(self, BaseReporter()).resolve(needs, _MOST_ROUNDS)
        except ResolutionImpossible as impossible:
            causes = [(cause.requirement, cause.parent and cause.parent.candidate) for cause in impossible.causes]
            raise Unsatisfiable(causes) from None
        except ResolutionTooDeep:
            raise Failure("Dependency resolution exceeded maximum depth. Add lower bounds to the versions.") from None
        reasons: dict[Candidate, list[Need]] = {}
        for identity in _dependencies_first(result.graph.iter_children):
            given = result.criteria[identity].iter_requirement()
            reasons.setdefault(result.mapping[identity].candidate, []).extend(need for need in given if need.text)
        return list(reasons.items())

    def at_hand(self, key: str) -> list[Candidate]:
        """Those that need no index."""
        return [known[key] for known in (self._present, self._at_hand) if key in known]

    def listed(self, key: str, needs: list[Need]) -> list[Candidate]:
        """Those of the indexes that would meet these needs."""
        specifier = self._joined(self._process, key, needs)
        return list(self._listed(self._process, key, specifier.contains, specifier, False))

    # What resolvelib asks

    def identify(self, requirement_or_candidate: Need | Choice) -> Identity:
        item = requirement_or_candidate
        return item.key if isinstance(item, Need) else item.candidate.key, item.extras

    def get_preference(
        self,
        identifier: Identity,
        resolutions: Mapping[Identity, Choice],
        candidates: Mapping[Identity, Iterator[Choice]],
        information: Mapping[Identity, Iterator[Any]],
        backtrack_causes: Sequence[Any],
    ) -> Any:
        """The fewer versions could do, the sooner it is settled."""
        self._process.tick()
        key, extras = identifier
        needs: list[Need] = [each.requirement for each in information[identifier]]
        is_exact = any(need.exactly or need.is_pinned for need in needs)
        has_failed = any(cause.requirement.key == key for cause in backtrack_causes)
        return not is_exact, not has_failed, self._named.get(key, len(self._named)), key, not extras

    def find_matches(
        self,
        identifier: Identity,
        requirements: Mapping[Identity, Iterator[Need]],
        incompatibilities: Mapping[Identity, Iterator[Choice]],
    ) -> Callable[[], Iterator[Choice]]:
        key, extras = identifier
        needs = [*requirements[identifier], *(requirements.get((key, _NONE), ()) if extras else ())]
        failed = {choice.candidate for choice in incompatibilities[identifier]}
        return lambda: (Choice(each, extras) for each in self._matches(self._process, key, needs) if each not in failed)

    def is_satisfied_by(self, requirement: Need, candidate: Choice) -> bool:
        self._process.tick()
        if requirement.exactly is not None:
            return requirement.exactly is candidate.candidate
        return requirement.specifier.contains(candidate.candidate.version, prereleases=True)

    def get_dependencies(self, candidate: Choice) -> list[Need]:
        chosen, extras = candidate
        self._process.reserve(_ROUND_BYTES * (len(self._found) + len(self._present)))
        self._loader.load(chosen)
        needs = [Need(chosen.key, _NONE, SpecifierSet(), "", exactly=chosen)] if extras else []
        wanted = chosen.metadata.field("Requires-Python") if chosen.metadata and not chosen.installed else ""
        if not runs_here(wanted) and not self._settings.sources.ignore_requires_python:
            return [Need(PYTHON, _NONE, SpecifierSet(), wanted)]
        for line in self._lines_of(self._process, candidate):
            if line.location is not None and line.location not in self._direct:
                self._direct[line.location] = self._loader.direct(line)
            needs.append(Need.of(line, self._direct.get(line.location or "")))
        return needs

    def _lines_of(self, process: Process, choice: Choice) -> list[Line]:
        metadata = choice.candidate.metadata
        if metadata is None or self._settings.no_deps:
            return []
        return [line_of(each, metadata.name) for each in metadata.requirements(process, choice.extras)]

    # Matching

    def _matches(self, process: Process, key: str, needs: list[Need]) -> Iterator[Candidate]:
        """The best first. No index is asked until what is at hand has been turned down."""
        specifier, needs = self._joined(process, key, needs), [*needs, *self.constraints.get(key, ())]

        def suits(version: Version) -> bool:
            process.tick()
            return specifier.contains(version, prereleases=True)

        if exact := {need.exactly for need in needs if need.exactly}:
            yield from (each for each in exact if len(exact) == 1 and suits(each.version))
            return
        at_hand = [each for each in self.at_hand(key) if suits(each.version)]
        if self._is_among(key, self._settings.reinstall):
            at_hand = [each for each in at_hand if not each.installed or each.installed.is_provided]
        if key in BUILT_IN or key == PYTHON:
            yield from at_hand
            return
        listed = self._listed(process, key, suits, specifier, any(need.is_pinned for need in needs))
        if self._is_among(key, self._settings.upgrade):
            yield from _by_version(at_hand, listed)
            return
        locked = self._settings.preferred.get(key)
        yield from (each for each in at_hand if not locked or each.version in locked)
        if locked:
            yield from self._listed(process, key, lambda each: each in locked and suits(each), specifier, True)
            yield from (each for each in at_hand if each.version not in locked)
        yield from (each for each in listed if not locked or each.version not in locked)

    def _joined(self, process: Process, key: str, needs: list[Need]) -> SpecifierSet:
        specifier = SpecifierSet()
        for need in (*needs, *self.constraints.get(key, ())):
            process.tick()
            specifier &= need.specifier
        return specifier

    def _is_among(self, key: str, keys: set[str]) -> bool:
        return key in keys or EVERY in keys or (NAMED in keys and key in self._named)

    def _listed(
        self, process: Process, key: str, suits: Callable[[Version], bool], specifier: SpecifierSet, pinned: bool
    ) -> Iterator[Candidate]:
        """A pre-release is taken only if it was asked for, or if nothing else will do."""
        sources = self._settings.sources
        releases = list(self._finder.releases(process, key).items())
        if sources.prefer_binary:
            releases.sort(key=lambda release: not any(file.name.endswith(".whl") for file in release[1]))
        has_any = False
        for takes_all in [True] if sources.pre or specifier.prereleases else [False, True]:
            for version, files in () if has_any else releases:
                process.tick()
                if (takes_all or not version.is_prerelease) and suits(version):
                    hashes = self._loader.hashes.get(key, ())
                    if file := self._finder.best(process, key, files, yanked=pinned, hashes=hashes):
                        has_any = True
                        yield self._found.setdefault((key, file.name), Candidate(key, version, file=file))

    # Fetching ahead

    def _fetch_ahead(self, needs: list[Need]) -> None:
        """Fetch the likeliest candidates, a level of the tree at once. The resolver meets any failure again."""
        seen: set[Identity] = set()
        known: dict[str, list[Need]] = {}
        while needs:
            wave: dict[str, set[frozenset[str]]] = {}
            for need in needs:
                known.setdefault(need.key, []).append(need)
                if self.identify(need) not in seen:
                    seen.add(self.identify(need))
                    wave.setdefault(need.key, set()).add(need.extras)
            items = [(key, known[key], extras) for key, extras in wave.items()]
            needs = [need for found in concurrently(self._process, self._likely_needs, items) for need in found]

    def _likely_needs(self, process: Process, item: tuple[str, list[Need], set[frozenset[str]]]) -> list[Need]:
        key, needs, extras = item
        with suppress(Failure, OSError):
            if candidate := next(self._matches(process, key, needs), None):
                self._loader.fetch(process, candidate)
                lines = [line for each in extras for line in self._lines_of(process, Choice(candidate, each))]
                return [Need.of(line) for line in lines if line.location is None]
        return []


def _by_version(at_hand: list[Candidate], listed: Iterator[Candidate]) -> Iterator[Candidate]:
    waiting = sorted(at_hand, key=lambda each: each.version, reverse=True)
    for candidate in listed:
        while waiting and waiting[0].version >= candidate.version:
            yield waiting.pop(0)
        yield candidate
    yield from waiting


def _dependencies_first(children: Callable[[Identity | None], Iterable[Identity | None]]) -> list[Identity]:
    def below(identity: Identity | None) -> Iterator[Identity]:
        return iter(sorted(filter(None, children(identity)), key=lambda each: (each[0], sorted(each[1])), reverse=True))

    order: list[Identity] = []
    seen: set[Identity] = set()
    trail: list[tuple[Identity | None, Iterator[Identity]]] = [(None, below(None))]
    while trail:
        child = next((each for each in trail[-1][1] if each not in seen), None)
        if child is not None:
            seen.add(child)
            trail.append((child, below(child)))
        elif finished := trail.pop()[0]:
            order.append(finished)
    return order
