"""Looking at a host folder, and carrying a session over a save."""

from shoal import Snapshot


def contents(root):
    return {str(path.relative_to(root)): path.read_text() for path in root.rglob("*") if path.is_file()}


def resumed(runtime, session, *mounts):
    return runtime.session(mounts=mounts, snapshot=Snapshot.from_bytes(session.snapshot().to_bytes()))


def sparse(path, size, start=b"precious"):
    with open(path, "wb") as file:
        file.write(start)
        file.truncate(size)
