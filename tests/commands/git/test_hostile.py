"""Packs, trees and patches that were made to do harm."""

import hashlib
import struct
import zlib

import pytest

from git_twins import ENV
from shoal import Limits, Runtime
from shoal.commands.git.store.compression import size_bytes
from tables import cases


@pytest.fixture(scope="module")
def runtime():
    with Runtime(limits=Limits(memory_bytes=32 << 20)) as runtime:
        yield runtime


@pytest.fixture
def session(runtime):
    with runtime.session(env=ENV) as session:
        session.exec("git init -q -b main; echo a > a; git add a; git commit -qm a")
        yield session


def stored(session, kind, data):
    session.fs.write("/tmp/object", data)
    return bytes.fromhex(session.exec(f"git hash-object -w --literally -t {kind} /tmp/object").stdout)


def tree(session, *entries):
    return stored(session, "tree", b"".join(b"%o %b\0%b" % entry for entry in entries))


def checked_out(session, root):
    return session.exec(f"git checkout -f $(git commit-tree -m x {root.hex()})")


@pytest.mark.parametrize(
    "name", [b"..", b".", b".git", b".GIT", b".git.", b"git~1", ".g\u200cit".encode(), b"../up", b"/tmp"]
)
def test_no_checkout_leaves_the_work_tree_or_enters_the_repository(session, name):
    inner = tree(session, (0o100755, b"planted", stored(session, "blob", b"x")))
    assert checked_out(session, tree(session, (0o40000, name, inner))).exit_code == 128
    assert session.exec("find /workspace /tmp /planted /up -name planted; cat a").stdout == "a\n"


def test_a_name_given_twice_cannot_put_a_file_behind_a_symlink(session):
    inner = tree(session, (0o100644, b"planted", stored(session, "blob", b"x")))
    result = checked_out(
        session, tree(session, (0o120000, b"d", stored(session, "blob", b"/tmp")), (0o40000, b"d", inner))
    )
    assert "malformed tree" in result.stderr
    assert session.exec("ls /tmp/planted").exit_code


def test_a_small_tree_that_stands_for_a_huge_one(session):
    level = tree(session, (0o100644, b"f", stored(session, "blob", b"x")))
    for _ in range(30):
        level = tree(session, *((0o40000, b"%d" % n, level) for n in range(10)))
    assert "memory_bytes" in checked_out(session, level).stderr


def entry(code, size, data, base=b""):
    return bytes([0x80 | code << 4 | size & 15]) + size_bytes(size >> 4) + base + zlib.compress(data)


BASE = bytes(1 << 16)
BASE_ID = hashlib.sha1(b"blob %d\0" % len(BASE) + BASE).digest()


def delta(size, copies):
    data = size_bytes(len(BASE)) + size_bytes(size) + b"\x80" * copies
    return [entry(3, len(BASE), BASE), entry(7, len(data), data, BASE_ID)]


@pytest.mark.parametrize(
    ("entries", "complaint"),
    [
        ([entry(3, 1 << 40, b"x")], "memory_bytes"),
        ([entry(3, 10, bytes(50 << 20))], "not of the size that it claims"),
        (delta(1 << 31, 1 << 15), "memory_bytes"),
        (delta(10, 1 << 15), "not of the size that it claims"),
        (delta(10, 1)[1:], "unresolved deltas"),
        ([entry(6, 1, b"x", b"\0")], "out of bound"),
    ],
    ids=["huge", "longer than it says", "huge delta", "delta longer than it says", "no base", "its own base"],
)
def test_a_pack_is_charged_and_checked(session, entries, complaint):
    pack = b"PACK" + struct.pack(">II", 2, len(entries)) + b"".join(entries)
    session.fs.write(
        "/tmp/bundle", b"# v2 git bundle\n%b refs/heads/x\n\n%b" % (b"1" * 40, pack + hashlib.sha1(pack).digest())
    )
    assert complaint in session.exec("git fetch /tmp/bundle x:x").stderr
    assert session.exec("ls .git/objects/pack; git branch").stdout == "* main\n"


def test_a_patch_that_there_is_no_room_for_loses_nothing():
    with Runtime(limits=Limits(file_bytes=1000)) as runtime:
        result = runtime.session().exec(
            "echo a > f; { printf -- '--- a/f\\n+++ b/f\\n@@ -1 +1,601 @@\\n a\\n'; yes +b | head -600; } | git apply; cat f"
        )
    assert (result.stdout, "Limits.file_bytes" in result.stderr) == ("a\n", True)


NEW_FILE = "printf -- '--- /dev/null\\n+++ b/{}\\n@@ -0,0 +1 @@\\n+x\\n' | git apply 2>&1"


@cases(
    (NEW_FILE.format("../up"), "error: invalid path '../up'\n"),
    (NEW_FILE.format(".git/hooks/h"), "error: invalid path '.git/hooks/h'\n"),
    ("ln -s /tmp d; " + NEW_FILE.format("d/f"), "error: affected file 'd/f' is beyond a symbolic link\n"),
    ("mkdir d; touch d/f; git add d; rm -r d; ln -s /tmp d; git checkout -q d/f; ls /tmp d", "/tmp:\n\nd:\nf\n"),
    ("mkdir d; touch d/f /tmp/f; git add d; rm -r d; ln -s /tmp d; git reset -q --hard; ls /tmp", "f\n"),
    (
        "git update-ref ../planted HEAD 2> /dev/null; git update-ref config HEAD 2> /dev/null; ls; grep -c core .git/config",
        "a\n1\n",
    ),
    (
        "git config include.path config; git status 2>&1 | head -1",
        "fatal: exceeded maximum include depth (10) while including\n",
    ),
    (
        "git config alias.a b; git config alias.b a; git a 2>&1",
        "fatal: alias loop detected: expansion of 'a' does not terminate\n",
    ),
    (r"printf 'From: =?a\0b?q?=C2?= <a@b>\nSubject: s\n' | git am 2>&1", "fatal: could not parse patch\n"),
    ("git -c alias.e='!echo' e '$(touch planted)'; ls", "$(touch planted)\na\n"),
    (
        "git -c user.name=x commit -q --allow-empty -m x --author=$'A\\nparent 1 <a@b>'; git log -1 --format=%an",
        "Aparent 1\n",
    ),
    (
        "git rebase --rebase-merges 2>&1 | head -1; git range-diff 2>&1",
        "error: unknown option `rebase-merges'\nfatal: 'git range-diff' is not supported by shoal's git\n",
    ),
    (
        "for n in $(seq 8); do touch $n; git add $n 2> /dev/null || echo $n & done > /tmp/lost; wait; { git ls-files; cat /tmp/lost; } | wc -l",
        "9\n",
    ),
)
def test_guards(shell, script, output):
    assert shell(script) == output
