"""The figures that a cell shows. As in a notebook, pyplot's are shown and closed by `show`, and when the cell ends."""

import io
import sys

from .cell_host import ask

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_importlib: "Any" = sys.modules["_frozen_importlib"]


def install() -> None:
    inner = _importlib._find_and_load

    def find_and_load(name: str, import_: object) -> object:
        module = inner(name, import_)
        if name == "matplotlib.pyplot":
            module.show = show
        return module

    # Tracebacks and warnings leave out importlib's frames, which they know by this name.
    find_and_load.__code__ = find_and_load.__code__.replace(co_filename=inner.__code__.co_filename)
    _importlib._find_and_load = find_and_load


def _send(figure: "Any") -> None:
    figure.savefig(data := io.BytesIO(), format="png", bbox_inches="tight")
    ask("image", data.getvalue())


def show(*, block: bool | None = None) -> None:
    """Send each open figure to the caller, and close it."""
    if hasattr(pyplot := sys.modules.get("matplotlib.pyplot"), "get_fignums"):
        _show_all(pyplot)


def _show_all(pyplot: "Any") -> None:
    try:
        for number in pyplot.get_fignums():
            _send(pyplot.figure(number))
    finally:
        pyplot.close("all")


def show_value(value: "Any") -> None:
    """A cell's last value, if that is a picture which `show` would not send."""
    if getattr(sys.modules.get("matplotlib.figure"), "Figure", None) in type(value).__mro__:
        pyplot = sys.modules.get("matplotlib.pyplot")
        if not (pyplot and pyplot.fignum_exists(getattr(value.canvas.manager, "num", None))):
            _send(value)
    elif hasattr(type(value), "_repr_png_") and isinstance(data := value._repr_png_(), bytes):
        ask("image", data)
