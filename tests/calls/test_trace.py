"""Trace events and logs."""

import json
import time

import pytest

from shoal import Limits, Policy, Runtime
from shoal.kernel.trace import KEPT_EVENTS


def brief(events):
    return [
        (event.kind, event.argv or event.path or event.subject, event.exit_code if event.argv else event.action)
        for event in events
    ]


def test_every_kind_of_event():
    live = []
    with Runtime(
        trace="raw", on_event=live.append, policy=Policy(deny_commands=["ls"]), limits=Limits(loop_iterations=1)
    ) as runtime:
        session = runtime.session()
        result = session.exec("echo a > f; cat f; ls; for ((;;)); do x=1; done")
    assert brief(result.events) == [
        ("file.mutation", "/workspace/f", "create"),
        ("command.start", ["echo", "a"], None),
        ("command.exit", ["echo", "a"], 0),
        ("command.start", ["cat", "f"], None),
        ("file.access", "/workspace/f", "read"),
        ("command.exit", ["cat", "f"], 0),
        ("policy.denied", "ls", "command"),
        ("limit.hit", "loop_iterations", None),
    ]
    assert live == result.events
    assert {(event.session_id, event.execution_id) for event in live} == {(session.id, live[0].execution_id)}


@pytest.mark.parametrize(
    "script",
    ["python -c \"open('f', 'w')\"", "js -e \"require('fs').writeFileSync('f', '')\"", "sqlite3 f 'create table t(x)'"],
)
def test_every_runtime_is_traced(script):
    with Runtime(trace="raw") as runtime:
        assert ("file.mutation", "/workspace/f", "create") in brief(runtime.session().exec(script).events)


@pytest.mark.parametrize(
    "script",
    [
        "true --token hunter2222",
        "true --password=hunter2222",
        "export API_KEY=hunter2222; true $API_KEY",
        "true $GIVEN_SECRET",
        "curl -H 'Authorization: Bearer hunter2222' https://example.test/",
        "curl -H 'X-Api-Key: hunter2222' -u me:hunter2222 https://example.test/",
        "curl https://me:hunter2222@example.test/",
        "curl 'https://example.test/?a=1&access_token=hunter2222'",
        'true \'{"password": "hunter2222"}\'',
    ],
)
def test_redaction(script):
    for mode in ("redacted", "raw"):
        logs = []
        with Runtime(trace=mode, on_log=logs.append) as runtime:
            events = (
                runtime.session(env={"GIVEN_SECRET": "hunter2222"} if "GIVEN" in script else {}).exec(script).events
            )
        assert ("hunter2222" in json.dumps([[event.to_dict() for event in events], logs])) == (mode == "raw")


def recorded(script, env=None, earlier="", **options):
    """The text of every event and log of a call."""
    logs = []
    with Runtime(trace="redacted", on_log=logs.append, **options) as runtime:
        session = runtime.session(env=env)
        session.exec(earlier)
        logs.clear()
        result = session.exec(script)
    texts = [log.get("script") or log.get("text", "") for log in logs]
    return result, "".join(texts) + repr([(event.argv, event.path, event.subject) for event in result.events])


SECRETS = [
    "Zq8hunterXv9", "$Zq8$$Xv9", "Zq8 a b  Xv9", "Zq8'\"\\;&|`*Xv9", "Zq8é\U0001f600Xv9", "Zq8\udcffXv9", "Zq8\t\x1bXv9", "Zq8AAAA\nBBBBXv9",
    "Zq8" + "".join(map(str, range(3000))) + "Xv9", "token=a Zq8Xv9",
]  # fmt: skip


@pytest.mark.parametrize(
    "script",
    [
        '/bin/echo "$MY_TOKEN"',
        "set -f; echo $MY_TOKEN",
        'set -x; : "$MY_TOKEN"',
        'x=$MY_TOKEN; declare -p x; printf %q "$x"',
        '/bin/echo "$(printf %04090d 0)$MY_TOKEN"',
        'printf %065530d%s 0 "$MY_TOKEN"',
        '{ printf %065530d 0; echo "$MY_TOKEN"; } > f; cat f',
        'head -c 3 <<< "$MY_TOKEN"; tail -c +4 <<< "$MY_TOKEN"',
        'echo > "x${MY_TOKEN:0:200}"',
    ],
)
def test_a_named_secret_is_hidden_whatever_it_holds(script):
    for secret in SECRETS:
        if len(secret) < 200 or ":200" not in script:
            text = recorded(script, {"MY_TOKEN": secret})[1]
            assert "Zq8" not in text and "Xv9" not in text and "[REDACTED]" in text, secret


@pytest.mark.parametrize(
    "script",
    [
        "echo 'password:  Zq8hunter'",
        "export DB_PASSWORD='a b;c&d Zq8'",
        "DB_PASSWORD='it'\\''s Zq8'",
        "true --password 'a\nZq8'",
        "true --key Zq8hunter",
        r"""echo '{"password": "a\"b Zq8"}'""",
        "true https://me:p@Zq8@example.test/",
        "A_TOKEN=Zq8hunter;echo $A_TOKEN",
        "cat dotenv",
        "printf pass; printf 'word: '; cut -d' ' -f2 dotenv",
        "true $(<key); for n in 1 2 3 4; do sed -n ${n}p key; done",
        "echo $UNEXPORTED_SECRET",
        "#" * 65520 + " ghp_Zq8" + "a" * 30,
    ],
    ids=lambda script: script[:40],
)
def test_a_secret_in_text_is_hidden_to_its_end(script):
    earlier = """UNEXPORTED_SECRET=Zq8hunter; echo 'DB_PASSWORD=a;b Zq8' > dotenv
        printf '%s\\n' '-----BEGIN RSA PRIVATE KEY-----' AAAA Zq8A '-----END RSA PRIVATE KEY-----' > key"""
    assert "Zq8" not in recorded(script, earlier=earlier)[1]


@pytest.mark.parametrize("trace", ["redacted", "off"])
@pytest.mark.parametrize(
    "script",
    [
        "export MY_TOKEN=$(<f); /bin/echo $MY_TOKEN",
        "read -r password < f; echo $password > $password; cat $password",
        "(read -r password < f; printf %s $password); echo",
        "g() { local token=$(<f); echo $token; }; g",
        "bash -c 'read -r secret; echo $secret' < f",
    ],
)
def test_a_secret_that_the_script_reads_is_hidden(trace, script):
    logs = []
    with Runtime(trace=trace, on_log=logs.append, on_event=logs.append) as runtime:
        assert "hunter2222" in runtime.session(files={"f": "hunter2222\n"}).exec(script).stdout
    assert "hunter2222" not in repr(logs)


def test_what_is_no_secret_stays():
    text = recorded("echo 'https://example.test/?token=hunter22&page=2' keyboard=uk; printf half", {"A_KEY": "abcd"})[1]
    assert "https://example.test/?token=[REDACTED]&page=2 keyboard=uk\nhalf" in text


@pytest.mark.parametrize(
    "unit", ["eyJ-", "x-", "--", "://", "key", 'key="', "token ", " -u", "a", "-----BEGIN PRIVATE KEY-----"]
)
def test_redaction_ends_with_the_timeout(unit):
    env = {"W": unit * (4000 // len(unit))} | {f"KEY_{count}": "a" * count for count in range(4, 2000)}
    script = "set -- $(yes '\"$W\"' | head -100); while :; do eval command command command echo $*; done"
    began = time.process_time()
    result = recorded(script, env, limits=Limits(timeout=0.1))[0]
    assert (result.exit_code, result.limit) == (124, "timeout")
    assert time.process_time() - began < 1


def test_logs_report_start_output_and_end_with_tracing_off():
    logs = []
    with Runtime(on_log=logs.append, on_event=logs.append) as runtime:
        assert runtime.session().exec("echo hi; exit 3").events == []
    assert [(log["kind"], log.get("script") or log.get("text") or log["exit_code"]) for log in logs] == [
        ("start", "echo hi; exit 3"),
        ("output", "hi\n"),
        ("end", 3),
    ]


def test_a_callback_that_raises_affects_nothing_and_events_are_bounded():
    with Runtime(trace="raw", on_event=lambda event: {}[0], on_log=lambda record: {}[0]) as runtime:
        result = runtime.session().exec("for i in {1..6000}; do :; done; echo ok")
    assert (result.stdout, result.stderr, len(result.events)) == ("ok\n", "", KEPT_EVENTS)


def test_what_root_does_under_usr_is_traced():
    with Runtime(trace="raw") as runtime:
        events = runtime.session(user="root").exec(": > /usr/lib/a; : > /usr/local/b; : < /usr/local/b").events
    assert [(event.path, event.action) for event in events if event.path] == [
        ("/usr/lib/a", "create"),
        ("/usr/local/b", "create"),
        ("/usr/local/b", "read"),
    ]
