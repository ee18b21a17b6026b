"""Virtual environments, the user's site, and the bytecode that sessions share."""

import subprocess
import sys

import pytest

from shoal import Limits, Mount, Runtime
from tables import cases

SITE = "lib/python3.14/site-packages"
VENV = f"python -m venv --without-pip v; echo 'X = 1' > v/{SITE}/m.py; "
USER = f"mkdir -p ~/.local/{SITE}; echo 'X = 2' > ~/.local/{SITE}/u.py; "
COUNTED = (
    "import sys; sys.addaudithook(lambda event, given: event == 'compile' and print('compiled')); import m; print(m.X)"
)


@cases(
    (
        VENV + ". v/bin/activate; python -c 'import m, sys; print(sys.prefix, sys.base_prefix, sys.executable)'",
        "/workspace/v /usr /workspace/v/bin/python\n",
    ),
    (VENV + "v/bin/python -I -c 'import m, sys; print(sys.path[1:])'", f"['/workspace/v/{SITE}']\n"),
    (VENV + "v/bin/python -S -c 'import m' || echo no", "no\n"),
    (VENV + "v/bin/python -c 'import sysconfig; print(sysconfig.get_path(\"purelib\"))'", f"/workspace/v/{SITE}\n"),
    (VENV + "v/bin/python -c 'import os; os.system(\"env\")' | grep SHOAL", ""),
    (VENV + f"echo 'import m; print(m.X)' > v/{SITE}/a.pth; v/bin/python -c ''; find v -name '*.pyc'", "1\n"),
    (USER + "python -c 'import u; print(u.X)'; python -s -c 'import u' || echo no", "2\nno\n"),
    (USER + VENV + "v/bin/python -c 'import u' || echo no", "no\n"),
    (USER + "python -m venv --without-pip --system-site-packages v; v/bin/python -c 'import u; print(u.X)'", "2\n"),
    ("python -m site --user-site", f"/home/user/.local/{SITE}\n"),
    ('HOME=/h python -c \'import sysconfig; print(sysconfig.get_path("scripts", "posix_user"))\'', "/h/.local/bin\n"),
)
def test_where_packages_are_found(shell, script, output):
    assert shell(script) == output


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """With an environment that the host's Python made, and the project installed in it as editable."""
    folder = tmp_path_factory.mktemp("project")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / ".venv"], check=True)
    (site,) = folder.glob(".venv/lib/*/site-packages")
    (folder / "src").mkdir()
    (folder / "src/mine.py").write_text("import theirs")
    (site / "theirs.py").write_text("print('imported')")
    (site / "mine.pth").write_text(f"{folder}/src\n")
    (folder / ".venv/bin/tool").write_text(f"#!{folder}/.venv/bin/python\nimport mine")
    (folder / ".venv/bin/tool").chmod(0o755)
    return folder


@pytest.mark.parametrize(
    "script",
    [
        ".venv/bin/python -c 'import mine'",
        ".venv/bin/tool",
        "source .venv/bin/activate; python -c 'import mine'",
        "source .venv/bin/activate; cd /; tool",
        'source .venv/bin/activate; python -c \'import subprocess, sys; subprocess.run([sys.executable, "-m", "mine"])\'',
        "uv run tool",
    ],
)
def test_an_environment_that_the_host_made(runtime, project, script):
    session = runtime.session(mounts=[Mount(project)])
    assert session.exec(script).stdout == "imported\n"
    assert not session.pending()


def test_a_module_is_not_compiled_by_the_run_that_imports_it(runtime):
    session = runtime.session(files={"m.py": "X = 'shared'", "main.py": COUNTED})
    assert session.exec("python main.py").stdout == session.fork().exec("python main.py").stdout == "shared\n"
    assert session.exec("echo \"X = 'edited'\" > m.py; python main.py").stdout == "edited\n"


def test_with_little_memory_the_run_compiles_for_itself(runtime):
    session = runtime.session(files={"m.py": "X = 'alone'", "main.py": COUNTED}, limits=Limits(memory_bytes=48 << 20))
    assert session.exec("python main.py").stdout == "compiled\nalone\n"


@cases(
    (
        "mkdir a b; echo 'def f(): 1/0' | tee a/m.py > b/m.py; for d in a b; do PYTHONPATH=$d python -c 'import m; m.f()' 2>&1 | grep -o '/.*m.py'; done",
        "/workspace/a/m.py\n/workspace/b/m.py\n",
    ),
    ("echo 'x is 1 if 0 else 0' > m.py; python -c 'import m' 2>&1 | grep -c SyntaxWarning", "1\n"),
    ("echo 'def' > m.py; python -c 'import m' 2>&1 | grep -c File", "2\n"),
    ("echo 'assert 0' > m.py; python -c 'import m' 2>/dev/null; python -O -c 'import m'; echo $?", "0\n"),
    (
        'echo \'print(1)\' > m.py; python -c \'from importlib.machinery import SourceFileLoader as L; exec(L("m", "m.py").source_to_code(b"print(2)", "m.py"))\'',
        "2\n",
    ),
)
def test_shared_bytecode_changes_nothing_else(shell, script, output):
    assert shell(script) == output


@pytest.fixture(scope="module")
def with_pytest():
    spy = "import sys; sys.addaudithook(lambda event, given: event == 'compile' and 'test_it' in str(given[1]) and print('compiled'))"
    with Runtime(python_packages=["pytest"]) as runtime:
        yield runtime.session(files={"conftest.py": spy})


def test_pytest_rewrites_nothing_itself(with_pytest):
    script = "echo 'def test(): assert [1] + [2] == [3]' > test_it.py; pytest -qs --tb=line"
    output = with_pytest.fork().exec(script).stdout
    assert "assert [1, 2] == [3]" in output
    assert not output.startswith("compiled")


def test_pytest_still_warns_of_an_assertion_that_cannot_fail(with_pytest):
    assert (
        "is always true" in with_pytest.fork().exec("echo 'def test(): assert (0, 1)' > test_it.py; pytest -q").stdout
    )


def test_a_package_that_holds_a_methodcaller_can_be_unloaded(shell):
    script = "echo 'from operator import methodcaller; m = methodcaller(\"f\"); held = [m]; held.append(held)' > m.py"
    assert shell(f"{script}; python -c 'import m'; echo $?") == "0\n"


@pytest.mark.parametrize(
    ("change", "output"),
    [
        ("echo 'dumps = ascii' >> json/__init__.py", "'a' False\n"),
        ("mv json elsewhere; echo 'dumps = ascii' > json.py", "'a' False\n"),
        ("touch /usr/local/bin/tool site-packages/more.py", '"a" True\n'),
    ],
)
def test_what_root_does_to_the_library_shows(change, output):
    show = """python -c 'import json, sys; print(json.dumps("a"), "_shoal.warm" in sys.modules)'"""
    with Runtime() as runtime:
        session = runtime.session(user="root")
        session.exec(f"cd /usr/lib/python3.14; {change}")
        assert session.exec(show).stdout == output
        assert runtime.session(snapshot=session.snapshot()).exec(show).stdout == output
