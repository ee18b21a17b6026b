"""The options that keep a walk out of mounts. The outputs are those of the real tools at a tmpfs."""

import pytest

from shoal import Mount
from tables import cases

SETUP = (
    "mkdir -p b/sub l; echo k > b/a; echo k > b/sub/z; "
    "ln -s ../b/data/in l/dir; ln -s ../b/data/f l/file; ln -s ../b/sub l/sub; exec 2>&1; "
)


@pytest.fixture
def mounted(runtime, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "f").write_text("k\n")
    (tmp_path / "in/g").write_text("k\n")
    return runtime.session(mounts=[Mount(tmp_path, "/workspace/b/data", "rw")])


@cases(
    ("find b -xdev", "b\nb/a\nb/data\nb/sub\nb/sub/z\n"),
    ("find b -mount -depth", "b/a\nb/data\nb/sub/z\nb/sub\nb\n"),
    ("find -L l -xdev", "l\nl/dir\nl/file\nl/sub\nl/sub/z\n"),
    ("find b/data -xdev", "b/data\nb/data/f\nb/data/in\nb/data/in/g\n"),
    ("cd b/data/in; find . -xdev", ".\n./g\n"),
    ("ln -s ../sub b/data/out; find -L b/data -xdev -path '*out*'", "b/data/out\n"),
    ("find b -name g", "b/data/in/g\n"),
    ("du -ax --inodes b", "1\tb/a\n1\tb/sub/z\n2\tb/sub\n4\tb\n"),
    ("du -axL --inodes l", "1\tl/sub/z\n2\tl/sub\n3\tl\n"),
    ("du -sx --inodes b/data", "4\tb/data\n"),
    ("cp -rx b c; echo $?; find c", "0\nc\nc/a\nc/data\nc/sub\nc/sub/z\n"),
    ("cp -rxL l c; find c", "c\nc/dir\nc/file\nc/sub\nc/sub/z\n"),
    ("tar --one-file-system -cf t b; echo $?; tar tf t", "0\nb/\nb/a\nb/data/\nb/sub/\nb/sub/z\n"),
    (
        "tar --one-file-system -chvf t l; echo $?",
        "l/\nl/dir/\ntar: l/dir/: file is on a different filesystem; not dumped\nl/file\nl/sub/\nl/sub/z\n0\n",
    ),
    ("rg --one-file-system k b", "b/a:k\nb/sub/z:k\n"),
    ("rg --one-file-system -L k l", "l/file:k\nl/sub/z:k\n"),
    ("rg --one-file-system --no-one-file-system -l k b", "b/a\nb/data/f\nb/data/in/g\nb/sub/z\n"),
    (
        "rm -rf --one-file-system b; echo $?; find b",
        "rm: skipping 'b/data', since it's on a different device\n1\nb\nb/data\nb/data/f\nb/data/in\nb/data/in/g\n",
    ),
    ("rm -r --one-file-system b/data/in; echo $?; ls b/data", "0\nf\n"),
)
def test_a_walk_stops_at_a_mount(mounted, script, output):
    assert mounted.exec(SETUP + script).stdout == output


def test_rm_leaves_the_hosts_files(mounted, tmp_path):
    mounted.exec("rm -rf --one-file-system b")
    assert (tmp_path / "f").exists()


def test_the_sandboxs_own_folders_are_one_file_system(shell):
    assert shell("touch /tmp/f; find / -xdev -name f") == "/tmp/f\n"
