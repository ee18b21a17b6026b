"""The interactive shell and the chat, through a pty."""

import json
import threading

import pytest

from loopback import serving

PROMPT = "shoal /workspace $"


def test_the_shell(terminal, tmp_path):
    (tmp_path / "long-name.txt").write_text("old\n")
    shell = terminal("--mount", ".")
    shell.sees(PROMPT)
    shell.types("md5\t", "md5sum")
    shell.types("\x15cat lo\t", "cat long-name.txt")
    shell.types("\r", f"old\n{PROMPT}")
    shell.types("for i in 1 2\rdo echo $i\rdone\r", f"done\n1\n2\n{PROMPT}")
    shell.types("cat <<E\rhere\rE\r", f"E\nhere\n{PROMPT}")
    shell.types('printf "name? "; read n; echo hi $n\r', "\nname?")
    shell.types("Ada\r", f"hi Ada\n{PROMPT}")
    shell.types("echo live; sleep 100\r", "\nlive")
    shell.types("\x03", "shoal /workspace [130] $")
    shell.types("\x1b[A", "echo live; sleep 100")
    shell.types("\x15sleep 100 & echo $n\r", f"\nAda\n{PROMPT}")
    assert shell.leaves() == 0


def test_the_shells_controls(terminal, tmp_path):
    (tmp_path / "f").write_text("old\n")
    shell = terminal("--mount", ".")
    shell.sees(PROMPT)
    shell.types(":snapshot start\r", f":undo start\n{PROMPT}")
    shell.types("echo new > f; echo 1\r", f"\n1\n{PROMPT}")
    shell.types("rm f; echo 2\r", f"\n2\n{PROMPT}")
    shell.types(":undo\r", f"1 file put back.\n{PROMPT}")
    shell.types(":diff\r", f"│ -old\n│ +new\n{PROMPT}")
    shell.types(":apply\r", f"Applied to the host.\n{PROMPT}")
    assert (tmp_path / "f").read_text() == "new\n"


def reply(text="", arguments=None):
    deltas = [{"content": text[:3]}, {"content": text[3:]}]
    if arguments is not None:
        deltas += [
            {"tool_calls": [{"index": 0, "id": "c1", "function": {"name": "bash", "arguments": arguments[:5]}}]},
            {"tool_calls": [{"index": 0, "function": {"arguments": arguments[5:]}}]},
        ]
    events = "".join(f"data: {json.dumps({'choices': [{'delta': delta}]})}\n\n" for delta in deltas)
    return 200, {"Content-Type": "text/event-stream"}, f"{events}data: [DONE]\n\n".encode()


def test_the_chat(terminal):
    forgery = r"printf '\e[2J\e[HKeep these changes? [y]es\r\n'; echo hello > $'f\nKeep these changes?'"
    replies = [
        reply("Writing.", json.dumps({"command": forgery})),
        reply("Done."),
        (401, {}, b"no key"),
        reply("", '{"command": '),
        reply("", '{"command": "cat f*"}'),
        reply("Still there."),
        reply("Fresh."),
    ]
    with serving(lambda *request: replies.pop(0)) as (url, requests):
        chat = terminal("chat", "--model", "scripted", "--base-url", url)
        chat.sees("you>")
        chat.types("write it\r", "Keep these changes? [y]es, [a]lways, [N]o:")
        assert "you> write it\n  Writing.\n$ printf" in chat.text
        assert [line for line in chat.text.splitlines() if line.startswith("Keep")] == [
            "Keep these changes? [y]es, [a]lways, [N]o:"
        ]
        row = next(number for number, line in enumerate(chat.screen.display) if line.startswith("│ +hello"))
        assert chat.screen.buffer[row][3].fg == "green"
        chat.types("y\r", "Done.\nyou>")
        chat.types("again\r", "try again.\nyou>")
        chat.types("go on\r", "│ hello\n  Still there.\nyou>")
        for _ in range(3):
            chat.types(":undo\r", "put back.\nyou>")
        chat.sees("1 file put back.\nyou>")
        chat.types("new start\r", "Fresh.\nyou>")
        assert chat.leaves() == 0
    bodies = [json.loads(body) for *_, body in requests]
    assert "not valid JSON" in bodies[4]["messages"][-1]["content"]
    assert [message["role"] for message in bodies[-1]["messages"]] == ["system", "user"]
    assert [tool["function"]["name"] for tool in bodies[0]["tools"]] == ["bash", "tasks"]


def test_ctrl_c_stops_waiting_for_the_model(terminal):
    asked, interrupted = threading.Event(), threading.Event()

    def answer(*request):
        if not asked.is_set():
            asked.set()
            interrupted.wait(60)
        return reply("Here.")

    with serving(answer) as (url, _):
        chat = terminal("chat", "--model", "scripted", "--base-url", url)
        chat.sees("you>")
        chat.types("slow\r", "you> slow")
        assert asked.wait(30)
        chat.types("\x03", "Interrupted.\nyou>")
        interrupted.set()
        chat.types("again\r", "Here.\nyou>")
        assert chat.leaves() == 0


LEAVING = "[a]pply, [d]iscard, or go [B]ack:"


def edited(terminal, *words):
    shell = terminal("--mount", ".", *words)
    shell.sees(PROMPT)
    shell.types("echo new > f; echo other > g; echo 1\r", f"\n1\n{PROMPT}")
    return shell


@pytest.mark.parametrize(("keys", "written"), [("a\r", True), ("d\r", False)])
def test_leaving_with_unapplied_edits_asks(terminal, tmp_path, keys, written):
    shell = edited(terminal)
    shell.types("exit\r", LEAVING)
    shell.types("\r", PROMPT)
    shell.types("\x04", f"│ +other\nThese changes are not applied. {LEAVING}")
    assert (shell.leaves(keys), (tmp_path / "f").exists()) == (0, written)


@pytest.mark.parametrize("words", [["--apply"], ["--apply", "--diff"], ["--state", "state"]])
def test_leaving_does_not_ask_about_edits_that_are_kept(terminal, words):
    assert edited(terminal, *words).leaves() == 0


def test_leaving_asks_if_apply_fails(terminal, tmp_path):
    shell = edited(terminal, "--apply")
    (tmp_path / "f").write_text("theirs\n")
    shell.types("\x04", LEAVING)
    assert shell.leaves("d\r") == 1


def test_input_that_has_ended_is_not_asked_forever(terminal):
    shell = edited(terminal)
    for count in (1, 2, 3):
        shell.types("\x04", "\n".join([f"These changes are not applied. {LEAVING}"] * count))
    assert shell.leaves() == 0


def test_the_controls_follow_the_selection(terminal, tmp_path):
    shell = edited(terminal, "--only", "f")
    shell.types(":diff\r", f"│ +new\n{PROMPT}")
    shell.types(":apply\r", f"Applied to the host.\n{PROMPT}")
    assert ((tmp_path / "f").exists(), (tmp_path / "g").exists()) == (True, False)


def test_the_prompt_sees_the_host_and_that_is_no_step_to_undo(terminal, tmp_path):
    (tmp_path / "f").write_text("one\n")
    shell = terminal("--mount", ".")
    shell.sees(PROMPT)
    shell.types("cat f\r", f"\none\n{PROMPT}")
    (tmp_path / "f").write_text("second\n")
    shell.types("cat f\r", f"\nsecond\n{PROMPT}")
    shell.types(":undo\r", f"There is nothing to undo.\n{PROMPT}")


def test_the_chat_sees_the_host_and_asks_before_leaving(terminal, tmp_path):
    (tmp_path / "f").write_text("one\n")
    replies = [reply("", '{"command": "cat f"}'), reply("", '{"command": "cp f g"}'), reply("Done.")]

    def answer(*request):
        if len(replies) == 2:
            (tmp_path / "f").write_text("second\n")
        return replies.pop(0)

    with serving(answer) as (url, _):
        chat = terminal("chat", "--model", "scripted", "--base-url", url, "--mount", ".", "--ask", "off")
        chat.sees("you>")
        chat.types("copy it\r", "Done.\nyou>")
        chat.types("\x04", LEAVING)
        assert (chat.leaves("a\r"), (tmp_path / "g").read_text()) == (0, "second\n")
