"""Models that say what a test tells them to, and the examples that they are given to."""

import json
import runpy
from pathlib import Path

from pydantic import TypeAdapter

from loopback import serving

EXAMPLES = Path(__file__).parents[1] / "examples/frameworks"


def example(name):
    return runpy.run_path(str(EXAMPLES / f"{name}.py"))["main"]


def scripted(*bodies):
    """A server that gives these answers in turn."""
    queue = list(bodies)
    return serving(lambda *request: (200, {"Content-Type": "application/json"}, json.dumps(queue.pop(0)).encode()))


def validated(kind, value):
    """Fails on a field that the SDK's type lacks, too."""
    adapter = TypeAdapter(kind)
    assert json.loads(json.dumps(adapter.validate_python(value), default=list)) == value
    return value


def response_bodies(*calls):
    """From OpenAI's Responses API: one for each call, and then the answer."""
    from openai.types.responses import Response

    content = [{"type": "output_text", "text": "It is 42.", "annotations": []}]
    answer = {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": content}
    common = {"id": "r", "created_at": 0, "model": "scripted", "object": "response"}
    common |= {"parallel_tool_calls": False, "tool_choice": "auto", "tools": []}
    return [Response.model_validate({**common, "output": [item]}).to_dict() for item in (*calls, answer)]


def langchain_model(*calls):
    """Each call is a tool's name and its arguments."""
    from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage

    class Model(GenericFakeChatModel):
        def bind_tools(self, tools, **options):
            return self

    replies = [
        AIMessage("", tool_calls=[{"id": str(n), "name": name, "args": args}]) for n, (name, args) in enumerate(calls)
    ]
    return Model(messages=iter([*replies, "It is 42."]))
