"""Carrying a state into bytes, or into another session."""

from __future__ import annotations

from shoal.errors import ShoalError, SnapshotError
from shoal.kernel.filesystem import FileSystem, State
from shoal.kernel.limits import Ceilings
from shoal.kernel.system import USR, with_system
from shoal.state.across import placed, restored, saved_entries
from shoal.state.archive import Archive, pack, unpack
from shoal.state.differences import differences
from shoal.state.entries import entries_of, lay
from shoal.state.value import SessionState


def archived(content: SessionState | Archive, *, whole: bool = False) -> Archive:
    """What differs from a new session. Only with `whole` does that take in the unchanged files of mounts."""
    if isinstance(content, Archive):
        return content
    now = content.filesystem()
    entries = entries_of(differences(now.at(content.blank), now)) if whole else saved_entries(now, content.blank)
    return Archive(content.context, entries)


def saved(content: SessionState | Archive) -> bytes:
    if isinstance(content, Archive):
        return pack(content, FileSystem(State({}), Ceilings.lifted()), Ceilings.lifted())
    data = pack(archived(content), content.filesystem(), content.ceilings)
    try:  # only opening it shows for certain that it will open
        lay(FileSystem(content.blank, content.ceilings), unpack(data, content.ceilings).entries)
    except ShoalError as problem:
        raise SnapshotError(f"not saved, since it would not load under the same limits: {problem}") from None
    return data


def files_for(session: SessionState, content: SessionState | Archive, *, mounting: bool, comparing: bool) -> State:
    """A snapshot's files as a session would hold them: under its /usr, and over the folders that it is `mounting`."""
    mine, here = session.files.mounts, session.filesystem()
    if isinstance(content, SessionState):
        files = content.files
        fits = files.mounts.family is mine.family or not (mounting or comparing)
        if fits and content.blank is not session.blank:
            fits = files.stock
            files = with_system(files, here.at(session.blank).get(USR))
        if fits:
            return restored(here.at(files)) if mounting and not comparing and files.mounts is not mine else files
    return placed(here.at(session.blank), mine, archived(content, whole=not mine.views).entries)
