"""The public helpers."""

import os
import time
from dataclasses import replace

import pytest

from shoal import ConflictError, ShoalError
from shoal.tool import (
    ReadStateTracker,
    apply_sed_preview,
    encode_hex,
    encode_keys,
    encode_paste,
    find_leaked_variables,
    merge_env,
    preview_sed_edit,
    read_script,
)


def test_merge_env():
    assert merge_env({"PATH": "/bin", "BASH_FUNC_ls%%": "x", "LD_PRELOAD": "x"}, {"A": "1"}) == {
        "PATH": "/bin",
        "A": "1",
    }
    assert merge_env({}, {"PATH": "/x"}, allow=["PATH"]) == {"PATH": "/x"}
    for name in ("PATH", "BASH_ENV", "ld_preload", "NODE_OPTIONS", "a b", ""):
        with pytest.raises(ValueError):
            merge_env({}, {name: "x"})


def test_read_script(tmp_path):
    (root := tmp_path / "root").mkdir()
    for path in (root / "s.py", tmp_path / "outside"):
        path.write_text("print(1)")
    (root / "link").symlink_to("s.py")
    (root / "up").symlink_to("..")
    os.mkfifo(root / "fifo")
    assert read_script(root, "s.py") == read_script(root, root / "s.py") == "print(1)"
    for path in ("../outside", tmp_path / "outside", "link", "up/outside", "fifo", "missing", "."):
        with pytest.raises(ShoalError):
            read_script(root, path)
    with pytest.raises(ShoalError, match="larger"):
        read_script(root, "s.py", max_bytes=3)


def test_find_leaked_variables():
    assert find_leaked_variables("a = '$NO'  # $NO\nb = '''\n$NO'''\nprint($HOME, ${x})", "python") == [
        (4, "HOME"),
        (4, "x"),
    ]
    assert find_leaked_variables("const $OWN = $el(`${NO}`); // $NO\n$OWN + $USER", "javascript") == [(2, "USER")]


def test_read_before_write():
    tracker = ReadStateTracker()
    tracker.check("/new", None)
    with pytest.raises(ConflictError, match="not been read"):
        tracker.check("/f", "a")
    tracker.record("/./f", "a")
    tracker.check("/f", b"a")
    with pytest.raises(ConflictError, match="changed"):
        tracker.check("/f", "b")


def test_a_sed_edit_is_bound_to_what_was_shown(runtime):
    session = runtime.session(files={"f": "a\n", "g": "a\n"})
    preview = preview_sed_edit(session, "sed -i s/a/b/ f")
    assert (preview.new_text, "-a\n+b\n" in preview.diff, session.fs.read_text("f")) == ("b\n", True, "a\n")
    for change in ({"new_text": "c\n"}, {"command": "sed -i s/a/c/ f"}, {"path": "/workspace/g"}):
        with pytest.raises(ShoalError, match="altered"):
            apply_sed_preview(session, replace(preview, **change))
    apply_sed_preview(session, preview)
    assert session.fs.read_text("f") == "b\n"
    with pytest.raises(ConflictError, match="stale"):
        apply_sed_preview(session, preview)
    for command in ("sed -i 1d f; rm g", "sed -i 'w g' f", "sed -i 1d f g", "sed 1d f", "sed -i 1d missing"):
        with pytest.raises(ShoalError):
            preview_sed_edit(session, command)


def test_keys():
    assert (
        encode_keys(["Enter", "C-c", "^D", "ctrl+[", "M-x", "Up", "C-Left", "F1", "F5", "S-Tab", "text"])
        == b"\r\3\4\x1b\x1bx\x1b[A\x1b[1;5D\x1bOP\x1b[15~\x1b[Ztext"
    )
    assert (encode_hex(["1b", "0x5B", "4142", "a"]), encode_paste("a\x1b[201~")) == (
        b"\x1b[AB\n",
        b"\x1b[200~a[201~\x1b[201~",
    )
    for encode, bad in ((encode_hex, ["zz"]), (encode_keys, ["C-1"])):
        with pytest.raises(ValueError):
            encode(bad)


@pytest.mark.parametrize("language", ["python", "javascript"])
@pytest.mark.parametrize("source", ["'" * 3 + "\\" * 100, "/* " * 100_000, "\\'" * 100_000, "\\`" * 100_000], ids=len)
def test_what_is_never_closed_is_read_once(language, source):
    began = time.process_time()
    assert find_leaked_variables(f"$HOME\n{source}", language) == [(1, "HOME")]
    assert time.process_time() - began < 0.5
