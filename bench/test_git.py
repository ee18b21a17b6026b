"""git on a mounted repository, beside the host's."""

import hashlib
import os
import shutil
import subprocess
import time
from functools import partial

import peers
import pytest

from shoal import Mount

EDITED = ["src/part3/module3/file3.c", "src/part11/module0/file7.c", "src/part19/module9/file24.c"]
DATES = {"GIT_AUTHOR_DATE": "1700000000 +0000", "GIT_COMMITTER_DATE": "1700000000 +0000"}


def native(folder, *arguments, **options):
    env = {**peers.ENV, **DATES, "HOME": str(folder), "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.run(
        ["git", *arguments], cwd=folder, env=env, stdout=subprocess.PIPE, check=True, **options
    ).stdout.decode()


def new_repository(folder):
    native(folder, "init", "-q", "-b", "main")
    native(folder, "config", "user.name", "Ada")
    native(folder, "config", "user.email", "ada@example.com")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """5,000 files in 221 folders and 300 commits, packed, with three files edited."""
    folder = tmp_path_factory.mktemp("project")
    paths = [f"src/part{a}/module{b}/file{c}.c" for a in range(20) for b in range(10) for c in range(25)]
    stream = []
    for number in range(300):
        stream.append(
            f"commit refs/heads/main\ncommitter Ada <ada@example.com> {1_600_000_000 + number} +0000\ndata <<E\nChange {number}\nE\n"
        )
        for path in paths[number::700] if number else paths:
            lines = "".join(f"int f{line}(void) {{ return {line}; }}\n" for line in range(100))
            stream.append(f"M 100644 inline {path}\ndata <<E\n// {path} {number}\n{lines}E\n")
    new_repository(folder)
    native(folder, "fast-import", "--quiet", input="".join(stream).encode())
    native(folder, "reset", "-q", "--hard")
    time.sleep(1.1)  # until the next second, the host's git would distrust its index and read every file
    native(folder, "update-index", "--really-refresh", "--force-write-index")
    for path in EDITED:
        (folder / path).write_text((folder / path).read_text().replace("return 50", "return -50"))
    return folder


def mounted(folder):
    session = peers.RUNTIME.session(mounts=[Mount(folder)], env=DATES)
    return lambda script: session.exec(script).stdout


@pytest.mark.parametrize("words", ["status", "diff", "log -20"])
def test_reading(compare, project, words):
    contenders = {
        "shoal": partial(mounted(project), f"git {words}"),
        "native": partial(native, project, *words.split()),
    }
    compare(
        f"`git {words}` on 5,000 mounted files",
        contenders,
        contenders["native"](),
        against="native",
        target=3,
        rounds=21,
        batch=3,
    )


def test_first_status(compare, project):
    contenders = {"shoal": lambda: mounted(project)("git status"), "native": partial(native, project, "status")}
    compare(
        "The first `git status` of a session, which lists the host's folders",
        contenders,
        contenders["native"](),
        against="native",
        rounds=5,
    )


def test_commit(compare, project, tmp_path):
    copy = shutil.copytree(project, tmp_path / "copy")
    time.sleep(1.1)
    native(copy, "status")
    run = mounted(project)

    def ours():
        return run(f"for f in {' '.join(EDITED)}; do echo // >> $f; done; git commit -am More").partition("\n")[2]

    def theirs():
        for path in EDITED:
            with open(copy / path, "a") as file:
                file.write("//\n")
        return native(copy, "commit", "-am", "More").partition("\n")[2]

    assert ours() == theirs()
    compare(
        "`git commit -a` of 3 among 5,000 mounted files",
        {"shoal": ours, "native": theirs},
        " 3 files changed, 3 insertions(+)\n",
        against="native",
        target=3,
        rounds=21,
    )


def test_large_pack(fact, tmp_path):
    new_repository(tmp_path)
    with subprocess.Popen(
        ["git", "-c", "pack.compression=0", "fast-import", "--quiet", "--depth=0"], cwd=tmp_path, stdin=subprocess.PIPE
    ) as importer:
        for number in range(600):
            data = os.urandom(1 << 20)
            importer.stdin.write(
                b"commit refs/heads/main\ncommitter Ada <a@b> %d +0000\ndata 4\n%03d\n" % (number, number)
            )
            importer.stdin.write(b"M 100644 inline data.bin\ndata %d\n%b\n" % (len(data), data))
            if number == 300:
                digest = hashlib.sha1(data).hexdigest()
    native(tmp_path, "reset", "-q", "--hard")
    size = sum(path.stat().st_size for path in tmp_path.glob(".git/objects/pack/*.pack"))
    script = "git log --oneline | wc -l; git checkout -q -b old HEAD~299; sha1sum < data.bin; echo a > a; git add a; git commit -qm A; git status -s"
    run, began = mounted(tmp_path), time.process_time()
    assert run(script) == f"600\n{digest}  -\n"
    fact(
        f"`git log`, `checkout` and `commit` on a mounted pack of {size / 1e6:.0f} MB",
        f"{time.process_time() - began:.2f} s",
        "works at the default limits",
    )
    began = time.process_time()
    assert run("git fsck; echo $?") == "0\n"
    fact("`git fsck`, which reads all of that pack", f"{time.process_time() - began:.1f} s")
    shutil.rmtree(tmp_path)
