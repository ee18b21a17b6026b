"""A `SandboxAgent` of OpenAI's Agents SDK: python openai_sandbox_agent.py PROMPT MODEL"""

import asyncio
import sys

from agents import Model, RunConfig, Runner
from agents.sandbox import Manifest, SandboxAgent, SandboxRunConfig
from agents.sandbox.entries import File

from shoal.adapters.openai_agents import ShoalSandboxClient


async def main(prompt: str, model: Model | str) -> str:
    manifest = Manifest(entries={"add.py": File(content=b"def add(a, b):\n    return a - b\n")})
    agent = SandboxAgent(name="engineer", model=model, default_manifest=manifest)
    config = RunConfig(sandbox=SandboxRunConfig(client=ShoalSandboxClient()))
    return str((await Runner.run(agent, prompt, run_config=config)).final_output)


if __name__ == "__main__":
    print(asyncio.run(main(sys.argv[1], sys.argv[2])))
