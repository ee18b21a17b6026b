"""A Pydantic AI agent: python pydantic_ai_agent.py PROMPT PROVIDER:MODEL"""

import asyncio
import sys

from pydantic_ai import Agent
from pydantic_ai.models import Model

from shoal.adapters.pydantic_ai import pydantic_ai_tool
from shoal.tool import BashTool


async def main(prompt: str, model: Model | str) -> str:
    with BashTool(security="full") as bash:
        agent = Agent(model, tools=[pydantic_ai_tool(bash), pydantic_ai_tool(bash.tasks)])
        return (await agent.run(prompt)).output


if __name__ == "__main__":
    print(asyncio.run(main(sys.argv[1], sys.argv[2])))
