"""The chat's side of each provider's protocol, against mocks."""

import json
from contextlib import closing, contextmanager

import pytest

from loopback import serving
from pictures import png
from scripted_models import response_bodies
from shoal.cli.model import Conversation, ModelError
from shoal.errors import ShoalError
from shoal.tool import BashTool, Image, ToolResult

JSON = {"Content-Type": "application/json"}
ECHO = {"name": "bash", "arguments": '{"command": "echo"}'}


def events(*records, end="data: [DONE]\n\n"):
    text = "".join(
        f"event: {each.get('type', 'message')}\ndata: {json.dumps(each, ensure_ascii=False)}\n\n" for each in records
    )
    return 200, {"Content-Type": "text/event-stream"}, (text + end).encode("utf-8", "backslashreplace")


def stream(*deltas, reason=None, **options):
    last = [{"choices": [{"delta": {}, "finish_reason": reason}]}] if reason else []
    return events(*({"choices": [{"delta": delta}]} for delta in deltas), *last, **options)


def refusal(status, message, **more):
    return status, {**JSON, "Retry-After-Ms": "1"}, json.dumps({"error": {"message": message, **more}}).encode()


FINE = stream({"content": "Fine."})


@contextmanager
def talking(*answers):
    """Yields the conversation, a function that gets the next reply and its text, and the bodies that were sent."""
    queue, bodies = list(answers), []

    def answer(method, path, headers, body):
        bodies.append({"path": path, **json.loads(body)})
        return queue.pop(0)

    with (
        serving(answer) as (url, _),
        closing(Conversation("gpt-5.6", url, "Be brief.")) as conversation,
        BashTool() as bash,
    ):

        def listen():
            pieces = []
            return conversation.listen([bash], pieces.append), "".join(pieces)

        conversation.say("Go.")
        yield conversation, listen, bodies


def test_reasoning_and_signatures_go_back():
    signature = {"google": {"thought_signature": "signed"}}
    first = stream(
        {"reasoning_content": "Hm."},
        {"tool_calls": [{"index": 0, "id": "c", "function": ECHO, "extra_content": signature}]},
    )
    with talking(first, FINE) as (conversation, listen, bodies):
        conversation.expect(listen()[0].calls)
        listen()
    said, answered = bodies[1]["messages"][2:]
    assert (said["reasoning_content"], said["tool_calls"][0]["extra_content"], answered["content"]) == (
        "Hm.",
        signature,
        "Interrupted.",
    )


@pytest.mark.parametrize(
    "wrong",
    [refusal(400, "Function tools with reasoning_effort are not supported in /v1/chat/completions."), (404, {}, b"")],
)
def test_an_endpoint_that_wants_the_responses_api(wrong):
    def responding(body):
        (item,) = body["output"]
        steps = [
            ("created", {"response": {**body, "output": []}}),
            ("output_item.added", {"item": item, "output_index": 0}),
        ]
        steps.append(("completed", {"response": {**body, "status": "completed"}}))
        return events(*({"type": f"response.{name}", "sequence_number": 0, **more} for name, more in steps), end="")

    bodies = response_bodies({"type": "function_call", "id": "i", "call_id": "c", **ECHO})
    with talking(wrong, *map(responding, bodies)) as (conversation, listen, sent):
        (call,) = listen()[0].calls
        conversation.expect([call])
        listen()
    assert (call.arguments, [body["path"] for body in sent]) == (
        ECHO["arguments"],
        ["/chat/completions", "/responses", "/responses"],
    )
    assert sent[2]["input"][-1] == {"type": "function_call_output", "call_id": "c", "output": "Interrupted."}


@pytest.mark.parametrize(
    ("answers", "text", "note"),
    [
        ([refusal(429, "Slow down."), refusal(503, "Busy."), FINE], "Fine.", ""),
        ([stream({"content": "a\u2028b\x85c"})], "a\u2028b\x85c", ""),
        ([stream({"content": [{"type": "text", "text": "In parts."}]})], "In parts.", ""),
        (
            [events({"prompt_filter_results": []}, {"choices": [{"delta": {"content": "Late."}}]}, {"choices": []})],
            "Late.",
            "",
        ),
        ([stream({"content": "Unmarked."}, reason="stop", end="")], "Unmarked.", ""),
        ([(200, JSON, b'{"choices": [{"message": {"content": "Whole."}}]}')], "Whole.", ""),
        (
            [stream({"content": "So"}, {"tool_calls": [{"index": 0, "id": "c", "function": ECHO}]}, reason="length")],
            "So",
            "limit of length",
        ),
        ([stream(reason="content_filter")], "", "filter"),
        ([stream({"refusal": "I will not."})], "", "refused: I will not."),
        ([stream({"role": "assistant"}, reason="stop")], "", "empty"),
    ],
)
def test_replies(answers, text, note):
    with talking(*answers) as (_, listen, _):
        reply, shown = listen()
    assert (reply.calls, shown, note in reply.note, bool(reply.note)) == ([], text, True, bool(note))


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [
        (stream({"content": "So"}, end=""), "cut off"),
        (refusal(400, "No schema may speak of an image."), "No schema"),
        (events({"error": {"message": "Gone wrong."}}), "Gone wrong"),
        ((200, {"Content-Type": "text/html"}, b"<html>"), "try again"),
        ((200, JSON, b"[]"), "try again"),
        (refusal(400, "Too long.", code="context_length_exceeded"), ":undo"),
    ],
)
def test_failures(answer, complaint):
    with talking(answer, FINE) as (_, listen, _):
        with pytest.raises(ModelError, match=complaint):
            listen()
        assert listen()[1] == "Fine."


def test_an_unknown_model_leaves_the_protocol_as_it_was():
    with talking(refusal(404, "No such model."), (404, {}, b""), FINE) as (_, listen, _):
        with pytest.raises(ModelError, match="No such model"):
            listen()
        assert listen()[1] == "Fine."


def test_calls_that_have_no_index():
    with talking(stream(*({"tool_calls": [{"id": name, "function": ECHO}]} for name in "ab"))) as (_, listen, _):
        assert listen()[0].calls == [(name, *ECHO.values()) for name in "ab"]


def test_half_a_character_does_not_end_the_conversation():
    with talking(stream({"content": "a\ud83d"}), FINE) as (conversation, listen, bodies):
        listen()
        conversation.say("caf\udce9")
        listen()
    assert [message["content"] for message in bodies[1]["messages"][2:]] == ["a?", "caf?"]


def test_images_go_in_a_users_message_until_one_is_refused():
    calling = stream({"tool_calls": [{"index": 0, "id": "c", "function": ECHO}]})
    with talking(calling, refusal(400, "unknown variant `image_url`"), FINE) as (conversation, listen, bodies):
        (call,) = listen()[0].calls
        conversation.expect([call]).results[0] = call, ToolResult("p.png", images=[Image("p.png", "image/png", png())])
        assert listen()[1] == "Fine."
    answer, shown = bodies[1]["messages"][3:]
    assert (answer["content"], shown["role"], shown["content"][1]["type"]) == ("p.png", "user", "image_url")
    assert "p.png is not shown" in bodies[2]["messages"][-1]["content"]


def test_a_provider_by_name(monkeypatch):
    message = {
        "id": "m",
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": [],
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }
    answer = events(
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": "Hello."}},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 1}},
        {"type": "message_stop"},
        end="",
    )
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    monkeypatch.delenv("ANTHROPIC_AUTH_TOKEN", raising=False)
    with serving(lambda *request: answer) as (url, requests):
        monkeypatch.setenv("ANTHROPIC_BASE_URL", url)
        with pytest.raises(ShoalError, match="ANTHROPIC_API_KEY"):
            Conversation("anthropic:scripted", None, "Be brief.")
        monkeypatch.setenv("ANTHROPIC_API_KEY", "none")
        with closing(Conversation("anthropic:scripted", None, "Be brief.")) as conversation:
            conversation.say("Go.")
            conversation.listen([], (pieces := []).append)
    assert (pieces, requests[0][1].startswith("/v1/messages")) == (["Hello."], True)
