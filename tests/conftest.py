"""The fixtures that all tests share, and `--replay`."""

import os
import signal
import subprocess

import pytest

from shoal import Runtime


def pytest_addoption(parser):
    parser.addoption("--replay", action="store_true", help="run the tables marked safe in real bash, not in shoal")


def pytest_configure(config):
    # A run in the background starts with Ctrl-C ignored, and the processes that the tests start would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    config.addinivalue_line("markers", "safe: the scripts of this table may run in the host's real bash")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--replay"):
        config.hook.pytest_deselected(items=[item for item in items if not item.get_closest_marker("safe")])
        items[:] = [item for item in items if item.get_closest_marker("safe")]


@pytest.fixture(scope="session")
def runtime():
    """With no packs, so that the tests give the same results whichever are installed."""
    with Runtime(packs=()) as runtime:
        yield runtime


@pytest.fixture
def session(runtime):
    with runtime.session() as session:
        yield session


@pytest.fixture
def shell(request, session):
    """A function from a script to its stdout."""

    def in_shoal(script):
        result = session.exec(script, timeout=30)
        assert "internal error" not in result.stderr, result.stderr
        return result.stdout_bytes.decode("utf-8", "surrogateescape")

    def in_bash(script):
        folder = request.getfixturevalue("tmp_path") / "workspace"
        folder.mkdir(exist_ok=True)
        env = {"HOME": str(folder), "PATH": os.defpath, "USER": "user", "LANG": "C.UTF-8", "TZ": "UTC"}
        done = subprocess.run(
            ["bash", "-c", script], cwd=folder, env=env, input=b"", capture_output=True, timeout=30, umask=0o022
        )
        return done.stdout.decode("utf-8", "surrogateescape").replace(str(folder), "/workspace")

    return in_bash if request.config.getoption("--replay") else in_shoal
