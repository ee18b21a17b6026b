"""Terminals, of which the sandbox has none: each call fails as it does on a pipe. The numbers are Linux's."""

import errno
import os
from typing import Any, NoReturn

IGNBRK, BRKINT, IGNPAR, PARMRK, INPCK, ISTRIP, INLCR, IGNCR, ICRNL, IUCLC, IXON, IXANY, IXOFF, IMAXBEL = (
    1 << bit for bit in range(14)
)
OPOST, OLCUC, ONLCR, OCRNL, ONOCR, ONLRET, OFILL, OFDEL = (1 << bit for bit in range(8))
CS5, CS6, CS7, CS8, CSIZE = 0, 16, 32, 48, 48
CSTOPB, CREAD, PARENB, PARODD, HUPCL, CLOCAL = (1 << bit for bit in range(6, 12))
ISIG, ICANON, XCASE, ECHO, ECHOE, ECHOK, ECHONL, NOFLSH, TOSTOP, ECHOCTL, ECHOPRT, ECHOKE, FLUSHO = (
    1 << bit for bit in range(13)
)
PENDIN, IEXTEN, CRTSCTS, NCCS = 0x4000, 0x8000, 0x80000000, 32
VINTR, VQUIT, VERASE, VKILL, VEOF, VTIME, VMIN, VSWTC, VSTART, VSTOP, VSUSP, VEOL, VREPRINT, VDISCARD = range(14)
VWERASE, VLNEXT, VEOL2 = range(14, 17)
B0, B50, B75, B110, B134, B150, B200, B300, B600, B1200, B1800, B2400, B4800, B9600, B19200, B38400 = range(16)
B57600, B115200, B230400, B460800 = range(0x1001, 0x1005)
TCSANOW, TCSADRAIN, TCSAFLUSH = range(3)
TCIFLUSH, TCOFLUSH, TCIOFLUSH = range(3)
TCOOFF, TCOON, TCIOFF, TCION = range(4)
TCGETS, TCSETS, TIOCSCTTY, TIOCGPGRP, TIOCSPGRP, TIOCOUTQ, TIOCSTI = 0x5401, 0x5402, *range(0x540E, 0x5413)
TIOCGWINSZ, TIOCSWINSZ, FIONREAD, TIOCINQ, FIONBIO, TIOCNOTTY = 0x5413, 0x5414, 0x541B, 0x541B, 0x5421, 0x5422


class error(Exception):
    pass


def tcgetattr(fd: Any, /, *arguments: object) -> NoReturn:
    if not isinstance(fd, int) and not hasattr(fd, "fileno"):
        raise TypeError("argument must be an int, or have a fileno() method.")
    number = errno.ENOTTY
    try:
        os.fstat(fd if isinstance(fd, int) else fd.fileno())
    except OSError as problem:
        if problem.errno is None:
            raise
        number = problem.errno
    raise error(number, os.strerror(number))


tcsetattr = tcsendbreak = tcdrain = tcflush = tcflow = tcgetwinsize = tcsetwinsize = tcgetattr
