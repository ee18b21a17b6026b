"""Tools that are closed after each test."""

import pytest

from shoal.tool import BashTool, LocalBackend


@pytest.fixture
def make(runtime):
    made = []

    def make(files=None, **options):
        if "backend" not in options and "session" not in options:
            options["session"] = runtime.session(files=files)
        made.append(BashTool(**{"security": "full", **options}))
        return made[-1]

    yield make
    for tool in made:
        tool.close()


@pytest.fixture(params=["sandbox", "local", "pty"])
def anywhere(request, make, tmp_path):
    """Makes a tool on each backend in turn. Only harmless commands may be given to it."""
    if request.param == "sandbox":
        return make
    return lambda **options: make(backend=LocalBackend(cwd=tmp_path, pty=request.param == "pty"), **options)
