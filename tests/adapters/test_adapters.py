"""Each adapter in its framework's own loop, with a scripted model, by way of its example where it has one."""

import asyncio
import json

import pytest

from pictures import drawing
from scripted_models import example, langchain_model, response_bodies, scripted, validated
from shoal import Policy, Runtime

PICTURE = f"{drawing('p.png')}; echo $((6 * 7)) p.png"


def responses():
    return response_bodies(
        {"type": "function_call", "call_id": "c1", "name": "bash", "arguments": json.dumps({"command": PICTURE})}
    )


def test_openai_responses():
    from openai import OpenAI
    from openai.types.responses import FunctionToolParam
    from openai.types.responses.response_input_item_param import FunctionCallOutput

    with scripted(*responses()) as (url, requests):
        assert example("openai_responses")("Multiply.", "scripted", OpenAI(base_url=url, api_key="none")) == "It is 42."
    sent = json.loads(requests[1][3])
    assert validated(FunctionToolParam, sent["tools"][0])["name"] == "bash"
    text, image = validated(FunctionCallOutput, sent["input"][-1])["output"]
    assert (text["text"], image["image_url"][:22]) == ("42 p.png\n", "data:image/png;base64,")


def test_openai_agents():
    from agents import OpenAIResponsesModel, set_tracing_disabled
    from openai import AsyncOpenAI

    set_tracing_disabled(True)
    with scripted(*responses()) as (url, requests):
        model = OpenAIResponsesModel("scripted", AsyncOpenAI(base_url=url, api_key="none"))
        assert asyncio.run(example("openai_agents")("Multiply.", model)) == "It is 42."
    text, image = json.loads(requests[1][3])["input"][-1]["output"]
    assert (text["text"], image["type"]) == ("42 p.png\n", "input_image")


def test_anthropic():
    from anthropic import Anthropic
    from anthropic.types import Message, ToolParam, ToolResultBlockParam

    common = {
        "id": "m",
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }
    blocks = [
        [
            {"type": "tool_use", "id": f"t{n}", "name": "bash", "input": {"command": command}}
            for n, command in enumerate([PICTURE, "echo; false"])
        ],
        [{"type": "text", "text": "It is 42."}],
    ]
    with scripted(*(Message.model_validate({**common, "content": content}).to_dict() for content in blocks)) as (
        url,
        requests,
    ):
        assert (
            example("anthropic_messages")("Multiply.", "scripted", Anthropic(base_url=url, api_key="none"))
            == "It is 42."
        )
    sent = json.loads(requests[1][3])
    assert validated(ToolParam, sent["tools"][0])["name"] == "bash"
    good, bad = (validated(ToolResultBlockParam, block) for block in sent["messages"][-1]["content"])
    assert (good["content"][0]["text"], good["content"][1]["type"], good["is_error"], bad["is_error"]) == (
        "42 p.png\n",
        "image",
        False,
        True,
    )


def test_the_plain_apis_can_be_awaited():
    from shoal.adapters.anthropic import messages_tool
    from shoal.adapters.openai import responses_tool
    from shoal.tool import BashTool

    with BashTool(security="full") as tool:
        item = asyncio.run(responses_tool(tool).acall({"call_id": "c", "arguments": '{"command": "echo a"}'}))
        block = asyncio.run(messages_tool(tool).acall({"id": "t", "input": {"command": "echo a"}}))
        with pytest.raises(ValueError, match="not a shell_call"):
            responses_tool(tool).call({"type": "shell_call", "call_id": "c", "action": {"commands": ["true"]}})
    assert item["output"] == block["content"][0]["text"] == "a\n"


def test_langchain():
    model = langchain_model(("bash", {"command": PICTURE}), ("bash", {"script": "x"}))
    messages = example("langchain_agent")("Multiply.", model)
    assert (
        messages[2].content[0]["text"],
        messages[2].content_blocks[1]["type"],
        messages[2].artifact["exit_code"],
    ) == ("42 p.png\n", "image", 0)
    assert (messages[4].status, "no argument `script`" in messages[4].content, messages[-1].content) == (
        "error",
        True,
        "It is 42.",
    )


def test_pydantic_ai():
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    def model(messages, info):
        assert [tool.name for tool in info.function_tools] == ["bash", "tasks"]
        if len(messages) == 1:
            return ModelResponse([ToolCallPart("bash", {"command": PICTURE})])
        returned, shown = messages[-1].parts
        return ModelResponse([TextPart(f"{returned.content} {shown.content[-1].media_type}")])

    assert asyncio.run(example("pydantic_ai_agent")("Multiply.", FunctionModel(model))) == "42 p.png\n image/png"


def test_google_adk_keeps_the_session_between_turns_and_runs(tmp_path):
    from google.adk.models.base_llm import BaseLlm
    from google.adk.models.llm_response import LlmResponse
    from google.genai.types import Content, Part

    class Parrot(BaseLlm):
        """Runs what it is told, and repeats the output."""

        async def generate_content_async(self, llm_request, stream=False):
            assert llm_request.config.tools[0].function_declarations[0].parameters_json_schema["required"] == [
                "command"
            ]
            last = llm_request.contents[-1].parts[0]
            part = (
                Part(text=last.function_response.response["output"])
                if last.function_response
                else Part.from_function_call(name="bash", args={"command": last.text})
            )
            yield LlmResponse(content=Content(role="model", parts=[part]))

    chat, said = example("adk_chat"), []
    for lines in (["x=6; echo 7 > f", "echo $x"], ["echo $((x * $(cat f)))"]):
        asyncio.run(chat(lines, Parrot(model="parrot"), tmp_path / "state", said.append))
    assert said == ["(no output)", "6\n", "42\n"]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_opentelemetry():
    from opentelemetry.sdk._logs import LoggerProvider
    from opentelemetry.sdk._logs.export import InMemoryLogRecordExporter, SimpleLogRecordProcessor
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    from shoal.adapters.opentelemetry import telemetry

    tracers, loggers = TracerProvider(), LoggerProvider()
    tracers.add_span_processor(SimpleSpanProcessor(spans := InMemorySpanExporter()))
    loggers.add_log_record_processor(SimpleLogRecordProcessor(logs := InMemoryLogRecordExporter()))
    with (
        Runtime(
            policy=Policy(deny_commands=["rm"]), **telemetry(tracer_provider=tracers, logger_provider=loggers)
        ) as runtime,
        tracers.get_tracer("test").start_as_current_span("outer"),
    ):
        runtime.session().exec("/bin/echo --token=hunter2222 | cat > f; rm f")
    echo, cat, call, outer = sorted(
        spans.get_finished_spans(), key=lambda span: ["echo", "cat", "shoal.exec", "outer"].index(span.name)
    )
    assert [span.parent.span_id for span in (echo, cat, call)] == [span.context.span_id for span in (call, call, outer)]
    assert ([event.name for event in call.events], call.status.is_ok) == (["file.mutation", "policy.denied"], False)
    assert (echo.attributes["process.executable.name"], call.attributes["error.type"]) == ("echo", "126")
    assert "hunter2222" not in echo.to_json() + call.to_json()
    assert [(log.log_record.body, log.log_record.span_id) for log in logs.get_finished_logs()] == [
        (f"shoal.exec {kind}", call.context.span_id) for kind in ("start", "output", "end")
    ]
