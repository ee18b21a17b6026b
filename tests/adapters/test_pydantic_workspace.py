"""Pydantic AI's own suite for a workspace."""

import asyncio

import pytest
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.workspaces.conformance import WorkspaceBackendSuite

from scripted_models import example
from shoal.adapters.pydantic_ai import ShoalWorkspace, ShoalWorkspaces


@pytest.fixture
def anyio_backend():
    return "asyncio"


class TestWorkspace(WorkspaceBackendSuite):
    @pytest.fixture
    def workspaces(self, session):
        yield (made := ShoalWorkspaces(session))
        for fork in made.sessions.values():
            fork.close()

    @pytest.fixture
    def backend(self, fresh_backend):
        return fresh_backend()

    @pytest.fixture
    def fresh_backend(self, workspaces):
        return lambda: workspaces.get_workspace(None, ref=None)

    @pytest.fixture
    def attach_backend(self, workspaces):
        return lambda ref: workspaces.get_workspace(None, ref=ref)

    @pytest.fixture
    def destroy_environment(self):
        async def destroy(backend):
            backend.session.close()

        return destroy


def test_a_conversation_keeps_its_workspace():
    def parrot(messages, info):
        last = messages[-1].parts[-1]
        asked = last.part_kind == "user-prompt"
        return ModelResponse([ToolCallPart("shell", {"command": last.content}) if asked else TextPart(last.content)])

    prompts = ["echo 8 | tee -a numbers", "cat numbers"]
    assert asyncio.run(example("pydantic_ai_workspace")(FunctionModel(parrot), prompts)) == ["8\n", "6\n7\n8\n"]


def test_the_working_folder_stays_when_the_session_moves(session):
    workspace = ShoalWorkspace(session)
    assert asyncio.run(workspace.working_dir()) == "/workspace"
    session.exec("cd /tmp")
    assert asyncio.run(workspace.run(["pwd"])).stdout == "/workspace\n"
