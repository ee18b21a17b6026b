"""Moves are moves, and what cannot be written takes nothing with it."""

import errno
import fcntl
import json
import os
import subprocess
import sys
import threading

import pytest

from host_trees import contents, resumed, sparse
from shoal import ConflictError, Limits, Mount, ShoalError
from shoal.kernel.content import Content
from shoal.state.writeback import journal, renames, writer

both_modes = pytest.mark.parametrize("mode", ["overlay", "rw"])


def written(runtime, host, script, mode="overlay", **options):
    session = runtime.session(mounts=[Mount(host, mode=mode)], **options)
    result = session.exec(script)
    assert result.ok, result.stderr
    session.apply()
    return session


@both_modes
def test_a_file_past_every_limit_is_moved_without_being_read(runtime, host, monkeypatch, mode):
    sparse(host / "big", 600 << 20)
    before = (host / "big").stat()
    monkeypatch.setattr(os, "pread", None)
    written(runtime, host, "mv big sub/other", mode)
    after = (host / "sub/other").stat()
    assert (after.st_ino, after.st_mtime_ns, (host / "big").exists()) == (before.st_ino, before.st_mtime_ns, False)


@pytest.mark.parametrize("between", ["nothing", "refresh", "resume"])
def test_a_moved_folder_is_the_same_folder(runtime, host, between):
    (host / "sub/python").symlink_to("/usr/bin/python3")
    os.utime(host / "sub/b", (1, 1))
    numbers = [(host / path).lstat().st_ino for path in ("sub", "sub/b", "sub/python")]
    session = runtime.session(mounts=[Mount(host)])
    session.exec("mkdir new; mv sub new/place; mkdir sub")
    if between == "refresh":
        session.refresh()
    (resumed(runtime, session, Mount(host)) if between == "resume" else session).apply()
    assert [(host / "new" / path).lstat().st_ino for path in ("place", "place/b", "place/python")] == numbers
    assert ((host / "new/place/b").stat().st_mtime, os.listdir(host / "sub")) == (1, [])


def test_an_edit_keeps_extended_attributes(runtime, host):
    try:
        os.setxattr(host / "a", "user.note", b"kept")
    except (OSError, AttributeError):
        pytest.skip("this filesystem has none")
    written(runtime, host, "sed -i s/a/b/ a")
    assert os.getxattr(host / "a", "user.note") == b"kept"


def test_under_rw_times_reach_the_host(runtime, host):
    written(runtime, host, "touch -d @5 a; echo x > c; touch -d @7 c", "rw")
    assert [(host / name).stat().st_mtime for name in "ac"] == [5, 7]


def test_a_sparse_file_stays_sparse(runtime, host):
    sparse(host / "old", 400 << 20)
    written(runtime, host, "truncate -s 400M new; echo x >> new; echo x >> old", limits=Limits(disk_bytes=1 << 20))
    assert [((host / name).stat().st_size, (host / name).stat().st_blocks < 999) for name in ("old", "new")] == [
        ((400 << 20) + 2, True)
    ] * 2


def test_removing_sparse_files_reads_no_holes(runtime, host, monkeypatch):
    session = runtime.session(mounts=[Mount(host, mode="rw")], limits=Limits(disk_bytes=32 << 20))
    session.exec("truncate -s 500M x y")
    monkeypatch.setattr(os, "pread", None)
    assert (session.exec("rm x y").ok, sorted(os.listdir(host))) == (True, ["a", "sub"])


FULL_DISK = """
import resource, signal, sys, shoal
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
session = shoal.Runtime().session(mounts=[shoal.Mount(sys.argv[1])])
session.exec(sys.argv[2])
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, -1))
try:
    session.apply()
except shoal.ShoalError as problem:
    print(problem)
"""


@pytest.mark.parametrize(
    ("script", "outcome"),
    [
        ("mv a a.bak; echo new > a", {"a": 4, "a.bak": 200_000}),
        ("mv a t; mkdir a; mv t a/a", {"a/a": 200_000}),
        ("sed -i.bak s/x/y/ a", {"a": 200_000}),
        ("cp a b; rm a", {"a": 200_000}),
    ],
)
def test_a_full_disk_loses_nothing(tmp_path, script, outcome):
    (tmp_path / "a").write_text("x" * 200_000)
    said = subprocess.check_output([sys.executable, "-c", FULL_DISK, tmp_path, script], text=True)
    assert {path: len(text) for path, text in contents(tmp_path).items()} == outcome
    assert said.endswith("File too large; nothing was written\n") if list(outcome) == ["a"] else not said


@pytest.mark.parametrize(
    "script", ["mv a .git/hooks/h", "cp a .git/hooks/h; rm a", "cp a .git/hooks/h; echo new > a", "mv sub .git/hooks"]
)
def test_under_rw_a_source_stays_when_its_target_is_refused(runtime, host, script):
    (host / ".git/hooks").mkdir(parents=True)
    session = runtime.session(mounts=[Mount(host, mode="rw")])
    result = session.exec(f"{script}; echo c > c")
    assert (result.denied, contents(host)) == (True, {"a": "a\n", "c": "c\n", "sub/b": "b\n"})
    assert "held back with them" in result.stderr and result.stderr.endswith("all else was written\n")
    assert session.exec("cat a sub/b").stdout == "a\nb\n"


@pytest.mark.parametrize(("script", "target"), [("mv a b", "b"), ("gzip a", "a.gz")])
def test_under_rw_a_source_stays_when_its_target_is_in_conflict(runtime, host, script, target):
    session = runtime.session(mounts=[Mount(host, mode="rw")])
    result = session.exec(f"{script}; echo", on_output=lambda _: (host / target).write_text("theirs"))
    assert (result.exit_code, contents(host)) == (1, {"a": "a\n", target: "theirs", "sub/b": "b\n"})


def test_under_rw_what_fails_is_tried_again_and_holds_up_nothing_else(runtime, host, monkeypatch):
    def refuse(old_folder, old, new_folder, new, flags, rename=renames.rename_with_flags):
        if new == "locked":
            raise OSError(errno.EACCES, "Permission denied")
        rename(old_folder, old, new_folder, new, flags)

    session = runtime.session(mounts=[Mount(host, mode="rw")])
    with monkeypatch.context() as patch:
        patch.setattr(renames, "rename_with_flags", refuse)
        first, second = session.exec("echo 1 > locked; echo 2 > fine"), session.exec("true")
    assert (first.exit_code, second.exit_code, (host / "fine").exists()) == (1, 0, True)
    assert "/workspace/locked: Permission denied" in first.stderr
    assert (session.exec("true").stderr, (host / "locked").read_text()) == ("", "1\n")


def test_what_leaves_a_mount_is_taken_along(runtime, host):
    sparse(host / "big", 600 << 20)
    session = runtime.session(mounts=[Mount(host, mode="rw")])
    assert session.exec("mv sub a /tmp; mv big /tmp").limit == "file_bytes"
    assert (session.exec("cat /tmp/a /tmp/sub/b").stdout, os.listdir(host)) == ("a\nb\n", ["big"])


def test_moves_between_two_mounts(runtime, host, tmp_path):
    (other := tmp_path / "other").mkdir()
    (other / "c").write_text("c\n")
    session = runtime.session(mounts=[Mount(host), Mount(other, "/workspace/deep/er")])
    session.exec("mv sub deep/er; mv deep/er/c deep")
    assert not session.apply(paths=["sub"])
    session.apply()
    assert (contents(host), contents(other)) == ({"a": "a\n", "deep/c": "c\n"}, {"sub/b": "b\n"})
    assert session.exec("cat deep/c deep/er/sub/b").stdout == "c\nb\n"


def test_a_deep_folder_elsewhere_does_not_block_a_mount(runtime, host):
    session = runtime.session(mounts=[Mount(host, mode="rw")])
    session.exec("(cd /tmp; n=$(printf %0250d 0); mkdir $n; for i in {1..99}; do mkdir t; mv $n t; mv t $n; done)")
    assert (session.exec("echo work > f").ok, (host / "f").read_text()) == (True, "work\n")


def test_what_has_been_written_still_counts_against_the_disk(runtime, host):
    session = runtime.session(mounts=[Mount(host, mode="rw")], limits=Limits(disk_bytes=250_000, files=5))
    fill = "printf %100000s >"
    assert [session.exec(f"{fill} {name}").limit for name in "xyz"] == [None, None, "disk_bytes"]
    assert [session.exec(f"rm z; {fill} y; echo >> x; touch z").limit for _ in range(9)] == [None] * 9
    assert session.exec("ln x copy").denied
    assert session.exec("touch 1 2 3").limit == "files"


def test_a_write_stops_at_the_deadline_and_is_finished_later(runtime, host, monkeypatch):
    session = runtime.session(mounts=[Mount(host, mode="rw")])
    with monkeypatch.context() as patch:
        patch.setattr(writer, "monotonic", lambda: float("1e18"))
        result = session.exec("echo new > a")
    assert (result.exit_code, result.limit, contents(host)) == (124, "timeout", {"a": "a\n", "sub/b": "b\n"})
    session.close()
    assert (host / "a").read_text() == "new\n"


KILLED = """
import os, sys, shoal
from shoal.state.writeback import renames
def dying(*args, rename=renames.rename_with_flags):
    rename(*args)
    if args[3] == "a":
        os._exit(9)
renames.rename_with_flags = dying
shoal.Runtime().session(mounts=[shoal.Mount(sys.argv[1], mode="rw")]).exec("mv sub new; echo new > a; echo c > z")
"""


def test_the_next_use_undoes_a_write_that_was_killed(runtime, host, caplog):
    assert subprocess.run([sys.executable, "-c", KILLED, host]).returncode == 9
    assert runtime.session(mounts=[Mount(host, mode="ro")]).exec("ls -A | xargs").stdout == "a new z\n"
    runtime.session(mounts=[Mount(host)])
    assert (contents(host), "has been undone" in caplog.text) == ({"a": "a\n", "sub/b": "b\n"}, True)


def test_an_edit_made_after_a_kill_survives_the_undoing(runtime, host, caplog):
    subprocess.run([sys.executable, "-c", KILLED, host])
    (host / "a").write_text("the user's")
    runtime.session(mounts=[Mount(host)])
    assert contents(host) == {"a": "the user's", "a.shoal-kept-1": "a\n", "sub/b": "b\n"}
    assert "a.shoal-kept-1" in caplog.text


def test_a_journal_that_came_with_the_files_is_not_obeyed(runtime, host):
    step = ["move", journal.mark_of((host / "a").stat()), ["planted"], ["a"], [0, 0], host.stat().st_ino]
    (host / journal.NAME).write_text(json.dumps({"own": [1], "steps": [step]}) + "\n")
    session = runtime.session(mounts=[Mount(host)])
    session.exec(f"touch {journal.NAME}")
    with pytest.raises(ShoalError, match="keeps such names"):
        session.apply()
    assert contents(host) == {"a": "a\n", "sub/b": "b\n"}


def test_writers_of_one_folder_take_turns(runtime, host, monkeypatch):
    session = runtime.session(mounts=[Mount(host)])
    session.exec("touch f")
    fcntl.flock(other := os.open(host, os.O_RDONLY), fcntl.LOCK_EX)
    with monkeypatch.context() as patch, pytest.raises(ShoalError, match="another process"):
        patch.setattr(writer, "_LOCK_SECONDS", 0)
        session.apply()
    threading.Timer(0.05, os.close, [other]).start()
    assert session.apply().added == ["/workspace/f"]


@pytest.mark.parametrize("between", ["nothing", "refresh", "resume", "resume first"])
@pytest.mark.parametrize(
    ("script", "edited"),
    [
        ("echo mine > a", "a"),
        ("rm a", "a"),
        ("mv a c", "a"),
        ("rm -r sub", "sub/new"),
        ("mv sub s", "sub/new"),
        ("touch n", "n"),
    ],
)
def test_a_host_edit_is_a_conflict_whatever_comes_between(runtime, host, script, edited, between):
    session = runtime.session(mounts=[Mount(host)])
    session.exec(script)
    session.changes()
    if between == "resume first":
        session = resumed(runtime, session, Mount(host))
    (host / edited).write_text("z\n")
    before = contents(host)
    if between == "refresh":
        session.refresh()
    elif between == "resume":
        session = resumed(runtime, session, Mount(host))
    with pytest.raises(ConflictError, match="nothing was written") as caught:
        session.apply()
    assert (caught.value.paths, contents(host)) == ((f"/workspace/{edited}",), before)


@both_modes
def test_a_change_of_mode_leaves_the_hosts_other_links_alone(runtime, host, mode):
    os.link(host / "a", twin := host.parent / "twin")
    before = twin.stat().st_mode
    written(runtime, host, "chmod 700 a", mode)
    assert (twin.stat().st_mode, (host / "a").stat().st_mode & 0o777, contents(host)["a"]) == (before, 0o700, "a\n")


@pytest.mark.parametrize("modes", [("overlay", "overlay"), ("rw", "rw"), ("rw", "overlay")])
@pytest.mark.parametrize("script", ["mv /p/sub/b /q/b", "cp /p/sub/b /q/b; rm -r /p/sub"])
def test_a_file_moved_onto_itself_through_two_mounts_is_not_removed(runtime, host, modes, script):
    session = runtime.session(mounts=[Mount(host, "/p", modes[0]), Mount(host / "sub", "/q", modes[1])])
    result = session.exec(script)
    if modes[0] == "rw":
        assert "/p/sub/b, since it is also changed as /q/b" in result.stderr
    else:
        with pytest.raises(ShoalError, match="/p/sub/b, since it is also changed as /q/b"):
            session.apply()
    assert contents(host) == {"a": "a\n", "sub/b": "b\n"}


def test_a_file_edited_through_two_mounts_is_refused_until_one_is_chosen(runtime, host):
    session = runtime.session(mounts=[Mount(host, "/p"), Mount(host / "sub", "/q")])
    session.exec("echo 1 > /p/sub/b; echo 2 > /q/b")
    with pytest.raises(ShoalError, match=r"also changed as.*nothing was written"):
        session.apply()
    assert contents(host) == {"a": "a\n", "sub/b": "b\n"}
    session.apply(paths=["/q"])
    assert contents(host) == {"a": "a\n", "sub/b": "2\n"}


def test_held_files_are_not_compared_with_every_file_of_their_size(runtime, host, monkeypatch):
    for number in range(50):
        (host / f"f{number}").write_text(f"{number:03}\n")
    session = runtime.session(mounts=[Mount(host)])
    session.exec("mkdir .git; for f in f*; do echo x${f:1:1}x > .git/$f; echo new > $f; done")
    comparisons, equals = [], Content.equals
    monkeypatch.setattr(Content, "equals", lambda *pair: comparisons.append(pair) or equals(*pair))
    with pytest.raises(ShoalError, match="refused"):
        session.apply()
    assert len(comparisons) < 500


@pytest.mark.parametrize("name", ["a", "sub"])
def test_what_cannot_be_read_can_be_made_readable_again(runtime, host, monkeypatch, name):
    session, plain_open = written(runtime, host, f"chmod 000 {name}", "rw"), os.open

    def as_its_owner(path, flags, *rest, dir_fd=None):  # root, who may run the tests, can read anything
        if path == name and not os.lstat(path, dir_fd=dir_fd).st_mode & 0o400:
            raise PermissionError(errno.EACCES, "Permission denied")
        return plain_open(path, flags, *rest, dir_fd=dir_fd)

    monkeypatch.setattr(os, "open", as_its_owner)
    assert (session.exec(f"chmod 700 {name}").stderr, (host / name).stat().st_mode & 0o777) == ("", 0o700)
