"""Says why requirements cannot be met, in pip's words."""

from __future__ import annotations

from shoal.commands.guests.environments import VERSION
from shoal.commands.kit import Failure
from shoal.commands.packages.python.candidates import Candidate
from shoal.commands.packages.python.finder import Finder
from shoal.commands.packages.python.installed import BUILT_IN
from shoal.commands.packages.python.resolving import PYTHON, Need, Provider, Resolution, Unsatisfiable
from shoal.commands.packages.python.wheels import fit_of_file
from shoal.commands.packages.repositories import Refused, check_allowed
from shoal.kernel import Process

_MOST_VERSIONS, _MOST_CAUSES = 60, 20


def unsatisfiable(process: Process, problem: Unsatisfiable, provider: Provider, finder: Finder) -> Failure:
    causes = [(need, parent) for need, parent in problem.causes if need.text] or problem.causes
    for need, parent in causes:
        if need.key == PYTHON and parent is not None:
            return Failure(f"Package '{parent.key}' requires a different Python: {VERSION} not in '{need.text}'")
    keys = dict.fromkeys(need.key for need, _ in causes)
    for key in keys:
        if not _versions(process, key, provider, finder):
            return _missing(process, next(need for need, _ in causes if need.key == key), provider, finder)
    constraints = [each for key in keys for each in provider.constraints.get(key, ())]
    if len({need.text for need, _ in causes}) == 1 and not constraints:
        return _missing(process, causes[0][0], provider, finder)
    lines = [f"{_who(parent)} {need.text}" for need, parent in causes]
    lines += [f"The user requested (constraint) {need.text}" for need in constraints]
    parties = dict.fromkeys(f"{parent.name}=={parent.version}" if parent else need.text for need, parent in causes)
    there = [f"    {key}: {', '.join(_versions(process, key, provider, finder))}" for key in keys]
    return Failure(
        f"Cannot install {' and '.join(list(parties)[:_MOST_CAUSES])} because these package versions have conflicting "
        "dependencies.\n\nThe conflict is caused by:\n"
        + "".join(f"    {line}\n" for line in list(dict.fromkeys(lines))[:_MOST_CAUSES])
        + "\nThe versions that can be had are:\n"
        + "\n".join(there)
        + "\n\nERROR: ResolutionImpossible: loosen the range of package versions that you have specified"
    )


def _who(parent: Candidate | None) -> str:
    return f"{parent.name} {parent.version} depends on" if parent else "The user requested"


def _versions(process: Process, key: str, provider: Provider, finder: Finder) -> list[str]:
    versions = {each.version for each in provider.at_hand(key)}
    releases = {} if key in BUILT_IN else finder.releases(process, key)
    for version, files in releases.items():
        if len(versions) > _MOST_VERSIONS:
            return ["...", *map(str, sorted(versions))]
        if finder.best(process, key, files):
            versions.add(version)
    return [str(version) for version in sorted(versions)]


def _missing(process: Process, need: Need, provider: Provider, finder: Finder) -> Failure:
    versions = ", ".join(_versions(process, need.key, provider, finder)) or "none"
    lines = [
        f"Could not find a version that satisfies the requirement {need} (from versions: {versions})",
        f"No matching distribution found for {need.text}",
    ]
    if need.key in BUILT_IN:
        lines.append(f"{need.key} is built into this sandbox, and cannot be replaced")
    elif finder.uses_the_policy:
        try:
            check_allowed(process, "python", need.key)
        except Refused as refusal:
            lines.append(str(refusal))
    releases = {} if need.key in BUILT_IN else finder.releases(process, need.key)
    if passed_over := [version for version in releases if need.specifier.contains(version, prereleases=True)]:
        cause = f"its files are yanked, of a kind that was ruled out, or not for Python {VERSION} on this platform"
        lines.insert(0, f"Ignored {need.key} {passed_over[0]}: {cause}")
    return Failure("\nERROR: ".join(lines))


def retreat(first: Resolution, last: Resolution) -> str:
    newest = {candidate.key: candidate.version for candidate, _ in first}
    native = ", ".join(f"{each.key} {each.version}" for each, _ in first if each.obstacle)
    older = [
        f"{each.key} {each.version}, not {newest[each.key]}"
        for each, _ in last
        if each.version < newest.get(each.key, each.version)
    ]
    return f"Taking {'; '.join(older) or 'older versions'}, since this sandbox cannot run the native code of {native}."


def needs_native(process: Process, candidate: Candidate, needs: list[Need], finder: Finder) -> Failure:
    process.call.note("needs-native", candidate.key)
    wanted_by = dict.fromkeys(need.comes_from for need in needs if not need.is_requested)
    subject = f"{candidate.key} {candidate.version}" + (f" (from {', '.join(wanted_by)})" if wanted_by else "")
    message = (
        f"{subject} needs native code, which this sandbox cannot run: {candidate.obstacle}. Nothing was installed."
    )
    for version, files in finder.releases(process, candidate.key).items():
        is_placeholder = version.release[:2] == (0, 0)
        suits = not is_placeholder and all(need.specifier.contains(version, prereleases=False) for need in needs)
        file = finder.best(process, candidate.key, files) if suits else None
        if file and file.name.endswith(".whl") and (fit := fit_of_file(file.name)) and not fit.foreign:
            return Failure(f"{message}\nThe newest version with a wheel that runs here is {candidate.key}=={version}.")
    return Failure(message + (f"\nAn older version of {', '.join(wanted_by)} may do without it." if wanted_by else ""))
