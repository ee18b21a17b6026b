"""Functions that a worker process can import."""

import os

from shoal import Command


def whose(process):
    process.stdout.write(b"%d\n" % os.getpid())


WHOSE = Command(whose, pure=True)


def die(fork):
    os._exit(1)
