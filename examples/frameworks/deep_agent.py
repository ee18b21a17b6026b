"""A Deep Agent that repairs a file, and the patch that it made: python deep_agent.py PROMPT PROVIDER:MODEL"""

import sys

from deepagents import create_deep_agent
from langchain_core.language_models import BaseChatModel

from shoal import Runtime
from shoal.adapters.deepagents import ShoalSandbox


def main(prompt: str, model: BaseChatModel | str) -> str:
    with Runtime() as runtime:
        session = runtime.session(files={"add.py": "def add(a, b):\n    return a - b\n"})
        agent = create_deep_agent(model, backend=ShoalSandbox(session))
        agent.invoke({"messages": [{"role": "user", "content": prompt}]})
        return session.changes().patch()


if __name__ == "__main__":
    print(main(sys.argv[1], sys.argv[2]))
