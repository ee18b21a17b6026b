"""An agent on OpenAI's Agents SDK: python openai_agents.py PROMPT MODEL"""

import asyncio
import sys

from agents import Agent, Model, Runner

from shoal.adapters.openai_agents import agents_tool
from shoal.tool import BashTool


async def main(prompt: str, model: Model | str) -> str:
    with BashTool(security="full") as bash:
        agent = Agent(name="engineer", model=model, tools=[agents_tool(bash), agents_tool(bash.tasks)])
        return str((await Runner.run(agent, prompt)).final_output)


if __name__ == "__main__":
    print(asyncio.run(main(sys.argv[1], sys.argv[2])))
