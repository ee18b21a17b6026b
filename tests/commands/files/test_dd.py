"""dd, against what the real tools print."""

from tables import cases


@cases(
    ("printf abcdefghij > f; dd if=f bs=2 skip=1 count=2 status=none; dd if=f bs=3 conv=ucase status=noxfer 2>&1 >/dev/null; printf XY | dd of=f bs=1 seek=2 conv=notrunc status=none; cat f; dd if=/dev/zero of=z bs=1K count=3 2>&1 | cut -d' ' -f1-7 | sed 's/copied.*//'; dd of=z bs=1 seek=10 count=0 status=none; wc -c z; echo abc | dd conv=swab status=none", 'cdef3+1 records in\n3+1 records out\nabXYefghij3+0 records in\n3+0 records out\n3072 bytes (3.1 kB, 3.0 KiB) \n10 z\nba\nc'),
    ('dd if=nope 2>&1; echo $?', "dd: failed to open 'nope': No such file or directory\n1\n"),
    safe=True,
)  # fmt: skip
def test_dd(shell, script, output):
    assert shell(script) == output


@cases(
    ("printf 'ab\\ncdefg\\nh' | dd conv=block cbs=4 status=none; echo '|'", 'ab  cdefh   |\n'),
    ("printf 'ab  cdefh' | dd conv=unblock cbs=4 status=none", 'ab\ncdef\nh\n'),
    ('head -c 2000 /dev/zero | dd of=f conv=sparse status=none; wc -c < f', '2000\n'),
    safe=True,
)  # fmt: skip
def test_records(shell, script, output):
    assert shell(script) == output
