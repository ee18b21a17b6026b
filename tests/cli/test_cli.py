"""The command line, without a terminal."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

FIRST_JOB = Path(__file__).parents[3] / "shared/first-job"


def test_three_ways_to_give_a_script(shoal, tmp_path):
    (tmp_path / "s.sh").write_text('echo "$0 $*"; cat; exit 3')
    done = shoal("s.sh", "--json", "b", stdin=b"\xff\n")
    assert (done.stdout, done.returncode) == (b"s.sh --json b\n\xff\n", 3)
    assert shoal("-c", 'echo "$0 $1 $A"', "--env", "A=b=c", "name", "one").stdout == b"name one b=c\n"
    assert shoal(stdin=b"echo from stdin").stdout == b"from stdin\n"
    assert shoal(stdin=b'read -r word\nnext line\necho "<$word>" $-\n').stdout == b"<next line> hBs\n"


def test_json_and_trace(shoal):
    done = shoal("--json", "--trace", "--diff", "-c", "echo hi; touch f; false")
    record = json.loads(done.stdout)
    assert (record["stdout"], record["exit_code"], done.returncode, record["changes"]["added"]) == (
        "hi\n",
        1,
        1,
        ["/workspace/f"],
    )
    assert [json.loads(line) for line in done.stderr.splitlines()] == record["events"] != []


def test_a_mount_is_an_overlay_until_apply(shoal, tmp_path):
    (tmp_path / "f").write_text("a\n")
    assert b"-a\n+b\n" in shoal("--mount", ".", "--diff", "-c", "echo b > f").stdout
    assert b"nothing was applied" in shoal("--mount", ".", "--apply", "-c", "echo b > f; false").stderr
    assert shoal("--mount", ".:/m:ro", "-c", "cat /m/f; echo b > /m/f").stdout == b"a\n"
    shoal("--mount", ".", "--apply", "-c", "echo c > f")
    assert (tmp_path / "f").read_text() == "c\n"


def test_state_lasts_and_a_damaged_one_is_left_alone(shoal, tmp_path):
    shoal("--state", "s", "-c", "cd /tmp; x=1; echo hi > f")
    assert shoal("--state", "s", "-c", "cat f; echo $x").stdout == b"hi\n1\n"
    (tmp_path / "s").write_bytes(damaged := (tmp_path / "s").read_bytes()[:-1])
    done = shoal("--state", "s", "-c", "true")
    assert (done.returncode, b"truncated" in done.stderr, (tmp_path / "s").read_bytes()) == (2, True, damaged)


def test_speculate_says_why_no_candidate_passed(shoal):
    said = shoal("speculate", "missing.sh", "true\r\n").stderr.decode()
    assert "candidate 0: bash: line 1: missing.sh: command not found" in said
    assert "CRLF line ends" in said


def test_speculate(shoal, tmp_path):
    (tmp_path / "fix.sh").write_text("echo good > f")
    done = shoal("speculate", "--mount", ".", "--apply", "--check", "grep -q good f", "false", "echo bad > f", "fix.sh")
    assert [line.split()[1] for line in done.stdout.decode().splitlines()[1:4]] == ["failed", "check", "winner"]
    assert (done.stdout.endswith(b"+good\n"), (tmp_path / "f").read_text(), shoal("speculate", "false").returncode) == (
        True,
        "good\n",
        1,
    )


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["missing.sh"], 127, "missing.sh: No such file"),
        (["--limit", "speed=1", "-c", ":"], 2, "there is no limit 'speed'"),
        (["--mount", "nowhere", "-c", ":"], 2, "cannot mount nowhere"),
        (["--allow-url", "nonsense", "-c", ":"], 2, "not a URL prefix"),
        (["--timeout", "0.1", "-c", "sleep 9"], 124, "Limits.timeout"),
        (["--limit", "stdout_bytes=1K", "-c", "seq 9999"], 0, "past 1024 bytes"),
        (["-c", "echo a\r\n"], 0, "CRLF"),
        (["-c", "echo a\nif"], 2, "line 3: syntax error"),
        (["chat"], 2, "--model"),
        (["mcp", "--scratch", "/tmp"], 2, "--scratch needs --ask on-change"),
    ],
)
def test_bad_input(shoal, words, status, message, monkeypatch):
    monkeypatch.delenv("OPENAI_MODEL", raising=False)
    done = shoal(*words)
    assert (done.returncode, message in done.stderr.decode(), b"Traceback" in done.stderr) == (status, True, False)


def test_a_reader_that_leaves_ends_the_script():
    with subprocess.Popen(
        [sys.executable, "-m", "shoal", "-c", "yes"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as child:
        child.stdout.readline()
        child.stdout.close()
        assert (child.wait(30), child.stderr.read()) == (141, b"")


@pytest.mark.parametrize(
    ("module", "words", "extra"), [("mcp", ["mcp"], "mcp"), ("prompt_toolkit", ["chat"], "terminal")]
)
def test_a_missing_extra_gives_the_install_command(module, words, extra):
    program = f"import sys; sys.modules[{module!r}] = None; from shoal.cli import main; sys.exit(main({words!r}))"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr.endswith(f"pip install 'shoal[{extra}]'\n")) == (2, True)


@pytest.mark.skipif(not FIRST_JOB.exists(), reason="the first job is not here")
def test_the_first_job(shoal):
    assert shoal("--mount", FIRST_JOB, FIRST_JOB / "report.sh").stdout == (FIRST_JOB / "expected.txt").read_bytes()


def test_the_user_and_the_folder(shoal):
    assert shoal("--user", "root", "--cwd", "/srv/app", "-c", "whoami; pwd").stdout == b"root\n/srv/app\n"
    done = shoal("--user", "ada", "-c", "true")
    assert (done.returncode, b"no account 'ada'" in done.stderr) == (2, True)


@pytest.mark.parametrize(("handler", "presses", "status"), [("exit 3", 1, 3), (":", 2, 130)])
def test_ctrl_c_reaches_the_script_and_a_second_stops_it(handler, presses, status):
    script = f"trap 'echo caught; {handler}' INT; echo ready; while :; do sleep .01; done"
    with subprocess.Popen(
        [sys.executable, "-m", "shoal", "-c", script], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
    ) as child:
        assert child.stdout.readline() == b"ready\n"
        child.send_signal(signal.SIGINT)
        assert child.stdout.readline() == b"caught\n"
        for _ in range(presses - 1):
            child.send_signal(signal.SIGINT)
        assert child.wait(30) == status
