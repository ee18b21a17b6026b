"""A tool loop on Anthropic's Messages API: python anthropic_messages.py PROMPT MODEL"""

import sys

from anthropic import Anthropic
from anthropic.types import MessageParam

from shoal.adapters.anthropic import messages_tool
from shoal.tool import BashTool


def main(prompt: str, model: str, client: Anthropic) -> str:
    with BashTool(security="full") as bash:
        tools = {"bash": messages_tool(bash), "tasks": messages_tool(bash.tasks)}
        messages: list[MessageParam] = [{"role": "user", "content": prompt}]
        while True:
            definitions = [tool.definition for tool in tools.values()]
            reply = client.messages.create(model=model, max_tokens=4096, messages=messages, tools=definitions)
            results = [tools[block.name].call(block) for block in reply.content if block.type == "tool_use"]
            if not results:
                return "".join(block.text for block in reply.content if block.type == "text")
            messages += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": results}]


if __name__ == "__main__":
    print(main(sys.argv[1], sys.argv[2], Anthropic()))
