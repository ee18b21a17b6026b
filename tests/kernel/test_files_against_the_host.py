"""The kernel's files and a real temporary folder give the same answers, errnos included."""

import os
import shutil
import stat
import sys
import tempfile

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from shoal import Runtime
from shoal.kernel.credentials import DEFAULT_USER
from shoal.kernel.process import host_process

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the kernel has Linux's errnos")
RUNTIME = Runtime()
# No path climbs and no link is absolute, so nothing leaves the temporary folder.
paths = st.lists(st.sampled_from("abc"), min_size=1, max_size=3).map("/".join)
FLAGS = [
    os.O_RDWR,
    os.O_RDWR | os.O_CREAT,
    os.O_RDWR | os.O_CREAT | os.O_EXCL,
    os.O_RDWR | os.O_CREAT | os.O_TRUNC,
    os.O_RDWR | os.O_CREAT | os.O_APPEND,
]


def attempt(action, *arguments):
    try:
        return action(*arguments), None
    except OSError as error:
        return None, error.errno


class Files(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root = tempfile.mkdtemp()
        self.session = RUNTIME.session()
        self.fs = host_process(
            self.session._sandbox.kernel, self.session._sandbox.present_context().folder, DEFAULT_USER, 1e9
        ).fs
        self.open = []

    def teardown(self):
        for _, fd in self.open:
            os.close(fd)
        shutil.rmtree(self.root)

    def host(self, path):
        return os.path.join(self.root, path)

    @rule(name=st.sampled_from(["mkdir", "mkdir", "rmdir", "unlink"]), path=paths)
    def one_path(self, name, path):
        assert attempt(getattr(self.fs, name), path)[1] == attempt(getattr(os, name), self.host(path))[1]

    @rule(source=paths, to=paths)
    def rename(self, source, to):
        # Where two things are wrong at once, POSIX lets either be reported.
        assert (attempt(self.fs.rename, source, to)[1] is None) == (
            attempt(os.rename, self.host(source), self.host(to))[1] is None
        )

    @rule(source=paths, to=paths)
    def link(self, source, to):
        theirs = attempt(lambda: os.link(self.host(source), self.host(to), follow_symlinks=False))
        assert attempt(self.fs.link, source, to)[1] == theirs[1]

    @rule(to=paths, path=paths)
    def symlink(self, to, path):
        assert attempt(self.fs.symlink, to, path)[1] == attempt(os.symlink, to, self.host(path))[1]

    @rule(path=paths, flags=st.sampled_from(FLAGS))
    def open_file(self, path, flags):
        (stream, ours), (fd, theirs) = (
            attempt(self.fs.open, path, flags),
            attempt(os.open, self.host(path), flags, 0o666),
        )
        assert ours == theirs
        if stream:
            self.open.append((stream, fd))

    @precondition(lambda self: self.open)
    @rule(
        which=st.integers(0, 9),
        action=st.sampled_from(["write", "read", "seek", "truncate", "close"]),
        size=st.sampled_from([0, 1, 5, 70_000]),
    )
    def use(self, which, action, size):
        stream, fd = self.open[which % len(self.open)]
        if action == "write":
            stream.write(data := os.urandom(size))
            os.write(fd, data)
        elif action == "read":
            assert stream.read(size) == os.read(fd, size)
        elif action == "seek":
            assert stream.seek(size) == os.lseek(fd, size, 0)
        elif action == "truncate":
            stream.truncate(size)
            os.ftruncate(fd, size)
        else:
            stream.close()
            os.close(fd)
            self.open.remove((stream, fd))

    @rule()
    def snapshot(self):
        self.session.snapshot()

    @invariant()
    def the_trees_are_equal(self):
        folders = ["."]
        for folder in folders:
            assert self.fs.listdir(folder) == sorted(os.listdir(self.host(folder)))
            for name, ours in self.fs.scandir(folder):
                path = f"{folder}/{name}"
                theirs = os.lstat(self.host(path))
                assert stat.S_IFMT(ours.mode) == stat.S_IFMT(theirs.st_mode)
                if ours.is_dir:
                    folders.append(path)
                elif ours.is_file:
                    with open(self.host(path), "rb") as file:
                        assert (self.fs.read_bytes(path), ours.nlink) == (file.read(), theirs.st_nlink)


TestFiles = Files.TestCase
TestFiles.settings = settings(max_examples=150, stateful_step_count=40, deadline=None)
