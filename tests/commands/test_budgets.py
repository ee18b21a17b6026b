"""Commands stop at the limits, stream in constant memory, and lose nothing when they fail."""

import io
import tarfile
import tracemalloc
import zipfile

import pytest

from shoal import Limits
from shoal.commands.patterns import compile_pattern


@pytest.fixture
def limited(runtime):
    def run(script, files=None, **limits):
        limits = Limits(**{"timeout": 20, "memory_bytes": 16 << 20, "disk_bytes": 4 << 20, **limits})
        session = runtime.session(limits=limits, files=files or {})
        result = session.exec(script)
        assert "internal error" not in result.stderr
        assert session.exec("echo ok").stdout == "ok\n"
        return session, result

    return run


@pytest.mark.parametrize(
    "script",
    [
        "awk 'BEGIN { while (1); }'",
        "printf '%060d' 0 | awk '/^(0|00)+[12]/'",
        "printf '%060d' 0 | grep -P '^(0|00|000)+[12]'",
        "printf '%060d' 0 | sed -E 's/^(0|00)+[12]//'",
        "echo a | sed ':a; ba'",
        "echo 'while (1) {}' | bc",
        "echo 'scale = 90000; a(1)' | bc -l",
        "seq 1e300 > /dev/null",
        "tail -f /dev/null",
        "od /dev/zero",
    ],
)
def test_endless_work_meets_the_deadline(limited, script):
    assert limited(script, timeout=0.2)[1].limit == "timeout"


@pytest.mark.parametrize(
    "script",
    [
        "awk 'BEGIN { s = \"x\"; while (1) s = s s }'",
        "awk 'BEGIN { while (1) a[i++] = i }'",
        "awk 'BEGIN { printf \"%2000000000d\", 1 }'",
        "awk 'BEGIN { $2000000000 = 1 }'",
        'awk \'BEGIN { s = sprintf("%100000s", ""); gsub(/ /, s, s) }\'',
        "echo a | sed ':a; G; h; ba'",
        "grep x /dev/zero",
        "yes | sort",
        "yes | tac",
        "yes | tail -n 1000000000",
        "seq -f %2000000000f 1",
        "nl -w 2000000000 <<< a",
        "dd if=/dev/zero of=/dev/null bs=4G",
        "find . -printf %999999999p",
    ],
)
def test_growth_meets_the_memory_limit(limited, script):
    assert limited(script)[1].limit == "memory_bytes"


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("grep -E '((a{200}){200}){200}'", "too big"),
        ("grep -P '((a{200}){200}){200}'", "too big"),
        ("echo '9^9^9' | bc", "more than 300000 digits"),
        ("awk 'function f(n) { f(n + 1) } BEGIN { f(1) }'", "nested more than"),
    ],
)
def test_what_cannot_be_bounded_is_refused(limited, script, message):
    assert message in limited(script, memory_bytes=64 << 20)[1].stderr


@pytest.mark.parametrize(
    "command",
    [
        "cat -n",
        "tr a b",
        "cut -c2",
        "grep -c x",
        "sed s/a/b/",
        "awk '{ n++ }'",
        "tail -1",
        "wc",
        "uniq",
        "base64 -w0",
        "gzip -1 | zcat",
        "md5sum",
    ],
)
def test_streaming_holds_constant_memory(limited, command):
    script = f"yes {'a' * 999} | head -c SIZE | {command} > /dev/null"
    limited(script.replace("SIZE", "1K"))
    tracemalloc.start()
    try:
        result = limited(script.replace("SIZE", "24M"))[1]
        assert tracemalloc.get_traced_memory()[1] < 8 << 20
    finally:
        tracemalloc.stop()
    assert result.limit is None


@pytest.mark.parametrize(("tool", "name"), [("gzip", "bomb.gz"), ("bzip2", "bomb.bz2"), ("xz", "bomb.xz")])
def test_a_bomb_meets_the_disk_limit(limited, tool, name):
    session, result = limited(f"head -c 8M /dev/zero | {tool} -1 > {name}; {tool} -d {name}")
    assert (result.exit_code, result.limit) == (1, "disk_bytes")
    assert session.fs.listdir(".") == [name]


def test_large_patterns_are_not_kept():
    assert compile_pattern("(ab){1,3}") is compile_pattern("(ab){1,3}")
    assert compile_pattern("(a{200}){200}") is not compile_pattern("(a{200}){200}")


def test_a_zip_bomb_meets_the_disk_limit(limited):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("zeros", bytes(32 << 20))
    assert limited("unzip -q bomb.zip", {"bomb.zip": packed.getvalue()})[1].limit == "disk_bytes"


def test_archives_cannot_write_outside_their_folder(limited):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        link = tarfile.TarInfo("link")
        link.type, link.linkname = tarfile.SYMTYPE, ".."
        for info in (tarfile.TarInfo("../up"), link, tarfile.TarInfo("link/through")):
            archive.addfile(info)
    session, result = limited("mkdir out; tar xf a.tar -C out", {"a.tar": packed.getvalue()})
    assert result.exit_code == 2
    assert session.fs.listdir(".") == ["a.tar", "out"]


@pytest.mark.parametrize(
    ("script", "limits"),
    [
        ("sed -i 'p;p;p' f", {}),
        ("sed -i '$ { :a; ba }' f", {"timeout": 0.5}),
        ("awk -i inplace '{ print } NR == 9 { print 1 / (NR - 9) }' f", {}),
        ("patch f <<< $'0a1\\n> new'", {"disk_bytes": 3 << 19}),
    ],
)
def test_a_failed_edit_leaves_the_original_whole(limited, script, limits):
    text = ("x" * 1023 + "\n") * 1024
    session, result = limited(script, {"f": text}, **limits)
    assert not result.ok
    assert (session.fs.listdir("."), session.fs.read_text("f")) == (["f"], text)
