"""Chooses how processes start.

`forkserver`, the default on Linux, starts each from a fresh interpreter that imports the main module. A warm start is
as quick as a server would be, so here it spawns. A main module that cannot be imported again was written for `fork`.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _main_can_be_imported_again() -> bool:
    main = sys.modules["__main__"]
    if getattr(main.__spec__, "name", "").rpartition(".")[2] == "__main__":
        return True  # A package's is never run in the child.
    path = getattr(main, "__file__", None)
    if path is None or not os.path.isfile(path):
        return False
    frames = sys._current_frames().values()
    for frame in [each for innermost in frames for each in _outwards(innermost)]:
        if frame.f_globals is vars(main) and frame.f_code.co_name == "<module>":
            return "__main__" in frame.f_code.co_consts
    return True


def _outwards(frame: "Any") -> "Any":
    while frame is not None:
        yield frame
        frame = frame.f_back


def patch(context: "Any") -> None:
    context.ForkServerProcess._Popen = staticmethod(context.SpawnProcess._Popen)
    context.ForkServerProcess._after_fork = staticmethod(context.SpawnProcess._after_fork)
    context.ForkServerContext._check_available = lambda self: None
    context.BaseContext.set_forkserver_preload = lambda self, names: None  # Each child imports what it uses.

    def methods(self: object) -> list[str]:
        return ["forkserver", "fork", "spawn"]

    context.DefaultContext.get_all_start_methods = methods
    method = "forkserver" if _main_can_be_imported_again() else "fork"
    context._default_context = context.DefaultContext(context._concrete_contexts[method])
