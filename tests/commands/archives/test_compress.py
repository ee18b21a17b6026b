"""gzip, against what the real tools print."""

from tables import cases

GZIP_FILES = "seq 1000 > f; touch -d 2020-01-01 f; mkdir d; echo x > d/a\n"


@cases(
    ("gzip -k f; gzip -l f.gz | awk '{print $2, $4}'; gzip f 2>/dev/null; echo $?; rm f; gunzip f; stat -c '%s %Y' f; gzip -r d; ls d; gzip -dr d; ls d; echo hi | gzip -9n | od -An -tx1", 'uncompressed uncompressed_name\n3893 f\n2\n3893 1577836800\na.gz\na\n 1f 8b 08 00 00 00 00 00 02 03 cb c8 e4 02 00 7a\n 7a 6f ed 03 00 00 00\n'),
    ('zstd -q f; ls; zstd -qt f.zst; zstdcat f.zst | wc -l; zstd -qd f.zst -o g; cmp f g; zstd -qd < f 2>/dev/null; echo $?', 'd\nf\nf.zst\n1000\n1\n'),
    ('zstd -q -19 -o z < f; cat z z | unzstd | wc -l; zstd -q --rm f; tar --zstd -cf t.tzst f.zst; tar tf t.tzst', '2000\nf.zst\n'),
    ('for z in bzip2 xz; do $z f; ls; $z -t f.*; $z -dc f.* | wc -l; $z -d f.*; $z -d < f 2>/dev/null; echo $?; done', 'd\nf.bz2\n1000\n2\nd\nf.xz\n1000\n1\n'),
    ('gzip f; head -c 100 f.gz > cut.gz; gunzip cut.gz 2>/dev/null; echo $?; ls; gunzip d/a 2>/dev/null; echo $?; { cat f.gz; echo junk; } | zcat 2>/dev/null | wc -l', '1\ncut.gz\nd\nf.gz\n2\n1000\n'),
    safe=True,
)  # fmt: skip
def test_gzip(shell, script, output):
    assert shell(GZIP_FILES + script) == output


@cases(
    (
        "echo plain >f; gunzip f 2>&1; zcat f 2>&1; echo $?",
        "gzip: f: unknown suffix -- ignored\n\ngzip: f: not in gzip format\n1\n",
    ),
    safe=True,
)
def test_gunzip_speaks_as_gzip(shell, script, output):
    assert shell(script) == output


@cases(
    ('zip -q z f; zcat z.zip | wc -l; zip -q - f | gunzip | wc -l', '1000\n1000\n'),
    ('zip -q z f d/a; gunzip -S .zip z.zip 2>/dev/null; echo $?; ls', '1\nd\nf\nz.zip\n'),
    ('{ xz < f; head -c 8 /dev/zero; xz < f; } | xz -d | wc -l', '2000\n'),
    ('{ xz < f; echo junk and more; } | xz -d > o 2>/dev/null; echo $?', '1\n'),
    ("{ printf '\\x50\\x2a\\x4d\\x18\\2\\0\\0\\0ab'; zstd < f; } | zstd -d | wc -l", '1000\n'),
    ('lzma f; xz -d f.lzma; wc -l f', '1000 f\n'),
    ('gzip f; mv f.gz g.gz; touch g.gz; gunzip -N g.gz; stat -c %Y f', '1577836800\n'),
    ('gzip -c f > g.TGZ; gunzip g.TGZ; bzip2 -c f > h; bunzip2 -q h; ls', 'd\nf\ng.tar\nh.out\n'),
    ('ln f g; gzip f 2>&1; echo $?', 'gzip: f has 1 other link -- file ignored\n2\n'),
    ('gzip -n d/a; gzip -l d/a.gz d/a.gz', '         compressed        uncompressed  ratio uncompressed_name\n                 22                   2 -100.0% d/a\n                 22                   2 -100.0% d/a\n                 44                   4 -550.0% (totals)\n'),
    safe=True,
)  # fmt: skip
def test_formats_names_and_refusals(shell, script, output):
    assert shell(GZIP_FILES + script) == output
