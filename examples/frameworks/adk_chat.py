"""A chat on Google's ADK, whose sandbox lasts between turns and between runs: python adk_chat.py MODEL STATE_FILE"""

import asyncio
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from google.adk.agents import LlmAgent
from google.adk.models.base_llm import BaseLlm
from google.adk.runners import InMemoryRunner
from google.genai.types import Content, Part

from shoal import Runtime, Snapshot
from shoal.adapters.google_adk import adk_tool
from shoal.tool import BashTool


async def main(lines: Iterable[str], model: BaseLlm | str, state: Path, say: Callable[[str], None]) -> None:
    with Runtime() as runtime:
        sandbox = runtime.session(snapshot=Snapshot.load(state) if state.exists() else None)
        with BashTool(sandbox, security="full") as bash:
            runner = InMemoryRunner(
                LlmAgent(name="engineer", model=model, tools=[adk_tool(bash), adk_tool(bash.tasks)])
            )
            chat = await runner.session_service.create_session(app_name=runner.app_name, user_id="user")
            for line in lines:
                message = Content(role="user", parts=[Part(text=line)])
                async for event in runner.run_async(user_id="user", session_id=chat.id, new_message=message):
                    if event.is_final_response() and event.content:
                        say("".join(part.text or "" for part in event.content.parts or ()))
                sandbox.snapshot().save(state)


if __name__ == "__main__":
    asyncio.run(main(sys.stdin, sys.argv[1], Path(sys.argv[2]), print))
