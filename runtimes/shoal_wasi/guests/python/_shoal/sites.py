"""Where a run finds packages: its virtual environment, the user's site and /usr/local.

CPython works this out before any code of ours runs, and the warm image has no later start. So it is done again here,
with `site`'s own functions, when the host says in `VARIABLE` that there is more than the system's packages.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

VARIABLE = "_SHOAL_SITES"
_SYSTEM_SITE = f"{os.path.dirname(os.__file__)}/site-packages"


def variable(name: str) -> str | None:
    """For what every run asks: `os.environ.get` raises and catches two errors for a name that is not set."""
    value = sys.modules["posix"].environ.get(name.encode())
    return None if value is None else str(value, "utf-8", "surrogateescape")


def user_base() -> str:
    """CPython has none on WASI."""
    if base := variable("PYTHONUSERBASE"):
        return base
    home = variable("HOME")
    return home.rstrip("/") + "/.local" if home else os.path.expanduser("~/.local")


class _AsScript:
    """`python -m site` would run the frozen module afresh, and so without `user_base`."""

    def __init__(self, loader: object) -> None:
        self._loader = loader

    def get_code(self, name: str) -> object:
        return compile("__import__('site')._script()", "<frozen site>", "exec")

    def __getattr__(self, name: str) -> object:
        return getattr(self._loader, name)


def install() -> None:
    site: Any = sys.modules.get("site")
    if site is not None:
        site._getuserbase = user_base
        site.ENABLE_USER_SITE = not sys.flags.no_user_site
        site.__spec__.loader = _AsScript(site.__spec__.loader)


def enter() -> bool:
    """Whether `sys.path` was made anew."""
    site: Any = sys.modules.get("site")
    if site is not None:
        site.USER_BASE = user_base()
        site.USER_SITE = site.USER_BASE + _SYSTEM_SITE.removeprefix("/usr")
    if variable(VARIABLE) is None:
        return False
    sys.executable, prefix, packages, sees_system, host_folder, mounted_at = os.environ.pop(VARIABLE).split("\x1f")
    if prefix:
        sys.prefix = sys.exec_prefix = prefix
    if site is None:
        return False
    sys.path[:] = [entry for entry in sys.path if entry != _SYSTEM_SITE]
    shared = ["/usr/local", "/usr"] if os.path.isdir(site.getsitepackages(["/usr/local"])[0]) else ["/usr"]
    site.PREFIXES = [*filter(None, [prefix]), *(shared if sees_system else ())]
    site.ENABLE_USER_SITE = site.ENABLE_USER_SITE and bool(sees_system)
    known = set(sys.path)
    if host_folder:
        _add_the_hosts(site, packages, known, host_folder, mounted_at)
    elif prefix:
        site.addsitedir(packages, known)
    if sees_system:
        site.addusersitepackages(known)
        site.addsitepackages(known, shared)
    site.execsitecustomize()
    if site.ENABLE_USER_SITE:
        site.execusercustomize()
    return True


def _add_the_hosts(site: "Any", packages: str, known: set[str], host_folder: str, mounted_at: str) -> None:
    """An editable install that the host made names the project by the host's path."""

    def mounted(path: str) -> str:
        return mounted_at + path[len(host_folder) :] if f"{path}/".startswith(f"{host_folder}/") else path

    make_path, site.makepath = site.makepath, lambda *parts: make_path(*parts[:-1], mounted(parts[-1]))
    try:
        site.addsitedir(packages, known)
    finally:
        site.makepath = make_path
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):  # setuptools' finders
            for package, path in getattr(module, "MAPPING", {}).items():
                module.MAPPING[package] = mounted(path)
            for paths in getattr(module, "NAMESPACES", {}).values():
                paths[:] = map(mounted, paths)
