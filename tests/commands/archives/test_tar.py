"""tar, against what the real tools print."""

from tables import cases

TAR_FILES = "mkdir -p s/d o; echo a > s/a; echo b > s/d/b; ln -s a s/l; ln s/a s/h; touch -h -d 2020-01-01 s/* s/d/b s; same='--sort=name --owner=0 --group=0 --numeric-owner'\n"


@cases(
    ('tar cf x.tar $same s; tar tvf x.tar; md5sum < x.tar; tar xvf x.tar -C o s/d; tar tf x.tar --exclude=d; tar df x.tar 2>&1 | grep -c Contents', 'drwxr-xr-x 0/0               0 2020-01-01 00:00 s/\n-rw-r--r-- 0/0               2 2020-01-01 00:00 s/a\ndrwxr-xr-x 0/0               0 2020-01-01 00:00 s/d/\n-rw-r--r-- 0/0               2 2020-01-01 00:00 s/d/b\nhrw-r--r-- 0/0               0 2020-01-01 00:00 s/h link to s/a\nlrwxrwxrwx 0/0               0 2020-01-01 00:00 s/l -> a\n2f368a434236b1998dfe9f47247326f0  -\ns/d/\ns/d/b\ns/\ns/a\ns/h\ns/l\n0\n'),
    ("for z in z j J; do tar c${z}f x $same s; tar tf x | wc -l; done; tar caf y.tar.gz s; gzip -t y.tar.gz; tar xf y.tar.gz -C o; stat -c '%h %Y' o/s/a o/s/d", '6\n6\n6\n2 1577836800\n2 1577836800\n'),
    ("tar cf x.tar -C s a -C d b; tar tf x.tar; tar --delete -f x.tar a; tar uf x.tar s/a; tar uf x.tar s/a; tar tf x.tar; tar xf x.tar --transform 's/b/c/' -C o; ls o; tar xkf x.tar 2>/dev/null; echo $?", 'a\nb\nb\ns/a\nc\ns\n2\n'),
    ('n=$(printf \'%0150d\' 0); touch $n; tar cf x.tar $n; tar tf x.tar | wc -c; tar cf y.tar "$PWD/s/d/b" 2>&1; tar cf z.tar --remove-files s; ls -d s 2>/dev/null', "151\ntar: Removing leading `/' from member names\n"),
    ('tar cf x.tar nope 2>&1; echo $?', 'tar: nope: Cannot stat: No such file or directory\ntar: Exiting with failure status due to previous errors\n2\n'),
    ('tar xf nope 2>&1; echo $?', 'tar: nope: Cannot open: No such file or directory\ntar: Error is not recoverable: exiting now\n2\n'),
    ('seq 1000 > j; tar tf j 2>/dev/null; echo $?; tar cf x.tar j; head -c 1000 x.tar | tar xf - 2>/dev/null; echo $?; tar cf x.tar 2>/dev/null; echo $?', '2\n2\n2\n'),
    safe=True,
)  # fmt: skip
def test_tar(shell, script, output):
    assert shell(TAR_FILES + script) == output


@cases(
    ("n=é$(printf '%0120d' 0); touch $n; tar --format=pax -cf x.tar $n; tar tf x.tar | wc -c; touch -d 2001-01-01 o; touch p; tar --format=ustar --mtime=2010-01-01 --clamp-mtime -cf y.tar o p; tar tvf y.tar | awk '{print $4}'", '123\n2001-01-01\n2010-01-01\n'),
    safe=True,
)  # fmt: skip
def test_tar_formats(shell, script, output):
    assert shell(script) == output


@cases(
    ('mkdir -p a/b; tar -cCa -f x.tar b; tar tf x.tar; tar -Ca -cf y.tar b; tar -cf z.tar --directory=a b; tar tf y.tar; tar tf z.tar', 'b/\nb/\nb/\n'),
    safe=True,
)  # fmt: skip
def test_tar_folders(shell, script, output):
    assert shell(script) == output


@cases(
    (
        "touch f; "
        "ln -s f l; "
        "tar cf t --transform 's,^,p/,' f l; "
        "tar xf t; "
        "readlink p/l; "
        "tar tf t --strip-components=1 --show-transformed-names",
        "p/f\nf\nl\n",
    ),
    (
        "touch f; ln -s f l; tar cvf t --transform 's,^,p/,S' --show-transformed-names l; tar xf t; readlink p/l",
        "p/l\nf\n",
    ),
    ("touch a a~ B.O; tar cvf t --exclude-backups --ignore-case --exclude='*.o' a a~ B.O", "a\n"),
    (
        "echo a >f; "
        "ln f g; "
        "tar cf t --hard-dereference f g; "
        "tar tvf t | cut -c1; "
        "tar cf t --totals f 2>&1 | cut -c1-26",
        "-\n-\nTotal bytes written: 10240\n",
    ),
    safe=True,
)
def test_transforms_and_filters(shell, script, output):
    assert shell(script) == output


@cases(
    (
        ": >z; tar tf z 2>&1; echo $?; touch f; tar rf z f; tar tf z",
        "tar: This does not look like a tar archive\ntar: Exiting with failure status due to previous errors\n2\nf\n",
    ),
    safe=True,
)
def test_an_empty_file_is_no_archive(shell, script, output):
    assert shell(script) == output
