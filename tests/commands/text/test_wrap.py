"""fold, fmt, against what the real tools print."""

from tables import cases

FMT_FILES = "echo 'It was the best of times, it was the worst of times. It was the age of wisdom, it was the age of foolishness.  It was the epoch (of belief), it was the epoch of incredulity, it was the season of Light.' > f\n"


@cases(
    ("printf 'abcdefghij\\na\\tb\\n\\nabc def ghi jkl' | fold -w 5; printf 'abc def ghi jklmnopq\\n' | fold -s -6; printf 'a\\tbcd\\n' | fold -bw3", 'abcde\nfghij\na\n\t\nb\n\nabc d\nef gh\ni jklabc \ndef \nghi \njklmno\npq\na\tb\ncd\n'),
    safe=True,
)  # fmt: skip
def test_fold(shell, script, output):
    assert shell(script) == output


@cases(
    ('fmt f; fmt -w 30 f; fmt -40 -u f; fmt -w 50 -g 30 f; fmt -1 f | head -3', 'It was the best of times, it was the worst of times. It was the age of\nwisdom, it was the age of foolishness.  It was the epoch (of belief),\nit was the epoch of incredulity, it was the season of Light.\nIt was the best of times,\nit was the worst of times. It\nwas the age of wisdom, it was\nthe age of foolishness.  It\nwas the epoch (of belief), it\nwas the epoch of incredulity,\nit was the season of Light.\nIt was the best of times, it was the\nworst of times. It was the age of\nwisdom, it was the age of foolishness.\nIt was the epoch (of belief), it was\nthe epoch of incredulity, it was the\nseason of Light.\nIt was the best of times, it\nwas the worst of times. It was\nthe age of wisdom, it was the\nage of foolishness.  It was the\nepoch (of belief), it was the\nepoch of incredulity, it was the season of Light.\nIt\nwas\nthe\n'),
    ("printf '  a b\\n  c\\nd\\n\\ne  f\\n' | fmt; printf 'a\\nb\\n' | fmt -s; printf '# a\\n# b\\nc\\nd\\n' | fmt -p '#'", '  a b c\nd\n\ne  f\na\nb\n# a b\nc\nd\n'),
    ("printf 'a\\nb\\n' | fmt -c -t", 'a b\n'),
    ("fmt -t -w 40 f; { echo ' x'; sed 's/^/   /' f; } | fmt -c -w 40", 'It was the best of times, it was\n   the worst of times. It was the\n   age of wisdom, it was the age\n   of foolishness.  It was the epoch\n   (of belief), it was the epoch of\n   incredulity, it was the season\n   of Light.\n x It was the best of times, it was\n   the worst of times. It was the\n   age of wisdom, it was the age\n   of foolishness.  It was the epoch\n   (of belief), it was the epoch of\n   incredulity, it was the season\n   of Light.\n'),
    safe=True,
)  # fmt: skip
def test_fmt(shell, script, output):
    assert shell(FMT_FILES + script) == output


@cases(
    ("printf 'a b\\r\\nfoo\\r\\n\\r\\n' | fmt", "a b\r foo\r \r\n"),
    safe=True,
)
def test_crlf_words(shell, script, output):
    assert shell(script) == output


@cases(
    ("printf 'one\\ttwo three\\t\\tfour.\\tFive six\\nseven          eight\\n' > f; fmt f; fmt -w 20 f; fmt -u f", 'one\ttwo three\t\tfour.\tFive six seven\t\teight\none\ttwo three\nfour.\tFive\nsix seven\neight\none two three four.  Five six seven eight\n'),
    safe=True,
)  # fmt: skip
def test_fmt_keeps_tabs(shell, script, output):
    assert shell(script) == output
