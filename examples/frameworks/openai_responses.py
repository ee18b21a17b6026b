"""A tool call through OpenAI's Responses API: python openai_responses.py PROMPT MODEL"""

import sys
from typing import Any

from openai import OpenAI

from shoal.adapters.openai import responses_tool
from shoal.tool import BashTool


def main(prompt: str, model: str, client: OpenAI) -> str:
    with BashTool(security="full") as bash:
        tools = {"bash": responses_tool(bash), "tasks": responses_tool(bash.tasks)}
        items: list[Any] = [{"role": "user", "content": prompt}]
        while True:
            definitions = [tool.definition for tool in tools.values()]
            response = client.responses.create(model=model, input=items, tools=definitions)
            answers = [tools[item.name].call(item) for item in response.output if item.type == "function_call"]
            if not answers:
                return response.output_text
            items += [*response.output, *answers]


if __name__ == "__main__":
    print(main(sys.argv[1], sys.argv[2], OpenAI()))
