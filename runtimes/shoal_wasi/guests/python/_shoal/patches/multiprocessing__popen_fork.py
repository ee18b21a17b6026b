"""The `fork` start method, with a fork that calls a function in the child where the real one would return."""

import atexit
import os

from ..forks import fork

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def patch(popen_fork: "Any") -> None:
    util = popen_fork.util

    def launch(popen: "Any", process: "Any") -> None:
        # Each of the two learns that the other has ended when its pipe reaches its end.
        (popen.sentinel, childs_life), (sign_of_parent, parents_life) = os.pipe(), os.pipe()

        def live() -> int:
            util.close_fds(popen.sentinel, parents_life)
            atexit._clear()
            atexit.register(util._exit_function)
            try:
                return int(process._bootstrap(parent_sentinel=sign_of_parent))
            finally:
                atexit._run_exitfuncs()

        try:
            popen.pid = fork(live)
        finally:
            util.close_fds(childs_life, sign_of_parent)
            popen.finalizer = util.Finalize(popen, util.close_fds, (popen.sentinel, parents_life))

    popen_fork.Popen._launch = launch
