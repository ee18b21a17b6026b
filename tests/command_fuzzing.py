"""Runs a script on fuzzed bytes in a small sandbox, for the fuzz targets of commands."""

import logging

from shoal import Limits, Runtime

_RUNTIME = Runtime(limits=Limits(timeout=0.1, memory_bytes=32 << 20, disk_bytes=4 << 20, stdout_bytes=1 << 16))
_TEXT = "alpha 1 2.5\nbeta,é\tx\n\naaab\nlast"


class _Crashes(logging.Handler):
    """The kernel logs the exception behind an internal error. This keeps it, to be raised."""

    def __init__(self):
        super().__init__()
        self.seen = []

    def emit(self, record):
        self.seen += [record.exc_info[1]] if record.exc_info else []


def run_on(script, data):
    """`data` is in the file `input`, and without its NULs in $INPUT. Any result will do but a crash."""
    files = {"input": data, "f": _TEXT, "d/e/g.txt": "x\n"}
    env = {"INPUT": data.replace(b"\0", b"").decode("utf-8", "surrogateescape")}
    logger, crashes = logging.getLogger("shoal"), _Crashes()
    level = logger.level
    logger.setLevel(logging.DEBUG)
    logger.addHandler(crashes)
    try:
        with _RUNTIME.session(files=files, env=env) as session:
            result = session.exec(script)
    finally:
        logger.removeHandler(crashes)
        logger.setLevel(level)
    if crashes.seen:
        raise crashes.seen[0]
    assert "shoal: internal error in" not in result.stderr or b"internal error" in data
