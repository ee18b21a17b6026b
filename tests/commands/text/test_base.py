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
