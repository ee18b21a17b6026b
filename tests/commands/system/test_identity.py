"""uname, against what the real tools print."""

from tables import cases


@cases(
    ("uname; uname -so; uuidgen -s -n @dns -N example.com; uuidgen | grep -cE '^[0-9a-f-]{14}4[0-9a-f-]{21}$'; which nope; echo $?; tty", 'Linux\nLinux GNU/Linux\ncfbff0d1-9375-5685-968c-48ce8b15ae17\n1\n1\nnot a tty\n'),
    safe=True,
)  # fmt: skip
def test_uname(shell, script, output):
    assert shell(script) == output
