"""An Inspect task whose samples each run in a session: inspect eval inspect_task.py --model PROVIDER/MODEL"""

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import CORRECT, INCORRECT, Score, Scorer, Target, accuracy, scorer
from inspect_ai.solver import TaskState, generate, use_tools
from inspect_ai.tool import bash, python
from inspect_ai.util import sandbox


@scorer(metrics=[accuracy()])
def adds() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        result = await sandbox().exec(["python", "-c", "import add; assert add.add(2, 3) == 5"])
        return Score(value=CORRECT if result.success else INCORRECT)

    return score


@task
def repair() -> Task:
    sample = Sample("Fix add.py.", files={"add.py": "def add(a, b):\n    return a - b\n"})
    return Task([sample], solver=[use_tools(bash(), python()), generate()], scorer=adds(), sandbox="shoal")
