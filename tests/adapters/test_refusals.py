"""No adapter sends what its provider would refuse."""

import asyncio
import json

import pytest

from pictures import GIF, png
from shoal import Policy, Runtime
from shoal.tool import BashTool


@pytest.fixture
def bash(runtime):
    with BashTool(runtime.session(files={"p.png": png(), "g.gif": GIF, "caf\udce9.txt": ""}), security="full") as tool:
        yield tool


def test_no_image_goes_in_an_error_to_anthropic(bash):
    from shoal.adapters.anthropic import messages_tool

    answer = messages_tool(bash).call({"id": "t", "input": {"command": "ls p.png nope"}})
    (block,) = answer["content"]
    assert answer["is_error"] and "p.png is not shown" in block["text"]


def test_no_lone_surrogate_reaches_a_model(runtime, bash):
    assert b"Did you mean caf" in bash.execute({"command": "cat cafe.txt"}).content.encode()
    assert b"no argument `a?`" in bash.execute('{"a\\ud83d": 1}').content.encode()
    with BashTool(runtime.session(cwd="/tmp/caf\udce9")) as odd:
        assert b"starts in /tmp/caf?," in odd.description.encode()


def test_a_bad_argument_names_only_those_that_are_offered(bash):
    assert "unsandboxed" not in bash.execute({"command": "true", "unsandbox": True}).content


@pytest.mark.parametrize(
    ("ending", "switch", "shown"),
    [
        ({"finish_reason": "tool_calls"}, None, False),
        ({"finish_reason": "tool_calls"}, True, True),
        ({"finish_reason": "STOP"}, None, True),
        ({"stop_reason": "tool_use"}, None, True),
        ({"stop_reason": "tool_use"}, False, False),
    ],
)
def test_langchain_sends_chat_completions_no_image(bash, ending, switch, shown):
    from langchain_core.messages import AIMessage
    from langgraph.graph import MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode

    from shoal.adapters.langchain import langchain_tool

    call = {"type": "tool_call", "id": "1", "name": "bash", "args": {"command": "echo p.png"}}
    tool = langchain_tool(bash, images=switch)
    graph = StateGraph(MessagesState).add_node("tools", ToolNode([tool])).set_entry_point("tools").compile()
    state = {"messages": [AIMessage("", tool_calls=[call], response_metadata=ending)]}
    for answer in (graph.invoke(state), asyncio.run(graph.ainvoke(state))):
        assert isinstance(answer["messages"][-1].content, list) == shown
    assert isinstance(tool.invoke(call).content, list) == (switch is not False)
    of_openai = {**call, "id": "call_1"}
    for answer in (tool.invoke(of_openai), asyncio.run(tool.ainvoke(of_openai))):
        assert (isinstance(answer.content, list), answer.status) == (switch is True, "success")


@pytest.mark.parametrize(
    ("model", "kinds"),
    [("gemini-2.5-pro", []), ("gemini-3-pro", ["image/png"]), ("claude", ["image/png", "image/gif"])],
)
def test_adk_sends_each_model_the_images_that_it_takes(bash, model, kinds):
    from google.adk.agents import LlmAgent
    from google.adk.models.base_llm import BaseLlm
    from google.adk.models.llm_response import LlmResponse
    from google.adk.runners import InMemoryRunner
    from google.genai.types import Content, Part

    from shoal.adapters.google_adk import adk_tool

    class Viewer(BaseLlm):
        async def generate_content_async(self, llm_request, stream=False):
            if response := llm_request.contents[-1].parts[0].function_response:
                part = Part(text=json.dumps([each.inline_data.mime_type for each in response.parts or ()]))
            else:
                part = Part.from_function_call(name="bash", args={"command": "echo p.png g.gif"})
            yield LlmResponse(content=Content(role="model", parts=[part]))

    runner = InMemoryRunner(LlmAgent(name="viewer", model=Viewer(model=model), tools=[adk_tool(bash)]))
    assert json.loads(asyncio.run(runner.run_debug("Look.", quiet=True))[-1].content.parts[0].text) == kinds


def test_opentelemetry_keeps_a_denial_among_many_events():
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    from shoal.adapters.opentelemetry import telemetry

    (tracers := TracerProvider()).add_span_processor(SimpleSpanProcessor(spans := InMemorySpanExporter()))
    with Runtime(policy=Policy(deny_commands=["rm"]), **telemetry(tracer_provider=tracers)) as runtime:
        runtime.session().exec("rm x; touch {1..300}")
    call = spans.get_finished_spans()[-1]
    assert (call.dropped_events > 0, min(call.events, key=lambda event: event.timestamp).name) == (
        True,
        "policy.denied",
    )
