"""Gives `int` a type of its own, as it has on Linux. Here it is as wide as `long`, so ctypes made the two one."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def patch(ctypes: "Any") -> None:
    for name, code in (("int", "i"), ("uint", "I")):
        kind = type(f"c_{name}", (ctypes._SimpleCData,), {"_type_": code, "__module__": "ctypes"})
        vars(ctypes).update({f"c_{name}": kind, f"c_{name}32": kind})
