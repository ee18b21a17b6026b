"""hexdump, against what the real tools print."""

from tables import cases

HEXDUMP_FILES = "printf 'hello\\0\\1\\377 world, again\\n' > f\n"


@cases(
    ('hexdump f; hexdump -C -s2 -n5 f; hexdump -c f; hexdump -x f; hexdump -b f; hexdump -d f', '0000000 6568 6c6c 006f ff01 7720 726f 646c 202c\n0000010 6761 6961 0a6e                         \n0000016\n00000002  6c 6c 6f 00 01                                    |llo..|\n00000007\n0000000   h   e   l   l   o  \\0 001 377       w   o   r   l   d   ,    \n0000010   a   g   a   i   n  \\n                                        \n0000016\n0000000    6568    6c6c    006f    ff01    7720    726f    646c    202c\n0000010    6761    6961    0a6e                                        \n0000016\n0000000 150 145 154 154 157 000 001 377 040 167 157 162 154 144 054 040\n0000010 141 147 141 151 156 012                                        \n0000016\n0000000   25960   27756   00111   65281   30496   29295   25708   08236\n0000010   26465   26977   02670                                        \n0000016\n'),
    ('hexdump -ve \'1/1 "%02x"\' f; hexdump -e \'8/1 "%02X " "\\n"\' f; hexdump -n4 -e \'"%u\\n"\' f; head -c 64 /dev/zero | hexdump -C', '68656c6c6f0001ff20776f726c642c20616761696e0a68 65 6C 6C 6F 00 01 FF\n20 77 6F 72 6C 64 2C 20\n61 67 61 69 6E 0A      \n1819043176\n00000000  00 00 00 00 00 00 00 00  00 00 00 00 00 00 00 00  |................|\n*\n00000040\n'),
    safe=True,
)  # fmt: skip
def test_hexdump(shell, script, output):
    assert shell(HEXDUMP_FILES + script) == output
