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


@cases(
    ("printf 'b\\r\\nl \\r\\n' > skip; tar c $same -X skip s | tar t", 's/\ns/a\ns/d/\ns/h\n'),
    ("printf 's/a\\r\\n' > list; tar cf x.tar -T list 2>&1 | head -1", 'tar: s/a\\r: Cannot stat: No such file or directory\n'),
    ("printf -- '-C s\\na\\n-Cd\\nb\\n' > list; tar c -T list | tar t", 'a\nb\n'),
    ('tar cf x.tar s/d --exclude=b 2>/dev/null; echo $?; tar tf x.tar', '2\ns/d/\ns/d/b\n'),
    ('tar c $same --no-recursion s --recursion s/d | tar t', 's/\ns/d/\ns/d/b\n'),
    ("tar c $same --no-wildcards-match-slash --exclude='s/*b' s/d | tar t", 's/d/\ns/d/b\n'),
    ("echo 'Signature: 8a477f597d28d172789f06886806bc55' > s/d/CACHEDIR.TAG; for o in '' -under -all; do tar c --exclude-caches$o s/d | tar t; echo .; done", 's/d/\ns/d/CACHEDIR.TAG\n.\ns/d/\n.\n.\n'),
    ("printf '# a\\nb\\r\\n' > s/.gitignore; tar c $same --exclude-vcs-ignores s | tar t", 's/\ns/.gitignore\ns/a\ns/d/\ns/h\ns/l\n'),
    ("touch $'\\xfa' $'\\a' 'é'; tar c $'\\xfa' $'\\a' é | tar t", '\\372\n\\a\né\n'),
    ('tar c --owner=daemon --group=sys s/a | tar tv --numeric-owner', '-rw-r--r-- 1/3               2 2020-01-01 00:00 s/a\n'),
    ('tar cf x.tar $same s; mkdir p; tar xf x.tar -C o s/a -C ../p s/d; find o p -type f', 'o/s/a\np/s/d/b\n'),
    ('tar cf x.tar $same s; TAR_OPTIONS=--exclude=d tar tf x.tar', 's/\ns/a\ns/h\ns/l\n'),
    ('tar --bogus 2>/dev/null; echo $?', '64\n'),
    safe=True,
)  # fmt: skip
def test_names_lists_and_exclusions(shell, script, output):
    assert shell(TAR_FILES + script) == output


@cases(
    ('tar cf x.tar s/a; echo new > s/a; tar xf x.tar --overwrite; cat s/h', 'a\n'),
    ('tar cf x.tar s/a; echo new > s/a; tar xf x.tar; cat s/h', 'new\n'),
    ('tar cf x.tar s/a; echo new > s/a; tar xf x.tar --backup=numbered; cat s/a.~1~', 'new\n'),
    ('tar cf x.tar s/d; chmod 700 s/d; tar xf x.tar --no-overwrite-dir; stat -c %a s/d; tar xof x.tar; stat -c %a s/d', '700\n755\n'),
    ('tar cf x.tar -C s d; ln -s ../s o/d; tar xf x.tar -C o --keep-directory-symlink; stat -c %F o/d; tar xf x.tar -C o; stat -c %F o/d', 'symbolic link\ndirectory\n'),
    ('tar cf x.tar s/d/b s/d/b; tar xf x.tar; cat s/d/b', 'b\n'),
    ('tar cf x.tar s/d; touch s/d/new; tar xf x.tar -U --recursive-unlink; ls s/d', 'b\n'),
    safe=True,
)  # fmt: skip
def test_what_is_in_the_way(shell, script, output):
    assert shell(TAR_FILES + script) == output


@cases(
    ('tar cf x.tar s/a; tar cf y.tar s/l; cat x.tar y.tar | tar ti; tar Af x.tar y.tar; tar tf x.tar', 's/a\ns/l\ns/a\ns/l\n'),
    ('tar cf x.tar s/a; echo 2 > s/a; tar rf x.tar s/a; tar xOf x.tar --occurrence=2 s/a', '2\n'),
    ('tar cf x.tar -V label s/a; tar --test-label -f x.tar; tar xf x.tar -C o; ls o', 'label\ns\n'),
    ("tar c s/d | tar x --to-command='echo $TAR_FILENAME $TAR_SIZE; cat'", 's/d/b 2\nb\n'),
    ('touch -d @1.25 s/a; tar c -H pax s/a | tar x -C o; stat -c %y o/s/a', '1970-01-01 00:00:01.250000000 +0000\n'),
    ('tar cf x.tar s/l; ln -sfn z s/l; tar df x.tar; echo $?', 's/l: Symlink differs\n1\n'),
    ("tar c --transform 's/a/z/;s/^s/t/S' s/a s/l | tar tv | cut -c49-", 't/z\nt/l -> z\n'),
    ('tar c -b 1 s/a | wc -c', '2048\n'),
    ('truncate -s 1M f; echo end >> f; for h in gnu pax; do tar cSf x.tar -H $h f; wc -c < x.tar; tar xf x.tar -C o; cmp f o/f; done', '10240\n10240\n'),
    safe=True,
)  # fmt: skip
def test_further_operations(shell, script, output):
    assert shell(TAR_FILES + script) == output
