"""Hints, and their fixes."""

import pytest

FILES = {"notes.txt": "x\n", "src/main.py": "", "run.sh": "echo ran\n", "dos.sh": "echo a\r\nls\r\n"}


@pytest.mark.parametrize(
    ("script", "code", "fix"),
    [
        ("echo gerp | gerp x notes.txt", "unknown-command", "echo gerp | grep x notes.txt"),
        ("rn notes.txt", "unknown-command", None),
        ("cat ntoes.txt", "missing-path", "cat notes.txt"),
        ("wc -l < scr/main.py", "missing-path", "wc -l < src/main.py"),
        ("python src/mian.py", "missing-path", "python src/main.py"),
        ("rm note.txt", "missing-path", None),
        ("echo x > out/deep/f", "missing-parent", "mkdir -p -- out/deep\necho x > out/deep/f"),
        ("true && ./run.sh", "not-executable", "true && chmod +x ./run.sh && ./run.sh"),
        ("sort --revrese notes.txt", "unknown-flag", "sort --reverse notes.txt"),
        ("set -u; name=1; echo ${nmae}", "unset-variable", "set -u; name=1; echo ${name}"),
        ("echo a\r\nls\r\n", "crlf", "echo a\nls\n"),
        ("bash dos.sh", "crlf", None),
        ("\ufeffecho a", "bom", "echo a"),
        ("true &amp;&amp; echo a &gt; f", "html-escaped", "true && echo a > f"),
        ("python -c 'import numpy'", "missing-package", None),
        ("js -e 'require(\"lodash\")'", "missing-package", None),
        ("git status", "missing-package", None),
        ("f() { f; }; f", "limit", None),
    ],
)
def test_hint(runtime, script, code, fix):
    session = runtime.session(files=FILES)
    result = session.exec(script)
    assert (result.hints[0].code, result.hints[0].fix) == (code, fix)
    assert result.hints[0].message not in result.stderr
    assert fix is None or session.exec(fix).ok


def test_a_hint_is_about_the_files_as_the_call_left_them(runtime):
    session = runtime.session(files=FILES)
    result = session.exec("cat ntoes.txt")
    session.exec("rm notes.txt")
    assert result.hints[0].fix == "cat notes.txt"


def test_an_ordinary_failure_has_none(session):
    assert session.exec("echo oops >&2; grep x /dev/null").hints == []
