"""md5sum, against what the real tools print."""

from tables import cases

MD5SUM_FILES = "echo a > a; echo b > 'b\\c'\n"


@cases(
    ('md5sum a b*; sha1sum --tag a; sha224sum -b a; sha384sum < a; b2sum a; b2sum -l 64 --tag a; cksum a; cksum -a sha1 a', '60b725f10c9c85c70d97880dfe8191b3  a\n\\3b5d5c3712955042212316173ccf37be  b\\\\c\nSHA1 (a) = 3f786850e387550fdab836ed7e6dc881de23001b\n7c297c1793fdad2ac52a68bdd6b8fde3eb59b99c3f8c44710fde5fd7 *a\n927b2f0395e4ce326f4ab759c75aa5fc399f7d6c3037b2deb4095279ca7ced3ca70f68f3574148680fc52d6c15bc8914  -\nbedfbb90d858c2d67b7ee8f7523be3d3b54004ef9e4f02f2ad79a1d05bfdfe49b81e3c92ebf99b504102b6bf003fa342587f5b3124c205f55204e8c4b4ce7d7c  a\nBLAKE2b-64 (a) = baeb391be5387e3b\n2418082923 2 a\nSHA1 (a) = 3f786850e387550fdab836ed7e6dc881de23001b\n'),
    ('sha256sum a b* > s; sha256sum -c s | grep -c OK; echo x > a; sha256sum -c --quiet s 2>&1; echo $?; sha256sum -c --status s; echo $?', '2\na: FAILED\nsha256sum: WARNING: 1 computed checksum did NOT match\n1\n1\n'),
    ('echo junk | md5sum -c 2>&1; echo $?', "md5sum: 'standard input': no properly formatted checksum lines found\n1\n"),
    ('md5sum a > s; rm a; md5sum -c s 2>&1; echo $?', 'md5sum: a: No such file or directory\na: FAILED open or read\nmd5sum: WARNING: 1 listed file could not be read\n1\n'),
    safe=True,
)  # fmt: skip
def test_md5sum(shell, script, output):
    assert shell(MD5SUM_FILES + script) == output


@cases(
    ('echo a > f; md5sum --status f 2>&1; md5sum -c --tag f 2>&1; cksum -z f; cksum -l 8 f 2>&1; cksum --strict f 2>&1', "md5sum: the --status option is meaningful only when verifying checksums\nTry 'md5sum --help' for more information.\nmd5sum: the --tag option is meaningless when verifying checksums\nTry 'md5sum --help' for more information.\n2418082923 2 f\x00cksum: --length is only supported with --algorithm=blake2b\ncksum: the --strict option is meaningful only when verifying checksums\nTry 'cksum --help' for more information.\n"),
    safe=True,
)  # fmt: skip
def test_options_with_no_meaning(shell, script, output):
    assert shell(script) == output
