"""od, against what the real tools print."""

from tables import cases

OD_FILES = "printf 'hello\\0\\1\\377 world, again\\n' > f\n"


@cases(
    ('od f; od -c f; od -An -tx1 f; od -Ax -tx1z f; od -tx1 -c f; od -td2 -N5 -j1 f; od -a -w8 f; od -Ad -tu4 -to1 f; od -b -tx8 f', '0000000 062550 066154 000157 177401 073440 071157 062154 020054\n0000020 063541 064541 005156\n0000026\n0000000   h   e   l   l   o  \\0 001 377       w   o   r   l   d   ,    \n0000020   a   g   a   i   n  \\n\n0000026\n 68 65 6c 6c 6f 00 01 ff 20 77 6f 72 6c 64 2c 20\n 61 67 61 69 6e 0a\n000000 68 65 6c 6c 6f 00 01 ff 20 77 6f 72 6c 64 2c 20  >hello... world, <\n000010 61 67 61 69 6e 0a                                >again.<\n000016\n0000000  68  65  6c  6c  6f  00  01  ff  20  77  6f  72  6c  64  2c  20\n          h   e   l   l   o  \\0 001 377       w   o   r   l   d   ,    \n0000020  61  67  61  69  6e  0a\n          a   g   a   i   n  \\n\n0000026\n0000001  27749  28524      0\n0000006\n0000000   h   e   l   l   o nul soh del\n0000010  sp   w   o   r   l   d   ,  sp\n0000020   a   g   a   i   n  nl\n0000026\n0000000      1819043176      4278255727      1919907616       539780204\n        150 145 154 154 157 000 001 377 040 167 157 162 154 144 054 040\n0000016      1767991137            2670\n        141 147 141 151 156 012\n0000022\n0000000 150 145 154 154 157 000 001 377 040 167 157 162 154 144 054 040\n                       ff01006f6c6c6568                202c646c726f7720\n0000020 141 147 141 151 156 012\n                       00000a6e69616761\n0000026\n'),
    ("head -c 64 /dev/zero | od -x; head -c 32 /dev/zero | od -v -An -i; printf '\\0\\0\\200\\77' | od -f; printf ab | od --endian=big -tx2", '0000000 0000 0000 0000 0000 0000 0000 0000 0000\n*\n0000100\n           0           0           0           0\n           0           0           0           0\n0000000               1\n0000004\n0000000 6162\n0000002\n'),
    safe=True,
)  # fmt: skip
def test_od(shell, script, output):
    assert shell(OD_FILES + script) == output


@cases(
    ('printf abcdefghijklmnop > f; od -B -D -H -I f; od -c f +10', '0000000 061141 062143 063145 064147 065151 066153 067155 070157\n           1684234849    1751606885    1818978921    1886350957\n             64636261      68676665      6c6b6a69      706f6e6d\n                7523094288207667809         8101815670912281193\n0000020\n0000010   i   j   k   l   m   n   o   p\n0000020\n'),
    ("printf '\\0\\0word\\0ab\\0' | od -S 3", '0000002 word\n'),
    safe=True,
)  # fmt: skip
def test_the_old_forms(shell, script, output):
    assert shell(script) == output
