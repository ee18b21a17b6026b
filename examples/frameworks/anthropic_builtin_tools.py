"""Claude's own bash and text editor, and what they changed: python anthropic_builtin_tools.py PROMPT MODEL"""

import sys

from anthropic import Anthropic
from anthropic.types import MessageParam

from shoal import Runtime
from shoal.adapters.anthropic import builtin_bash, builtin_text_editor
from shoal.tool import BashTool


def main(prompt: str, model: str, client: Anthropic) -> str:
    files = {"add.py": "def add(a, b):\n    return a - b\n"}
    with Runtime() as runtime, BashTool(session := runtime.session(files=files), security="full") as bash:
        tools = {tool.definition["name"]: tool for tool in (builtin_bash(bash), builtin_text_editor(session))}
        definitions = [tool.definition for tool in tools.values()]
        history: list[MessageParam] = [{"role": "user", "content": prompt}]
        while True:
            content = client.messages.create(model=model, max_tokens=4096, messages=history, tools=definitions).content
            if not (answers := [tools[block.name].call(block) for block in content if block.type == "tool_use"]):
                return session.changes().patch()
            history += [{"role": "assistant", "content": content}, {"role": "user", "content": answers}]


if __name__ == "__main__":
    print(main(sys.argv[1], sys.argv[2], Anthropic()))
