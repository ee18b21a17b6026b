"""pytest starts from a warm image, which must be of the very files that the session has."""

import pytest

from shoal import Limits, Runtime

SITE = "/usr/lib/python3.14/site-packages"
VENV = "python -m venv v && v/bin/pip -q install pytest"
TEST = """
import sys
def test():
    print("from the image:", sys.modules["_shoal.preloaded"].was_restored("pytest"))
    assert [1] + [2] == [3]
"""
WARM, USUAL = "from the image: True", "from the image: False"
# It is as much of pytest as making an image needs.
IMITATION = """
site=~/.local/lib/python3.14/site-packages; mkdir -p $site/{pytest,_pytest}
echo 'default_plugins = ()' > $site/_pytest/config.py; touch $site/_pytest/__init__.py
echo 'import pytest; print(pytest.seen)' > $site/pytest/__main__.py
printf '%s\\n' 'import _pytest.config, os' "$BODY" > $site/pytest/__init__.py
python -m pytest
"""


@pytest.fixture(scope="module")
def runtime():
    with Runtime(python_packages=["pytest"], limits=Limits(timeout=300)) as runtime:
        yield runtime


@pytest.fixture
def session(runtime):
    return runtime.session(files={"test_it.py": TEST})


@pytest.mark.parametrize("command", ["pytest", "python -m pytest", f"{VENV} && v/bin/pytest"])
def test_it_is_used(session, command):
    result = session.exec(command)
    assert WARM in result.stdout
    assert "assert [1, 2] == [3]" in result.stdout
    assert (result.exit_code, result.stderr) == (1, "")


def test_an_edit_of_pytest_shows_in_that_session_alone(session):
    assert WARM in session.exec(f"{VENV} && v/bin/pytest").stdout
    other = session.fork()
    edit = "sed -i 's/test session starts/off we go/' v/lib/*/site-packages/_pytest/terminal.py"
    assert "off we go" in session.exec(f"{edit}; v/bin/pytest").stdout
    assert "test session starts" in other.exec("v/bin/pytest").stdout


def test_a_module_of_the_project_comes_first(session):
    script = f"cp -r {SITE}/iniconfig .; echo 'print(\"mine\")' >> iniconfig/__init__.py; python -m pytest"
    output = session.exec(script).stdout
    assert output.startswith("mine\n")
    assert USUAL in output


def test_a_file_that_may_not_be_read_is_not_read(session):
    result = session.exec(f"{VENV}; chmod 0 v/lib/*/site-packages/_pytest/main.py; v/bin/pytest")
    assert "PermissionError" in result.stderr


def test_the_image_is_made_with_nothing_else_in_sight(session):
    body = f"seen = [os.path.exists(path) for path in ('{SITE}/pluggy', '/workspace/test_it.py')]"
    assert session.exec(IMITATION, env={"BODY": body}).stdout == "[False, False]\n"


def test_a_copy_that_makes_no_image_runs_as_usual(session):
    body = "seen = len(open('/workspace/test_it.py').read())"
    assert session.exec(IMITATION, env={"BODY": body}).stdout == f"{len(TEST)}\n"


def test_making_it_is_on_the_clock_of_the_call(session, monkeypatch):
    monkeypatch.setattr("shoal.commands.guests.pytest_images._SECONDS_NEEDED", 0)
    result = session.exec(IMITATION, env={"BODY": "while not os.path.exists('/workspace/test_it.py'): pass"}, timeout=2)
    assert result.exit_code == 124
    assert session.exec("echo $((6 * 7))").stdout == "42\n"
