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
