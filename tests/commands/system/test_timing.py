"""timeout, nice, against what the real tools print."""

from tables import cases


@cases(
    ("timeout 0.1 sleep 5; echo $?; timeout 5 sh -c 'exit 3'; echo $?; timeout --preserve-status 0.1 sleep 5; echo $?; nohup echo a", '124\n3\n143\na\n'),
    ('timeout 1 nope 2>&1; echo $?', 'timeout: failed to run command ‘nope’: No such file or directory\n127\n'),
    ('sleep x 2>&1; echo $?', "sleep: invalid time interval ‘x’\nTry 'sleep --help' for more information.\n1\n"),
    safe=True,
)  # fmt: skip
def test_timeout(shell, script, output):
    assert shell(script) == output


@cases(
    ('nice -n 5 echo a; nice -5 echo b; echo c | stdbuf -oL cat; sync; echo $?', 'a\nb\nc\n0\n'),
    safe=True,
)  # fmt: skip
def test_nice(shell, script, output):
    assert shell(script) == output
