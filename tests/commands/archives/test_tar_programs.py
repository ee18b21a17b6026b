"""tar's choice of a compressor."""

from tables import cases


@cases(
    ("seq 9 > a; tar -I zstd -cf x a; zstdcat x | tar -t", "a\n"),
    ("seq 9 > a; tar -I 'zstd -19 -T0' -cf x a; tar --use-compress-program=unzstd -tf x", "a\n"),
    ("seq 999 > a; tar -I 'gzip -1' -cf x a; od -An -tu1 -j8 -N1 x", "   4\n"),
    ("seq 9 > a; tar -I nope -cf x a 2> /dev/null; echo $?", "2\n"),
    safe=True,
)
def test_compression_programs(shell, script, output):
    assert shell(script) == output
