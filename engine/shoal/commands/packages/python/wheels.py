"""A wheel as a value: read, checked, and rid of what cannot run here."""

from __future__ import annotations

from typing import NamedTuple

from packaging.utils import canonicalize_name, parse_wheel_filename

from shoal.commands.guests.packs import FETCHED
from shoal.commands.kit import Failure
from shoal.commands.packages.python import native
from shoal.commands.packages.python.metadata import Metadata
from shoal.commands.packages.python.tags import Fit, fit_of
from shoal.commands.packages.unpacking import Member, Members, unpack
from shoal.kernel import Process

_LONGEST_NAME = 255


class NeedsNative(Failure):
    """The message is the reason, as it follows "needs native code: "."""


class Wheel(NamedTuple):
    """`info` is its .dist-info folder. `dropped` counts the native files that were left out."""

    metadata: Metadata
    info: str
    members: Members
    dropped: int = 0


def fit_of_file(file_name: str) -> Fit | None:
    """Raises `ValueError` if it is not the name of a wheel."""
    if len(file_name) > _LONGEST_NAME:
        raise ValueError("the name is too long")
    return fit_of(parse_wheel_filename(file_name)[3])


def read_wheel(process: Process, file_name: str, archive: bytes) -> Wheel:
    try:
        fit = fit_of_file(file_name)
    except ValueError:
        raise Failure(f"{file_name} is not a valid wheel filename.") from None
    if fit is None:
        raise Failure(f"{file_name} is not a supported wheel on this platform.")
    name = canonicalize_name(file_name.partition("-")[0])
    members = unpack(process, file_name, archive)
    infos = [path.partition("/")[0] for path in members if path.partition("/")[2] == "METADATA"]
    infos = [info for info in infos if info.endswith(".dist-info")]
    if len(infos) != 1 or f"{infos[0]}/WHEEL" not in members:
        raise Failure(
            f"Wheel '{name}' located at {file_name} is invalid: it needs one .dist-info, with WHEEL and METADATA."
        )
    metadata = Metadata(process, members[f"{infos[0]}/METADATA"].data, file_name)
    if metadata.key != name or not canonicalize_name(infos[0]).startswith(f"{name}-"):
        raise Failure(f"{file_name} has inconsistent name: expected {name!r}, but metadata has {metadata.name!r}")
    if not fit.foreign:
        return Wheel(metadata, infos[0], members)
    dropped = native.native_files(members)
    if needed := native.needed_file(process, members, dropped):
        raise NeedsNative(f"it cannot do without {needed}, which is compiled for another kind of machine")
    gone = set(dropped)
    return Wheel(metadata, infos[0], {path: members[path] for path in members if path not in gone}, len(gone))


def with_marks(process: Process, wheel: Wheel) -> Wheel:
    """For a wheel from a source that the host configured, so that its extensions load without `Policy.wasm`."""
    mark = process.kernel.services.guests.mark_fetched
    found = {path: each.data for path, each in wheel.members.items() if ".so" in path and each.data[:4] == b"\0asm"}
    marks = {path + FETCHED: Member(mark(process, data)) for path, data in found.items()}
    return wheel._replace(members={**wheel.members, **marks})
