"""From requirements to a plan, and from a plan to files. pip and uv differ only in what they ask and print."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from shoal.commands.guests.environments import Environment, Scheme
from shoal.commands.kit import Failure
from shoal.commands.packages.python import explaining, installing
from shoal.commands.packages.python.building import Builder
from shoal.commands.packages.python.candidates import Candidate, Loader
from shoal.commands.packages.python.finder import Finder
from shoal.commands.packages.python.installed import Distribution, distributions_in, installed, provided
from shoal.commands.packages.python.requirements import Line, parse_line
from shoal.commands.packages.python.resolving import Need, Provider, Resolution, Unsatisfiable
from shoal.commands.packages.python.retreating import Retreat
from shoal.commands.packages.python.settings import EVERY, Settings
from shoal.commands.packages.python.tags import applies
from shoal.commands.packages.transaction import Transaction
from shoal.kernel import Process

_MOST_NESTED_BUILDS = _MOST_RETREATS = 4


class Voice(NamedTuple):
    """How a command words progress and warnings. `name` goes in each INSTALLER file."""

    name: str
    say: Callable[[str], None]
    warn: Callable[[str], None]


class Step(NamedTuple):
    candidate: Candidate
    needs: list[Need]

    @property
    def is_requested(self) -> bool:
        return any(need.is_requested for need in self.needs)


class Done(NamedTuple):
    removed: list[Distribution]
    scripts: list[str]


class Installer:
    """`spare` is more that may be copied, as a build may copy its backend from the environment that it is for."""

    def __init__(
        self,
        process: Process,
        environment: Environment,
        settings: Settings,
        voice: Voice,
        *,
        spare: Mapping[str, Distribution] | None = None,
        depth: int = 0,
    ) -> None:
        self._process, self._environment, self._settings, self._voice = process, environment, settings, voice
        self._spare, self._depth = spare or {}, depth
        self._loader = Loader(process, Builder(process, environment, settings, self._supply, voice.say))
        self.finder = Finder(process, settings.sources, voice.warn)

    def plan(
        self,
        lines: Sequence[Line],
        constraints: Sequence[Line],
        present: Mapping[str, Distribution],
        *,
        takes_provided: bool = True,
    ) -> list[Step]:
        """All that the lines need, with what is `present` already. Nothing is changed but temporary files."""
        process, lines, constraints = self._process, self._applying(lines), self._applying(constraints)
        checks_hashes = self._settings.require_hashes or any(line.hashes for line in lines)
        if checks_hashes:
            self._expect_hashes(lines, constraints)
        spare = {**self._spare, **provided(process)} if takes_provided and not checks_hashes else {}
        provider = Provider(process, self._settings, self.finder, self._loader, present, spare)
        for line in constraints:
            if line.requirement is None or line.editable:
                raise Failure(f"Unnamed and editable requirements are not allowed as constraints: {line.text}")
            need = Need.of(line, self._loader.direct(line) if line.location else None)
            provider.constraints.setdefault(need.key, []).append(need)
        located: dict[tuple[str, bool], Candidate] = {}
        needs = []
        for line in lines:
            if line.location and (place := (line.location, line.editable)) not in located:
                self._voice.say(f"{'Obtaining' if line.editable else 'Processing'} {line.text}")
                located[place] = self._loader.direct(line)
            needs.append(Need.of(line, located.get((line.location or "", line.editable))))
        try:
            chosen = provider.resolve(needs)
        except Unsatisfiable as problem:
            raise explaining.unsatisfiable(process, problem, provider, self.finder) from None
        if blocked := next((pair for pair in chosen if pair[0].obstacle), None):
            if (older := self._without_native(provider, needs, chosen)) is None:
                raise explaining.needs_native(process, *blocked, self.finder)
            chosen = older
        steps = [Step(*pair) for pair in chosen]
        for step in steps:
            self._check(step, checks_hashes)
        return steps

    def _without_native(self, provider: Provider, needs: list[Need], first: Resolution) -> Resolution | None:
        chosen = first
        for _ in range(_MOST_RETREATS):
            try:
                if not (ceilings := Retreat(self._process, provider, self._loader, chosen).ceilings()):
                    return None
                for key, version in ceilings.items():
                    provider.constraints.setdefault(key, []).append(
                        Need.of(parse_line(self._process, f"{key}<={version.public}"))
                    )
                chosen = provider.resolve(needs)
            except (Unsatisfiable, Failure):
                return None
            if not any(candidate.obstacle for candidate, _ in chosen):
                self._voice.warn(explaining.retreat(first, chosen))
                return chosen
        return None

    def _applying(self, lines: Sequence[Line]) -> list[Line]:
        kept = []
        for line in lines:
            self._process.tick()
            if applies(line.marker):
                kept.append(line)
            else:
                name = line.requirement.name if line.requirement else line.text
                self._voice.say(f"Ignoring {name}: markers '{line.marker}' don't match your environment")
        return kept

    def _expect_hashes(self, lines: list[Line], constraints: list[Line]) -> None:
        hashes = self._loader.hashes
        for line in (*lines, *constraints):
            if line.requirement and line.hashes:
                key, given = Need.of(line).key, set(line.hashes)
                hashes[key] = hashes.get(key, given) & given or {"sha256:none that all its lines agree on"}
        for line in lines:
            if line.editable or not (line.hashes or (line.requirement and Need.of(line).key in hashes)):
                missing = "Hashes are required in --require-hashes mode, but they are missing from some requirements"
                raise Failure(f"{missing}:\n    {line.text}")

    def _check(self, step: Step, checks_hashes: bool) -> None:
        candidate, needs = step
        is_vouched_for = candidate.installed or (candidate.direct_url and step.is_requested)
        if checks_hashes and not is_vouched_for:
            if candidate.key not in self._loader.hashes or not any(need.is_pinned for need in needs):
                rule = "In --require-hashes mode, all requirements must have their versions pinned with ==, and a hash"
                raise Failure(f"{rule}. These do not:\n    {needs[0]}")
        if candidate.file and candidate.file.yanked:
            self._voice.warn(f"The candidate selected is a yanked version: {candidate.key} {candidate.version}")
        known = candidate.metadata.extras if candidate.metadata else set()
        for extra in sorted({extra for need in needs for extra in need.extras} - known):
            self._voice.warn(f"{candidate.name} {candidate.version} does not provide the extra '{extra}'")

    def apply(self, change: Transaction, steps: Sequence[Step], scheme: Scheme, *, replacing: bool = True) -> Done:
        """Install what is not installed. With `replacing`, the scheme's other versions are removed first."""
        process, fresh = self._process, [step for step in steps if not step.candidate.installed]
        there = distributions_in(process, [scheme.site]) if replacing and fresh else {}
        removed = [there[step.candidate.key] for step in fresh if step.candidate.key in there]
        for distribution in removed:
            installing.uninstall(process, change, distribution, scheme)
        scripts = []
        for step in fresh:
            notes = {"INSTALLER": f"{self._voice.name}\n"}
            if step.is_requested:
                notes["REQUESTED"] = ""
            if step.candidate.direct_url:
                notes["direct_url.json"] = json.dumps(step.candidate.direct_url)
            wheel = self._loader.wheel_of(step.candidate)
            scripts += installing.install(process, change, wheel, scheme, self._environment.python, notes)
        return Done(removed, scripts)

    def top_names(self, step: Step, scheme: Scheme) -> set[str]:
        """What it would put directly in the scheme's site."""
        files = installing.layout(self._process, self._loader.wheel_of(step.candidate), scheme, "python")
        return {path[len(scheme.site) :].lstrip("/").partition("/")[0] for path in files}

    def _supply(self, environment: Environment, requirements: list[str]) -> None:
        """Install what a build requires."""
        if self._depth == _MOST_NESTED_BUILDS:
            raise Failure(f"{', '.join(requirements)}: builds need other builds more than {self._depth} deep")
        process, voice = self._process, self._voice._replace(say=lambda message: None)
        usable = {
            key: each for key, each in installed(process, self._environment).items() if not each.direct_url(process)
        }
        settings = Settings(
            replace(self._settings.sources, no_binary=set()), upgrade={EVERY}
        )  # the newest, as if none were here
        installer = Installer(
            process, environment, settings, voice, spare={**self._spare, **usable}, depth=self._depth + 1
        )
        lines = [parse_line(process, text) for text in requirements]
        steps = installer.plan(lines, (), distributions_in(process, environment.sites))
        assert environment.venv is not None
        installer.apply(Transaction(process), steps, environment.venv)
