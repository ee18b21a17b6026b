"""`Changes.patch`, judged by the real git."""

import ast
import os
import random
import shutil
import subprocess
import tracemalloc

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


def git(folder, *arguments, patch=""):
    env = {"PATH": os.environ["PATH"], "GIT_CEILING_DIRECTORIES": str(folder.parent), "GIT_CONFIG_NOSYSTEM": "1"}
    done = subprocess.run(["git", *arguments], input=patch.encode(), cwd=folder, env=env, capture_output=True)
    assert done.returncode == 0, (done.stderr, patch)
    return done.stdout.decode()


NAMES = ["a", "b", "c", "a b", " lead", "trail ", 'q"uote', "t\tab", "new\nline", "back\\slash", "é", "\udcff", "-x"]
NAMES += ["x\r", "dev", "null", ".gitignore", ".gitmodules", "# c"]
REFUSED = [".git", ".GiT", "git~1", ".git. ", ".git:x", "a\\.git"]
PIECES = [b"a\n", b"b\n", b"\n", b"def f():\n", b"c\r\n", b"\r", b"-- a\n", b"++ b\n", b"\\ x\n", b" \t\n", b"\xc3\xa9"]


def random_content(rng):
    data = b"".join(rng.choices(PIECES, k=rng.choice([0, 1, 3, 40])))
    return data + rng.choice([b""] * 6 + [b"end", b"\0", b"\xff", rng.randbytes(200)])


def random_step(rng, session, names):
    """It may well fail, as when it writes under a file."""
    known = session.exec("find . -mindepth 1 -print0").stdout_bytes.split(b"\0")[:-1]
    fresh = "./" + "/".join(rng.choices(names, k=rng.randint(1, 3)))
    old = os.fsdecode(rng.choice(known)) if known else fresh
    session.fs.write("/tmp/data", random_content(rng))
    session.fs.write("/tmp/names", os.fsencode(f"{old}\0{fresh}\0{rng.choice(names)}\0"))
    step = rng.choice(
        [
            *['mkdir -p "${new%/*}"; [ -L "$new" ] || cp /tmp/data "$new"'] * 4,
            '[ -L "$old" ] || cat /tmp/data >> "$old"',
            '[ -L "$old" ] || sed -i "2d; 9s/^/x/; 30p" "$old"',
            '[ -f "$old" ] && chmod +x "$old"',
            'mkdir -p "${new%/*}"; mv "$old" "$new"',
            'mkdir -p "${new%/*}"; ln "$old" "$new"',
            'rm -r "$old"',
            'rm -r "$old"; cp /tmp/data "$old"',
            'rm -r "$old"; ln -s -- "$name.target" "$old"',
            'rm -r "$old"; mkdir "$old"; cp /tmp/data "$old/$name"',
            'mv "$old" /tmp/held; mkdir "$old"; mv /tmp/held "$old/$name"',
            'mkdir -p "$new"',
        ]
    )
    session.exec('mapfile -d "" all < /tmp/names; old=${all[0]} new=${all[1]} name=${all[2]}; ' + step)
    session.exec("rm -f /tmp/data /tmp/names")


def export(session, folder):
    fields = session.exec(r"find . -printf '%y\0%m\0%l\0%p\0'").stdout_bytes.split(b"\0")[:-1]
    for kind, mode, target, name in zip(*[map(os.fsdecode, fields)] * 4, strict=True):
        if kind == "d":
            (folder / name).mkdir()
        elif kind == "l":
            (folder / name).symlink_to(target)
        else:
            (folder / name).write_bytes(session.fs.read_bytes(name))
            (folder / name).chmod(int(mode, 8))


@pytest.mark.parametrize("seed", range(int(os.environ.get("SHOAL_SEEDS", 40))))
def test_git_applies_the_patch_of_a_random_tree(runtime, tmp_path, seed):
    rng, ours, gits = random.Random(seed), tmp_path / "ours", tmp_path / "gits"
    names = rng.sample(NAMES, 5) + rng.sample(REFUSED, seed % 2)
    session = runtime.session()
    for _ in range(20):
        random_step(rng, session, names)
    export(session, gits)
    before = session.snapshot()
    for _ in range(rng.choice([1, 5, 20])):
        random_step(rng, session, names)
    export(session, ours)
    patch = session.changes(since=before).patch()
    # git calls a patch with no file in it an error, even its own empty one, unless it is told otherwise.
    git(gits, f"--git-dir={tmp_path}/none", "apply", *([] if "diff --git" in patch else ["--allow-empty"]), patch=patch)
    named = [line.rpartition(": ")[2] for line in patch.split("\n") if line.startswith("# ")]
    named = {os.fsdecode(ast.literal_eval("b" + name)) if name[0] == '"' else name for name in named}
    wanted, got = tree(ours), tree(gits)
    differing = {f"/workspace/{path}" for path in wanted.keys() | got.keys() if wanted.get(path) != got.get(path)}
    assert differing <= named
    assert not differing or seed % 2 or "git cannot remove" in patch or ".gitmodules" in names


@pytest.mark.parametrize(
    "script",
    [
        "sed -i '9s/a/b/; 30d' code",
        "sed -i '$s/a/b/' code; chmod +x code",
        "echo x > 'a b'; echo x > 'é b'; touch empty; ln -s code link",
        "rm code",
        "chmod +x code",
        "mv code 'é b'",
        "mkdir d; mv code d; chmod +x d/code",
    ],
)
def test_the_patch_reads_as_gits_own(runtime, tmp_path, script):
    headings = ["def f():  ", "_x", "x" + "é" * 60, "1 no", "$" + "long " * 30]
    (tmp_path / "code").write_text("".join(line + "\n" + "".join(f" a{n}\n" for n in range(9)) for line in headings))
    git(tmp_path, "init")
    git(tmp_path, "add", ".")
    before = git(tmp_path, "write-tree").strip()
    session = runtime.session(mounts=[Mount(tmp_path)])
    session.exec(script)
    patch = session.changes().patch()
    session.apply()
    git(tmp_path, "add", ".")
    assert patch == git(tmp_path, "diff", "--cached", before)


@pytest.mark.parametrize(
    ("before", "script", "notes"),
    [
        ("", "mkdir .Git; touch .Git/f", ["added, under a name that git refuses: /workspace/.Git/f"]),
        (
            "git init -q",
            "seq 2 | split -l1 - /tmp/x; git hash-object -w /tmp/x*; rm /tmp/x*",
            ["added, 2 of git's objects: /workspace/.git/objects"],
        ),
        ("", "ln -s x .gitmodules", ["added, under a name that git refuses: /workspace/.gitmodules"]),
        ("touch f", "chmod 600 f", ["modified, in a way that git does not record: /workspace/f"]),
        ("mkfifo f", "rm f; touch f", ["modified, in a way that git does not record: /workspace/f"]),
        (
            "mkdir -p d/hollow",
            "rm -r d; touch d",
            [
                "modified, in place of something that git cannot remove: /workspace/d",
                "deleted, in a way that git does not record: /workspace/d/hollow",
            ],
        ),
    ],
)
def test_what_git_would_refuse_is_a_comment(session, before, script, notes):
    session.exec(before)
    assert session.preview(script).changes.patch() == "".join(f"# {note}\n" for note in notes)


def test_a_move_of_any_size_is_a_rename(session):
    session.exec("truncate -s 512M a; ln a b")
    assert session.preview("mv a c; mv b d").changes.patch() == "".join(
        f"diff --git a/{old} b/{new}\nsimilarity index 100%\nrename from {old}\nrename to {new}\n"
        for old, new in ("ac", "bd")
    )


def test_small_edits_of_a_repetitive_file_are_shown_small(session):
    session.fs.write("f.json", "[\n" + '  {\n    "on": true,\n    "size": 1\n  },\n' * 100 + "]\n")
    patch = session.preview("sed -i '3s/true/false/; 203s/true/false/; 399s/true/false/' f.json").changes.patch()
    assert sum(line[0] in "+-" for line in patch.splitlines()) == 8


def test_a_sparse_file_is_not_held_in_memory(session):
    changes = session.preview("truncate -s 40M a").changes
    tracemalloc.start()
    try:
        assert "literal 41943040\n" in changes.patch()
        assert tracemalloc.get_traced_memory()[1] < 10 << 20
    finally:
        tracemalloc.stop()


def test_a_hard_file_does_not_spoil_the_next(session, monkeypatch):
    monkeypatch.setattr("shoal.state.patch._STEPS", 0)
    session.exec("seq 2000 > a; seq 100 > b")
    hard, easy = session.preview("tac a > c; mv c a; sed -i '10d; 90p' b").changes.patch().split("diff --git")[1:]
    assert (hard.count("\n-"), easy.count("\n-")) == (2001, 2)


@pytest.mark.parametrize(
    ("script", "note", "diff"),
    [
        ("chown 5:6 f", "modified, {}: /workspace/f", ""),
        ("chown 5:6 d", "modified, {}: /workspace/d", ""),
        ("chown 5:6 f; echo b >> f", "modified, {}: /workspace/f", "+b\n"),
        ("chown 5:6 f; mv f g", "added, {}: /workspace/g", "rename to g\n"),
    ],
)
def test_a_new_owner_is_a_comment(runtime, script, note, diff):
    session = runtime.session(user="root")
    session.exec("echo a > f; mkdir d")
    first, _, rest = session.preview(script).changes.patch().partition("\n")
    assert first == "# " + note.format("in a way that git does not record (owner 0:0 to 5:6)")
    assert rest.endswith(diff) and bool(rest) == bool(diff)
