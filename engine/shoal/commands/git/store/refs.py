"""Refs, loose and packed, and their logs."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from shoal.commands.git.errors import Fatal
from shoal.commands.git.invocation import Git
from shoal.commands.git.names import folders_above, in_order, is_ref_name
from shoal.commands.git.store.objects import ZERO, Person, is_id

HEADS, TAGS, REMOTES = "refs/heads/", "refs/tags/", "refs/remotes/"
_SEARCHED = ("{}", "refs/{}", "refs/tags/{}", "refs/heads/{}", "refs/remotes/{}", "refs/remotes/{}/HEAD")
_PER_WORKTREE = ("refs/bisect/", "refs/worktree/", "refs/rewritten/")
_LOG_LINE = re.compile(r"([0-9a-f]{40}) ([0-9a-f]{40}) ([^\t]*+)\t?(.*)")
_PACKED_HEADER = "# pack-refs with: peeled fully-peeled sorted \n"
_is_special = re.compile(r"[A-Z_]+").fullmatch


class LogEntry(NamedTuple):
    old: str
    new: str
    who: Person
    message: str

    def __str__(self) -> str:
        return f"{self.old} {self.new} {self.who}" + (f"\t{self.message}\n" if self.message else "\n")


def is_full_name(name: str) -> bool:
    """Nothing else is ever read or written as a ref, so a name cannot reach another file."""
    return is_ref_name(name) if name.startswith("refs/") else bool(_is_special(name))


def expansions(name: str) -> list[str]:
    """The full names that a short one may stand for, the likeliest first."""
    return [form.format(name) for form in _SEARCHED]


def plain_name(name: str) -> str:
    """Without the usual prefix, whether or not that makes it ambiguous."""
    return next((name[len(prefix) :] for prefix in (HEADS, TAGS, REMOTES) if name.startswith(prefix)), name)


class Refs:
    """`who` says whom to name in a log, and `logs` is core.logAllRefUpdates."""

    def __init__(self, git: Git, gitdir: str, common: str, who: Callable[[], Person], logs: str) -> None:
        self._git, self._gitdir, self._common, self._who, self._logs = git, gitdir, common, who, logs

    def _folder(self, name: str) -> str:
        return self._common if name.startswith("refs/") and not name.startswith(_PER_WORKTREE) else self._gitdir

    def _log_path(self, name: str) -> str:
        return f"{self._folder(name)}/logs/{name}"

    @cached_property
    def _packed(self) -> dict[str, str]:
        text = self._git.text(f"{self._common}/packed-refs")
        self._git.process.reserve(5 * len(text))
        packed = {}
        for line in self._git.split(text):
            self._git.tick()
            if is_id(line[:40]) and line.startswith("refs/", 41) and is_ref_name(name := line[41:].rstrip()):
                packed[name] = line[:40]
            elif line[:1] not in "#^":
                raise Fatal(f"unexpected line in {self._common}/packed-refs: {line[:200]}")
        return packed

    def reload(self) -> None:
        vars(self).pop("_packed", None)

    def _raw(self, name: str) -> str:
        if not is_full_name(name):
            return ""
        loose = self._git.text(f"{self._folder(name)}/{name}").strip()
        return loose or (self._packed.get(name, "") if name.startswith("refs/") else "")

    def target(self, name: str) -> str | None:
        """What a symbolic ref names."""
        return raw[4:].strip() if (raw := self._raw(name)).startswith("ref:") else None

    def follow(self, name: str) -> tuple[str, str | None]:
        """The ref that a name leads to, and its value."""
        for _ in range(5):
            if not (raw := self._raw(name)).startswith("ref:"):
                return name, raw[:40] if is_id(raw[:40]) else None
            name = raw[4:].strip()
        return name, None

    def get(self, name: str) -> str | None:
        return self.follow(name)[1]

    def expand(self, name: str) -> list[str]:
        """The refs that a short name matches."""
        return [full for full in expansions(name) if self.get(full)]

    def shorten(self, name: str) -> str:
        for prefix in (REMOTES, HEADS, TAGS, "refs/"):
            if name.startswith(prefix) and not set(self.expand(name[len(prefix) :])) - {name}:
                return name[len(prefix) :]
        return name

    def all(self, prefix: str = "refs/") -> dict[str, str]:
        """In order. `prefix` ends in a slash."""
        found = {name: oid for name, oid in self._packed.items() if name.startswith(prefix)}
        for folder in {self._common, self._gitdir}:
            for name in (prefix + tail for tail in self._git.files_under(f"{folder}/{prefix[:-1]}")):
                if self._folder(name) == folder and (oid := self.get(name)):
                    found[name] = oid
        return {name: found[name] for name in in_order(found)}

    def check_room(self, name: str, ignoring: str = "") -> None:
        if not is_full_name(name):
            raise Fatal(f"refusing to update ref with bad name '{name}'")
        if not self._raw(name):
            for other in (*filter(self._raw, folders_above(name)), *self.all(name + "/")):
                if other != ignoring:
                    raise Fatal(f"cannot lock ref '{name}': '{other}' exists; cannot create '{name}'")

    def _write(self, name: str, text: str, expected: str | None = None) -> None:
        self.check_room(name)
        path = f"{self._folder(name)}/{name}"
        with self._git.locked(path, f"cannot lock ref '{name}': "):
            if expected is not None and (now := self.get(name) or ZERO) != expected:
                why = "reference already exists" if expected == ZERO else f"is at {now} but expected {expected}"
                raise Fatal(f"cannot lock ref '{name}': {why}")
            if (inode := self._git.fs.probe(path, False)) and not inode.is_file:
                self._git.delete(path)
            self._git.save(path, text + "\n")

    def set(self, name: str, oid: str, message: str = "", *, follow: bool = True, expected: str | None = None) -> None:
        final, old = self.follow(name)
        written = final if follow else name
        if old != oid or written != final or expected not in (None, old):
            self._write(written, oid, expected)
            self._record(written, old, oid, message)
        if name != written:
            self._record(name, old, oid, message)
        if name != "HEAD" and name.startswith(HEADS) and self.target("HEAD") == written:
            self._record("HEAD", old, oid, message)

    def point(self, name: str, target: str, message: str = "") -> None:
        old = self.get(name)
        self._write(name, f"ref: {target}")
        if message and (new := self.get(target)):
            self._record(name, old, new, message)

    def follow_rename(self, target: str, message: str) -> None:
        """Point HEAD at its branch's new name. git logs that as a removal and a creation."""
        if oid := self.get(target):
            self._record("HEAD", oid, ZERO, message)
        self.point("HEAD", target, message)

    def delete(self, name: str) -> None:
        if not is_full_name(name):
            raise Fatal(f"refusing to delete ref with bad name '{name}'")
        folder = self._folder(name)
        with self._git.locked(f"{folder}/{name}", f"cannot lock ref '{name}': "):
            if name in self._packed:
                self._unpack(name)
            for top in (folder, f"{folder}/logs"):
                if not self._git.fs.is_dir(f"{top}/{name}"):
                    self._git.delete(f"{top}/{name}")
                self._prune(top, name)

    def _prune(self, top: str, name: str) -> None:
        with suppress(OSError):
            for above in list(folders_above(name))[:-2]:
                self._git.fs.rmdir(f"{top}/{above}")

    def _unpack(self, name: str) -> None:
        path, kept, dropping = f"{self._common}/packed-refs", [], False
        with self._git.locked(path):
            for line in self._git.split(self._git.text(path)):
                dropping = dropping if line.startswith("^") else line[41:].rstrip() == name
                kept += [] if dropping else [line + "\n"]
            self._git.save(path, "".join(kept))
        self.reload()

    def rename(self, old: str, new: str, message: str, *, keep: bool = False) -> None:
        oid, log = self.get(old) or ZERO, self.log(old)
        self.check_room(new, "" if keep else old)
        in_the_way = new.startswith(old + "/") or old.startswith(new + "/")
        if in_the_way:
            self.delete(old)
        self._write(new, oid)
        if log:
            self.rewrite_log(new, log)
        self._record(new, oid, oid, message)
        if not keep and not in_the_way and old != new:
            self.delete(old)

    def pack(self, peel: Callable[[str], str | None], chosen: str = "refs/") -> None:
        plain = {name: oid for name, oid in self.all().items() if not name.startswith(_PER_WORKTREE)}
        moved = {name: oid for name, oid in plain.items() if name.startswith(chosen) and not self.target(name)}
        self.add_packed(moved, peel)
        for name in moved:
            self._git.delete(f"{self._common}/{name}")
            self._prune(self._common, name)

    def add_packed(self, refs: dict[str, str], peel: Callable[[str], str | None]) -> None:
        packed, lines = self._packed | refs, [_PACKED_HEADER]
        for name in in_order(packed):
            lines.append(f"{packed[name]} {name}\n")
            lines += [f"^{peeled}\n"] if (peeled := peel(packed[name])) not in (None, packed[name]) else []
        with self._git.locked(f"{self._common}/packed-refs"):
            self._git.save(f"{self._common}/packed-refs", "".join(lines))
        self.reload()

    # Logs

    def has_log(self, name: str) -> bool:
        return is_full_name(name) and bool((inode := self._git.fs.probe(self._log_path(name))) and inode.is_file)

    def logged(self) -> list[str]:
        names = [f"refs/{tail}" for tail in self._git.files_under(f"{self._common}/logs/refs")]
        return [name for name in ("HEAD", *in_order(names)) if self.has_log(name)]

    def log(self, name: str) -> list[LogEntry]:
        """The oldest first."""
        text = self._git.text(self._log_path(name)) if is_full_name(name) else ""
        self._git.process.reserve(6 * len(text))
        entries = []
        for line in self._git.split(text):
            self._git.tick()
            if found := _LOG_LINE.match(line):
                entries.append(LogEntry(found[1], found[2], Person.parse(found[3]), found[4]))
        return entries

    def rewrite_log(self, name: str, entries: list[LogEntry]) -> None:
        self._git.save(self._log_path(name), "".join(map(str, entries)))

    def _record(self, name: str, old: str | None, new: str, message: str) -> None:
        usual = name == "HEAD" or name.startswith((HEADS, REMOTES, "refs/notes/"))
        wanted = self._logs == "always" or (usual and self._logs == "true") or name == "refs/stash"
        if wanted or self.has_log(name):
            if self._git.fs.is_dir(path := self._log_path(name)):
                self._git.delete(path)
            entry = LogEntry(old or ZERO, new, self._who(), re.sub(r"[ \t\r\n]++", " ", message).strip(" "))
            self._git.append(path, str(entry))
