"""The Agents SDK's shell and patch tools, and what they changed: python openai_builtin_tools.py PROMPT MODEL"""

import asyncio
import sys

from agents import Agent, Model, Runner

from shoal import Runtime
from shoal.adapters.openai_agents import apply_patch_tool, shell_tool
from shoal.tool import BashTool


async def main(prompt: str, model: Model | str) -> str:
    with Runtime() as runtime:
        session = runtime.session(files={"add.py": "def add(a, b):\n    return a - b\n"})
        with BashTool(session, security="full") as bash:
            await Runner.run(
                Agent(name="engineer", model=model, tools=[shell_tool(bash), apply_patch_tool(session)]), prompt
            )
        return session.changes().patch()


if __name__ == "__main__":
    print(asyncio.run(main(sys.argv[1], sys.argv[2])))
