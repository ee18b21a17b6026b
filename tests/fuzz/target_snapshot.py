"""The snapshot loader, behind a good checksum, and what it loads."""

from forgery import sealed, unsealed
from shoal import Runtime, ShoalError, Snapshot, SnapshotError

RUNTIME = Runtime()


def _seed(script):
    session = RUNTIME.session()
    session.exec(script)
    return unsealed(session.snapshot().to_bytes())


SEEDS = [
    _seed("mkdir d; echo a > d/f; ln d/f g; ln -s g h; rmdir /var/tmp"),
    _seed("a=(1 2); declare -Ai m=([k]=1); f() { echo; }; alias l=ls"),
]


def run(data):
    try:
        snapshot = Snapshot.from_bytes(sealed(data))
    except SnapshotError:
        return
    try:
        session = RUNTIME.session(snapshot=snapshot)
    except ShoalError:
        return
    assert "internal error" not in session.exec("declare -p; alias; shopt; echo /*/*", timeout=5).stderr
    Snapshot.from_bytes(session.snapshot().to_bytes())
