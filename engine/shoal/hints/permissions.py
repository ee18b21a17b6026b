"""Hints for the refusals that come of who the user is, and that root would not meet."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from shoal.hints.evidence import Hint, Scene
from shoal.hints.spelling import COMMAND_POSITION, places
from shoal.kernel.access import allows_path
from shoal.kernel.inodes import Inode
from shoal.text.paths import normal

_REFUSAL = re.compile(r"permission denied|operation not permitted", re.IGNORECASE)
_ONLY_ROOT = re.compile(r"(\w++): (?:Permission denied\.|may not be used by non-root users|changing ownership of )")
_PATHS = re.compile(r"""['‘"]([^'‘’"]++)['’"]| ([^\s:'‘"]++): (?:Permission denied|Operation not permitted)""")


def permission_hints(scene: Scene) -> Iterator[Hint]:
    """They give no fix, since nothing should become root on a guess."""
    if scene.process.user.privileged:
        return
    if scene.evidence.kernel.policy.sudo:
        advice = "Use sudo. It does not reach a redirection, so write `... | sudo tee FILE`."
    else:
        advice = "There is no root here, unless the host sets Policy(sudo=True) or user='root'."
    for line in dict.fromkeys(scene.stderr.split("\n")):
        refused = _REFUSAL.search(line)
        if (command := _ONLY_ROOT.match(line)) and (refused or "non-root" in line):
            yield Hint("permission-denied", f"Only root can do this with {command[1]}. {advice}")
        elif refused and (found := _PATHS.findall(line)) and (obstacle := _obstacle(scene, "".join(found[-1]))):
            path, inode = obstacle
            owner, mode = scene.evidence.kernel.accounts.user_name(inode.owner[0]), f"{inode.mode & 0o7777:03o}"
            if not scene.process.user.acts_for(inode.owner[0]):
                yield Hint("permission-denied", f"{path} belongs to {owner}, and has mode {mode}. {advice}")
            else:
                yield Hint("permission-denied", f"{path} is yours, but has mode {mode}. Change that with chmod.")


def _obstacle(scene: Scene, given: str) -> tuple[str, Inode] | None:
    """The file, or the nearest folder above it that can be seen, if its mode keeps the user from anything."""
    path, user = normal(scene.evidence.cwd, given[:1024]), scene.process.user
    if any(subject == path for code, subject in scene.evidence.notes if code in ("denied-read", "denied-write")):
        return None
    if not allows_path(scene.evidence.kernel.policy, path, "read"):
        return None
    if (inode := scene.files.probe(path)) is not None:
        if inode.is_file and any(places(scene.script, given, COMMAND_POSITION)) and not inode.mode & 0o111:
            return None  # root could not run it either
        if not inode.permits(user, 7 if inode.is_dir else 6) or not user.acts_for(inode.owner[0]):
            return path, inode
    while path != "/":
        scene.tick()
        if (inode := scene.files.probe(path := posixpath.dirname(path))) is not None:
            return None if inode.permits(user, 3) else (path, inode)
    return None
