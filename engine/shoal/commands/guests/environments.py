"""Which Python environment a process is in. The guest and the installers both go by this."""

from __future__ import annotations

from typing import NamedTuple

from shoal.kernel import Process, host_venvs
from shoal.kernel.programs import is_stock
from shoal.text.codec import decode
from shoal.text.paths import inside, normal, parent_of

VERSION = "3.14.0"
LIBRARY = "lib/python3.14"
SYSTEM_PYTHON = "/usr/bin/python3"
SYSTEM_SITE = f"/usr/{LIBRARY}/site-packages"
SITES_VARIABLE = "_SHOAL_SITES"  # read by _shoal/sites.py
_LONGEST_SETTINGS = 1 << 16


class Scheme(NamedTuple):
    """Where packages are installed."""

    prefix: str
    site: str
    scripts: str

    @classmethod
    def under(cls, prefix: str) -> Scheme:
        return cls(prefix, inside(prefix, f"{LIBRARY}/site-packages"), inside(prefix, "bin"))


LOCAL = Scheme.under("/usr/local")


class Environment(NamedTuple):
    """`venv` is `None` for the system's Python. `user` is `None` if the user's site is not looked in."""

    python: str
    venv: Scheme | None
    user: Scheme | None
    sees_system: bool

    @property
    def sites(self) -> list[str]:
        """In the order of `sys.path`."""
        own = [scheme.site for scheme in (self.venv, self.user) if scheme]
        return [*own, LOCAL.site, SYSTEM_SITE] if self.sees_system else own


def environment_of(process: Process, python: str = SYSTEM_PYTHON) -> Environment:
    """`python` is an absolute path, whose links have not been followed."""
    venv, sees_system = None, True
    prefix = parent_of(parent_of(python))
    if prefix != "/usr" and (settings := _settings(process, inside(prefix, "pyvenv.cfg"))) is not None:
        venv = _scheme_of_venv(process, prefix)
        sees_system = settings.get("include-system-site-packages", "true").lower() == "true"
    env = process.env
    base = env.get("PYTHONUSERBASE") or inside(env.get("HOME") or _home(process), ".local")
    user = Scheme.under(absolute(process, base)) if sees_system and not env.get("PYTHONNOUSERSITE") else None
    return Environment(python, venv, user, sees_system)


def find_python(process: Process, name: str) -> str | None:
    """The absolute path of the interpreter that a name or a path stands for."""
    path = host_venvs.program_path(process, name) if "/" in name else process.which(name)
    return path and absolute(process, path)


def absolute(process: Process, path: str) -> str:
    return normal("/" if path.startswith("/") else process.cwd, path)


def tell_python(process: Process, *, always: bool = False) -> bool:
    """Tell a guest that is about to start where its packages are. Returns whether it sees the system's."""
    if not always and _is_plain(process):
        return True
    try:
        python = find_python(process, process.argv[0]) or SYSTEM_PYTHON
        python = SYSTEM_PYTHON if parent_of(python) in ("/usr/bin", "/bin") else python
        environment = environment_of(process, python)
    except FileNotFoundError:
        return True  # a relative path, from a working folder that has been removed
    user, venv = environment.user, environment.venv
    has_user_site = user and process.call.may_use(user.site, "read") and process.fs.is_dir(user.site)
    if python == SYSTEM_PYTHON and process.kernel.filesystem.stock and not (has_user_site or always):
        return True
    fields = [python, *(venv[:2] if venv else ("", "")), "1" if environment.sees_system else ""]
    fields += _mount_of(process, venv) if venv else ("", "")
    if not any("\x1f" in field for field in fields):
        process.env = {**process.env, SITES_VARIABLE: "\x1f".join(fields)}
    return environment.sees_system


def _is_plain(process: Process) -> bool:
    """Whether this is plainly the system's Python with no other packages, as in most runs."""
    name, env = process.argv[0], process.env
    if "/" in name or "PYTHONUSERBASE" in env or not is_stock(process, name, env.get("PATH")):
        return False
    local = f"{env.get('HOME', '.')}/.local"
    return local[0] == "/" and process.call.may_use(local, "read") and not process.fs.exists(local)


def _mount_of(process: Process, venv: Scheme) -> tuple[str, str]:
    """For one that the host made, whose own files hold the host's path already."""
    view = process.kernel.filesystem.mounts.view_of(venv.prefix)
    inode = process.fs.probe(inside(venv.prefix, "pyvenv.cfg"))
    return (view.host.root, view.host.target) if view and inode and inode.host else ("", "")


def _home(process: Process) -> str:
    user = process.kernel.accounts.find_user(process.kernel.accounts.user_name(process.user.uid))
    return user.home if user else "/"


def _settings(process: Process, path: str) -> dict[str, str] | None:
    inode = process.fs.probe(path)
    if inode is None or not inode.is_file:
        return None
    try:
        with process.fs.open(path) as file:
            lines = decode(file.read_exactly(_LONGEST_SETTINGS)).splitlines()
    except OSError:
        return None
    return {name.strip().lower(): value.strip() for name, _, value in (line.partition("=") for line in lines)}


def _scheme_of_venv(process: Process, prefix: str) -> Scheme:
    """One that another version of Python made has its packages under that version's name."""
    scheme, library = Scheme.under(prefix), inside(prefix, "lib")
    if not process.fs.is_dir(scheme.site) and process.fs.access(library, 4) and process.fs.is_dir(library):
        for name in process.fs.listdir(library):
            if name.startswith("python3") and process.fs.is_dir(site := f"{library}/{name}/site-packages"):
                return scheme._replace(site=site)
    return scheme
