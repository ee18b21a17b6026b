"""Says why there are no sockets."""

import errno

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn


def refuse(*arguments: object, **options: object) -> "NoReturn":
    raise OSError(errno.ENOTSUP, "Python has no sockets or network in this sandbox (use curl, if the policy allows it)")


def patch(socket: "Any") -> None:
    socket.socket.__init__ = socket.socketpair = refuse
