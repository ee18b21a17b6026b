"""When a session sees the host's edits, and what it reads."""

import errno
import gc
import os
import time
from functools import partial

import pytest

from host_trees import contents, sparse
from shoal import ConflictError, Limits, Mount


def edit(host):
    (host / "a").write_text("z\n")
    (host / "new").write_text("new\n")
    (host / "sub/b").unlink()


LOOK = "find . -type f | sort | xargs grep . | xargs"
OLD, NEW = "./a:a ./sub/b:b\n", "./a:z ./new:new\n"


@pytest.mark.parametrize("mode", ["ro", "rw"])
@pytest.mark.parametrize(
    "look",
    [
        lambda session: session.exec(LOOK),
        lambda session: session.exec(LOOK, atomic=True),
        lambda session: session.preview(LOOK).result,
        lambda session: session.speculate([LOOK]).winner.result,
    ],
)
def test_each_call_sees_the_host_as_it_is(runtime, host, mode, look):
    session = runtime.session(mounts=[Mount(host, mode=mode)])
    assert look(session).stdout == OLD
    fork, snapshot = session.fork(), session.snapshot()
    edit(host)
    assert (look(session).stdout, bool(session.changes())) == (NEW, False)
    assert fork.exec(LOOK).stdout == runtime.session(snapshot=snapshot).exec(LOOK).stdout == OLD


def test_under_rw_a_file_that_the_host_edited_can_be_written_again(runtime, host):
    session = runtime.session(mounts=[Mount(host, mode="rw")])
    session.exec("echo mine > a")
    (host / "a").write_text("theirs\n")
    assert session.fs.read_text("a") == "theirs\n"
    assert (session.exec("echo more >> a").ok, (host / "a").read_text()) == (True, "theirs\nmore\n")


def test_an_overlay_sees_the_host_when_it_is_refreshed(runtime, host):
    session = runtime.session(mounts=[Mount(host)])
    session.exec(f"{LOOK}; echo mine > sub/mine; sed -i s/no/change/ a")
    edit(host)
    assert session.exec(LOOK).stdout == "./a:a ./sub/b:b ./sub/mine:mine\n"
    session.refresh()
    assert session.exec(LOOK).stdout == "./a:z ./new:new ./sub/mine:mine\n"
    assert (
        session.changes().to_dict()
        == session.apply().to_dict()
        == {"added": ["/workspace/sub/mine"], "modified": [], "deleted": []}
    )


def test_a_fork_does_not_see_what_its_parent_writes_later(runtime, host):
    session = runtime.session(mounts=[Mount(host, mode="rw")])
    fork = session.fork()
    session.exec("true")
    session.exec("echo z > a; touch new; rm sub/b")
    assert fork.exec(LOOK).stdout == OLD


def test_numbers_folders_and_open_files_outlast_a_refresh(runtime, host):
    session = runtime.session(mounts=[Mount(host, mode="rw")])
    job = "{ echo 1; until [ -e /tmp/go ]; do sleep 0.01; done; echo 2; echo 3 > here; touch /tmp/done; } > log 2>&1"
    numbers = session.exec(f"mkdir d; cd d; touch log; stat -c %i . log ../a; {job} &").stdout
    session.exec("until [ -s log ]; do sleep 0.01; done; mv ../d ../e")
    assert session.exec("stat -c %i . log ../a; touch /tmp/go").stdout == numbers
    session.exec("until [ -e /tmp/done ]; do sleep 0.01; done")
    assert (contents(host / "e"), session.exec("pwd -P").stdout) == ({"log": "1\n2\n", "here": "3\n"}, "/workspace/e\n")


def test_going_back_does_not_take_back_the_hosts_edits(runtime, host):
    session = runtime.session(mounts=[Mount(host, mode="rw")])
    session.exec(LOOK)
    before = session.snapshot()
    session.exec("echo mine | tee one two")
    edit(host)
    (host / "two").write_text("theirs")
    with pytest.raises(ConflictError):
        session.restore(before)
    assert contents(host) == {"a": "z\n", "new": "new\n", "two": "theirs"}


def test_a_preview_is_not_accepted_over_a_host_edit(runtime, host):
    session = runtime.session(mounts=[Mount(host)])
    clashing, other = session.preview("echo mine > a"), session.preview("touch sub/mine")
    edit(host)
    session.refresh()
    other.accept()
    with pytest.raises(ConflictError):
        clashing.accept()
    assert session.apply().added == ["/workspace/sub/mine"]


def test_a_large_file_costs_what_is_read_of_it(runtime, host, monkeypatch):
    sparse(host / "pack", 600 << 20)
    with open(host / "pack", "ab") as file:
        file.write(b"end")
    asked, pread = [], os.pread
    monkeypatch.setattr(os, "pread", lambda fd, count, offset: asked.append(count) or pread(fd, count, offset))
    session = runtime.session(mounts=[Mount(host, mode="ro")])
    assert session.exec("head -c 8 pack; tail -c 3 pack; wc -c < pack").stdout == f"preciousend{(600 << 20) + 3}\n"
    assert session.exec("od -An -c -j 629145601 pack; xxd -p -s -2 pack").stdout == "   n   d\n6e64\n"
    assert sum(asked) < 4 << 20


def test_more_can_be_read_than_the_disk_holds_but_never_parts_of_two_versions(runtime, host):
    (host / "big").write_bytes(b"x" * (8 << 20))
    session = runtime.session(mounts=[Mount(host)], limits=Limits(disk_bytes=1 << 20))
    assert session.exec("cat big big | wc -c; echo room > f").stdout == f"{16 << 20}\n"
    with open(host / "big", "ab") as log:
        log.write(b"more")
    assert session.exec("tail -c 2 big").stdout == "xx"
    (host / "big").write_bytes(b"y" * (8 << 20))
    result = session.exec("head -c 2 big; tail -c 2 big")
    assert (result.stdout, "Stale file handle" in result.stderr) == ("xx", True)


def test_old_versions_give_their_room_back(runtime, host):
    session = runtime.session(mounts=[Mount(host, mode="ro")], limits=Limits(disk_bytes=1 << 20))
    for turn in range(20):
        (host / "a").write_bytes(bytes([turn]) * 100_000)
        session.exec("cat a")
    gc.collect()
    assert session.exec("yes | head -c 800000 > /tmp/f").ok


def test_an_edit_within_one_tick_of_the_clock_is_seen(runtime, host, monkeypatch):
    def coarse(*args, look, **kwargs):
        status = look(*args, **kwargs)
        return os.stat_result(status, {"st_atime_ns": now, "st_mtime_ns": now, "st_ctime_ns": now, "st_blocks": 8})

    now = time.time_ns() + 10**11
    for name in ("lstat", "fstat"):
        monkeypatch.setattr(os, name, partial(coarse, look=getattr(os, name)))
    session = runtime.session(mounts=[Mount(host)])
    session.exec("cat sub/b; echo mine > a")
    for path in ("a", "sub/b"):
        (host / path).write_text("z\n")
    session.refresh()
    assert session.exec("cat sub/b").stdout == "z\n"
    with pytest.raises(ConflictError):
        session.apply()


@pytest.mark.parametrize(("call", "script"), [("lstat", "cat a"), ("listdir", "ls"), ("pread", "cat a")])
def test_a_host_error_is_reported_as_itself(runtime, host, monkeypatch, call, script):
    def fail(*args, **kwargs):
        raise OSError(errno.EIO, os.strerror(errno.EIO))

    session = runtime.session(mounts=[Mount(host)])
    runtime.session().exec("cat; ls")
    with monkeypatch.context() as patch:
        patch.setattr(os, call, fail)
        result = session.exec(script)
    assert ("Input/output error" in result.stderr, session.exec(script).ok) == (True, True)
