"""A smolagents `CodeAgent` whose code runs in a session: python smolagents_agent.py PROMPT MODEL"""

import sys

from smolagents import CodeAgent, InferenceClientModel, Model, tool

from shoal import Runtime
from shoal.adapters.smolagents import ShoalExecutor


@tool
def price(item: str) -> int:
    """The price of an item, in cents.

    Args:
        item: Its name.
    """
    return {"apple": 6, "pear": 9}[item]


def main(prompt: str, model: Model) -> object:
    with Runtime() as runtime:
        agent = CodeAgent(
            [price], model, executor=ShoalExecutor(runtime.session()), additional_authorized_imports=["*"]
        )
        return agent.run(prompt, additional_args={"basket": {"apple": 7}})


if __name__ == "__main__":
    print(main(sys.argv[1], InferenceClientModel(sys.argv[2])))
