"""The saved format. The fixtures were written by `SCRIPT`, after `AS_ROOT` for format 2, and must never be written again."""

import json
import os
import struct
import tracemalloc
from pathlib import Path

import pytest

from forgery import record, sealed, unsealed
from shoal import Limits, Snapshot, SnapshotError

SCRIPT = r"""
mkdir -p d/empty; printf 'text\n' > d/f; ln d/f hard; ln -s d/f soft; mkfifo pipe; printf '\xff\0' > $'odd\xff\nname'
chmod 751 d/f; touch -d @1000000000 d/f; seq 30000 > long; cp long copy; truncate -s 10M sparse; echo end >> sparse
rmdir /var/tmp; echo home > ~/h; umask 027; cd d
export E=exported; plain=$'a\nb'; declare -ir n=7; list=([1]=x [5]='y z'); declare -A map=([k]=v); declare -n ref=plain
greet() { cat <<END
hello $1
END
}
alias ll='ls -l'; shopt -s extglob
"""
AS_ROOT = "groupadd dev; useradd -m -G dev alice; install -o alice -g dev -m 2750 /usr/bin/rev /usr/local/bin/ver; rm /usr/bin/tac"
REPORT = r"""
pwd; umask; cd ..; stat -c '%a %Y %h' hard; cat soft ~/h; [[ d/f -ef hard && -p pipe && -d d/empty && ! -e /var/tmp ]] && echo kinds
od -An -tx1 odd*; cksum long copy sparse; declare -p E plain n list map ref; greet you; alias ll; shopt -p extglob
"""
EXPECTED = r"""/workspace/d
0027
751 1000000000 2
text
home
kinds
 ff 00
3957459851 168894 long
3957459851 168894 copy
2013866707 10485764 sparse
declare -x E="exported"
declare -- plain=$'a\nb'
declare -ir n="7"
declare -a list=([1]="x" [5]="y z")
declare -A map=([k]="v" )
declare -n ref="plain"
hello you
alias ll='ls -l'
shopt -s extglob
"""


@pytest.fixture(scope="module")
def data(runtime):
    session = runtime.session(user="root")
    assert session.exec(SCRIPT).stderr == ""
    return session.snapshot().to_bytes()


def test_format_1_opens_whole(runtime):
    snapshot = Snapshot.load(Path(__file__).parents[1] / "snapshots/fixtures/format-1.shoal")
    assert runtime.session(snapshot=snapshot).exec(REPORT).stdout == EXPECTED


def test_format_1_is_the_default_users_but_for_the_systems_folders(runtime):
    def entry(path, kind, mode):
        fields = {"path": path, "kind": kind, "mode": mode, "mtime": 0, "atime": 0, "links": 1, "size": 0, "chunks": []}
        return record(b"E", json.dumps(fields).encode())

    session = unsealed(runtime.session().snapshot().to_bytes())
    folders = [entry(path, "folder", 0o755) for path in ("/", "/etc", "/opt", "/proc", "/root", "/sbin")]
    files = [
        entry(path, "file", 0o644) for path in ("/etc/hosts", "/etc/mine", "/proc/f", "/root/f", "/sbin/f", "/srv")
    ]
    body = session + b"".join(sorted(folders + files, key=lambda each: json.loads(each[5:])["path"]))
    script = "whoami; stat -c %U / /etc /opt /root; cat /etc/mine /proc/f /root/f /sbin/f /srv && echo > /etc/hosts && rm /etc/mine"
    result = runtime.session(snapshot=Snapshot.from_bytes(sealed(body))).exec(script)
    assert (result.stdout, result.stderr) == ("user\nroot\nroot\nuser\nuser\n", "")


def test_format_2_opens_whole(runtime):
    session = runtime.session(snapshot=Snapshot.load(Path(__file__).parents[1] / "snapshots/fixtures/format-2.shoal"))
    assert session.exec(REPORT).stdout == EXPECTED
    script = "whoami; id -Gn alice; stat -c '%U %G %a' /usr/local/bin/ver; echo ab | ver; type tac"
    assert session.exec(script).stdout == "root\nalice dev\nalice dev 2750\nba\n"


def test_a_round_trip_loses_nothing(runtime, data, tmp_path):
    Snapshot.from_bytes(data).save(tmp_path / "saved")
    assert runtime.session(snapshot=Snapshot.load(tmp_path / "saved")).exec(REPORT).stdout == EXPECTED
    assert (os.listdir(tmp_path), (tmp_path / "saved").stat().st_mode & 0o777) == (["saved"], 0o600)


def test_equal_content_is_stored_once(runtime):
    noise = os.urandom(200_000)
    assert len(runtime.session(files={f"f{n}": noise for n in range(20)}).snapshot().to_bytes()) < 210_000


def test_what_fits_its_limits_opens_under_them(runtime):
    limits = Limits(disk_bytes=100_000)
    session = runtime.session(limits=limits)
    assert session.exec("for i in {1..200}; do truncate -s $((i * 65536)) f; echo >> f; done").ok
    loaded = Snapshot.from_bytes(session.snapshot().to_bytes(), limits=limits)
    assert runtime.session(snapshot=loaded, limits=limits).fs.read_bytes("f") == session.fs.read_bytes("f")


def test_a_session_in_a_removed_folder_can_be_saved(session):
    session.exec("mkdir d; cd d; rmdir ../d; PWD=../x/.")
    assert Snapshot.from_bytes(session.snapshot().to_bytes())


def test_every_truncation_and_alteration_is_noticed(data):
    for position in [*range(80), *range(80, len(data), 997)]:
        with pytest.raises(SnapshotError, match="truncated"):
            Snapshot.from_bytes(data[:position])
        with pytest.raises(SnapshotError):
            Snapshot.from_bytes(data[:position] + bytes([data[position] ^ 1]) + data[position + 1 :])


def test_the_cause_is_named(data):
    with pytest.raises(SnapshotError, match="newer"):
        Snapshot.from_bytes(data[:8] + struct.pack(">I", 3) + data[12:])
    with pytest.raises(SnapshotError, match="not a shoal snapshot"):
        Snapshot.from_bytes(b"PK\3\4" * 40)
    with pytest.raises(SnapshotError, match="file_bytes"):
        Snapshot.from_bytes(data, limits=Limits(file_bytes=1000))


@pytest.mark.parametrize(
    "entry",
    [
        b'{"path":"/z/../../x","kind":"gone"}',
        b'{"path":"/z","kind":"link","target":"/nothing"}',
        b'{"path":"/z","kind":"file","mode":0,"mtime":0,"atime":0,"links":1,"size":1,"chunks":[[0,-1]]}',
        b"[" * 100_000,
    ],
)
def test_a_forged_entry_is_refused(data, entry):
    with pytest.raises(SnapshotError):
        Snapshot.from_bytes(sealed(unsealed(data) + record(b"E", entry)))


def test_a_bomb_is_refused_without_being_unpacked():
    bomb = sealed(record(b"S", bytes(100 << 20)))
    tracemalloc.start()
    with pytest.raises(SnapshotError):
        Snapshot.from_bytes(bomb)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 << 20
