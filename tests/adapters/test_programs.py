"""The commands and files that the frameworks' sandboxes share."""

import errno

import pytest

from shoal import Limits, Mount, Policy
from shoal.adapters.backends.programs import INDEPENDENT, Files, script_for

ODD = ["", "-", "--help", "a b", "$(touch planted)", "'\"\\", "two\nlines\n", "&", "caf\udce9"]


@pytest.mark.parametrize("padding", [0, 100_000])
def test_words_reach_the_program_as_they_are(session, padding):
    words = [*ODD, "x" * padding]
    printed = session.exec(script_for(["printf", r"%s\0", *words]), **INDEPENDENT).stdout_bytes
    assert (printed.decode("utf-8", "surrogateescape").split("\0")[:-1], bool(session.changes())) == (words, False)


@pytest.mark.parametrize("name", ODD[1:])
def test_any_name(session, name):
    files = Files(session)
    files.write(f"{name}/{name}", b"\0\xff")
    files.move(f"{name}/{name}", f"new/{name}")
    assert files.read(f"new/{name}") == session.fs.read_bytes(f"new/{name}") == b"\0\xff"
    files.remove(f"new/{name}")
    assert (sorted(session.fs.listdir()), session.fs.listdir("new")) == (sorted([name, "new"]), [])


def number_of(action, *arguments, **options):
    with pytest.raises(OSError) as caught:
        action(*arguments, **options)
    return caught.value.errno


def test_errors(session):
    session.exec("mkfifo pipe; echo a > f; echo b > locked; chmod 0 locked")
    files = Files(session)
    expected = {".": errno.EISDIR, "f/g": errno.ENOTDIR, "pipe": errno.EINVAL, "locked": errno.EACCES, "": errno.EINVAL}
    assert {path: number_of(files.read, path) for path in expected} == expected
    assert {path: number_of(files.write, path, "x") for path in expected} == expected
    assert (number_of(files.read, "none"), number_of(files.read, "f", 1)) == (errno.ENOENT, errno.EFBIG)
    assert number_of(files.write, "f", "x", replacing=b"stale") == errno.EBUSY


def test_the_policy_and_the_limits_hold(runtime):
    policy = Policy(read_roots=["/workspace"], write_roots=["/workspace/out"])
    limits = Limits(file_bytes=5000, stdout_bytes=1000)
    with runtime.session(files={"/tmp/secret": "s", "out/f": "old"}, policy=policy, limits=limits) as session:
        files = Files(session)
        assert number_of(files.read, "/tmp/secret") == number_of(files.write, "g", "x") == errno.EACCES
        number_of(files.write, "out/f", bytes(6000))
        assert files.read("out/f") == b"old"
        files.write("out/f", data := bytes(range(250)) * 16)
        assert files.read("out/f") == data


def test_a_write_reaches_an_rw_mount(runtime, tmp_path):
    with runtime.session(mounts=[Mount(tmp_path, mode="rw")]) as session:
        Files(session).write("d/f", "x")
        assert (tmp_path / "d/f").read_text() == "x"


def test_each_concurrent_call_has_a_pid_of_its_own(session):
    assert len({session.exec("echo $$", concurrent=bool(number)).stdout for number in range(3)}) == 3
