"""Host folders: reading lazily, staying inside, and writing back."""

import os
import signal
import socket
import subprocess
import sys
import time

import pytest

from host_trees import contents
from shoal import ConflictError, Limits, Mount, Runtime, ShoalError, Snapshot


def test_nothing_is_listed_or_read_until_it_is_touched(runtime, host, monkeypatch):
    monkeypatch.setattr(os, "listdir", None)
    session = runtime.session(mounts=[Mount(host)])
    (host / "a").write_text("late\n")
    assert session.fork().exec("cat a").stdout == "late\n"
    (host / "a").write_text("too late\n")
    assert session.exec("cat a; echo x > sub/new").stdout == "late\n"
    assert session.changes().added == ["/workspace/sub/new"]


def test_an_overlay_reaches_the_host_only_by_apply(runtime, host):
    session = runtime.session(mounts=[Mount(host)])
    before = session.snapshot()
    session.exec("mv a c; mv sub moved; echo new > a; chmod 4755 a")
    assert contents(host) == {"a": "a\n", "sub/b": "b\n"}
    session.apply()
    assert (contents(host), (host / "a").stat().st_mode & 0o7777) == (
        {"a": "new\n", "c": "a\n", "moved/b": "b\n"},
        0o755,
    )
    session.exec("echo again >> a")
    session.apply()
    assert (host / "a").read_text() == "new\nagain\n"
    session.restore(before)
    session.apply()
    assert contents(host) == {"a": "a\n", "sub/b": "b\n"}


def test_an_overlay_can_be_written_where_the_hosts_folder_cannot(runtime, host):
    host.chmod(0o555)
    assert runtime.session(mounts=[Mount(host)]).exec("mkdir out").ok


def test_read_only(runtime, host):
    session = runtime.session(mounts=[Mount(host, "/mnt/data", "ro")])
    for script in (
        "echo x > a",
        "touch new",
        "rm a",
        "mv a /tmp",
        "chmod 777 a",
        "mkdir sub/d",
        "ln a /tmp/l && echo x > /tmp/l",
        "mv /mnt /x",
        "exec 3< a; echo x > /dev/fd/3",
    ):
        assert not session.exec(f"cd /mnt/data; {script}").ok, script
    assert session.exec("cat /mnt/data/a").stdout == "a\n"


def test_rw_is_written_after_each_call_but_never_by_a_fork(runtime, host):
    session = runtime.session(mounts=[Mount(host, mode="rw")])
    session.exec("echo 1 > one")
    session.fs.write("two", "2")
    fork = session.fork()
    fork.exec("touch forked")
    session.preview("touch previewed")
    session.exec("touch undone; false", atomic=True)
    session.speculate(["touch loser; false", "touch winner"])
    with pytest.raises(ShoalError, match="fork"):
        fork.apply()
    assert sorted(os.listdir(host)) == ["a", "one", "sub", "two", "winner"]


def test_rw_after_adoption_restoring_and_closing(runtime, host):
    session = runtime.session(mounts=[Mount(host, mode="rw")])
    result = session.exec("echo new > a; ln -s /etc out", atomic=True)
    assert (result.exit_code, result.denied, "leads out" in result.stderr) == (1, True, True)
    session.restore(Snapshot.from_bytes(session.snapshot().to_bytes()))
    session.exec("{ sleep 0.05; echo late > job; } > /dev/null 2>&1 &")
    while not session.fs.exists("job") or not session.fs.read_bytes("job"):
        time.sleep(0.01)
    session.close()
    assert contents(host) == {"a": "new\n", "job": "late\n", "sub/b": "b\n"}


def test_rw_beside_an_overlay(runtime, host, tmp_path):
    (other := tmp_path / "other").mkdir()
    session = runtime.session(mounts=[Mount(host), Mount(other, "/workspace/out", "rw")])
    session.exec("echo x > out/f; echo y > a")
    session.exec("echo z >> out/f")
    assert (contents(other), (host / "a").read_text()) == ({"f": "x\nz\n"}, "a\n")
    session.apply()
    assert contents(host) == {"a": "y\n", "sub/b": "b\n"}


def test_rw_reports_a_conflict_and_goes_on(runtime, host):
    session = runtime.session(mounts=[Mount(host, mode="rw")])
    result = session.exec("echo ours >> a; touch fine; echo", on_output=lambda _: (host / "a").write_text("theirs"))
    assert (result.exit_code, "meanwhile: /workspace/a; all else was written" in result.stderr) == (1, True)
    assert ((host / "fine").exists(), session.exec("echo ! >> a; cat a").stdout) == (True, "theirs!\n")


@pytest.mark.parametrize(
    ("script", "meanwhile"),
    [
        ("echo x >> a", lambda root: (root / "a").write_text("theirs")),
        ("echo x > a", lambda root: (root / "a").write_text("theirs")),
        ("rm a", lambda root: (root / "a").write_text("theirs")),
        ("echo x >> a", lambda root: (root / "a").unlink()),
        ("echo x > new", lambda root: (root / "new").write_text("theirs")),
        ("rm -r sub", lambda root: (root / "sub/new").write_text("theirs")),
        (
            "echo x > sub/new",
            lambda root: ((root / "sub").rename(root / "old"), (root / "sub").symlink_to(root.parent)),
        ),
    ],
)
def test_a_conflict_is_found_before_anything_is_written(runtime, host, script, meanwhile):
    session = runtime.session(mounts=[Mount(host)])
    session.exec(f"touch 0-innocent; {script}")
    meanwhile(host)
    session.changes().patch()
    before = contents(host.parent)
    with pytest.raises(ConflictError):
        session.apply()
    assert contents(host.parent) == before


@pytest.mark.parametrize(
    "script",
    [
        "mkdir -p .git/hooks; echo x > .git/hooks/pre-commit",
        "mkdir -p sub/.GIT; echo x > sub/.GIT/config",
        "mkdir -p x/hooks; touch x/hooks/h; mv x .git",
        "echo 'gitdir: sub' > .git",
        "ln -s ../secret out",
        "ln -s /etc/passwd out",
        "ln -s . here; ln -s here/.. out",
        "mkdir cache; touch cache/python.cwasm",
    ],
)
def test_what_is_never_written_to_the_host(runtime, host, script, monkeypatch):
    monkeypatch.setenv("SHOAL_CACHE_DIR", str(host / "cache"))
    session = runtime.session(mounts=[Mount(host)])
    session.exec(script)
    with pytest.raises(ShoalError, match="refused"):
        session.apply()
    assert sorted(os.listdir(host)) == ["a", "sub"]
    result = runtime.session(mounts=[Mount(host, mode="rw")]).exec(script)
    assert (result.denied, contents(host).keys()) == (True, {"a", "sub/b"})


def test_nothing_leads_out_of_a_mount(runtime, host):
    (host / "relative").symlink_to("../secret")
    (host / "absolute").symlink_to(host.parent / "secret")
    (host / "up").symlink_to("..")
    os.mkfifo(host / "fifo")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(host / "s"))
        session = runtime.session(mounts=[Mount(host)])
        assert session.exec("ls . sub | xargs").stdout == ".: a absolute relative sub up sub: b\n"
    # The host swaps links in for what the session has listed, but not read.
    (host / "a").unlink()
    (host / "a").symlink_to("../secret")
    (host / "sub").rename(host / "old")
    (host / "sub").symlink_to("..")
    result = session.exec(
        "cat relative absolute up/secret ../secret a sub/secret sub/../secret fifo; grep -rs SECRET . ", timeout=10
    )
    assert (result.stdout, result.limit) == ("", None)


def test_hard_links_cannot_multiply_what_reaches_the_host(runtime, host):
    session = runtime.session(mounts=[Mount(host)], limits=Limits(disk_bytes=10_000))
    session.exec("seq 1000 > f; for i in {1..9}; do ln f $i; done")
    with pytest.raises(ShoalError, match="disk_bytes"):
        session.apply()


def test_a_file_past_the_limit_cannot_be_read(runtime, host):
    result = runtime.session(mounts=[Mount(host)], limits=Limits(file_bytes=1)).exec("cat a")
    assert (result.exit_code, result.limit) == (1, "file_bytes")


def test_a_saved_snapshot_holds_the_changes_and_no_way_to_the_host(runtime, host):
    session = runtime.session(mounts=[Mount(host)])
    session.exec("echo x >> a; rm sub/b; echo new > sub/c")
    saved = Snapshot.from_bytes(session.snapshot().to_bytes())
    (host / "later").write_text("later\n")
    assert runtime.session(snapshot=saved).exec("find . -type f | sort | xargs cat").stdout == "a\nx\nnew\n"
    remounted = runtime.session(snapshot=saved, mounts=[Mount(host)])
    assert remounted.exec("find . -type f | sort | xargs").stdout == "./a ./later ./sub/c\n"
    (host / "a").write_text("theirs\n")
    with pytest.raises(ConflictError):
        runtime.session(snapshot=saved, mounts=[Mount(host)]).apply()
    (host / "a").write_text("a\n")
    remounted.apply()
    assert contents(host) == {"a": "a\nx\n", "later": "later\n", "sub/c": "new\n"}


@pytest.mark.parametrize(
    "arguments", [("missing",), ("a",), (".", "relative"), (".", "/usr/lib"), (".", "/"), (".", "/x", "wr")]
)
def test_a_bad_mount_is_refused(runtime, host, arguments):
    with pytest.raises(ValueError):
        runtime.session(mounts=[Mount(host / arguments[0], *arguments[1:])])


WRITER = """
import sys, shoal
session = shoal.Runtime().session(mounts=[shoal.Mount(sys.argv[1])])
for turn in range(10**6):
    for name in "xyz":
        session.fs.write(name, str(turn % 10) * 500_000)
    session.apply()
    session.fs.write("/tmp/f", str(turn % 10) * 500_000)
    session.snapshot().save(sys.argv[2])
    print(flush=True)
"""


@pytest.mark.parametrize("delay", [0, 0.003, 0.007, 0.012, 0.02])
def test_a_kill_during_apply_or_save_leaves_each_file_whole(host, delay):
    with subprocess.Popen([sys.executable, "-c", WRITER, host, host.parent / "state"], stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        time.sleep(delay)
        child.send_signal(signal.SIGKILL)
    with Runtime() as runtime:
        saved = runtime.session(snapshot=Snapshot.load(host.parent / "state")).fs.read_text("/tmp/f")
    for text in [saved, *((host / name).read_text() for name in "xyz")]:
        assert text == text[0] * 500_000
