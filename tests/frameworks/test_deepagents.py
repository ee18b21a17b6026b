"""LangChain's own suite for a sandbox, and a Deep Agent."""

import pytest

pytest.importorskip("deepagents")
pytest.importorskip("langchain_tests")

from langchain_tests.integration_tests import SandboxIntegrationTests

from scripted_models import example, langchain_model
from shoal.adapters.deepagents import ShoalSandbox

# What these expect, Deep Agents' own `BaseSandbox` no longer does. They fail on a real Linux too.
OUT_OF_DATE = {
    "test_write_existing_file_fails": "write now replaces a file",
    "test_glob_with_directories": "glob now lists no folders",
    **dict.fromkeys(
        [
            "test_glob",
            "test_glob_basic_pattern",
            "test_glob_hidden_files_explicitly",
            "test_glob_with_character_class",
            "test_glob_with_question_mark",
        ],
        "glob now gives absolute paths",
    ),
}


@pytest.fixture(autouse=True)
def out_of_date(request):
    if reason := OUT_OF_DATE.get(request.node.name):
        request.applymarker(pytest.mark.xfail(reason=reason, raises=AssertionError))


class TestSandbox(SandboxIntegrationTests):
    @pytest.fixture(scope="class")
    @classmethod
    def sandbox(cls, runtime):
        with runtime.session() as session:
            yield ShoalSandbox(session)


def test_an_agent():
    model = langchain_model(
        ("edit_file", {"file_path": "/workspace/add.py", "old_string": "-", "new_string": "+"}),
        ("execute", {"command": "python -c 'import add; print(add.add(40, 2))' | tee answer"}),
    )
    patch = example("deep_agent")("Fix add.", model)
    assert "+    return a + b\n" in patch and "+42\n" in patch
