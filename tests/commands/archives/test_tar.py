"""tar, against what the real tools print."""

from tables import cases

TAR_FILES = "mkdir -p s/d o; echo a > s/a; echo b > s/d/b; ln -s a s/l; ln s/a s/h; touch -h -d 2020-01-01 s/* s/d/b s; same='--sort=name --owner=0 --group=0 --numeric-owner'\n"


@cases(
    ('tar cf x.tar $same s; tar tvf x.tar; md5sum < x.tar; tar xvf x.tar -C o s/d; tar tf x.tar --exclude=d; tar df x.tar 2>&1 | grep -c Contents', 'drwxr-xr-x 0/0               0 2020-01-01 00:00 s/\n-rw-r--r-- 0/0               2 2020-01-01 00:00 s/a\ndrwxr-xr-x 0/0               0 2020-01-01 00:00 s/d/\n-rw-r--r-- 0/0               2 2020-01-01 00:00 s/d/b\nhrw-r--r-- 0/0               0 2020-01-01 00:00 s/h link to s/a\nlrwxrwxrwx 0/0               0 2020-01-01 00:00 s/l -> a\n2f368a434236b1998dfe9f47247326f0  -\ns/d/\ns/d/b\ns/\ns/a\ns/h\ns/l\n0\n'),
    ("for z in z j J; do tar c${z}f x $same s; tar tf x | wc -l; done; tar caf y.tar.gz s; gzip -t y.tar.gz; tar xf y.tar.gz -C o; stat -c '%h %Y' o/s/a o/s/d", '6\n6\n6\n2 1577836800\n2 1577836800\n'),
    ("tar cf x.tar -C s a -C d b; tar tf x.tar; tar --delete -f x.tar a; tar uf x.tar s/a; tar uf x.tar s/a; tar tf x.tar; tar xf x.tar --transform 's/b/c/' -C o; ls o; tar xkf x.tar 2>/dev/null; echo $?", 'a\nb\nb\ns/a\nc\ns\n2\n'),
    ('tar cf x.tar nope 2>&1; echo $?', 'tar: nope: Cannot stat: No such file or directory\ntar: Exiting with failure status due to previous errors\n2\n'),
    ('tar xf nope 2>&1; echo $?', 'tar: nope: Cannot open: No such file or directory\ntar: Error is not recoverable: exiting now\n2\n'),
    safe=True,
)  # fmt: skip
def test_tar(shell, script, output):
    assert shell(TAR_FILES + script) == output
