"""Trace events and logs."""

import json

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
