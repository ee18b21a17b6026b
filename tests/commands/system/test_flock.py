"""flock."""

from tables import cases


@cases(
    (
        "flock; echo $?; flock a; echo $?; flock 9; echo $?; flock no/x true; echo $?; flock a nope; echo $?; flock a -c a b; flock -w x a true",
        """\
flock: not enough arguments
Try 'flock --help' for more information.
64
flock: bad file descriptor: 'a'
64
flock: 9: Bad file descriptor
65
flock: cannot open lock file no/x: No such file or directory
66
flock: failed to execute nope: No such file or directory
69
flock: -c requires exactly one command argument
flock: invalid timeout value: 'x'
""",
    ),
    (
        "flock . flock -n . true; echo $?; flock a flock --verbose -w .01 -E 9 a true; echo $?; flock -s a flock -sn a echo shared; flock -F a sh -c 'exit 3'; echo $?",
        "1\nflock: timeout while waiting to get lock\n9\nshared\n3\n",
    ),
    ("exec 9> l; flock 9; exec 8>&9 9>&-; flock -n l true; echo $?; exec 8>&-; flock -n l true; echo $?", "1\n0\n"),
    (
        "mkfifo p; flock l sh -c 'cat p > /dev/null &'; flock -n l true; echo $?; echo > p; flock l echo free",
        "1\nfree\n",
    ),
    ("mkfifo p; flock -o l sh -c 'cat p > /dev/null &'; flock -n l true; echo $?; echo > p", "0\n"),
    (
        "exec 9> l; flock 9; python3 -c 'import fcntl; fcntl.flock(open(\"l\"), fcntl.LOCK_EX | fcntl.LOCK_NB)' 2>&1 | tail -1; flock -u 9; python3 -c 'import fcntl; fcntl.flock(9, fcntl.LOCK_EX)'; flock -n l true; echo $?",
        "BlockingIOError: [Errno 11] Resource temporarily unavailable\n1\n",
    ),
    safe=True,
)
def test_flock(shell, script, output):
    assert shell("exec 2>&1\n" + script) == output
