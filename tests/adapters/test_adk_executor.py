"""ADK's code executor."""

import asyncio
from base64 import b64encode

from google.adk.code_executors.code_execution_utils import CodeExecutionInput, File
from google.adk.models.base_llm import BaseLlm
from google.adk.models.llm_response import LlmResponse
from google.genai.types import Content, Part

from scripted_models import example
from shoal.adapters.google_adk import ShoalCodeExecutor


def test_an_agent():
    blocks = [
        "1 / 0",
        "import math, sys\nprint(math.prod(map(int, open('numbers'))), file=sys.stderr)\nopen('out.csv', 'w').write('a')",
    ]
    replies = [*(f"```python\n{block}\n```" for block in blocks), "Done."]

    class Coder(BaseLlm):
        async def generate_content_async(self, llm_request, stream=False):
            yield LlmResponse(content=Content(role="model", parts=[Part(text=replies.pop(0))]))

    events = asyncio.run(example("adk_code_executor")("Multiply.", Coder(model="scripted")))
    bad, good = (result for event in events if (result := event.content.parts[-1].code_execution_result))
    assert (bad.outcome, "ZeroDivisionError" in bad.output) == ("OUTCOME_FAILED", True)
    assert (good.outcome, "\n42\n" in good.output, events[-2].actions.artifact_delta) == (
        "OUTCOME_OK",
        True,
        {"out.csv": 0},
    )


def test_input_files_and_the_timeout(session):
    executor = ShoalCodeExecutor(lambda context: session)
    files = [File("data.csv", b64encode(b"a,b").decode(), "text/csv")]
    assert executor.execute_code(None, CodeExecutionInput("print(open('data.csv').read())", files)).stdout == "a,b\n"
    late = ShoalCodeExecutor(session, timeout_seconds=1).execute_code(None, CodeExecutionInput("while True: pass"))
    assert (late.exit_code, "timeout" in late.stderr) == (124, True)


def test_variables_last_only_if_it_is_stateful(session):
    for stateful, expected in ((False, ("", True)), (True, ("42\n", False))):
        executor = ShoalCodeExecutor(session, stateful=stateful)
        assert "ZeroDivisionError" in executor.execute_code(None, CodeExecutionInput("x = 6; 1 / 0")).stderr
        result = executor.execute_code(None, CodeExecutionInput("x * 7"))
        assert (result.stdout, "NameError" in result.stderr) == expected
