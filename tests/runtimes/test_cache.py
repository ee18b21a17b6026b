"""The cache of compiled guests."""

import os
import subprocess
import sys

import pytest

from shoal import Runtime
from shoal_wasi.cache import Cache

RUN_JQ = "from shoal import Runtime; print(Runtime().session().exec('jq -n 7').stdout, end='')"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOAL_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_two_processes_fill_it_at_once_and_damage_is_mended(folder):
    children = [subprocess.Popen([sys.executable, "-c", RUN_JQ], stdout=subprocess.PIPE) for _ in range(2)]
    assert [child.communicate(timeout=120)[0] for child in children] == [b"7\n", b"7\n"]
    files = sorted(folder.iterdir())
    assert [file.suffix for file in files] == [".cwasm"] * 3

    for file, keep in zip(files, (0, 5000, None), strict=True):
        content = file.read_bytes()
        file.write_bytes((content[:9000] + b"damage" + content[9006:])[:keep])
    assert subprocess.check_output([sys.executable, "-c", RUN_JQ], timeout=120) == b"7\n"
    assert all(Cache(folder).find(file.name) for file in files)


def test_a_folder_that_others_can_write_is_refused_and_compiling_is_not_charged(folder):
    folder.mkdir()
    folder.chmod(0o777)
    with pytest.warns(RuntimeWarning, match="another user can write"), Runtime() as runtime:
        result = runtime.session().exec("jq -n 7", timeout=0.25)
    assert result.stdout == "7\n"
    assert list(folder.iterdir()) == []


def test_only_our_long_unused_files_are_pruned(folder):
    cache = Cache(folder)
    for name in ("old-1.cwasm", "new-1.cwasm", "their-notes.txt"):
        cache.write(name, b"x")
        if name != "new-1.cwasm":
            os.utime(folder / name, (0, 0))
    cache.prune()
    assert sorted(path.name for path in folder.iterdir()) == ["new-1.cwasm", "their-notes.txt"]
