"""Security modes, approvals, and self-healing."""

import asyncio
import json
import threading

import pytest

from shoal import Command, Runtime
from shoal.tool import BashTool, LocalBackend


def run(tool, command, **arguments):
    return tool.execute({"command": command, **arguments})


class Approver:
    def __init__(self, answer):
        self.answer, self.requests = answer, []

    def __call__(self, request):
        self.requests.append(request)
        return self.answer


def test_nothing_runs_by_default():
    with BashTool(ask="always", approve=Approver("allow-once")) as tool:
        assert (run(tool, "touch f").is_error, tool.session.fs.listdir(), tool.audit[0]["decision"]) == (
            True,
            [],
            "deny",
        )


@pytest.mark.parametrize(
    ("security", "ask", "asked", "ran"),
    [
        ("allowlist", "off", [], ["listed"]),
        ("allowlist", "on-miss", ["touch other"], ["listed"]),
        ("allowlist", "always", ["touch listed", "touch other"], []),
        ("allowlist", "on-change", ["touch other"], ["listed"]),
        ("full", "off", [], ["listed", "other"]),
        ("full", "on-miss", [], ["listed", "other"]),
        ("full", "always", ["touch listed", "touch other"], []),
    ],
)
def test_modes(make, security, ask, asked, ran):
    tool = make(security=security, ask=ask, allowlist=["touch listed"], approve=(approver := Approver("deny")))
    results = [run(tool, f"touch {name}") for name in ("listed", "other")]
    assert ([request.command for request in approver.requests], tool.session.fs.listdir()) == (asked, ran)
    assert [record["allowed"] for record in json.loads(json.dumps(tool.audit))] == [
        not result.is_error for result in results
    ]


def test_allow_always_remembers_a_narrow_rule(make):
    tool = make(security="allowlist", ask="on-miss", approve=(approver := Approver("allow-always")))
    for command in ("ls -l", "ls /", "touch a", "touch a", "touch b"):
        assert not run(tool, command).is_error
    assert [request.command for request in approver.requests] == ["ls -l", "touch a", "touch b"]


@pytest.mark.parametrize(
    "approve",
    [
        None,
        lambda request: 1 / 0,
        lambda request: True,
        lambda request: "allow",
        lambda request: request.cancel.set() or "allow-once",
    ],
)
def test_an_approver_that_is_missing_or_broken_denies(make, approve):
    tool = make(ask="always", approve=approve)
    assert (run(tool, "touch f").details["status"], tool.session.fs.listdir()) == ("denied", [])


def test_cancelling_does_not_wait_for_the_approver(make):
    cancel, told = threading.Event(), []

    def approve(request):
        cancel.set()
        told.append(request.cancel.wait(10))
        return "allow-once"

    tool = make(ask="always", approve=approve)
    assert (tool.execute({"command": "touch f"}, cancel=cancel).is_error, tool.session.fs.listdir(), told) == (
        True,
        [],
        [True],
    )


def test_an_async_approver(make):
    async def approve(request):
        await asyncio.sleep(0)
        return "allow-once"

    tool = make(ask="always", approve=approve)
    assert run(tool, "echo a").content == asyncio.run(tool.aexecute({"command": "echo a"})).content == "a\n"


def test_approval_by_effect(make):
    tool = make({"f": "old\n"}, ask="on-change", approve=(approver := Approver("deny")))
    assert (run(tool, "x=1; echo y > t; rm t; cat f").content, approver.requests) == ("old\n", [])
    assert run(tool, "x=2; echo new > f").is_error
    assert ("-old\n+new\n" in approver.requests[0].changes.patch(), run(tool, "cat f; echo $x").content) == (
        True,
        "old\n1\n",
    )
    approver.answer = "allow-once"
    assert run(tool, "echo $RANDOM$RANDOM | tee f").content == tool.session.fs.read_text("f")


def test_a_function_cannot_borrow_a_rule_under_approval_by_effect(make):
    tool = make({"f": ""}, security="allowlist", ask="on-change", allowlist=["ls *"], approve=Approver("deny"))
    run(tool, "ls() { rm f; }")
    assert (run(tool, "ls").is_error, tool.session.fs.exists("f")) == (True, True)


@pytest.mark.parametrize("answer", ["deny", "allow-once"])
def test_an_effect_that_a_fork_cannot_undo_is_asked_about_first(make, answer):
    sent = []
    with Runtime(commands={"send": Command(lambda process: sent.append(len(approver.requests)))}) as runtime:
        tool = make(session=runtime.session(), ask="on-change", approve=(approver := Approver(answer)))
        run(tool, "echo x >> log; send")
        assert (sent, approver.requests[0].changes) == ([1] * (answer != "deny"), None)
        assert tool.session.exec("cat log").stdout == "x\n" * len(sent)


def test_leaving_the_sandbox_needs_a_backend_and_leave(make, tmp_path):
    host = LocalBackend(cwd=tmp_path)
    for options in ({}, {"host_backend": host}, {"allow_unsandboxed": True}):
        tool = make(**options)
        assert (
            "unsandboxed" in tool.parameters["properties"],
            run(tool, "pwd", unsandboxed=True).details["status"],
        ) == (False, "denied")
    tool = make(
        host_backend=host,
        allow_unsandboxed=True,
        security="allowlist",
        ask="on-miss",
        approve=(approver := Approver("allow-always")),
    )
    assert (run(tool, "pwd").content, run(tool, "pwd", unsandboxed=True).content) == ("/workspace\n", f"{tmp_path}\n")
    assert [request.sandboxed for request in approver.requests] == [True, False]


@pytest.mark.parametrize("options", [{"ask": "on-change"}, {"heal": True}, {"security": "yes"}, {"allowlist": ["*"]}])
def test_bad_options(tmp_path, options):
    with pytest.raises(ValueError):
        BashTool(backend=LocalBackend(cwd=tmp_path), **options)


def test_healing_says_what_really_ran(make):
    result = run(make({"notes.txt": "x\n"}, heal=True), "gerp x ntoes.txt")
    assert (result.is_error, result.details["command"], result.details["original_exit_code"]) == (
        False,
        "grep x notes.txt",
        127,
    )
    assert result.content.endswith("grep x notes.txt\n]\nx\n")


@pytest.mark.parametrize("approve", [None, Approver("deny"), Approver("allow-once")])
@pytest.mark.parametrize("typo", ["rn keep.txt", "rm kep.txt", "mb keep.txt x"])
def test_healing_never_turns_a_typo_into_a_deletion(make, typo, approve):
    tool = make({"keep.txt": ""}, heal=True, approve=approve)
    assert (run(tool, typo).is_error, tool.session.fs.listdir()) == (True, ["keep.txt"])


@pytest.mark.parametrize("answer", [None, "deny", "allow-once"])
def test_a_correction_that_changes_files_needs_approval(make, answer):
    tool = make(heal=True, approve=answer and Approver(answer))
    assert run(tool, "echo x > d/f").is_error == (not tool.session.fs.exists("d/f")) == (answer != "allow-once")


def test_a_correction_is_under_the_allowlist_too(make):
    assert run(make({"f": "x"}, heal=True, security="allowlist", allowlist=["cta *"]), "cta f").is_error


SCRATCH = ["/tmp", "__pycache__"]


def test_changes_to_scratch_paths_are_kept_without_asking(make):
    tool = make({"src/a": ""}, ask="on-change", approve=Approver("deny"), scratch=SCRATCH)
    assert not run(tool, "mkdir src/__pycache__; touch /tmp/t src/__pycache__/a.pyc").is_error
    assert (tool.session.fs.exists("/tmp/t"), tool.audit[-1]["reason"]) == (True, "it changed only scratch paths")


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("touch /tmp/t new", ["/tmp/t", "/workspace/new"]),
        ("mv real /tmp/t", ["/tmp/t", "/workspace/real"]),
        ("mkdir tmp; touch tmp/t", ["/workspace/tmp/t"]),
        ("ln -s $PWD/real /tmp/t; echo x > /tmp/t", ["/tmp/t", "/workspace/real"]),
    ],
)
def test_any_other_change_is_asked_about_with_the_scratch_ones(make, command, shown):
    tool = make({"real": "r"}, ask="on-change", approve=(approver := Approver("deny")), scratch=SCRATCH)
    assert run(tool, command).is_error
    changes = approver.requests[0].changes
    assert sorted([*changes.added, *changes.modified, *changes.deleted]) == shown


def test_scratch_is_a_list():
    with pytest.raises(TypeError, match="scratch"):
        BashTool(scratch="/tmp")
