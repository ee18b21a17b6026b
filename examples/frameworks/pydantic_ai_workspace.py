"""A Pydantic AI workspace for each conversation: python pydantic_ai_workspace.py PROVIDER:MODEL PROMPT..."""

import asyncio
import sys

from pydantic_ai import Agent, RunContext
from pydantic_ai.models import Model

from shoal import Runtime
from shoal.adapters.pydantic_ai import ShoalWorkspaces


async def shell(context: RunContext[None], command: str) -> str:
    """Run a bash command."""
    result = await context.workspace.run(command, shell=True, timeout=30)
    return result.stdout + result.stderr


async def main(model: Model | str, prompts: list[str]) -> list[str]:
    with Runtime() as runtime:
        template = runtime.session(files={"numbers": "6\n7\n"})
        agent = Agent(model, tools=[shell], capabilities=[ShoalWorkspaces(template)])
        answers, history = [], None
        for prompt in prompts:
            result = await agent.run(prompt, message_history=history)
            answers.append(result.output)
            history = result.all_messages()
        return answers


if __name__ == "__main__":
    print(*asyncio.run(main(sys.argv[1], sys.argv[2:])), sep="\n")
