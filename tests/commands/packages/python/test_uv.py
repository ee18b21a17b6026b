"""uv, on pip's installer."""

from tables import cases

LOCK = """printf '[[package]]\\nname = "lib"\\nversion = "1.0"\\nsource = { registry = "x" }\\n' > uv.lock"""


@cases(
    ("uv pip install lib 2>&1 | cut -d';' -f1", "error: No virtual environment found\n"),
    ("uv venv; uv pip install app 2>&1 | tail -2; .venv/bin/python -c 'import app'", " + app==2.0\n + lib==2.0\n"),
    ("uv venv; uv pip install app tool; uv pip uninstall app; uv pip freeze", "lib==2.0\ntool==1.0\n"),
    ("uv venv; uv pip install app; echo lib==1.0 > r; uv pip sync r; uv pip freeze", "lib==1.0\n"),
    ("uv pip install --system tool; tool", "tool 1.0\n"),
    ("echo app > r.in; uv pip compile --no-header r.in", "app==2.0\n    # via -r r.in\nlib==2.0\n    # via app\n"),
    ("uv venv -p 3.9 2>&1", "error: No interpreter found for Python 3.9: this sandbox has only Python 3.14.0\n"),
    ("uv venv mine; echo $?; ls mine", "2\nbackend.py\npyproject.toml\nsrc\n"),
)
def test_pip_and_venv(shell, script, output):
    assert shell(script) == output


@cases(
    ("uv init p; cd p; uv run main.py", "Hello from p!\n"),
    (
        "uv init p; cd p; uv add tool 'lib<2'; tail -4 pyproject.toml; uv run tool",
        'dependencies = [\n    "lib<2",\n    "tool>=1.0",\n]\ntool 1.0\n',
    ),
    (
        "uv init p; cd p; uv add 'lib<2'; uv add 'lib>=2'; grep lib pyproject.toml; uv pip freeze",
        '    "lib>=2",\nlib==2.0\n',
    ),
    ("uv init p; cd p; uv add --dev tool; uv sync --no-dev; uv pip freeze; uv sync; uv pip freeze", "tool==1.0\n"),
    ("uv init p; cd p; uv add --optional x tool; uv sync; uv pip freeze; uv run --extra x tool", "tool 1.0\n"),
    ("uv init p; cd p; uv add app; uv remove app; uv pip freeze; grep -c app pyproject.toml", "0\n"),
    (
        "uv init p; cd p; cp pyproject.toml old; uv add absent; echo $?; cmp old pyproject.toml; test -e .venv || echo none",
        "1\nnone\n",
    ),
    ("uv init p; cd p; uv add --editable ../mine; uv run python -c 'import mine, lib; print(lib.V)'", "1.5\n"),
    (
        "cd mine; uv run python -c 'import mine; print(mine.__file__)'; uv sync 2>&1 | cut -c1-18",
        "/workspace/mine/src/mine.py\nAudited 2 packages\n",
    ),
    (f"cd mine; {LOCK}; uv sync --frozen; uv pip freeze | head -1", "lib==1.0\n"),
    ("cd mine; uv run --with tool python -c 'import mine, tool; print(tool.V)'; uv pip show tool; ls /tmp", "1.0\n"),
    (
        "printf '# /// script\\n# dependencies = [\"lib<2\"]\\n# ///\\nimport lib; print(lib.V)' > s.py; uv run s.py",
        "1.5\n",
    ),
    ("uv run python -c 'exit(7)'; echo $?", "7\n"),
    ("uvx tool; pip freeze", "tool 1.0\n"),
)
def test_projects(shell, script, output):
    assert shell(script) == output
