"""One run of npm: its settings, the project that it is in, that project's workspaces, and what it prints."""

from __future__ import annotations

from dataclasses import dataclass

from shoal.commands.kit import base_name, inside, parent_of, say, tell
from shoal.commands.packages.npm.errors import NpmError
from shoal.commands.packages.npm.manifests import Manifest, read_manifest, table, text, words
from shoal.commands.packages.npm.settings import Settings
from shoal.kernel import Process
from shoal.text.ignore_rules import last_match, parse_rule
from shoal.text.paths import normal, within

_WRITE = 2


@dataclass(frozen=True, slots=True)
class Npm:
    """`root` holds the lock file and the top node_modules. `here` is the nearest package, which may be a workspace."""

    process: Process
    settings: Settings
    command: str
    root: str
    here: str

    @classmethod
    def start(cls, process: Process, settings: Settings, command: str) -> Npm:
        settings.add_environment(process)
        if "prefix" in settings.given:
            root = here = normal(process.cwd, settings.value("prefix"))
        else:
            here = _nearest_package(process)
            root = _workspace_root(process, here) if settings.on("workspaces", True) else here
        settings.add_file(process, inside(root, ".npmrc"))
        npm = cls(process, settings, command, root, here)
        settings.add_file(process, npm.user_file)
        return npm

    @property
    def home(self) -> str:
        return normal("/", self.process.env.get("HOME", "/"))

    @property
    def user_file(self) -> str:
        return normal(self.process.cwd, self.settings.value("userconfig", inside(self.home, ".npmrc")))

    @property
    def is_global(self) -> bool:
        return self.settings.on("global") or self.settings.value("location") == "global"

    @property
    def global_prefix(self) -> str:
        """Both choices have their `bin` on the default PATH."""
        if chosen := self.settings.value("prefix"):
            return normal(self.home, chosen[2:]) if chosen.startswith("~/") else normal(self.process.cwd, chosen)
        return "/usr/local" if self.process.fs.access("/usr/local/lib", _WRITE) else inside(self.home, ".local")

    @property
    def is_silent(self) -> bool:
        return self.settings.value("loglevel") == "silent"

    def say(self, line: str) -> None:
        """What npm prints of its own work, as opposed to what it was asked for."""
        if not self.is_silent:
            say(self.process, line)

    def log(self, level: str, message: str) -> None:
        shown = {"silent": (), "error": ("error",), "warn": ("error", "warn")}.get(self.settings.value("loglevel"))
        if shown is None or level in shown:
            tell(self.process, "".join(f"npm {level} {line}".rstrip() + "\n" for line in message.split("\n")))

    def chosen_packages(self) -> list[str]:
        """The folders that --workspace and --workspaces name, or else the nearest package's."""
        wanted = self.settings.values("workspace")
        if not wanted and not self.settings.on("workspaces"):
            return [self.here]
        found = workspaces(self.process, self.root, read_manifest(self.process, self.root) or {})
        chosen = [] if wanted else list(found.values())
        for each in wanted:
            path = normal(self.process.cwd, each)
            chosen += [folder for name, folder in found.items() if name == each or within(folder, path)]
        if not chosen:
            raise NpmError("", "No workspaces found" + "".join(f":\n  --workspace={each}" for each in wanted[:1]))
        return [self.root] * self.settings.on("include-workspace-root") + list(dict.fromkeys(chosen))


def folders_upwards(folder: str) -> list[str]:
    folders = [folder]
    while folders[-1] != "/":
        folders.append(parent_of(folders[-1]))
    return folders


def _nearest_package(process: Process) -> str:
    for folder in folders_upwards(process.cwd):
        if any(process.fs.exists(inside(folder, name)) for name in ("package.json", "node_modules")):
            return folder
    return process.cwd


def _workspace_root(process: Process, here: str) -> str:
    for folder in folders_upwards(here)[1:]:
        try:
            if here in workspaces(process, folder, read_manifest(process, folder) or {}).values():
                return folder
        except (NpmError, OSError):
            continue  # a stranger's package.json further up is no concern of this project's
    return here


def workspaces(process: Process, root: str, manifest: Manifest) -> dict[str, str]:
    """The folder of each, by its name."""
    found: dict[str, str] = {}
    for pattern in words(manifest, "workspaces") or words(table(manifest, "workspaces"), "packages"):
        folders = _matching_folders(process, root, normal("/", pattern.removeprefix("!")))
        if pattern.startswith("!"):
            found = {name: folder for name, folder in found.items() if folder not in folders}
            continue
        for folder in folders:
            if (own := read_manifest(process, folder)) is not None:
                name = text(own, "name") or base_name(folder)
                if found.setdefault(name, folder) != folder:
                    raise NpmError(
                        "EDUPLICATEWORKSPACE", f"must not have multiple workspaces with the same name: {name}"
                    )
    return found


def _matching_folders(process: Process, root: str, pattern: str) -> list[str]:
    if (rule := parse_rule(pattern, braces=True, budget=process)) is None:
        return []
    deepest = float("inf") if "**" in pattern else pattern.count("/")
    places: list[list[str]] = [[]]
    for names in places:
        if len(names) < deepest:
            entries = sorted(process.fs.scandir(normal(root, "/".join(names))), key=lambda entry: entry[0])
            places += [
                [*names, name] for name, inode in entries if inode.is_dir and name not in ("node_modules", ".git")
            ]
    return [normal(root, "/".join(names)) for names in places[1:] if last_match([rule], names, True, process)]
