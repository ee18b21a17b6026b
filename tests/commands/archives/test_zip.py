"""zip, against what the real tools print."""

from tables import cases

ZIP_FILES = "mkdir -p s/d; seq 100 > s/a; echo b > s/d/b; chmod 755 s/a; touch -d 2020-01-01 s/a s/d/b s/d s\n"


@cases(
    ("zip z s/a s/d/b; zip z s/a; unzip -l z; unzip z -d o; stat -c '%a %Y' o/s/a; unzip -t z.zip; unzip -p z '*/b'; zip -d z s/a; zipinfo -1 z.zip; unzip -v z", '  adding: s/a (deflated 51%)\n  adding: s/d/b (stored 0%)\nupdating: s/a (deflated 51%)\nArchive:  z.zip\n  Length      Date    Time    Name\n---------  ---------- -----   ----\n      292  2020-01-01 00:00   s/a\n        2  2020-01-01 00:00   s/d/b\n---------                     -------\n      294                     2 files\nArchive:  z.zip\n  inflating: o/s/a                   \n extracting: o/s/d/b                 \n755 1577836800\nArchive:  z.zip\n    testing: s/a                      OK\n    testing: s/d/b                    OK\nNo errors detected in compressed data of z.zip.\nb\ndeleting: s/a\ns/d/b\nArchive:  z.zip\n Length   Method    Size  Cmpr    Date    Time   CRC-32   Name\n--------  ------  ------- ---- ---------- ----- --------  ----\n       2  Stored        2   0% 2020-01-01 00:00 f6c7f2c4  s/d/b\n--------          -------  ---                            -------\n       2                2   0%                            1 file\n'),
    ("zip -qr z.zip s -i '*b'; unzip -Z1 z.zip; unzip -qq -l z.zip; unzip -qj z.zip; ls; unzip -q z.zip nope 2>/dev/null; echo $?; unzip -q z.zip 2>/dev/null; echo $?; unzip nope 2>/dev/null; echo $?; zip y nope; echo $?", 's/d/b\n        2  2020-01-01 00:00   s/d/b\nb\ns\nz.zip\n11\n1\n9\n\tzip warning: name not matched: nope\n\nzip error: Nothing to do! (y.zip)\n12\n'),
    safe=True,
)  # fmt: skip
def test_zip(shell, script, output):
    assert shell(ZIP_FILES + script) == output


@cases(
    ("echo a >f; zip -q z f; zip -sf z.zip", "Archive contains:\n  f\nTotal 1 entries (2 bytes)\n"),
    ("echo a >f; zip -sf z f; ls", "Would Add/Update:\n  f\nTotal 1 entries (2 bytes)\nf\n"),
    safe=True,
)
def test_showing_files(shell, script, output):
    assert shell(script) == output


@cases(
    ('zip -qP word z s/a; unzip -pP word z | wc -l; unzip -qP other z -d o 2>/dev/null; echo $?', '100\n82\n'),
    ('zip -qP word z s/a; zip -q z s/d/b; unzip -tqP word z', 'No errors detected in compressed data of z.zip.\n'),
    ("touch -d '2022-06-01 12:00:01' s/a; TZ=Asia/Tokyo zip -q z s/a; unzip -q z -d o; stat -c %y o/s/a", '2022-06-01 12:00:01.000000000 +0000\n'),
    ("touch -d '2022-06-01 12:00:01' s/a; TZ=Asia/Tokyo zip -qX z s/a; unzip -q z -d o; stat -c %y o/s/a", '2022-06-01 21:00:02.000000000 +0000\n'),
    ("printf 's/a\\r\\ns/d/b\\r\\n' > list; printf '*b\\r\\n' > skip; zip z -@ -x@skip < list", '  adding: s/a (deflated 51%)\n'),
    ('touch s/d/a; zip -qj z s/a s/d/a > /dev/null; echo $?; ls', '16\ns\n'),
    ('zip -q z s/a s/d/b; rm s/d/b; zip -FS z s/a', 'deleting: s/d/b\n'),
    ('echo hi | zip -q z -; unzip -p z', 'hi\n'),
    ('zip -ql z s/d/b; unzip -p z | wc -c; unzip -pa z | wc -c', '3\n2\n'),
    ('echo note | zip -qz z s/a; zip -q z s/d/b; unzip -z z', 'Archive:  z.zip\nnote\n'),
    ("zip -q z s/a s/d/b; zip -qU z '*b' --out y; zipinfo -1 y", 's/d/b\n'),
    ('zip -qR z b; zipinfo -1 z', 's/d/b\n'),
    safe=True,
)  # fmt: skip
def test_making(shell, script, output):
    assert shell(ZIP_FILES + script) == output


@cases(
    ("chmod 750 s/d; zip -qr z s; unzip -q z -d o; stat -c '%a %Y' o/s/d", '750 1577836800\n'),
    ("zip -q y s/a; zip -q z s/d/b; unzip -qj '*.zip' -d o 2>/dev/null; ls o", 'a\nb\n'),
    ('zip -q z s/a; unzip z -o 2>&1; echo $?', 'Archive:  z.zip\ncaution: filename not matched:  -o\n11\n'),
    ('zip -q z s/a s/d/b; rm s/d/b; touch -d 2001-01-01 s/a; unzip -fo z', 'Archive:  z.zip\n  inflating: s/a                     \n'),
    ('zip -q z s/a s/d/b; zipinfo -T z; unzip -Z -t z', 'Archive:  z.zip\nZip file size: 438 bytes, number of entries: 2\n-rwxr-xr-x  3.0 unx      292 tx defN 20200101.000000 s/a\n-rw-r--r--  3.0 unx        2 tx stor 20200101.000000 s/d/b\n2 files, 294 bytes uncompressed, 144 bytes compressed:  51.0%\n2 files, 294 bytes uncompressed, 144 bytes compressed:  51.0%\n'),
    safe=True,
)  # fmt: skip
def test_unpacking(shell, script, output):
    assert shell(ZIP_FILES + script) == output
