"""The subcommands of uv that work on a project: sync, add, remove and init."""

import json
import posixpath
import re
from typing import Annotated, Any

from packaging.utils import canonicalize_name

from shoal.commands.guests.environments import VERSION, Environment, absolute
from shoal.commands.kit import Failure, Option, base_name, decode, encode, inside
from shoal.commands.packages.python.installed import installed
from shoal.commands.packages.python.installer import Installer, Step
from shoal.commands.packages.python.metadata import requirement_of
from shoal.commands.packages.python.pyproject import strings
from shoal.commands.packages.python.requirements import Line, Requirements, SourceOptions, is_remote, parse_line
from shoal.commands.packages.python.settings import Settings
from shoal.commands.packages.python.tags import runs_here
from shoal.commands.packages.python.uv_options import Choosing, General, Report, active_venv, create_venv, venv_at
from shoal.commands.packages.python.uv_project import Project, unless_current
from shoal.commands.packages.ticking import ticking
from shoal.commands.packages.transaction import Transaction
from shoal.kernel import Process


class Fetching(Choosing):
    index_url: Annotated[str | None, Option("-i", "--index-url", "--default-index", help="use this index alone")] = None
    indexes: Annotated[list[str], Option("--index", "--extra-index-url", help="use this index too")] = []
    find_links: Annotated[list[str], Option("-f", "--find-links", help="look in this folder or page too")] = []
    no_index: Annotated[bool, Option("--no-index", help="use no index")] = False

    def settings(self, process: Process) -> Settings:
        settings = super().settings(process)
        sources = settings.sources
        sources.index_url, sources.no_index = self.index_url or sources.index_url, self.no_index or sources.no_index
        sources.extra_index_urls += self.indexes
        sources.find_links += self.find_links
        return settings


class InProject(Fetching):
    project: Annotated[str | None, Option("--project", help="look for the project from this folder")] = None
    active: Annotated[bool, Option("--active", help="use the active environment, not the project's")] = False
    frozen: Annotated[bool, Option("--frozen", "--locked", help="take only the versions in uv.lock")] = False
    # Set by those subcommands that have options for them.
    extras: list[str] = []
    groups: list[str] = []
    only_groups: list[str] = []
    no_groups: list[str] = []
    all_extras = all_groups = no_default_groups = no_project_itself = no_editable = False

    def found(self, process: Process) -> Project:
        if (project := Project.nearest(process, self.project)) is None:
            raise Failure("No `pyproject.toml` found in current directory or any parent directory", 2)
        return project


class Selecting(InProject):
    extras: Annotated[list[str], Option("--extra", help="include this extra")] = []
    all_extras: Annotated[bool, Option("--all-extras", help="include all the extras")] = False
    groups: Annotated[list[str], Option("--group", help="include this group"), Option("--dev", const="dev")] = []
    no_groups: Annotated[
        list[str], Option("--no-group", help="leave out this group"), Option("--no-dev", const="dev")
    ] = []
    only_groups: Annotated[
        list[str], Option("--only-group", help="only this group"), Option("--only-dev", const="dev")
    ] = []
    all_groups: Annotated[bool, Option("--all-groups", help="include all the groups")] = False
    no_default_groups: Annotated[bool, Option("--no-default-groups", help="leave out the default groups")] = False
    no_editable: Annotated[bool, Option("--no-editable", help="install the project as a copy")] = False


class SyncOptions(Selecting):
    inexact: Annotated[bool, Option("--inexact", help="keep what is not needed")] = False
    no_project_itself: Annotated[bool, Option("--no-install-project", help="only its dependencies")] = False


def project_environment(process: Process, change: Transaction, project: Project, options: InProject) -> Environment:
    """It is made if need be."""
    if not runs_here(wanted := str(project.fields.get("requires-python", ""))):
        raise Failure(f"The project requires Python {wanted}, and this sandbox has only Python {VERSION}", 2)
    folder = posixpath.join(project.folder, process.env.get("UV_PROJECT_ENVIRONMENT") or ".venv")
    if environment := (active_venv(process) if options.active else None) or venv_at(process, folder):
        options.interpreter(process)
        return environment
    if process.fs.exists(folder) and process.fs.listdir(folder):
        raise Failure(f"Project virtual environment directory `{folder}` cannot be used: it is not one", 2)
    change.claim(folder)
    return create_venv(process, options, folder, "--without-pip")


def synchronise(
    process: Process,
    change: Transaction,
    project: Project,
    options: InProject,
    *,
    exact: bool = False,
    more: list[Line] | None = None,
    silent_if_idle: bool = False,
) -> tuple[Environment, list[Step]]:
    environment = project_environment(process, change, project, options)
    assert environment.venv is not None
    settings, report, present = options.settings(process), Report(process, options), installed(process, environment)
    links = strings(project.tool.get("find-links", []), "tool.uv.find-links")
    settings.sources.find_links += [link if is_remote(link) else posixpath.join(project.folder, link) for link in links]
    settings.sources.no_index |= bool(project.tool.get("no-index"))
    locked, constraints = project.locked(), project.constraints()
    settings.preferred = locked or {}
    if options.frozen and locked is None:
        raise Failure("Unable to find lockfile at `uv.lock`. This uv reads one, and does not write one.", 2)
    for key, versions in settings.preferred.items() if options.frozen else ():
        constraints.append(parse_line(process, f"{key}>={min(versions).public},<={max(versions).public}", "uv.lock"))
    lines = [*_lines(project, options), *(more or ())]
    lines = lines if settings.reinstall else [unless_current(process, line, present) for line in lines]
    installer = Installer(process, environment, settings, options.voice(process))
    steps = installer.plan(lines, constraints, present)
    if not (silent_if_idle and all(step.candidate.installed for step in steps)):
        report.carry_out(change, installer, steps, environment.venv, only=present if exact else None)
    return environment, steps


def _lines(project: Project, options: InProject) -> list[Line]:
    if options.only_groups:
        return project.groups(options.only_groups)
    usual = project.group_names if options.all_groups else [] if options.no_default_groups else project.default_groups
    groups = [name for name in (*usual, *options.groups) if name not in options.no_groups]
    extras = project.extras if options.all_extras else options.extras
    is_dynamic = "dynamic" in project.fields and "optional-dependencies" not in project.fields
    lines = [*project.dependencies(() if is_dynamic else extras), *project.groups(groups)]
    if project.is_package and not options.no_project_itself:
        lines.append(project.own_line(extras, editable=not options.no_editable))
    return lines


def sync(process: Process, operands: list[str], options: SyncOptions) -> int:
    """Update the project's environment."""
    if operands:
        raise Failure(f"unexpected argument '{operands[0]}' found", 2)
    with Transaction(process) as change:
        synchronise(process, change, options.found(process), options, exact=not options.inexact)
    return 0


class EditOptions(InProject):
    group: Annotated[str | None, Option("--group", help="of this group"), Option("--dev", const="dev")] = None
    optional: Annotated[str | None, Option("--optional", help="of this extra")] = None
    no_sync: Annotated[bool, Option("--no-sync", help="change only pyproject.toml")] = False


class AddOptions(EditOptions):
    files: Annotated[list[str], Option("-r", "--requirements", help="add what this file names")] = []
    editable: Annotated[bool, Option("--editable", help="add a folder in editable mode")] = False


class _Edit:
    """One list of requirements in a pyproject.toml. The rest of the file stays as it is written."""

    def __init__(self, process: Process, project: Project, options: EditOptions) -> None:
        import tomlkit.exceptions  # slow to load

        self._process, self._project = process, project
        text = decode(process.fs.read_bytes(project.file))
        process.afford(400 * len(text))
        self._mark = "\ufeff" if text.startswith("\ufeff") else ""
        self._line_end = "\r\n" if "\r\n" in text else "\n"
        try:
            with ticking(process, len(text)):
                self.document: Any = tomlkit.parse(text.removeprefix(self._mark).replace("\r\n", "\n"))
        except tomlkit.exceptions.TOMLKitError as problem:
            raise Failure(f"{project.file} cannot be edited: {problem}", 2) from None
        *tables, name = (
            ("project", "optional-dependencies", options.optional)
            if options.optional
            else ("dependency-groups", options.group)
            if options.group
            else ("project", "dependencies")
        )
        if tables[0] == "project" and not project.key:
            raise Failure("Project is missing a `[project]` table with a name; use `--dev` or `--group`", 2)
        self.label = ".".join([*tables, name])
        self.entries = self.table(*tables).setdefault(name, tomlkit.array())
        if not isinstance(self.entries, list):
            raise Failure(f"pyproject.toml: {self.label} must be a list of strings", 2)

    def table(self, *names: str) -> Any:
        found = self.document
        for name in names:
            if name not in found:
                found[name] = {}
            if not isinstance(found := found[name], dict):
                raise Failure(f"pyproject.toml: {name} must be a table", 2)
        return found

    def places_of(self, key: str) -> list[int]:
        named = (
            (place, re.match(r"\s*+([\w.-]*+)", each))
            for place, each in enumerate(self.entries)
            if isinstance(each, str)
        )
        return [place for place, name in named if name and canonicalize_name(name[1]) == key]

    def save(self, change: Transaction) -> Project:
        text = self._mark + self.document.as_string().replace("\n", self._line_end)
        change.write(self._process.fs.realpath(self._project.file), encode(text))
        return Project(self._process, self._project.folder)


def add(process: Process, operands: list[str], options: AddOptions) -> int:
    """Add dependencies to the project."""
    if not operands and not options.files:
        raise Failure("the following required arguments were not provided: <PACKAGES|--requirements <FILE>>", 2)
    project, given = options.found(process), SourceOptions()
    given.requirement_files = options.files
    lines = Requirements(process, Settings()).add(operands, given).lines
    lines = [line._replace(editable=True) if options.editable and line.location else line for line in lines]
    edit = _Edit(process, project, options)
    options.groups, options.extras = list(filter(None, [options.group])), list(filter(None, [options.optional]))
    with Transaction(process) as change:
        # The new lines take the place of the old ones of their names, and give the versions to write.
        old = {line.text: _take_out(edit, line) for line in lines}
        options.no_project_itself = True
        trial = Transaction(process)
        try:
            steps = synchronise(process, trial if options.no_sync else change, edit.save(change), options, more=lines)[
                1
            ]
        finally:
            trial.roll_back()
        for line in lines:
            _put_in(process, edit, project, line, old[line.text], steps)
        project, options.no_project_itself = edit.save(change), False
        if not options.no_sync:
            options.upgrade, options.upgraded = False, []
            synchronise(process, change, project, options, silent_if_idle=True)
    if process.fs.exists(inside(project.folder, "uv.lock")):
        options.note(process, "warning: uv.lock was not updated, since this uv does not write one")
    return 0


def _take_out(edit: _Edit, line: Line) -> int | None:
    """Returns where the entry was, or -1 if it stays: a bare name leaves a bound as it is."""
    places = edit.places_of(line.key) if line.key else []
    if places and line.requirement and line.text == line.requirement.name and not line.marker:
        return -1
    if not places or line.marker:
        return None
    del edit.entries[places[0]]
    return places[0]


def _put_in(process: Process, edit: _Edit, project: Project, line: Line, place: int | None, steps: list[Step]) -> None:
    import tomlkit

    if place == -1:
        return
    chosen = next((step.candidate for step in steps if any(need.text == line.text for need in step.needs)), None)
    if line.requirement is None and chosen is None:
        raise Failure(f"{line.text} does not apply in this environment, so its name is not known", 2)
    requirement = requirement_of(str(line.requirement or (chosen and chosen.key)))
    requirement.extras, requirement.marker = set(line.extras), line.marker
    if line.requirement is None and line.location is not None:
        if is_remote(line.location):
            requirement.url = line.location
        else:
            source = tomlkit.inline_table()
            source["path"] = posixpath.relpath(absolute(process, line.location), project.folder)
            source.update({"editable": True} if line.editable else {})
            edit.table("tool", "uv", "sources")[requirement.name] = source
        if edit.places_of(requirement.name):
            return
    elif chosen and not requirement.specifier and not requirement.url:
        requirement.specifier &= f">={chosen.version.public}"
    text = str(requirement).replace('"', "'")
    later = (at for at, each in enumerate(edit.entries) if isinstance(each, str) and each.lower() > text.lower())
    edit.entries.insert(next(later, len(edit.entries)) if place is None else place, text)
    edit.entries.multiline(True)


def remove(process: Process, operands: list[str], options: EditOptions) -> int:
    """Remove dependencies from the project."""
    if not operands:
        raise Failure("the following required arguments were not provided: <PACKAGES>...", 2)
    edit = _Edit(process, options.found(process), options)
    for name in operands:
        if not (places := edit.places_of(canonicalize_name(name))):
            raise Failure(f"The dependency `{name}` could not be found in `{edit.label}`", 2)
        for place in reversed(places):
            del edit.entries[place]
    with Transaction(process) as change:
        project = edit.save(change)
        if not options.no_sync:
            synchronise(process, change, project, options, exact=True)
    return 0


class InitOptions(General):
    name: Annotated[str | None, Option("--name", help="the project's name")] = None
    kind: Annotated[
        str,
        Option("--app", const="app", help="a script, main.py"),
        Option("--package", const="package", help="a package under src/, with a command"),
        Option("--lib", const="lib", help="a package under src/"),
        Option("--bare", const="bare", help="only a pyproject.toml"),
    ] = "app"
    no_readme: Annotated[bool, Option("--no-readme", help="make no README.md")] = False
    inert = "--no-workspace --no-pin-python"


def init(process: Process, operands: list[str], options: InitOptions) -> int:
    """Create a new project."""
    options.interpreter(process)
    folder = absolute(process, operands[0] if operands else ".")
    name = canonicalize_name(options.name or base_name(folder).replace(" ", "-"))
    if not re.fullmatch(r"[a-z0-9](?:[a-z0-9-]{0,200}[a-z0-9])?", name):
        raise Failure(f"`{name}` is not a valid package name. Please provide a package name with `--name`.", 2)
    if process.fs.exists(inside(folder, "pyproject.toml")):
        raise Failure(f"Project is already initialized in `{folder}` (`pyproject.toml` file exists)", 2)
    module, greeting = name.replace("-", "_"), json.dumps(f"Hello from {name}!")
    files = {} if options.no_readme or options.kind == "bare" else {"README.md": ""}
    described = 'description = "Add your description here"\nreadme = "README.md"\n' if files else ""
    text = f'[project]\nname = "{name}"\nversion = "0.1.0"\n{described}requires-python = ">=3.14"\ndependencies = []\n'
    if options.kind == "app":
        files["main.py"] = f'def main():\n    print({greeting})\n\n\nif __name__ == "__main__":\n    main()\n'
    elif options.kind == "package":
        files[f"src/{module}/__init__.py"] = f"def main() -> None:\n    print({greeting})\n"
        text += f'\n[project.scripts]\n{name} = "{module}:main"\n'
    elif options.kind == "lib":
        files[f"src/{module}/__init__.py"] = f"def hello() -> str:\n    return {greeting}\n"
    if options.kind in ("package", "lib"):
        text += '\n[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n'
    with Transaction(process) as change:
        for path, content in {**files, "pyproject.toml": text}.items():
            if not process.fs.exists(inside(folder, path)):
                change.write(inside(folder, path), encode(content))
    options.note(process, f"Initialized project `{name}`" + (f" at `{folder}`" if operands else ""))
    return 0
