"""The real client says which of OpenAI's two APIs has replied, and only one of them takes an image from a tool."""

import json

import pytest

pytest.importorskip("langchain_openai")

from langchain_openai import ChatOpenAI

from pictures import drawing
from scripted_models import example, response_bodies, scripted

CALL = {"name": "bash", "arguments": json.dumps({"command": f"{drawing('p.png')}; ls"})}


def completion(reason, **message):
    choice = {"index": 0, "finish_reason": reason, "message": {"role": "assistant", **message}}
    return {"id": "c", "object": "chat.completion", "created": 0, "model": "scripted", "choices": [choice]}


@pytest.mark.parametrize("responses", [False, True])
def test_images(responses):
    bodies = [
        completion("tool_calls", tool_calls=[{"id": "1", "type": "function", "function": CALL}]),
        completion("stop", content="Done."),
    ]
    with scripted(*(response_bodies({"type": "function_call", "call_id": "1", **CALL}) if responses else bodies)) as (
        url,
        requests,
    ):
        example("langchain_agent")(
            "Draw.", ChatOpenAI(model="scripted", base_url=url, api_key="none", use_responses_api=responses)
        )
    assert (b"data:image/png" in requests[1][3], b"p.png is not shown" in requests[1][3]) == (responses, not responses)
