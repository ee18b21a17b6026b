"""`Changes.patch`, judged by the real git."""

import os
import random
import shutil
import subprocess

import pytest

from shoal import Mount

SETUP = {
    "text": b"".join(b"line %d\n" % n for n in range(40)),
    "open": b"no end",
    "crlf": b"a\r\nb\r\n",
    "blob": b"\0\1\2" * 99,
    "latin": b"caf\xe9\n",
    "empty": b"",
    "d/inner": b"x\n",
}


def tree(root):
    found = {}
    for path in root.rglob("*"):
        if path.is_symlink() or path.is_file():
            found[path.relative_to(root)] = (
                os.readlink(path) if path.is_symlink() else (path.read_bytes(), path.stat().st_mode & 0o100)
            )
    return found


def check(runtime, tmp_path, script):
    ours, gits = tmp_path / "ours", tmp_path / "gits"
    (ours / "d").mkdir(parents=True)
    for name, data in SETUP.items():
        (ours / name).write_bytes(data)
    (ours / "link").symlink_to("text")
    shutil.copytree(ours, gits, symlinks=True)
    session = runtime.session(mounts=[Mount(ours)])
    assert session.exec("set -e; " + script).ok
    subprocess.run(
        ["git", "apply"],
        input=session.changes().patch().encode(),
        cwd=gits,
        check=True,
        env={**os.environ, "GIT_CEILING_DIRECTORIES": str(tmp_path)},
    )
    session.apply()
    assert tree(gits) == tree(ours)
    assert tree(ours) == {
        path: entry for path, entry in tree(gits).items() if session.fs.stat(path, follow_symlinks=False)
    }


@pytest.mark.parametrize(
    "script",
    [
        "sed -i '3d; 9s/e/E/; 30a new' text",
        "echo ' now' >> open; printf x >> text",
        "sed -i s/a/c/ crlf; echo more >> latin; printf '\\0' >> blob; cp blob blob2",
        "chmod +x text empty; echo x >> text",
        "rm empty blob link; touch new; : > text",
        "ln -sf open link; ln -s ../text d/up",
        "rm link; echo file > link; rm text; ln -s open text",
        "rm -r d; echo file > d; rm text; mkdir text; echo x > text/y",
        "mv d e; echo x > 'a b'; echo x > $'tab\\tnew\\nline\"'; echo x > é; echo x > $'\\xff'",
        "echo outside > /tmp/x; mkdir hollow; echo inside > f",
    ],
)
def test_git_applies_the_patch_as_apply_does(runtime, tmp_path, script):
    check(runtime, tmp_path, script)


@pytest.mark.parametrize("seed", range(15))
def test_random_edits(runtime, tmp_path, seed):
    rng = random.Random(seed)
    edits = [
        f"-e '{rng.randint(1, 40)}{rng.choice(['d', 'p', 's/l/L/', 'i line 7'])}'" for _ in range(rng.randint(1, 9))
    ]
    check(runtime, tmp_path, f"sed -i {' '.join(edits)} text; touch other")


def test_a_patch_is_bounded(session):
    session.exec("truncate -s 512M a; echo x > 0")
    assert session.changes().patch().startswith("# added, but too large to show: /workspace/a\ndiff --git a/0 b/0\n")


def test_what_is_listed(session):
    session.exec("mkdir -p old/sub; touch old/sub/f same")
    before = session.snapshot()
    session.exec("rm -r old; mkdir -p new hollow; touch new/f same; echo x > /tmp/x")
    changes = session.changes(since=before)
    assert changes.to_dict() == {
        "added": ["/tmp/x", "/workspace/hollow", "/workspace/new/f"],
        "modified": [],
        "deleted": ["/workspace/old/sub/f"],
    }
    assert changes.patch().startswith("# added, outside /workspace: /tmp/x\n")
    assert not session.changes(session.snapshot())
