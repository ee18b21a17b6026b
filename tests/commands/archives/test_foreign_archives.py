"""Archives as other systems and tools make them, and ours as those tools read them."""

import io
import shutil
import struct
import subprocess
import tarfile
import zipfile
import zlib

import pytest


def needs(tool):
    return pytest.mark.skipif(not shutil.which(tool), reason=f"needs {tool}")


def zipped(name, method=zipfile.ZIP_STORED, **fields):
    """One member, whose name is stored as these bytes and is not marked as UTF-8."""
    stand_in, buffer = b"Q" * len(name), io.BytesIO()
    info = zipfile.ZipInfo(stand_in.decode(), (2020, 2, 3, 4, 5, 6))
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(info, b"text\n", method)
        for field, value in fields.items():
            setattr(info, field, value)
    return buffer.getvalue().replace(stand_in, name)


def field(kind, data):
    return struct.pack("<HH", kind, len(data)) + data


TRUE_NAME = field(0x7075, struct.pack("<BL", 1, zlib.crc32(b"??.txt")) + "日本.txt".encode())


@pytest.mark.parametrize(
    ("archive", "options", "output"),
    [
        (zipped("résumé.txt".encode()), "", "0\nrésumé.txt\n"),
        (zipped("résumé.txt".encode("cp437"), create_system=0), "", "0\nrésumé.txt\n"),
        (zipped("日本.txt".encode("cp932"), create_system=0), "-O cp932", "0\n日本.txt\n"),
        (zipped(b"??.txt", create_system=0, extra=TRUE_NAME), "", "0\n日本.txt\n"),
        (zipped(b"src\\lib\\a", create_system=0), "", "1\nsrc/lib/a\n"),
        (zipped(b"..\\..\\a", create_system=0), "", "1\na\n"),
        (zipped(b"unix\\name"), "", "0\nunix\\name\n"),
        (zipped(b"/etc/name"), "", "1\netc/name\n"),
        (zipped(b"bzipped", zipfile.ZIP_BZIP2), "", "0\nbzipped\n"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_zips_names(session, archive, options, output):
    script = f"cat > /tmp/z.zip; unzip -q {options} /tmp/z.zip; echo $?; find * -type f"
    assert session.exec(script, stdin=archive).stdout == output


@pytest.mark.parametrize(
    ("fields", "output"),
    [
        ({"extra": field(0x5455, struct.pack("<BL", 1, 1234567891))}, "600 1234567891\n"),
        ({"extra": field(0x5855, struct.pack("<LL", 5, 1234567891))}, "600 1234567891\n"),
        ({"create_system": 0, "external_attr": 0x21}, "444 1580702706\n"),
    ],
)
def test_a_zips_times_and_modes(session, fields, output):
    script = "cat > z.zip; unzip -q z.zip; stat -c '%a %Y' name"
    assert session.exec(script, stdin=zipped(b"name", **fields)).stdout == output


@pytest.mark.parametrize(("method", "named"), [(9, "deflate64"), (14, "LZMA"), (99, "AES")])
def test_a_member_that_cannot_be_unpacked_is_named_and_replaces_nothing(session, method, named):
    script = "cat > z.zip; echo old > name; unzip -qo z.zip; echo $?; cat name"
    result = session.exec(script, stdin=zipped(b"name", compress_type=method))
    assert result.stdout == "81\nold\n"
    assert result.stderr.split()[:5] == ["skipping:", "name", "the", "method", named]


def test_pax_records_give_owners_and_exact_times(session):
    info, buffer = tarfile.TarInfo("f"), io.BytesIO()
    info.uid, info.uname, info.mtime = 3_000_000, "zoë", 1.5
    info.pax_headers = {"LIBARCHIVE.xattr.com.apple.ResourceFork": "A" * 100_000}
    with tarfile.open(fileobj=buffer, mode="w", pax_headers={"gname": "staff"}) as archive:
        archive.addfile(info)
    listed = session.exec("tar tv --full-time", stdin=buffer.getvalue()).stdout
    assert listed.split() == ["-rw-r--r--", "zoë/staff", "0", "1970-01-01", "00:00:01.5", "f"]


HOLES = "mkdir s; for i in $(seq 30); do echo $i | dd of=s/f bs=16k seek=$i 2>/dev/null; done; truncate -s 1M s/f; "
CHECK = "; ls . s; md5sum s/f"


def on_host(script, folder, stdin=b""):
    folder.mkdir()
    return subprocess.run(["bash", "-c", script], cwd=folder, input=stdin, capture_output=True, check=True).stdout


@needs("tar")
@pytest.mark.parametrize(
    "options",
    ["-S", "-G", "-g snapshot", "-V label", "-H v7", *(f"-S -H pax --sparse-version={v}" for v in (0.0, 0.1, 1.0))],
)
def test_gnu_tars_archives_unpack_exactly(session, tmp_path, options):
    archive = on_host(f"{HOLES}tar c {options} s", tmp_path / "made")
    wanted = on_host("tar x" + CHECK, tmp_path / "unpacked", archive)
    assert session.exec("tar x" + CHECK, stdin=archive).stdout_bytes == wanted


@pytest.mark.parametrize(
    ("make", "unpack"),
    [
        pytest.param("tar cS s", "tar x", marks=needs("tar")),
        pytest.param("tar cS -H pax s", "tar x", marks=needs("tar")),
        pytest.param("zip -qrP word - s", "cat > z; unzip -qP word z; rm z", marks=needs("unzip")),
        pytest.param("zip -qrZ bzip2 - s", "cat > z; unzip -q z; rm z", marks=needs("unzip")),
    ],
)
def test_the_real_tools_read_ours(session, tmp_path, make, unpack):
    session.exec(f"{HOLES}{make} > /tmp/archive")
    archive = session.exec("base64 /tmp/archive").stdout_bytes
    assert (
        on_host(f"base64 -d | {{ {unpack}; }}{CHECK}", tmp_path / "o", archive)
        == session.exec(":" + CHECK).stdout_bytes
    )


INCREMENTS = """
mkdir -p s/d s/e; echo a > s/a; echo b > s/d/b; echo c > s/c; echo f > s/e/f; sleep .02
tar cf 0.tar {0} -g snapshot s; sleep .02
echo new > s/a; rm s/c; mv s/e s/moved; echo n > s/d/n
tar cf 1.tar {0} -g snapshot s; tar c 0.tar 1.tar
"""
RESTORE = (
    "tar x; tar xf 0.tar -g /dev/null; tar xf 1.tar -g /dev/null; grep -r . s | sort; tar tf 1.tar | grep -c d/b; :"
)


@needs("tar")
@pytest.mark.parametrize("options", ["", "-H pax"])
def test_increments_are_restored_by_either_tar(runtime, tmp_path, options):
    theirs = on_host(INCREMENTS.format(options), tmp_path / "made")
    ours = runtime.session().exec(INCREMENTS.format(options)).stdout_bytes
    restored = [runtime.session().exec(RESTORE, stdin=each).stdout_bytes for each in (ours, theirs)]
    assert [*restored, on_host(RESTORE, tmp_path / "o", ours)] == [b"s/a:new\ns/d/b:b\ns/d/n:n\ns/moved/f:f\n0\n"] * 3
