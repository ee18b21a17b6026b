"""tr, against what the real tools print."""

from tables import cases


@cases(
    ("echo 'Hello  World' | tr a-z A-Z; echo aabbcc | tr -s ab; echo aabbcc | tr -s ab xx; echo abcd | tr -t abc x", 'HELLO  WORLD\nabcc\nxcc\nxbcd\n'),
    ("echo 'a1 b2' | tr -c '[:alpha:]\\n' _; echo 'a  b1' | tr -ds 0-9 ' '; echo abc | tr a-c '[x*]'; echo abcd | tr a-d '[x*2]yz'", 'a__b_\na b\nxxx\nxxyz\n'),
    ("echo 'a\\b-' | tr '\\\\-' '/_'; echo AB | tr '\\101' '\\142'; echo 'a[b]' | tr '[]' '()'; echo abc | tr '[a-c]' '[A-C]'; echo a | tr '[=a=]' b", 'a/b_\nbB\na(b)\nABC\nb\n'),
    ('tr a 2>&1; echo $?', "tr: missing operand after ‘a’\nTwo strings must be given when translating.\nTry 'tr --help' for more information.\n1\n"),
    ('tr -d a b 2>&1; echo $?', "tr: extra operand ‘b’\nOnly one string may be given when deleting without squeezing repeats.\nTry 'tr --help' for more information.\n1\n"),
    ('tr z-a x 2>&1; echo $?', "tr: range-endpoints of 'z-a' are in reverse collating sequence order\n1\n"),
    ("tr a '' 2>&1; echo $?", 'tr: when not truncating set1, string2 must be non-empty\n1\n'),
    ("tr '[:foo:]' x 2>&1; echo $?", 'tr: invalid character class ‘foo’\n1\n'),
    safe=True,
)  # fmt: skip
def test_tr(shell, script, output):
    assert shell(script) == output
