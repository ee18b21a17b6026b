"""A session's state as one value. A snapshot wraps it, a fork shares it, and a restore assigns it."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from shoal.kernel.credentials import DEFAULT_USER, Credentials
from shoal.kernel.filesystem import FileSystem, Pins, State
from shoal.kernel.inodes import Node
from shoal.kernel.limits import Ceilings
from shoal.kernel.machine import Interpreter
from shoal.kernel.system import WORKSPACE
from shoal.shell import ShellState

if TYPE_CHECKING:
    from shoal.state.changes import Changes
    from shoal.state.selection import Selection

NOWHERE = Node()


class Context(NamedTuple):
    """What one call leaves for the next, besides the files.

    `root` is the first cwd, to which patches are relative. `folder` is the cwd itself, which outlasts a rename.
    """

    shell: ShellState
    cwd: str = WORKSPACE
    root: str = WORKSPACE
    umask: int = 0o022
    folder: Node = NOWHERE
    user: Credentials = DEFAULT_USER
    python: Interpreter | None = None  # it is never saved


class SessionState(NamedTuple):
    """The mounts are among the `files`, and `blank` is the runtime's new session, from which those have grown."""

    files: State
    context: Context
    blank: State
    ceilings: Ceilings
    pins: Pins

    def filesystem(self) -> FileSystem:
        return FileSystem(self.files, self.ceilings, self.pins)

    def changes_since(self, earlier: State, selection: Selection | None = None) -> Changes:
        from shoal.state.across import between  # a call that compares nothing starts sooner without these
        from shoal.state.changes import Changes

        now = self.filesystem()
        return Changes(now, between(now.at(earlier), now), self.context.root, selection, owners=True)
