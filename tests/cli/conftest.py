"""Running the real `shoal` process: plainly, and on a terminal."""

import os
import subprocess
import sys
import time

import pexpect
import pyte
import pytest

SHOAL = [sys.executable, "-m", "shoal"]


@pytest.fixture
def shoal(tmp_path):
    def run(*words, stdin=b""):
        return subprocess.run([*SHOAL, *map(str, words)], input=stdin, capture_output=True, cwd=tmp_path, timeout=120)

    return run


class Terminal:
    """What a person would see on the screen."""

    def __init__(self, words, folder):
        env = {
            **os.environ,
            "TERM": "xterm",
            "XDG_STATE_HOME": str(folder / ".state"),
            "PROMPT_TOOLKIT_NO_CPR": "1",
            "NO_PROXY": "127.0.0.1",
        }
        self.child = pexpect.spawn(SHOAL[0], [*SHOAL[1:], *words], cwd=str(folder), env=env, dimensions=(100, 100))
        self.screen = pyte.Screen(100, 100)
        self._stream = pyte.ByteStream(self.screen)

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip()

    def sees(self, ending):
        deadline = time.monotonic() + 30
        while not self.text.endswith(ending):
            assert time.monotonic() < deadline, f"{ending!r} is not at the end of:\n{self.text}"
            try:
                self._stream.feed(self.child.read_nonblocking(65536, 0.1))
            except pexpect.TIMEOUT:
                continue

    def types(self, keys, ending):
        self.child.send(keys)
        self.sees(ending)

    def leaves(self, keys="\x04"):
        self.child.send(keys)
        self.child.expect(pexpect.EOF)
        return self.child.wait()


@pytest.fixture
def terminal(tmp_path):
    opened = []
    yield lambda *words: opened.append(Terminal(words, tmp_path)) or opened[-1]
    for each in opened:
        each.child.close(force=True)
