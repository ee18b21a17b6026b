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


@cases(
    ("command time -p true 2>&1 | tr 1-9 0", "real 0.00\nuser 0.00\nsys 0.00\n"),
    ("/usr/bin/time -f '%x %C' false 2>&1; echo $?", "Command exited with non-zero status 1\n1 false\n1\n"),
    ("command time -q -f %x nope 2>&1; echo $?", "time: cannot run nope: No such file or directory\n127\n127\n"),
    ("command time -o t -f 'a\\tb%%' echo hi; command time -ao t -f c true; cat t", "hi\na\tb%\nc\n"),
    safe=True,
)
def test_the_time_program(shell, script, output):
    assert shell(script) == output
