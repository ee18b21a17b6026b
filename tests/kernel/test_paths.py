"""A lookup that begins from a remembered way gives what a walk from the start gives, whatever has changed."""

import random
from contextlib import suppress

import pytest

from shoal import Mount
from shoal.kernel import paths
from shoal.kernel.credentials import DEFAULT_USER, SUPERUSER, Credentials
from shoal.kernel.process import host_process
from tables import cases

USERS = [DEFAULT_USER, DEFAULT_USER, SUPERUSER, Credentials.of(1001, 1001)]


def outcome(lookup, *arguments):
    try:
        return lookup(*arguments)
    except OSError as problem:
        return problem.errno


@pytest.mark.parametrize("seed", range(12))
def test_remembered_ways_against_a_full_walk(session, seed):
    rng, kernel = random.Random(seed), session._sandbox.kernel
    filesystem, home = kernel.filesystem, session._sandbox.present_context().folder
    root, viewer = (host_process(kernel, home, user, 1e9) for user in (SUPERUSER, rng.choice(USERS)))
    files, states = root.fs, [filesystem.state()]

    def name():
        return "/".join(rng.choices("ab", k=rng.randint(1, 3)))

    def move_in():
        viewer.folder = files.stat(name() + "/.").node

    changes = [
        *[lambda: files.makedirs(name())] * 3,
        *[lambda: files.rmdir(name())] * 3,
        lambda: files.unlink(name()),
        lambda: files.write_bytes(name(), b""),
        lambda: files.symlink(name(), name()),
        lambda: files.rename(name(), name()),
        lambda: files.chmod(name(), rng.choice([0o755, 0o755, 0o700, 0o710, 0o600, 0o011])),
        lambda: files.chown(name(), rng.choice([1000, 1001]), rng.choice([1000, 1001])),
        lambda: states.append(filesystem.state()),
        lambda: filesystem.replace(rng.choice(states)),
        lambda: setattr(viewer, "user", rng.choice(USERS)),
        lambda: setattr(viewer, "folder", home),
        move_in,
    ]
    asked = [
        rng.choice(["", "", "", "/workspace/"])
        + "/".join(["a", *rng.choices([*"aabb.", "..", ""], k=rng.randint(0, 3))])
        for _ in range(40)
    ] + ["./a", "../a", "../b/a", "/workspace"]
    for _ in range(300):
        with suppress(OSError):
            rng.choice(changes)()
        for path in asked:
            arguments = filesystem, viewer.folder, path, rng.random() < 0.5, viewer
            assert outcome(paths.resolve, *arguments) == outcome(paths._walk, *arguments), path


@cases(
    ("mkdir -p a/b; echo 1 > a/b/f; mv a c; mkdir -p a/b; echo 2 > a/b/f; cat a/b/f c/b/f", "2\n1\n"),
    ("mkdir -p a/b; : > a/b/f; chmod -x a; cat a/b/f 2>&1", "cat: a/b/f: Permission denied\n"),
    ("mkdir a b; : > b/f; cat a/../b/f; rmdir a; cat a/../b/f 2>&1", "cat: a/../b/f: No such file or directory\n"),
    ("mkdir a b; echo b > b/f; test -e a/f; rmdir a; ln -s b a; cat a/f", "b\n"),
)
def test_a_changed_way_is_seen(shell, script, output):
    assert shell(script) == output


def test_a_fork_has_its_own_ways(session):
    session.exec("mkdir -p a/b; echo old > a/b/f")
    with session.fork() as fork:
        assert fork.exec("cat a/b/f; mv a c; mkdir -p a/b; echo new > a/b/f; cat a/b/f").stdout == "old\nnew\n"
    assert session.exec("cat a/b/f").stdout == "old\n"


def test_a_refreshed_mount_is_walked_afresh(runtime, tmp_path):
    with runtime.session(mounts=[Mount(tmp_path, "/workspace", "ro")]) as session:
        for turn in "12":
            (tmp_path / "a/b").mkdir(parents=True)
            (tmp_path / "a/b/f").write_text(turn)
            assert session.exec("cat a/b/f").stdout == turn
            (tmp_path / "a").rename(tmp_path / turn)
