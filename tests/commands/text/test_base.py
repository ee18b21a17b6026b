"""base64, against what the real tools print."""

from tables import cases


@cases(
    ("printf 'hello world, this is long enough to wrap' | base64 -w 20; printf '' | base64; printf abc | base64 -w4; printf ab | base64 -w0", 'aGVsbG8gd29ybGQsIHRo\naXMgaXMgbG9uZyBlbm91\nZ2ggdG8gd3JhcA==\nYWJj\nYWI='),
    ("echo aGk=aGk= | base64 -d; echo 'aG k=' | base64 -di", 'hihihi'),
    ('echo aGk | base64 -d 2>/dev/null; echo $?', 'hi1\n'),
    ('printf hello | base32; echo NBSWY3DPEE====== | base32 -d', 'NBSWY3DP\nhello!'),
    safe=True,
)  # fmt: skip
def test_base64(shell, script, output):
    assert shell(script) == output


@cases(
    ("for kind in base64url base32hex base16 base2msbf base2lsbf z85; do printf '\\xfb\\xff?~' | basenc --$kind | tee e; basenc -d --$kind e | od -An -tx1; done", '-_8_fg==\n fb ff 3f 7e\nVFVJUVG=\n fb ff 3f 7e\nFBFF3F7E\n fb ff 3f 7e\n11111011111111110011111101111110\n fb ff 3f 7e\n11011111111111111111110001111110\n fb ff 3f 7e\n}#n)f\n fb ff 3f 7e\n'),
    safe=True,
)  # fmt: skip
def test_basenc(shell, script, output):
    assert shell(script) == output
