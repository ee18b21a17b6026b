"""A value too long for one call into C takes another path, which must give the same."""

import random

import pytest

from shoal import Limits

WORDS = [f"w{number}" for number in range(90_000)]
LINE = " ".join(WORDS)


@pytest.mark.parametrize(
    ("script", "output"),
    [
        ("cut -d ' ' -f 2,80000- f", " ".join([WORDS[1], *WORDS[79_999:]]) + "\nb\n"),
        ("cut -s -d , -f 1 f", ""),
        ("awk '{ print NF, $NF }' f", "90000 w89999\n2 b\n"),
        ("awk -F ' w' '{ print NF, $NF }' f", "90000 89999\n1 a b\n"),
        ("awk -F '[ ]+' '{ print NF, split($0, a, \" \"), a[2] }' f", "90000 90000 w1\n2 2 b\n"),
        ("tr ' ' , < f | sed 's/w1,/\"x,y\",/' | awk --csv '{ print NF, $2 }'", "90000 x,y\n2 b\n"),
        ("xargs -L 1 -s 2000000 < f", LINE + "\na b\n"),
        ("sed y/w/é/ f", LINE.replace("w", "é") + "\na b\n"),
        ("head -1 f | column -t -o ,", ",".join(WORDS) + "\n"),
        ("head -1 f | join -o 1.90000,2.2 - <(echo w0 x)", "w89999 x\n"),
        ("read -ra a < f; IFS=w; b=($(< f)); echo ${#a[@]} ${#b[@]}", "90000 90001\n"),
        ("head -1 f | tr -d w | numfmt --field 2000 --to si | cut -d ' ' -f 1999-2001", "1998 2.0K 2000\n"),
    ],
    ids=lambda value: value[:40],
)
def test_a_long_line(shell, session, script, output):
    session.fs.write("f", LINE + "\na b\n")
    assert shell(script) == output


@pytest.mark.parametrize(("letter", "codec"), [("l", "utf-16-le"), ("B", "utf-32-be")])
def test_wide_strings_are_not_cut_between_reads(shell, session, letter, codec):
    words = [word * 20 for word in WORDS[:4000]]
    session.fs.write("f", "\1".join(words).encode(codec))
    assert shell(f"strings -e {letter} f").split() == words


def test_bytes_that_are_no_text_survive(shell, session):
    data = random.Random(0).randbytes(1_100_000).replace(b"\0", b"a") + b"a"
    session.fs.write("f", data)
    assert shell('printf %s "$(< f)" | cmp - f && echo same') == "same\n"


def test_sed_runs_thousands_of_substitutions(shell, session):
    session.fs.write("p", "".join(f"s/<{number}>/<{number + 1}>/\n" for number in range(1200)))
    assert shell("printf 'a\\n<0>\\n<7>' | sed -f p") == "a\n<1200>\n<1200>"


def test_a_program_too_large_to_compile_is_refused(session):
    session.fs.write("p", "G\n" * 10_001)
    result = session.exec("sed -f p /dev/null")
    assert (result.exit_code, "more than 10000 commands" in result.stderr) == (1, True)


def test_the_longest_argument_grows_with_the_limit(runtime):
    script = 'printf -v x %0200000d 1; basename "$x" | wc -c'
    refused = runtime.session().exec(script)
    assert (refused.stdout, refused.limit) == ("0\n", "argument_bytes")
    assert "basename: Argument list too long" in refused.stderr
    assert runtime.session(limits=Limits(argument_bytes=None)).exec(script).stdout == "200001\n"
