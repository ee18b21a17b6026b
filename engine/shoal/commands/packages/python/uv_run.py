"""`uv run` and `uvx`: a command in the project's environment, or in one that lasts as long as it does."""

from contextlib import ExitStack
from typing import Annotated

from shoal.commands.guests.environments import Environment, environment_of
from shoal.commands.kit import Failure, Option, decode, encode, parent_of, reason
from shoal.commands.packages.python.building import make_venv
from shoal.commands.packages.python.installed import installed
from shoal.commands.packages.python.installer import Installer
from shoal.commands.packages.python.pyproject import parse_toml, strings
from shoal.commands.packages.python.requirements import Requirements, SourceOptions
from shoal.commands.packages.python.uv_options import nearest_venv
from shoal.commands.packages.python.uv_project import Project
from shoal.commands.packages.python.uv_sync import Fetching, Selecting, project_environment, synchronise
from shoal.commands.packages.transaction import Transaction, scratch_folder
from shoal.kernel import Process

_MOST_SEARCHED = 1 << 16  # of a script, for its metadata


class WithMore(Fetching):
    more: Annotated[list[str], Option("-w", "--with", help="have this package too, for this run")] = []
    more_files: Annotated[list[str], Option("--with-requirements", help="have what this file names too")] = []
    more_editables: Annotated[list[str], Option("--with-editable", help="have this project too")] = []


class RunOptions(Selecting, WithMore):
    module: Annotated[bool, Option("-m", "--module", help="the command is a module of Python")] = False
    script: Annotated[bool, Option("-s", "--script", help="the command is a file of Python")] = False
    no_project: Annotated[bool, Option("--no-project", help="do not look for a project")] = False
    no_sync: Annotated[bool, Option("--no-sync", help="use the environment as it is")] = False


def run(process: Process, argv: list[str], options: RunOptions) -> int:
    """Run a command or script."""
    if not argv:
        raise Failure("Provide a command or script to invoke with `uv run <command>` or `uv run <script>.py`.", 2)
    is_script = options.script or argv[0] == "-" or (argv[0].endswith(".py") and process.fs.exists(argv[0]))
    inline = _inline_requirements(process, argv[0]) if is_script and argv[0] != "-" else None
    argv = ["python", "-m", *argv] if options.module else ["python", *argv] if is_script else argv
    base = None if inline is not None else _usual_environment(process, options)
    return _run_in(process, argv, options, base, inline or [])


def _usual_environment(process: Process, options: RunOptions) -> Environment:
    project = None if options.no_project else Project.nearest(process, options.project)
    if project is None or not (project.key or project.groups(project.default_groups)):
        python = options.interpreter(process)
        return environment_of(process, python) if python else nearest_venv(process) or environment_of(process)
    with Transaction(process) as change:
        if options.no_sync:
            return project_environment(process, change, project, options)
        return synchronise(process, change, project, options, silent_if_idle=True)[0]


def _inline_requirements(process: Process, path: str) -> list[str] | None:
    """Those of a `# /// script` block, if there is one."""
    with process.fs.open(path) as file:
        lines = decode(file.read_exactly(_MOST_SEARCHED)).removeprefix("\ufeff").splitlines()
    if "# /// script" not in lines or "# ///" not in (rest := lines[lines.index("# /// script") + 1 :]):
        return None
    block = "\n".join(line[2:] for line in rest[: rest.index("# ///")])
    metadata = parse_toml(process, encode(block), f"The metadata of {path}")
    return strings(metadata.get("dependencies", []), "dependencies")


class ToolOptions(WithMore):
    package: Annotated[str | None, Option("--from", help="the package that has the command")] = None


def run_tool(process: Process, argv: list[str], options: ToolOptions) -> int:
    """Run a command provided by a Python package."""
    if not argv:
        raise Failure("Provide a command to run with `uvx <command>`.", 2)
    options.interpreter(process)
    name, _, version = argv[0].partition("@")
    package = options.package or (f"{name}=={version}" if version not in ("", "latest") else name)
    program = name.partition("==")[0].partition("[")[0]
    return _run_in(process, [program, *argv[1:]], options, None, [] if program == "python" else [package])


def _run_in(process: Process, argv: list[str], options: WithMore, base: Environment | None, texts: list[str]) -> int:
    """What the run alone needs goes in an environment of its own, which also sees the packages of `base`."""
    given = SourceOptions()
    given.requirement_files, given.editables = options.more_files, options.more_editables
    settings = options.settings(process)
    texts = [*texts, *(part for text in options.more for part in _split(text))]
    wanted = Requirements(process, settings).add(texts, given)
    with ExitStack() as stack:
        layers = [base] if base else []
        if wanted.lines or base is None:
            change = Transaction(process)
            own = environment_of(process, make_venv(change, stack.enter_context(scratch_folder(process, "uv-run-"))))
            assert own.venv is not None
            installer = Installer(process, own, settings, options.voice(process))
            present = {key: each for key, each in installed(process, base).items() if key != "pip"} if base else {}
            installer.apply(change, installer.plan(wanted.lines, wanted.constraints, present), own.venv)
            sites = "".join(f"import site; site.addsitedir({site!r})\n" for site in (base.sites if base else ()))
            change.write(f"{own.venv.site}/_uv_base.pth", encode(sites))
            layers.insert(0, own)
        venvs = [layer.venv for layer in layers if layer.venv]
        env = {**process.env, "PATH": ":".join([*(venv.scripts for venv in venvs), process.env.get("PATH", "")])}
        env |= {"VIRTUAL_ENV": venvs[0].prefix} if venvs else {}
        if len(venvs) == 2:
            argv = _through(process, venvs[1].scripts, layers[0].python, argv, env["PATH"])
        try:
            return process.run(argv, env=env)
        except OSError as problem:
            raise Failure(f"Failed to spawn: `{argv[0]}`\n  Caused by: {reason(problem)}", 2) from None


def _through(process: Process, scripts: str, python: str, argv: list[str], search_path: str) -> list[str]:
    """A script of the project's environment is run by the Python that sees more."""
    path = process.which(argv[0], search_path)
    if path is None or parent_of(path) != scripts or not process.fs.exists(path):
        return argv
    with process.fs.open(path) as file:
        first = file.readline(limit=256)
    return [python, path, *argv[1:]] if first.startswith(b"#!") and b"python" in first else argv


def _split(text: str) -> list[str]:
    """`a,b` is two packages, but `a>=1,<2` and `a[x,y]` are one."""
    return [text] if any(char in text for char in "<>=[;@/") else text.split(",")
