"""Files, descriptors, processes and the scheduler. Every effect of a script, in any language, crosses this package."""

from shoal.kernel.call import Call
from shoal.kernel.descriptors import BLOCK, OpenFile
from shoal.kernel.files import Files
from shoal.kernel.inodes import Inode
from shoal.kernel.interrupts import Blocked, Killed, Stopped, error
from shoal.kernel.machine import Kernel, Program
from shoal.kernel.pipes import Collector, Preloaded, pipe
from shoal.kernel.process import Process
from shoal.kernel.streams import Stream

__all__ = [
    "BLOCK",
    "Blocked",
    "Call",
    "Collector",
    "Files",
    "Inode",
    "Kernel",
    "Killed",
    "OpenFile",
    "Preloaded",
    "Process",
    "Program",
    "Stopped",
    "Stream",
    "error",
    "pipe",
]
