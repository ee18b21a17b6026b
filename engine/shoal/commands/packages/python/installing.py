"""Writes a wheel's files into a scheme, and takes a distribution's out of one."""

from __future__ import annotations

import csv
import io
import posixpath
import re
from base64 import urlsafe_b64encode
from collections.abc import Iterator, Mapping
from hashlib import sha256

from shoal.commands.guests.environments import Scheme
from shoal.commands.kit import Failure, base_name, decode, encode, inside, parent_of
from shoal.commands.packages.python.installed import Distribution
from shoal.commands.packages.python.wheels import Wheel
from shoal.commands.packages.transaction import Transaction
from shoal.commands.packages.unpacking import Member
from shoal.kernel import Process
from shoal.text.paths import within

_ENTRY_POINT = re.compile(r"([\w.]++)\s*+:\s*+([\w.]++)\s*+(?:\[.*)?")
_OWN_NOTES = ("RECORD", "RECORD.jws", "RECORD.p7s", "INSTALLER", "REQUESTED", "direct_url.json")
_LONGEST_SHEBANG = 127


def install(
    process: Process, change: Transaction, wheel: Wheel, scheme: Scheme, python: str, notes: Mapping[str, str]
) -> list[str]:
    """`notes` are more files for its .dist-info. Returns the names of its scripts."""
    files = layout(process, wheel, scheme, python)
    files |= {f"{scheme.site}/{wheel.info}/{name}": Member(encode(text)) for name, text in notes.items()}
    record = io.StringIO()
    rows, site = csv.writer(record), inside(scheme.site, "")
    for path, member in sorted(files.items()):
        change.write(path, member.data, executable=member.executable)
        digest = urlsafe_b64encode(sha256(member.data).digest()).decode().rstrip("=")
        relative = path[len(site) :] if path.startswith(site) else posixpath.relpath(path, site)
        rows.writerow([relative, f"sha256={digest}", len(member.data)])
    rows.writerow([f"{wheel.info}/RECORD", "", ""])
    change.write(f"{site}{wheel.info}/RECORD", encode(record.getvalue()))
    return [base_name(path) for path in files if parent_of(path) == scheme.scripts]


def layout(process: Process, wheel: Wheel, scheme: Scheme, python: str) -> dict[str, Member]:
    """Its files and its scripts, by where they go."""
    places = {
        **dict.fromkeys(("purelib", "platlib"), scheme.site),
        "scripts": scheme.scripts,
        "data": scheme.prefix,
        "headers": inside(scheme.prefix, f"include/site/python3.14/{wheel.metadata.name}"),
    }
    skipped = {f"{wheel.info}/{name}" for name in _OWN_NOTES}
    files = {}
    for path, member in wheel.members.items():
        process.tick()
        top, _, rest = path.partition("/")
        if top.endswith(".data") and rest:
            kind, _, rest = rest.partition("/")
            if kind not in places or not rest:
                raise Failure(f"Unknown scheme key used in {wheel.metadata.name}: {kind} (for file {path})")
            files[inside(places[kind], rest)] = _script(member.data, python) if kind == "scripts" else member
        elif path not in skipped:
            files[inside(scheme.site, path)] = member
    for name, code in _entry_points(process, wheel):
        files[inside(scheme.scripts, name)] = Member(_launcher(python) + encode(code), True)
    return files


def _script(data: bytes, python: str) -> Member:
    return Member(_launcher(python) + data.partition(b"\n")[2] if data.startswith(b"#!python") else data, True)


def _launcher(python: str) -> bytes:
    """If a `#!` line cannot hold the path, the shell starts Python, in lines that Python reads as a string."""
    if python.split() == [python] and len(encode(python)) < _LONGEST_SHEBANG:
        return encode(f"#!{python}\n")
    escaped = "".join(chr(byte) if chr(byte).isalnum() and byte < 128 else f"\\{byte:03o}" for byte in encode(python))
    return encode(f"#!/bin/sh\n'''exec' $'{escaped}' \"$0\" \"$@\"\n' '''\n".replace("\\057", "/"))


def _entry_points(process: Process, wheel: Wheel) -> Iterator[tuple[str, str]]:
    """Each script's name and code."""
    section = ""
    data = wheel.members.get(f"{wheel.info}/entry_points.txt", Member(b"")).data
    process.afford(64 * len(data))
    for line in map(str.strip, decode(data).splitlines()):
        process.tick()
        if line.startswith("["):
            section = line.strip("[] ")
        elif section in ("console_scripts", "gui_scripts") and line and not line.startswith(("#", ";")):
            name, _, value = (part.strip() for part in line.partition("="))
            found = _ENTRY_POINT.fullmatch(value)
            if found is None or "/" in name or "\0" in name or not name.strip("."):
                raise Failure(f"Invalid script entry point in {wheel.metadata.name}: {line[:200]}")
            module, function = found.groups()
            imports = f"import sys\nfrom {module} import {function.partition('.')[0]}\n"
            yield name, f"{imports}if __name__ == '__main__':\n    sys.exit({function}())\n"


def removable_files(process: Process, distribution: Distribution, scheme: Scheme) -> list[str]:
    """Whatever its RECORD says, nothing outside the scheme is its own."""
    paths = distribution.files(process)
    if paths is None:
        name = f"{distribution.metadata.name} {distribution.metadata.version}"
        raise Failure(f"Cannot uninstall {name}: no RECORD file was found, so its files are not known.")
    present = ((path, process.fs.probe(path, False)) for path in paths if within(path, scheme.prefix))
    return [path for path, inode in present if inode and not inode.is_dir]


def uninstall(process: Process, change: Transaction, distribution: Distribution, scheme: Scheme) -> None:
    paths = removable_files(process, distribution, scheme)
    for path in paths:
        change.remove(path)
    change.remove(inside(distribution.site, distribution.info))
    sources = {path.removesuffix(".py") for path in paths if path.endswith(".py")}
    for folder in sorted({parent_of(path) for path in paths}, reverse=True):
        if process.fs.is_dir(cache := f"{folder}/__pycache__"):
            for name in process.fs.listdir(cache):
                if f"{folder}/{name.partition('.')[0]}" in sources:
                    change.remove(f"{cache}/{name}")
            change.prune(cache, scheme.site)
        change.prune(folder, scheme.site)
