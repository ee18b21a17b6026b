"""A LangChain agent, which runs on LangGraph: python langchain_agent.py PROMPT PROVIDER:MODEL"""

import sys

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage

from shoal.adapters.langchain import langchain_tool
from shoal.tool import BashTool


def main(prompt: str, model: BaseChatModel | str) -> list[BaseMessage]:
    with BashTool(security="full") as bash:
        agent = create_agent(model, [langchain_tool(bash), langchain_tool(bash.tasks)])
        return list(agent.invoke({"messages": [{"role": "user", "content": prompt}]})["messages"])


if __name__ == "__main__":
    print(main(sys.argv[1], sys.argv[2])[-1].text)
