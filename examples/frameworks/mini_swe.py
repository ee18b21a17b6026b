"""mini-swe-agent on a folder, which it does not change: python mini_swe.py TASK MODEL FOLDER"""

import sys

from minisweagent import Model
from minisweagent.agents.default import DefaultAgent
from minisweagent.config import get_config_from_spec
from minisweagent.models import get_model

from shoal import Mount, Runtime
from shoal.adapters.mini_swe_agent import ShoalEnvironment


def main(task: str, model: Model, folder: str) -> str:
    with Runtime() as runtime:
        session = runtime.session(mounts=[Mount(folder)])
        DefaultAgent(model, ShoalEnvironment(session), **get_config_from_spec("mini")["agent"]).run(task)
        return session.pending().patch()


if __name__ == "__main__":
    print(main(sys.argv[1], get_model(sys.argv[2]), sys.argv[3]))
