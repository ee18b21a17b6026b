"""Setting a new session up from its snapshot, mounts, files and environment."""

from __future__ import annotations

import errno
import os
import posixpath
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING

from shoal.calls.files import as_bytes
from shoal.calls.request import checked_env
from shoal.calls.sandbox import Sandbox
from shoal.errors import ShoalError
from shoal.kernel import Process
from shoal.kernel.access import check_text
from shoal.kernel.content import Fetched
from shoal.kernel.credentials import Credentials, Owner
from shoal.kernel.limits import DiskFull, explain
from shoal.kernel.process import host_process
from shoal.kernel.system import FOLDERS, PATH, ROOT_HOME, WORKSPACE
from shoal.state.snapshot import Snapshot, content_of
from shoal.state.value import NOWHERE
from shoal.text.paths import normal, within

if TYPE_CHECKING:
    from shoal.kernel.mounts import Mount

Seed = str | bytes | Callable[[], str | bytes]


def seed(
    sandbox: Sandbox,
    files: Mapping[str, Seed] | None,
    env: Mapping[str, str] | None,
    cwd: str | os.PathLike[str] | None,
    mounts: Iterable[Mount],
    snapshot: Snapshot | None,
    name: str | None,
) -> None:
    if not isinstance(files, Mapping | None):
        raise TypeError(f"files must map paths to contents, and is a {type(files).__name__}")
    earlier = sandbox.context.user if snapshot is None else content_of(snapshot).context.user
    user, login = (earlier, {}) if name is None else _log_in(sandbox, name, snapshot)
    if mounts:
        _mount(sandbox, list(mounts), user.owner)
        sandbox.context = sandbox.context._replace(folder=NOWHERE)  # a mount may cover it
    if snapshot is not None:
        sandbox.become(content_of(snapshot))
        sandbox.context = content_of(snapshot).context._replace(folder=sandbox.context.folder)
    context = sandbox.context
    if user.uid != earlier.uid:
        context = context._replace(shell=context.shell.with_exported(login))
    context = context._replace(user=user)
    if env:
        context = context._replace(shell=context.shell.with_exported(checked_env(env)))
    process = host_process(sandbox.kernel, context.folder, user)
    try:
        if snapshot is None and user.uid != earlier.uid and WORKSPACE not in sandbox.kernel.mount_points:
            process.fs.chown(WORKSPACE, *user.owner)
        for target in sandbox.kernel.mount_points:
            _make_reachable(process, target)
        if cwd is not None:
            root = normal(context.cwd, check_text("cwd", os.fspath(cwd)))
            _make_reachable(process, root)
            process.fs.makedirs(root)
            process.fs.chdir(root)
            context = context._replace(root=root, cwd=process.cwd, folder=process.folder)
        _write_files(process, context.cwd, files or {})
    except DiskFull as full:
        raise ShoalError(explain(full.limit, getattr(sandbox.kernel.ceilings, full.limit))) from None
    except OSError as problem:
        raise ValueError(f"cannot make {problem.filename} in the session: {problem.strerror}") from None
    sandbox.context, sandbox.origin = context, sandbox.kernel.filesystem.state()
    sandbox.write_back()


def _make_reachable(process: Process, path: str) -> None:
    """The host is putting something at this path for the session's user, who could not enter /root as it comes."""
    if within(path, ROOT_HOME) and process.user.uid:
        home = process.fs.probe(ROOT_HOME, follow=False)
        if home is not None and home.host is None and (home.mode & 0o7777, home.owner) == FOLDERS[ROOT_HOME]:
            process.fs.chown(ROOT_HOME, *process.user.owner)


def _log_in(sandbox: Sandbox, name: str, snapshot: Snapshot | None) -> tuple[Credentials, dict[str, str]]:
    from shoal.kernel.accounts import read_accounts

    if not isinstance(name, str):
        raise TypeError(f"user must be a name, not {name!r}")
    filesystem = sandbox.kernel.filesystem
    accounts = read_accounts(filesystem if snapshot is None else filesystem.at(sandbox.files_of(content_of(snapshot))))
    if (user := accounts.find_user(name)) is None:
        names = ", ".join(each.name for each in accounts.users[:20])
        raise ValueError(f"user: the session has no account {name!r:.60}; it has {names}")
    path = {"PATH": f"{PATH}:{user.home}/.local/bin" if user.uid else PATH} if snapshot is None else {}
    return accounts.credentials(user), {"HOME": user.home, "USER": user.name, **path}


def _mount(sandbox: Sandbox, mounts: list[Mount], owner: Owner) -> None:
    from shoal.calls.host_writer import HostWriter
    from shoal.kernel.host_files import HostFolder
    from shoal.kernel.mounts import Mount
    from shoal.state.views import mounted
    from shoal.state.writeback.writer import recover

    if not all(isinstance(mount, Mount) for mount in mounts):
        raise TypeError("mounts must be a list of Mount")
    if len({mount.target for mount in mounts}) < len(mounts):
        raise ValueError("two mounts have the same target")
    hosts = [HostFolder(mount, owner) for mount in sorted(mounts, key=lambda mount: mount.target)]
    for host in hosts:
        if host.mode != "ro":
            recover(host)
    filesystem = sandbox.kernel.filesystem
    try:
        filesystem.replace(mounted(filesystem, hosts))
    except OSError as problem:
        raise ValueError(str(problem)) from None
    sandbox.writer = HostWriter(sandbox.kernel)


def _write_files(process: Process, cwd: str, files: Mapping[str, Seed]) -> None:
    view, filesystem, made = process.fs, process.kernel.filesystem, set()
    for name, value in files.items():
        path = posixpath.join(cwd, check_text("files", os.fspath(name)))
        if (folder := posixpath.dirname(path)) not in made:
            _make_reachable(process, normal("/", folder))
            view.makedirs(folder)
            made.add(folder)
        if callable(value):
            filesystem.pins.unfetched += 1
            with view.open(path, "w") as stream:
                filesystem.rewrite(stream.stat(), Fetched(_fetcher(path, value), None))
        else:
            view.write_bytes(path, as_bytes(f"files[{name!r}]", value))


def _fetcher(path: str, function: Callable[[], str | bytes]) -> Callable[[], bytes]:
    def fetch() -> bytes:
        try:
            return as_bytes("its function's result", function())
        except Exception as problem:
            raise OSError(errno.EIO, f"{os.strerror(errno.EIO)} ({type(problem).__name__}: {problem})", path) from None

    return fetch
