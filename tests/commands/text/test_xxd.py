"""xxd, against what the real tools print."""

from tables import cases

XXD_FILES = "printf 'hello\\0\\1\\377 world, again\\n' > f\n"


@cases(
    ('xxd f; xxd -u -g4 f; xxd -c5 -g0 f; xxd -ps f; xxd -p -c4 -l6 f; xxd -s -3 f; xxd -i f; xxd -i < f; xxd -e -l16 f; xxd -b -c2 -l3 f', '00000000: 6865 6c6c 6f00 01ff 2077 6f72 6c64 2c20  hello... world, \n00000010: 6167 6169 6e0a                           again.\n00000000: 68656C6C 6F0001FF 20776F72 6C642C20  hello... world, \n00000010: 61676169 6E0A                        again.\n00000000: 68656c6c6f  hello\n00000005: 0001ff2077  ... w\n0000000a: 6f726c642c  orld,\n0000000f: 2061676169   agai\n00000014: 6e0a        n.\n68656c6c6f0001ff20776f726c642c20616761696e0a\n68656c6c\n6f00\n00000013: 696e 0a                                  in.\nunsigned char f[] = {\n  0x68, 0x65, 0x6c, 0x6c, 0x6f, 0x00, 0x01, 0xff, 0x20, 0x77, 0x6f, 0x72,\n  0x6c, 0x64, 0x2c, 0x20, 0x61, 0x67, 0x61, 0x69, 0x6e, 0x0a\n};\nunsigned int f_len = 22;\n  0x68, 0x65, 0x6c, 0x6c, 0x6f, 0x00, 0x01, 0xff, 0x20, 0x77, 0x6f, 0x72,\n  0x6c, 0x64, 0x2c, 0x20, 0x61, 0x67, 0x61, 0x69, 0x6e, 0x0a\n00000000: 6c6c6568 ff01006f 726f7720 202c646c  hello... world, \n00000000: 01101000 01100101  he\n00000002: 01101100           l\n'),
    ("xxd f | xxd -r | cmp - f; echo '68 69 0a' | xxd -r -p; echo '1: 41' | xxd -r - f; head -c 5 f", 'hi\nhAllo'),
    ('head -c 100 /dev/zero | xxd -a', '00000000: 0000 0000 0000 0000 0000 0000 0000 0000  ................\n*\n00000060: 0000 0000                                ....\n'),
    safe=True,
)  # fmt: skip
def test_xxd(shell, script, output):
    assert shell(XXD_FILES + script) == output
