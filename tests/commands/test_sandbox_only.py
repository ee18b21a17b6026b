"""What cannot be replayed on a host: the sandbox's own identity, an unprivileged user, and newer options."""

from shoal import Policy, Runtime
from tables import cases


@cases(
    (
        "id; id -un; whoami; groups; hostname; arch; nproc",
        "uid=1000(user) gid=1000(user) groups=1000(user)\nuser\nuser\nuser\nshoal\nx86_64\n4\n",
    ),
    (
        "sleep 9 & sleep 0.05; ps -o args= -p $!; ps aux | grep -c 'sleep [9]'; kill $!; wait; ps -p $! -o pid=; echo $?",
        "sleep 9\n1\n1\n",
    ),
    (
        "sleep 9 & sleep 0.05; pgrep -c sleep; pgrep -af 'p 9' | cut -d' ' -f2-; pkill -x sleep; wait $!; echo $?",
        "1\nsleep 9\n143\n",
    ),
    ("df -h --output=size,target", " Size Mounted on\n 1.0G /\n"),
    ("which ls; clear | wc -c", "/usr/bin/ls\n11\n"),
    (
        "touch f; chown root f 2>&1; chgrp user f; echo $?",
        "chown: changing ownership of 'f': Operation not permitted\n0\n",
    ),
    (
        "mkdir -m 0 d; ls d 2>&1; find d 2>&1",
        "ls: cannot open directory 'd': Permission denied\nd\nfind: ‘d’: Permission denied\n",
    ),
    ("mkdir -p d/e; touch d/e/f; chmod 500 d/e; rm -r d 2>&1", "rm: cannot remove 'd/e/f': Permission denied\n"),
    ('printf \'a,"b,""c""\n",d\r\n\' | awk --csv \'{ print NF, $2 $3 }\'', '3 b,"c"\nd\n'),
    ("echo a > f; wc -l --total=only f f; shasum -a 256 f | cut -c1-8", "2\n87428fc5\n"),
)
def test_sandbox_only(shell, script, output):
    assert shell(script) == output


@cases(
    (
        "sleep 9 & a=$!; sleep 9 & sleep .1; [ $(pgrep -d, sleep) = $a,$! ] && [ $(pgrep -n sleep) = $! ]; echo $?",
        "0\n",
    ),
    (
        "sleep 9 & sleep .1; pgrep -u root sleep; echo $?; pkill -e -u user -o sleep | cut -d'(' -f1",
        "1\nsleep killed \n",
    ),
    ("chmod -R --preserve-root +r / 2>&1 | head -1", "chmod: it is dangerous to operate recursively on '/'\n"),
)
def test_choosing_processes_and_sparing_the_root(script, output):
    with Runtime(policy=Policy(destructive="allow")) as runtime:
        assert runtime.session().exec(script + "; pkill sleep").stdout == output
