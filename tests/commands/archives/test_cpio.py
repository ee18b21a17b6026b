"""cpio."""

import shutil
import subprocess

import pytest

from tables import cases


@cases(
    (
        "mkdir -p s/d; echo one > s/a; echo two > s/d/b; ln s/a s/h; ln -s a s/l; chmod 640 s/a; touch -d 2020-01-02 s/d/b; for f in bin odc newc crc; do find s | sort | cpio -o -H $f > $f; mkdir o$f; (cd o$f; cpio -idm < ../$f; diff -r s ../s; stat -c '%n %a %h' s/a s/h; date -r s/d/b +%F; readlink s/l); done; cpio -t --quiet < newc",
        """\
1 block
1 block
s/a 640 2
s/h 640 2
2020-01-02
a
2 blocks
2 blocks
s/a 640 2
s/h 640 2
2020-01-02
a
2 blocks
2 blocks
s/a 640 2
s/h 640 2
2020-01-02
a
2 blocks
2 blocks
s/a 640 2
s/h 640 2
2020-01-02
a
s
s/d
s/d/b
s/a
s/h
s/l
""",
    ),
    (
        "echo one > a; ln -s a l; touch -hd 2020-01-02 a l; printf './a\\nl\\n' | cpio -ov -R 0:0 -H newc -F x; cpio -tv --quiet -F x; cpio -itvn --quiet < x; wc -c < x",
        """\
./a
l
1 block
-rw-r--r--   1 root     root            4 Jan  2  2020 a
lrwxrwxrwx   1 root     root            1 Jan  2  2020 l -> a
-rw-r--r--   1 0        0               4 Jan  2  2020 a
lrwxrwxrwx   1 0        0               1 Jan  2  2020 l -> a
512
""",
    ),
    (
        "mkdir d; echo 1 > d/a.c; echo 2 > d/b.h; find d -type f -print0 | sort -z | cpio -o0 --quiet > x; cpio -i --to-stdout '*.c' < x; cpio --quiet -tf '*.c' < x; cpio -i < x; echo $?; cpio -iuv < x; rm -r d; cpio -i < x; echo $?; mkdir o; cpio -id -D o < x; ls o/d",
        """\
1
1 block
d/b.h
cpio: d/a.c not created: newer or same age version exists
cpio: d/b.h not created: newer or same age version exists
1 block
0
d/a.c
d/b.h
1 block
cpio: d/a.c: Cannot open: No such file or directory
cpio: d/b.h: Cannot open: No such file or directory
1 block
2
1 block
a.c
b.h
""",
    ),
    (
        "mkdir -p s/d o; echo 1 > s/d/a; cd s; find . | cpio -pdmv ../o; cat ../o/d/a; echo d/a | cpio -pdl ../p; stat -c %h d/a",
        "../o/./d\n../o/./d/a\n1 block\n1\n0 blocks\n2\n",
    ),
    (
        "cpio 2>&1 | head -1; echo nope | cpio -o | wc -c; echo junk | cpio -i; echo $?; seq 1000 > a; echo a | cpio -o -H newc > x; head -c 200 x | cpio -t; echo $?",
        """\
cpio: You must specify one of -oipt options.
cpio: nope: Cannot stat: No such file or directory
1 block
512
cpio: premature end of archive
2
9 blocks
a
cpio: premature end of file
2
""",
    ),
    (
        "echo 1 > a; mkdir d; cd d; echo ../a | cpio -o --quiet | cpio -iv --no-absolute-filenames; ls",
        "cpio: Removing leading `../' from member names\na\n1 block\na\n",
    ),
    safe=True,
)
def test_cpio(shell, script, output):
    assert shell("exec 2>&1\n" + script) == output


@pytest.mark.skipif(not shutil.which("cpio"), reason="needs cpio")
@pytest.mark.parametrize("form", ["bin", "odc", "newc", "crc"])
def test_archives_pass_through_the_hosts(session, tmp_path, form):
    def host(script, data):
        return subprocess.run(script, shell=True, cwd=tmp_path, input=data, capture_output=True, check=True).stdout

    ours = session.exec(f"mkdir s; seq 999 > s/a; ln s/a s/b; ln -s a s/c; find s | cpio -o -H {form}").stdout_bytes
    theirs = host(f"cpio -id && find s | cpio -o -H {form}", ours)
    result = session.exec("cpio -id -D copy; diff -r s copy/s && stat -c '%h %F' copy/s/*", stdin=theirs)
    assert result.stdout == "2 regular file\n2 regular file\n1 symbolic link\n"
