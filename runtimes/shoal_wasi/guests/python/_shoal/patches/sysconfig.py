"""Gives sysconfig the user's scheme, which it leaves out on WASI."""

from ..sites import user_base

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def patch(sysconfig: "Any") -> None:
    library = "{userbase}/lib/python{py_version_short}"
    sysconfig._INSTALL_SCHEMES["posix_user"] = {
        **dict.fromkeys(("stdlib", "platstdlib"), library),
        **dict.fromkeys(("purelib", "platlib"), f"{library}/site-packages"),
        "include": "{userbase}/include/python{py_version_short}",
        "scripts": "{userbase}/bin",
        "data": "{userbase}",
    }
    real = sysconfig.get_config_vars

    def get_config_vars(*names: str) -> "Any":
        real()["userbase"] = user_base()  # the warm image may hold the others
        return real(*names)

    sysconfig.get_config_vars = get_config_vars
