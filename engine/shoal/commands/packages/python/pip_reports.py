"""The subcommands of pip that only report: list, freeze, show, check, index and cache."""

import json
import posixpath
from collections.abc import Iterable
from typing import Annotated

from packaging.utils import canonicalize_name
from packaging.version import Version

from shoal.commands.guests.environments import absolute
from shoal.commands.kit import Failure, Option, say
from shoal.commands.packages.concurrency import concurrently
from shoal.commands.packages.python.finder import Finder
from shoal.commands.packages.python.installed import BUILT_IN, Distribution, breakages, distributions_in, installed
from shoal.commands.packages.python.metadata import Metadata
from shoal.commands.packages.python.pip_options import General
from shoal.commands.packages.python.requirements import parse_line
from shoal.commands.packages.python.settings import Sources
from shoal.commands.packages.repositories import check_allowed
from shoal.kernel import Process


class Selecting(General):
    local: Annotated[bool, Option("-l", "--local", help="only those of the virtual environment")] = False
    user: Annotated[bool, Option("--user", help="only those of the user's site")] = False
    paths: Annotated[list[str], Option("--path", help="only those in this folder")] = []
    excluded: Annotated[list[str], Option("--exclude", help="leave out this package")] = []
    exclude_editable: Annotated[bool, Option("--exclude-editable", help="leave out editable projects")] = False

    def selected(self, process: Process) -> list[Distribution]:
        environment = self.environment(process)
        if self.paths:
            found = distributions_in(process, [absolute(process, path) for path in self.paths])
        elif self.user or (self.local and environment.venv):
            scheme = environment.user if self.user else environment.venv
            found = distributions_in(process, [scheme.site] if scheme else [])
        else:
            found = installed(process, environment)
        excluded = set(map(canonicalize_name, self.excluded))
        chosen = [found[key] for key in sorted(found) if key not in excluded]
        return [each for each in chosen if not (self.exclude_editable and each.editable_project(process))]


class Looking(General):
    index_url: Annotated[str | None, Option("-i", "--index-url", help="use this index alone")] = None
    extra_index_urls: Annotated[list[str], Option("--extra-index-url", help="use this index too")] = []
    find_links: Annotated[list[str], Option("-f", "--find-links", help="look in this folder or page too")] = []
    no_index: Annotated[bool, Option("--no-index", help="use no index")] = False
    pre: Annotated[bool, Option("--pre", help="include pre-releases")] = False

    def finder(self, process: Process) -> Finder:
        sources = Sources(self.index_url, self.extra_index_urls, self.find_links, self.no_index)
        return Finder(process, sources, self.voice(process).warn)

    def versions(self, process: Process, finder: Finder, key: str) -> Iterable[tuple[Version, str]]:
        """The newest first, each with the kind of its file."""
        for version, files in ({} if key in BUILT_IN else finder.releases(process, key)).items():
            if (self.pre or not version.is_prerelease) and (file := finder.best(process, key, files)):
                yield version, "wheel" if file.name.endswith(".whl") else "sdist"


class ListOptions(Selecting, Looking):
    form: Annotated[str, Option("--format", choices=("columns", "freeze", "json"))] = "columns"
    editable: Annotated[bool, Option("-e", "--editable", help="only editable projects")] = False
    outdated: Annotated[bool, Option("-o", "--outdated", help="only those with a newer version")] = False
    up_to_date: Annotated[bool, Option("-u", "--uptodate", help="only those with no newer version")] = False
    not_required: Annotated[bool, Option("--not-required", help="only those that no other needs")] = False


_HEADINGS = {
    "name": "Package",
    "version": "Version",
    "latest_version": "Latest",
    "latest_filetype": "Type",
    "editable_project_location": "Editable project location",
    "location": "Location",
    "installer": "Installer",
}


def list_(process: Process, operands: list[str], options: ListOptions) -> int:
    """List installed packages."""
    chosen = [each for each in options.selected(process) if not options.editable or each.editable_project(process)]
    if options.not_required:
        needed = {key for each in chosen for key in _needs(process, each.metadata)}
        chosen = [each for each in chosen if each.metadata.key not in needed]
    rows = [_row(process, each, bool(options.verbose)) for each in chosen]
    if options.outdated or options.up_to_date:
        rows = _compared(process, chosen, rows, options)
    if options.form == "json":
        say(process, json.dumps(rows))
    elif options.form == "freeze":
        for row in rows:
            say(process, f"{row['name']}=={row['version']}")
    elif rows:
        names = [name for name in _HEADINGS if any(name in row for row in rows)]
        widths = {name: max(len(row.get(name, "")) for row in (_HEADINGS, *rows)) for name in names}
        for row in (_HEADINGS, {name: "-" * widths[name] for name in names}, *rows):
            say(process, " ".join(row.get(name, "").ljust(widths[name]) for name in names).rstrip())
    return 0


def _row(process: Process, distribution: Distribution, verbose: bool) -> dict[str, str]:
    row = {"name": distribution.metadata.name, "version": str(distribution.metadata.version)}
    if verbose:
        row |= {"location": distribution.site, "installer": (distribution.note(process, "INSTALLER") or "").strip()}
    if project := distribution.editable_project(process):
        row["editable_project_location"] = project
    return row


def _compared(
    process: Process, chosen: list[Distribution], rows: list[dict[str, str]], options: ListOptions
) -> list[dict[str, str]]:
    finder = options.finder(process)
    if finder.has_nowhere_to_look and finder.uses_the_policy:
        check_allowed(process, "python", "the newest versions")
    keys = [each.metadata.key for each in chosen]
    newest = concurrently(process, lambda child, key: next(iter(options.versions(child, finder, key)), None), keys)
    kept = []
    for distribution, row, latest in zip(chosen, rows, newest, strict=True):
        if latest and (latest[0] > distribution.metadata.version) == options.outdated:
            kept.append(
                row | {"latest_version": str(latest[0]), "latest_filetype": latest[1]} if options.outdated else row
            )
    return kept


def _needs(process: Process, metadata: Metadata) -> dict[str, str]:
    return {canonicalize_name(each.name): each.name for each in metadata.requirements(process)}


class FreezeOptions(Selecting):
    everything: Annotated[bool, Option("--all", help="include pip")] = False


def freeze(process: Process, operands: list[str], options: FreezeOptions) -> int:
    """Output installed packages in requirements format."""
    for each in options.selected(process):
        name, version, origin = each.metadata.name, each.metadata.version, each.direct_url(process)
        if project := each.editable_project(process):
            say(process, f"# Editable install with no version control ({name}=={version})\n-e {project}")
        elif isinstance(vcs := origin.get("vcs_info"), dict):
            say(process, f"{name} @ {vcs.get('vcs')}+{origin['url']}@{vcs.get('commit_id')}")
        elif origin:
            digest = origin["archive_info"].get("hash") if isinstance(origin.get("archive_info"), dict) else None
            say(process, f"{name} @ {origin['url']}#{digest}" if digest else f"{name} @ {origin['url']}")
        elif options.everything or each.metadata.key != "pip":
            say(process, f"{name}=={version}")
    return 0


class ShowOptions(General):
    files: Annotated[bool, Option("-f", "--files", help="list its files")] = False


def show(process: Process, operands: list[str], options: ShowOptions) -> int:
    """Show information about installed packages."""
    voice, present = options.voice(process), installed(process, options.environment(process))
    if not operands:
        voice.warn("ERROR: Please provide a package name or names.")
    if missing := sorted(name for name in operands if canonicalize_name(name) not in present):
        voice.warn(f"Package(s) not found: {', '.join(missing)}")
    found = [present[key] for key in map(canonicalize_name, operands) if key in present]
    for order, distribution in enumerate(found):
        voice.say("\n".join(["---"] * bool(order) + _description(process, distribution, present, options)))
    return 0 if found else 1


def _description(
    process: Process, distribution: Distribution, present: dict[str, Distribution], options: ShowOptions
) -> list[str]:
    metadata = distribution.metadata
    urls = [entry.partition(",") for entry in metadata.fields("Project-URL")]
    homes = [url.strip() for label, _, url in urls if "".join(filter(str.isalpha, label)).lower() == "homepage"]
    licence = "License-Expression" if metadata.field("License-Expression") else "License"
    lines = [f"Name: {metadata.name}", f"Version: {metadata.version}", f"Summary: {metadata.field('Summary')}"]
    lines.append(f"Home-page: {metadata.field('Home-page') or ''.join(homes[:1])}")
    lines += [f"{name}: {metadata.field(name)}" for name in ("Author", "Author-email", licence)]
    lines.append(f"Location: {distribution.site}")
    if project := distribution.editable_project(process):
        lines.append(f"Editable project location: {project}")
    users = [each.metadata.name for each in present.values() if metadata.key in _needs(process, each.metadata)]
    lines.append(f"Requires: {', '.join(sorted(_needs(process, metadata).values(), key=str.lower))}")
    lines.append(f"Required-by: {', '.join(sorted(users, key=str.lower))}")
    if options.verbose:
        lines.append(f"Metadata-Version: {metadata.field('Metadata-Version')}")
        lines.append(f"Installer: {(distribution.note(process, 'INSTALLER') or '').strip()}")
        entry_points = (distribution.note(process, "entry_points.txt") or "").splitlines()
        lists = {"Classifiers": metadata.fields("Classifier"), "Entry-points": entry_points}
        for heading, items in (lists | {"Project-URLs": metadata.fields("Project-URL")}).items():
            lines += [f"{heading}:", *(f"  {item.strip()}" for item in items)]
    if options.files:
        paths = sorted(posixpath.relpath(path, distribution.site) for path in distribution.files(process) or ())
        lines += ["Files:", *([f"  {path}" for path in paths] or ["Cannot locate RECORD or installed-files.txt"])]
    return lines


def check(process: Process, operands: list[str], options: General) -> int:
    """Verify installed packages have compatible dependencies."""
    broken = list(breakages(process, installed(process, options.environment(process))))
    report = options.voice(process).say
    for each in sorted(broken, key=lambda each: each.found is not None):
        subject = f"{each.of.key} {each.of.version}"
        if each.found is None:
            report(f"{subject} requires {canonicalize_name(each.requirement.name)}, which is not installed.")
        else:
            report(f"{subject} has requirement {each.wanted}, but you have {each.found.key} {each.found.version}.")
    if not broken:
        report("No broken requirements found.")
    return int(bool(broken))


def index(process: Process, operands: list[str], options: Looking) -> int:
    """Inspect information available from package indexes."""
    if len(operands) != 2 or operands[0] != "versions":
        raise Failure("Need an action (versions) to perform, and exactly one package.")
    name, finder = operands[1], options.finder(process)
    if (requirement := parse_line(process, name).requirement) is None:
        raise Failure(f"{name} is not the name of a package")
    key = canonicalize_name(requirement.name)
    versions = [str(version) for version, _ in options.versions(process, finder, key)]
    if not versions:
        if finder.uses_the_policy:
            check_allowed(process, "python", key)
        raise Failure(f"No matching distribution found for {name}")
    say(process, f"{name} ({versions[0]})\nAvailable versions: {', '.join(versions)}")
    if present := installed(process, options.environment(process)).get(key):
        say(process, f"  INSTALLED: {present.metadata.version}\n  LATEST:    {versions[0]}")
    return 0


def cache(process: Process, operands: list[str], options: General) -> int:
    """Inspect and manage pip's wheel cache, which is always empty here."""
    if operands[:1] not in (["purge"], ["remove"], ["list"]):
        raise Failure(
            "pip keeps no cache in the sandbox's files. There is only `pip cache list`, `remove` and `purge`."
        )
    options.voice(process).say("No locally built wheels cached." if operands[0] == "list" else "Files removed: 0")
    return 0
