"""iconv, dos2unix, against what the real tools print."""

from tables import cases


@cases(
    ("printf 'é' | iconv -f utf8 -t latin1 | od -An -tx1; printf 'a' | iconv -t UTF-16 | od -An -tx1; printf '\\x82\\xa0' | iconv -f SHIFT_JIS -t UTF-8; printf '\\x80' | iconv -f windows-1252", ' e9\n ff fe 61 00\nあ€'),
    ("echo 'Ærø – ñ €' | iconv -t ascii//translit; printf 'a\\xffb\\n' | iconv -c -f utf-8 -t utf-8", 'AEro - n EUR\nab\n'),
    ("printf 'ab\\xff' | iconv -f utf-8 -t utf-16le -o out 2>&1; echo $?", 'iconv: illegal input sequence at position 2\n1\n'),
    ('iconv -f rot13 -t utf-8 </dev/null 2>/dev/null; echo $?', '1\n'),
    safe=True,
)  # fmt: skip
def test_iconv(shell, script, output):
    assert shell(script) == output


@cases(
    ("printf '\\xef\\xbb\\xbfa\\r\\nb\\rc\\n' > f; dos2unix f 2>&1; od -c f; unix2dos -q f; od -c f; dos2unix -i f; dos2unix -n f g 2>&1; dos2unix < f | od -c", 'dos2unix: converting file f to Unix format...\n0000000   a  \\n   b  \\r   c  \\n\n0000006\n0000000   a  \\r  \\n   b  \\r   c  \\r  \\n\n0000010\n       2       0       1  no_bom    text    f\ndos2unix: converting file f to file g in Unix format...\n0000000   a  \\n   b  \\r   c  \\n\n0000006\n'),
    safe=True,
)  # fmt: skip
def test_dos2unix(shell, script, output):
    assert shell(script) == output
