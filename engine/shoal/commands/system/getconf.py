"""getconf, which describes the sandbox and never the host."""

from typing import Annotated

from shoal.commands.kit import Failure, Operands, Option, command, reason, say, tell
from shoal.kernel import Process
from shoal.kernel.files import MAX_OPEN_FILES
from shoal.kernel.procfs import memory
from shoal.kernel.system import PROCESSORS

_PAGE = 4096
_USAGE = "Usage: getconf [-v specification] variable_name [pathname]\n       getconf -a [pathname]\n"
_OF_A_PATH = {
    "LINK_MAX": 65000,
    "MAX_CANON": 255,
    "MAX_INPUT": 255,
    "NAME_MAX": 255,
    "PATH_MAX": 4096,
    "PIPE_BUF": 4096,
    "FILESIZEBITS": 64,
    "_POSIX_CHOWN_RESTRICTED": 1,
    "_POSIX_NO_TRUNC": 1,
}
_FIXED = {
    **dict.fromkeys(("PAGESIZE", "PAGE_SIZE"), _PAGE),
    **dict.fromkeys(("_NPROCESSORS_CONF", "_NPROCESSORS_ONLN", "NPROCESSORS_CONF", "NPROCESSORS_ONLN"), PROCESSORS),
    **dict.fromkeys(("_POSIX_VERSION", "POSIX2_VERSION"), 200809),
    **dict.fromkeys(("PATH", "CS_PATH"), "/bin:/usr/bin"),
    **dict.fromkeys(("LFS_CFLAGS", "LFS_LDFLAGS", "LFS_LIBS"), ""),
    **{f"{kind}_MAX": 2 ** (bits - 1) - 1 for kind, bits in (("CHAR", 8), ("SCHAR", 8), ("SHRT", 16), ("INT", 32))},
    **{f"{kind}_MIN": -(2 ** (bits - 1)) for kind, bits in (("CHAR", 8), ("SCHAR", 8), ("SHRT", 16), ("INT", 32))},
    **{f"U{kind}_MAX": 2**bits - 1 for kind, bits in (("CHAR", 8), ("SHRT", 16), ("INT", 32), ("LONG", 64))},
    "CHAR_BIT": 8,
    "WORD_BIT": 32,
    "LONG_BIT": 64,
    "CLK_TCK": 100,
    "HOST_NAME_MAX": 64,
    "IOV_MAX": 1024,
    "LINE_MAX": 2048,
    "LOGIN_NAME_MAX": 256,
    "MB_LEN_MAX": 16,
    "NGROUPS_MAX": 65536,
    "NZERO": 20,
    "OPEN_MAX": MAX_OPEN_FILES,
    "RE_DUP_MAX": 32767,
    "SSIZE_MAX": 32767,
    "STREAM_MAX": 16,
    "TTY_NAME_MAX": 32,
    "_XOPEN_VERSION": 700,
}


@command("getconf", "Print a limit or setting of the system.", "NAME [PATH]", effect="reads", trouble=2)
def getconf(process: Process, operands: Operands, everything: Annotated[bool, Option("-a")] = False) -> int:
    """ARG_MAX, CHILD_MAX and the counts of pages come from the session's limits."""
    total, used = memory(process.kernel)
    values = {
        **_OF_A_PATH,
        **_FIXED,
        "ARG_MAX": process.call.ceilings.argument_bytes,
        "CHILD_MAX": process.call.ceilings.processes,
        "_PHYS_PAGES": total // _PAGE,
        "_AVPHYS_PAGES": (total - used) // _PAGE,
    }
    if everything and len(operands) <= 1:
        say(process, "\n".join(f"{name:<35}{value}" for name, value in values.items()))
        return 0
    if operands and operands[0] not in values:
        raise Failure(f"Unrecognized variable `{operands[0]}'")
    if not operands or len(operands) != (2 if operands[0] in _OF_A_PATH else 1):
        tell(process, _USAGE)
        return 2
    for path in operands[1:]:
        try:
            process.fs.stat(path)
        except OSError as error:
            raise Failure(f"pathconf: {path}: {reason(error)}", 3) from None
    say(process, str(values[operands[0]]))
    return 0
