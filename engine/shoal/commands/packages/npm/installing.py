"""install, ci, uninstall, update and prune: plan a tree, write it, and record it."""

from __future__ import annotations

import copy
import posixpath
import time

from shoal.commands.kit import inside, say
from shoal.commands.packages.npm.errors import NpmError
from shoal.commands.packages.npm.installed import empty_tree, installed_tree
from shoal.commands.packages.npm.lockfile import HIDDEN, find_lock, load_lock, lock_data, name_order
from shoal.commands.packages.npm.manifests import (
    DEPENDENCY_FIELDS,
    INSTALL_EVENTS,
    JsonFile,
    Manifest,
    as_json,
    require_manifest,
    table,
    written_through,
)
from shoal.commands.packages.npm.planning import Planner
from shoal.commands.packages.npm.project import Npm
from shoal.commands.packages.npm.scripts import run_hooks
from shoal.commands.packages.npm.sources import Sources
from shoal.commands.packages.npm.specs import Spec, checked_name, parse_spec, split_argument
from shoal.commands.packages.npm.tree import Node, Tree
from shoal.commands.packages.npm.versions import satisfies, version_of
from shoal.commands.packages.npm.writing import Difference, Writer, compare
from shoal.commands.packages.transaction import Transaction

_OWN_HOOKS = (*INSTALL_EVENTS, "prepublish", "preprepare", "prepare", "postprepare")
_OUT_OF_STEP = (
    "`npm ci` can only install packages when your package.json and package-lock.json or npm-shrinkwrap.json are in "
    "sync. Please update your lock file with `npm install` before continuing."
)
_NO_LOCK = "The `npm ci` command can only install with an existing package-lock.json. Run `npm install` to make one."


def global_root(npm: Npm) -> str:
    return inside(npm.global_prefix, "lib")


def global_tree(npm: Npm) -> Tree:
    """There is no package.json, so whatever is there is wanted."""
    tree = installed_tree(npm, global_root(npm), {})
    wanted = {name: f"file:{node.target.path}" if node.target else "*" for name, node in tree.root.children.items()}
    tree.root.manifest["dependencies"] = wanted
    tree.read_edges(tree.root)
    return tree


class Installation:
    """One change to a project, to the global packages, or to the folder `apart`, which has no settings of its own."""

    def __init__(self, npm: Npm, apart: str = "") -> None:
        self._npm, self._started = npm, time.monotonic()
        self._is_global = npm.is_global and not apart
        process = npm.process
        self._root = root = apart or (global_root(npm) if self._is_global else npm.root)
        self._files: dict[str, JsonFile] = {}
        self._before: dict[str, Manifest] = {}
        self.lock = None if self._is_global or not npm.settings.on("package-lock", True) else find_lock(process, root)
        if self._is_global:
            self.tree, self._present = global_tree(npm), global_tree(npm)
        else:
            manifest = self._file_of(root).data
            self._present = installed_tree(npm, root, manifest)
            self.tree = empty_tree(npm, root, manifest) if self.lock else installed_tree(npm, root, manifest)
            if self.lock:
                load_lock(process, self.tree, self.lock)
        self._folders = [root] if apart or self._is_global else npm.chosen_packages()
        self._sources = Sources(npm, self.tree)
        self._planner = Planner(npm, self.tree, self._sources, stays_apart=self._is_global)

    def _file_of(self, folder: str) -> JsonFile:
        if folder not in self._files:
            path = inside(folder, "package.json")
            self._files[folder] = JsonFile.read(self._npm.process, path) or JsonFile(path, {})
            self._before[folder] = copy.deepcopy(self._files[folder].data)
        return self._files[folder]

    def _package_at(self, folder: str) -> Node:
        """Its manifest is the one that will be saved."""
        if self._is_global:
            return self.tree.root
        node = self.tree.top_at(folder, self._file_of(folder).data)
        node.manifest = self._file_of(folder).data
        return node

    def add(self, arguments: list[str]) -> None:
        npm = self._npm
        requests = [split_argument(argument) for argument in arguments]
        for folder in self._folders:
            package = self._package_at(folder)
            specs = [self._spec_for(package, name, wanted) for name, wanted in requests]
            self._sources.registry.prefetch(spec.name for spec in specs if spec.is_of_registry)
            for (name, wanted), spec in zip(requests, specs, strict=True):
                node = self._sources.candidate(name, spec)
                self._record(package, checked_name(node.name), self._saved_form(package, node, spec, wanted))
                if node.name not in self.tree.workspaces:
                    is_shared = not any(asker is not package for asker in self.tree.askers(node.name))
                    self.tree.add(self.tree.root if is_shared and node.name not in package.children else package, node)
                npm.process.tick()

    def _spec_for(self, package: Node, name: str, wanted: str) -> Spec:
        """A name alone means the range that the package already has for it, or else the workspace of that name."""
        npm = self._npm
        if not wanted and name in package.edges and not self._is_global:
            return package.edges[name].spec
        if name in self.tree.workspaces and not wanted:
            return Spec("folder", name, self.tree.workspaces[name])
        return parse_spec(name, wanted, npm.process.cwd, npm.home)

    def _saved_form(self, package: Node, node: Node, spec: Spec, wanted: str) -> str:
        settings = self._npm.settings
        if spec.kind in ("folder", "tarball") and node.name not in self.tree.workspaces:
            return f"file:{posixpath.relpath(spec.value, package.path)}"
        if spec.kind == "url":
            return spec.value
        saved = ("" if settings.on("save-exact") else settings.value("save-prefix", "^")) + node.version
        version = version_of(node.version)
        if spec.kind == "range" and version is not None and version_of(spec.value) is None and spec.value != "*":
            # A range that is narrower than the usual one is kept as it was given.
            major, minor, _ = version.numbers
            last = f"{major}.{minor if major == 0 else 99999}.99999"
            if satisfies(last, saved) and not satisfies(last, spec.value):
                saved = spec.value
        return saved if spec.name == node.name or spec.kind == "folder" else f"npm:{spec.name}@{saved}"

    def _record(self, package: Node, name: str, wanted: str) -> None:
        manifest, settings = package.manifest, self._npm.settings
        present = [
            kind for kind in ("dev", "optional", "prod", "peer") if name in table(manifest, DEPENDENCY_FIELDS[kind])
        ]
        chosen = [kind for kind in DEPENDENCY_FIELDS if settings.on(f"save-{kind}")]
        kind = [*chosen, *present, "prod"][0]
        self._forget(package, name, [each for each in present if each != kind and {each, kind} != {"dev", "peer"}])
        entries = table(manifest, DEPENDENCY_FIELDS[kind]) | {name: wanted}
        manifest[DEPENDENCY_FIELDS[kind]] = {key: entries[key] for key in sorted(entries, key=name_order)}
        self.tree.read_edges(package)

    def _forget(self, package: Node, name: str, kinds: list[str]) -> None:
        for field in (DEPENDENCY_FIELDS[kind] for kind in kinds):
            if table(package.manifest, field).pop(name, None) is not None and not package.manifest[field]:
                del package.manifest[field]
        self.tree.read_edges(package)

    def remove(self, names: list[str]) -> None:
        for folder in self._folders:
            for name in names:
                self._forget(self._package_at(folder), split_argument(name)[0], list(DEPENDENCY_FIELDS))

    def unlock(self, names: list[str]) -> None:
        """These, or all, are chosen afresh."""
        for node in self.tree.nodes():
            if node.parent is not None and (not names or node.name in names) and not node.is_bundled:
                del node.parent.children[node.name]

    def check_lock(self) -> None:
        """For `npm ci`, which then starts from nothing."""
        problems = []
        for node, edge in self._planner.unmet():
            found, wanted = node.resolve(edge.name), f"{edge.name}@{edge.wanted}"
            problems.append(
                f"Invalid: lock file's {found} does not satisfy {wanted}"
                if found
                else f"Missing: {wanted} from lock file"
            )
        if problems:
            raise NpmError("EUSAGE", "\n".join(["", _OUT_OF_STEP, "", *dict.fromkeys(problems)]))
        self.tree.prune()
        self._present = empty_tree(self._npm, self._root, {})

    def carry_out(self, *, runs_hooks: bool = False, is_clean: bool = False, reports: bool = True) -> None:
        npm, tree, settings = self._npm, self.tree, self._npm.settings
        if not is_clean:
            self._planner.complete()
        only_locks = settings.on("package-lock-only")
        difference = Difference(set(), [], {}, []) if only_locks else compare(npm, tree, self._present)
        if not settings.on("dry-run"):
            with Transaction(npm.process) as transaction:
                for top in tree.tops.values() if is_clean else ():
                    if top is tree.root or top.path in tree.workspaces.values():
                        transaction.remove(inside(top.path, "node_modules"))
                top_bin = (
                    inside(npm.global_prefix, "bin") if self._is_global else inside(self._root, "node_modules/.bin")
                )
                Writer(npm, tree, self._sources, transaction, top_bin).write(difference)
                self._save(transaction, difference, saves=not is_clean and settings.on("save", True))
                if runs_hooks and not only_locks and not self._is_global:
                    run_hooks(npm, self._root, tree.root.manifest, _OWN_HOOKS)
        if reports:
            self._report(difference)

    def _save(self, transaction: Transaction, difference: Difference, *, saves: bool) -> None:
        files = []
        if difference.written or difference.removed:
            files.append(
                JsonFile(inside(self._root, HIDDEN), lock_data(self.tree, difference.wanted - {self.tree.root}))
            )
        if saves and not self._is_global:
            files += [file for folder, file in self._files.items() if file.data != self._before[folder]]
            own = self._file_of(self._root)
            lock = self.lock or JsonFile(inside(self._root, "package-lock.json"), {}, own.indent, own.newline)
            data = lock_data(self.tree)
            if self._npm.settings.on("package-lock", True) and data["packages"] != lock.data.get("packages"):
                files.append(JsonFile(lock.path, data, lock.indent, lock.newline))
        for file in files:
            transaction.write(written_through(self._npm.process, file.path), file.content())

    def _report(self, difference: Difference) -> None:
        npm = self._npm
        written = [node for node in difference.written if node in difference.wanted]
        changed = [
            node
            for node in written
            if (old := difference.replaced.get(node.path))
            and (node.parent not in written or old.version != node.version)
        ]
        groups = {
            "added": [node for node in written if node.path not in difference.replaced],
            "removed": difference.removed,
            "changed": changed,
        }
        if npm.settings.on("json"):
            say(npm.process, as_json({verb: len(nodes) for verb, nodes in groups.items()}))
            return
        if npm.settings.on("dry-run"):
            for verb, nodes in zip(("add", "remove", "change"), groups.values(), strict=True):
                for node in nodes:
                    before = f"{difference.replaced[node.path].version} => " if verb == "change" else ""
                    npm.say(f"{verb} {node.name} {before}{node.version}")
        parts = [
            f"{verb} {len(nodes)} package{'' if len(nodes) == 1 else 's'}" for verb, nodes in groups.items() if nodes
        ]
        if len(parts) > 1:
            parts[-1] = f"and {parts[-1]}"
        seconds = time.monotonic() - self._started
        taken = f"{seconds:.0f}s" if seconds >= 1 else f"{seconds * 1000:.0f}ms"
        npm.say(f"\n{', '.join(parts) or 'up to date'} in {taken}")


def install(npm: Npm, arguments: list[str]) -> int:
    """Install the project's dependencies, or add packages to them."""
    if not arguments and not npm.is_global:
        require_manifest(npm.process, npm.root)
    installation = Installation(npm)
    if arguments or npm.is_global:
        installation.add(arguments or ["."])
    installation.carry_out(runs_hooks=not arguments)
    return 0


def ci(npm: Npm, arguments: list[str]) -> int:
    """Install exactly what the lock file says, from nothing."""
    if npm.is_global or arguments:
        raise NpmError("EUSAGE", "`npm ci` takes no packages, and does not work for global ones")
    if find_lock(npm.process, npm.root) is None:
        raise NpmError("EUSAGE", _NO_LOCK)
    require_manifest(npm.process, npm.root)
    npm.settings.given["package-lock"] = ["true"]
    installation = Installation(npm)
    installation.check_lock()
    installation.carry_out(runs_hooks=True, is_clean=True)
    return 0


def uninstall(npm: Npm, names: list[str]) -> int:
    """Remove packages."""
    if not names:
        raise NpmError("EUSAGE", "Must provide a package name to remove")
    installation = Installation(npm)
    installation.remove(names)
    installation.carry_out()
    return 0


def update(npm: Npm, names: list[str]) -> int:
    """Take the newest versions that the ranges allow."""
    installation = Installation(npm)
    installation.unlock([checked_name(name) for name in names])
    installation.carry_out()
    return 0


def prune(npm: Npm, names: list[str]) -> int:
    """Remove the packages that nothing needs."""
    if names:
        raise NpmError("EUSAGE", "This npm prunes all or nothing. To remove one package, use `npm uninstall`.")
    Installation(npm).carry_out()
    return 0
