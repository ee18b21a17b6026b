"""One version of a project that could be chosen, and how its wheel is got: from a file, a folder or a repository."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qs, unquote

from packaging.version import Version

from shoal.commands.kit import Failure, base_name, decode, inside
from shoal.commands.packages.python.building import Builder
from shoal.commands.packages.python.finder import OWN, file_url
from shoal.commands.packages.python.installed import Distribution, as_wheel
from shoal.commands.packages.python.metadata import Metadata
from shoal.commands.packages.python.pages import File, digest_in
from shoal.commands.packages.python.requirements import Line, is_remote, local_path
from shoal.commands.packages.python.wheels import NeedsNative, Wheel, fit_of_file, read_wheel, with_marks
from shoal.commands.packages.transaction import Transaction, scratch_folder
from shoal.commands.packages.unpacking import unpack, without_top_folder
from shoal.kernel import Collector, Preloaded, Process

_LARGEST_FOREIGN = 40 << 20  # no wheel is so big for the sake of an optional part
_STRONG_HASHES = ("sha256", "sha384", "sha512")


@dataclass(eq=False)
class Candidate:
    """It is `installed` already, or is a `copy` of what is installed elsewhere, or has a `file`, or a `direct_url`.

    The rest is filled in by `Loader`. `obstacle` says why it cannot run here. `built` is the name and the bytes of
    the wheel that was made of it.
    """

    key: str
    version: Version
    installed: Distribution | None = None
    copy: Distribution | None = None
    file: File | None = None
    direct_url: dict[str, Any] = field(default_factory=dict)
    archive: bytes | None = None
    wheel: Wheel | None = None
    built: tuple[str, bytes] | None = None
    obstacle: str = ""

    @property
    def metadata(self) -> Metadata | None:
        known = self.installed or self.copy or self.wheel
        return known.metadata if known else None

    @property
    def name(self) -> str:
        return self.metadata.name if self.metadata else self.key


class Loader:
    """`hashes` has, for each key, those of which its file must have one."""

    def __init__(self, process: Process, builder: Builder) -> None:
        self._process, self._builder = process, builder
        self.hashes: dict[str, set[str]] = {}

    def fetch(self, process: Process, candidate: Candidate) -> None:
        """All that needs no build. It may be done on any thread, and again."""
        file = candidate.file
        if file is None or candidate.obstacle or candidate.wheel:
            return
        is_wheel = file.name.endswith(".whl")
        if is_wheel and file.size > _LARGEST_FOREIGN and (fit := fit_of_file(file.name)) and fit.foreign:
            candidate.obstacle = f"it has {file.size >> 20} MiB of it, compiled for another kind of machine"
            return
        if candidate.archive is None:
            candidate.archive = _downloaded(process, file, self.hashes.get(candidate.key, set()))
        if is_wheel:
            self._read(process, candidate, file.name, candidate.archive)
            if candidate.wheel and file.origin is not OWN:
                candidate.wheel = with_marks(process, candidate.wheel)

    def load(self, candidate: Candidate) -> None:
        """Afterwards it has its `metadata`, or an `obstacle`."""
        self.fetch(self._process, candidate)
        if candidate.file and candidate.archive is not None and not (candidate.wheel or candidate.obstacle):
            candidate.built = self._built_from(candidate.file.name, candidate.archive, "")
            self._read(self._process, candidate, *candidate.built)

    def wheel_of(self, candidate: Candidate) -> Wheel:
        if candidate.wheel is None:
            assert candidate.copy is not None
            candidate.wheel = as_wheel(self._process, candidate.copy)
        return candidate.wheel

    def _read(self, process: Process, candidate: Candidate, name: str, archive: bytes) -> None:
        try:
            wheel = read_wheel(process, name, archive)
        except NeedsNative as problem:
            candidate.obstacle = str(problem)
            return
        metadata = wheel.metadata
        if (metadata.key, metadata.version.public) != (candidate.key, candidate.version.public):
            found = f"{metadata.name} {metadata.version}"
            raise Failure(f"{name} is inconsistent: expected {candidate.key} {candidate.version}, but it holds {found}")
        candidate.wheel = wheel

    def direct(self, line: Line) -> Candidate:
        """Of a line with a `location`. Its name is known only once it has been read or built."""
        process, location = self._process, line.location or ""
        place, _, fragment = location.partition("#")
        below = parse_qs(fragment).get("subdirectory", [""])[0]
        file, archive, built = None, None, None
        origin: dict[str, Any]
        if location.startswith(("git+", "hg+", "svn+", "bzr+")):
            built, origin = self._from_repository(place, below, line.editable)
        elif not is_remote(location) and process.fs.is_dir(path := local_path(location)):
            built = self._built_in(inside(path, below), line.text, line.editable)
            origin = {"dir_info": {"editable": True} if line.editable else {}, "url": file_url(process, path)}
        elif line.editable:
            raise Failure(f"{line.text} is not a valid editable requirement. It should be a path to a local project.")
        else:
            url = place if is_remote(location) else file_url(process, local_path(location))
            file = File(unquote(base_name(url.partition("?")[0])), OWN, "", url, digest_in(fragment))
            archive = _downloaded(process, file, set(line.hashes))
            built = None if file.name.endswith(".whl") else self._built_from(file.name, archive, below)
            digest = hashlib.sha256(archive).hexdigest()
            origin = {"archive_info": {"hash": f"sha256={digest}", "hashes": {"sha256": digest}}, "url": url}
        name, data = built or (file.name if file else "", archive or b"")
        try:
            wheel = read_wheel(process, name, data)
        except NeedsNative as problem:
            raise Failure(f"{name} needs native code, which this sandbox cannot run: {problem}.") from None
        origin |= {"subdirectory": below} if below else {}
        key, version = wheel.metadata.key, wheel.metadata.version
        return Candidate(key, version, file=file, direct_url=origin, archive=archive, wheel=wheel, built=built)

    def _built_in(self, folder: str, label: str, editable: bool = False) -> tuple[str, bytes]:
        if not any(self._process.fs.exists(inside(folder, name)) for name in ("pyproject.toml", "setup.py")):
            raise Failure(f"Directory {label!r} is not installable. Neither 'setup.py' nor 'pyproject.toml' found.")
        name, data = self._builder.build(folder, label, editable=editable)
        self._process.reserve(len(data))
        return name, data

    def _built_from(self, name: str, archive: bytes, below: str) -> tuple[str, bytes]:
        members = unpack(self._process, name, archive)
        has_one_folder = len({path.partition("/")[0] + path.partition("/")[1] for path in members}) == 1
        with scratch_folder(self._process, "pip-install-") as folder:
            Transaction(self._process).write_all(folder, without_top_folder(members) if has_one_folder else members)
            return self._built_in(inside(folder, below), name)

    def _from_repository(self, place: str, below: str, editable: bool) -> tuple[tuple[str, bytes], dict[str, Any]]:
        if editable or not place.startswith("git+"):
            raise Failure(f"Cannot install {place} in that way here. Get a copy of it, and install that folder.")
        start, slash, last = place.removeprefix("git+").rpartition("/")
        last, _, revision = last.partition("@")
        url = start + slash + last
        with scratch_folder(self._process, "pip-req-build-") as folder:
            self._git("clone", "--quiet", "--", url, folder)
            if revision:
                self._git("-C", folder, "checkout", "--quiet", revision, "--")
            found = {"commit_id": self._git("-C", folder, "rev-parse", "HEAD").strip(), "vcs": "git"}
            return self._built_in(inside(folder, below), url), {"url": url, "vcs_info": found}

    def _git(self, *arguments: str) -> str:
        output = Collector(self._process.call)
        status = self._process.run(["git", *arguments], fds={0: Preloaded(b""), 1: output})
        printed = decode(output.collect(self._process))
        if status:
            raise Failure(f"git {' '.join(arguments)} did not run successfully (exit code {status})")
        return printed


def _downloaded(process: Process, file: File, required: set[str]) -> bytes:
    """Checked before anything of it is unpacked or run."""
    archive = file.origin.download(process, file.url)
    process.reserve(len(archive))
    if weak := [each for each in required if each.partition(":")[0] not in _STRONG_HASHES]:
        raise Failure(f"Allowed hash algorithms for --hash are {', '.join(_STRONG_HASHES)}, not {weak[0][:20]!r}.")
    for expected in filter(None, (required, {file.digest} - {""})):
        algorithms = sorted({each.partition(":")[0] for each in expected})
        actual = [f"{name}:{hashlib.new(name, archive).hexdigest()}" for name in algorithms]
        if {each.lower() for each in expected}.isdisjoint(actual):
            listed = "\n        Expected     or ".join(each.replace(":", " ") for each in sorted(expected))
            raise Failure(
                "THESE PACKAGES DO NOT MATCH THE HASHES FROM THE REQUIREMENTS FILE. If you have updated the package "
                "versions, please update the hashes. Otherwise, examine the package contents carefully; someone may "
                f"have tampered with them.\n    {file.name}:\n        Expected {listed}\n"
                f"             Got        {actual[0].partition(':')[2]}"
            )
    return archive
