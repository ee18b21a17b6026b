"""What the command line shows is what it writes."""

import json
import os

import pytest


@pytest.fixture
def project(tmp_path):
    (folder := tmp_path / "project").mkdir()
    (folder / "old").write_text("old\n")
    return folder


@pytest.mark.parametrize("words", [["--diff", "-c", "true"], ["speculate", "--apply", "true"]])
def test_a_resumed_diff_shows_what_apply_writes(shoal, project, words):
    options = ["--mount", project, "--state", "state"]
    shoal(*options, "-c", "rm old; echo new > new")
    shown = shoal(*words, *options).stdout
    assert (shown.count(b"\n+new\n"), shown.count(b"\n-old\n")) == (1, 1)


def test_each_change_is_shown_once_wherever_it_is(shoal, project, tmp_path):
    (tmp_path / "far").mkdir()
    (tmp_path / "live").mkdir()
    options = ["--mount", "project:/workspace/p", "--mount", "far:/far", "--mount", "live:/workspace/p/live:rw"]
    options += ["--state", "state"]
    shoal(*options, "-c", "echo a > /far/a")
    script = "echo b > p/b; echo c > p/live/c; echo d > d; touch /tmp/e; chmod 700 ."
    record = json.loads(shoal(*options, "--json", "--diff", "-c", script).stdout)
    assert record["changes"] == {
        "added": ["/far/a", "/tmp/e", "/workspace/d", "/workspace/p/b", "/workspace/p/live/c"],
        "modified": ["/workspace"],
        "deleted": [],
    }
    assert [record["patch"].count(text) for text in ("\n# +a\n", "/tmp/e\n", "\n+b\n", "\n+c\n", "\n+d\n")] == [1] * 5


@pytest.mark.parametrize("door", [["--diff", "-c"], ["speculate"]])
@pytest.mark.parametrize("flags", [["--only", "src"], ["--skip-ignored"]])
def test_a_selection_governs_both_showing_and_applying(shoal, project, door, flags):
    (project / ".gitignore").write_text("*.log\n")
    done = shoal(*door, "mkdir src; echo a > src/a; echo b > b.log; cd src", "--mount", project, "--apply", *flags)
    assert (b"+a\n" in done.stdout, b"+b\n" in done.stdout, done.returncode) == (True, False, 0)
    assert ((project / "src/a").exists(), (project / "b.log").exists()) == (True, False)


def test_a_selection_of_nothing_is_pointed_out(shoal, project):
    assert b"--only names none" in shoal("--mount", project, "--apply", "--only", "typo", "-c", "touch f").stderr


def test_what_is_excluded_is_neither_seen_nor_removed(shoal, project):
    (project / ".env").write_text("secret\n")
    done = shoal("--mount", project, "--exclude", ".env", "--apply", "-c", "ls -A; find . -type f -delete")
    assert (done.stdout, os.listdir(project)) == (b"old\n", [".env"])


def test_the_states_lock_is_not_in_the_mount(shoal, project):
    assert shoal("--mount", project, "--state", project / "s[1]", "-c", "ls -A").stdout == b"old\n"


def test_a_conflict_is_told_in_its_own_words(shoal, project):
    options = ["--mount", project, "--state", "state"]
    shoal(*options, "-c", "echo mine > old")
    (project / "old").write_text("theirs\n")
    done = shoal(*options, "--apply", "-c", "true")
    assert (done.returncode, b"/workspace/old" in done.stderr, b"applied: " in done.stderr) == (1, True, False)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--exclude", "x"], "--exclude needs --mount"),
        (["--only", "x"], "--only needs --diff or --apply"),
        (["--only", "", "--diff"], "--only needs a path"),
        (["--skip-ignored"], "--skip-ignored needs --diff or --apply"),
        (["--only", "x", "--diff", "--mount", ".:rw"], "--only cannot hold back"),
    ],
)
def test_a_flag_that_would_be_ignored_is_refused(shoal, words, message):
    done = shoal(*words, "-c", "true")
    assert (done.returncode, message in done.stderr.decode()) == (2, True)
