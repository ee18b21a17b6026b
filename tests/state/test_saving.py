"""Whatever saves, loads; and adopting a fork never corrupts what a job is doing."""

import time

import pytest

from host_trees import sparse
from shoal import ConflictError, Limits, Mount, Snapshot, SnapshotError
from shoal.state.archive import Archive, pack
from shoal.state.entries import Entry


@pytest.mark.parametrize(
    ("limits", "script"),
    [
        (Limits(memory_bytes=16 << 20), r"x=$(head -c 3M /dev/zero | tr '\0' '\1')"),
        (Limits(file_bytes=1 << 20), "mv big moved"),
        (Limits(disk_bytes=3000), "mv many moved"),
        (Limits(files=5), "mv many moved"),
    ],
)
def test_what_would_not_load_is_not_saved(runtime, host, tmp_path, limits, script):
    sparse(host / "big", 2 << 20)
    (host / "many").mkdir()
    for number in range(30):
        (host / "many" / str(number)).write_text(str(number) * 500)
    session = runtime.session(mounts=[Mount(host)], limits=limits)
    session.snapshot().save(state := tmp_path / "state")
    old = state.read_bytes()
    assert session.exec(script).ok
    with pytest.raises(SnapshotError, match="raise Limits"):
        session.snapshot().save(state)
    assert state.read_bytes() == old


def test_etc_cannot_be_moved_and_an_old_state_in_which_it_was_still_loads(runtime, session):
    assert not session.exec("mv /etc /tmp/e").ok
    archive = Archive(session._sandbox.context, [Entry("/etc", None)])
    filesystem = session._sandbox.kernel.filesystem
    assert runtime.session(snapshot=Snapshot.from_bytes(pack(archive, filesystem, filesystem.ceilings))).exec("ls").ok


JOB = """
import os, sqlite3, time
db = sqlite3.connect("db")
db.execute("update t set a = 2")
open("/tmp/ready", "w")
while not os.path.exists("/tmp/go"):
    time.sleep(0.02)
db.commit()
"""


@pytest.mark.parametrize("journal", ["wal", "delete"])
def test_a_fork_is_not_adopted_under_a_jobs_transaction(runtime, journal):
    session = runtime.session(files={"job.py": JOB})
    session.exec(f"sqlite3 db 'pragma journal_mode={journal}; create table t(a); insert into t values(1)'")
    session.exec("{ python job.py; touch /tmp/done; } > /tmp/log 2>&1 &")
    while not session.fs.exists("/tmp/ready"):
        time.sleep(0.02)
    with pytest.raises(ConflictError, match="holds a lock"):
        session.speculate(["sqlite3 db 'insert into t values(9)'"])
    assert session.speculate(["touch unrelated"]).winner
    script = "touch /tmp/go; until [ -e /tmp/done ]; do sleep 0.02; done; sqlite3 db 'pragma integrity_check' 'select * from t'"
    assert session.exec(script).stdout == "ok\n2\n"


def test_an_atomic_call_that_clashes_with_a_job_fails_and_does_not_raise(session):
    session.exec("touch f")
    result = session.exec(
        "echo mine >> f; touch g; echo out", atomic=True, on_output=lambda _: session.fs.write("f", "job")
    )
    assert (result.exit_code, result.stdout, "/workspace/f" in result.stderr) == (1, "out\n", True)
    assert session.exec("ls; cat f").stdout == "f\njob"
