"""An ADK agent that answers by writing Python: python adk_code_executor.py PROMPT MODEL"""

import asyncio
import sys

from google.adk.agents import LlmAgent
from google.adk.events import Event
from google.adk.models.base_llm import BaseLlm
from google.adk.runners import InMemoryRunner

from shoal import Runtime
from shoal.adapters.google_adk import ShoalCodeExecutor


async def main(prompt: str, model: BaseLlm | str) -> list[Event]:
    with Runtime() as runtime:
        executor = ShoalCodeExecutor(runtime.session(files={"numbers": "6\n7\n"}))
        agent = LlmAgent(name="analyst", model=model, instruction="Work in Python blocks.", code_executor=executor)
        return await InMemoryRunner(agent).run_debug(prompt)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], sys.argv[2]))
