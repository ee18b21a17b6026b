"""One run at a time holds a `--state` file, and a save that fails is reported."""

import errno
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from shoal import Snapshot, SnapshotError
from shoal.cli import main, state_file


@pytest.fixture
def holder(tmp_path):
    """A run that has loaded `state`, and goes on when it is sent a line."""
    words = [sys.executable, "-m", "shoal", "--state", "state", "-c", "echo go; read x; echo a > a"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=tmp_path) as child:
        child.stdout.readline()
        yield child


@pytest.mark.parametrize("words", [["-c", "echo ran"], ["speculate", "echo ran"], ["mcp"], ["chat", "--model", "m"]])
def test_a_second_run_fails_before_it_runs(holder, tmp_path, monkeypatch, capfd, words):
    monkeypatch.setattr(state_file, "PATIENCE_SECONDS", 0)
    (link := tmp_path / "link").symlink_to("state")
    assert main([*words, "--state", str(link)]) == 2
    out, err = capfd.readouterr()
    assert (out, f"{link} is in use by another run" in err) == ("", True)


def test_a_second_prompt_fails(holder, terminal):
    terminal("--state", "state").sees("another file)")


def test_no_run_that_succeeds_is_lost(shoal, tmp_path):
    with ThreadPoolExecutor() as pool:
        runs = pool.map(lambda name: (name, shoal("--state", "state", "-c", f"sleep 0.1; touch {name}")), "abcd")
        succeeded = [name for name, done in runs if done.returncode == 0]
    assert shoal("--state", "state", "-c", "ls").stdout.decode().split() == succeeded != []
    assert os.listdir(tmp_path) == ["state"]


def test_the_lock_dies_with_its_process(holder, shoal, tmp_path):
    holder.kill()
    holder.wait()
    assert (shoal("--state", "state", "-c", "true").returncode, os.listdir(tmp_path)) == (0, ["state"])


@pytest.mark.parametrize("problem", [SnapshotError("no room"), OSError(errno.ENOSPC, "no room", "temporary")])
@pytest.mark.parametrize("words", [["-c", "true"], ["speculate", "true"]])
def test_a_failed_save_is_reported(tmp_path, monkeypatch, capfd, words, problem):
    def fail(snapshot, path):
        raise problem

    monkeypatch.setattr(Snapshot, "save", fail)
    assert main([*words, "--state", str(tmp_path / "state")]) == 2
    assert capfd.readouterr().err == f"shoal: the session was not saved to {tmp_path}/state: no room\n"
    assert os.listdir(tmp_path) == []
