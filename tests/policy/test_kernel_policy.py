"""Commands and roots, enforced in the kernel for every language."""

import pytest

from shoal import Policy

FILES = {"open/f": "open\n", "/secret/f": "SECRET\n"}
ROOTS = Policy(read_roots=["/workspace"], write_roots=["/workspace/open"])


@pytest.mark.parametrize(
    "script",
    [
        "rm f", "/bin/rm f", "c=rm; $c f", "env rm f", "echo f | xargs rm", "find f -exec rm {} +", "bash -c 'rm f'", "cp /bin/rm mine; ./mine f", "ln -s /bin/rm mine; ./mine f",
        "printf '#!/bin/rm f' > s; chmod +x s; ./s", "awk 'BEGIN { system(\"rm f\") }'", "python -c 'import os; os.system(\"rm f\")'", "js -e 'require(\"child_process\").spawnSync(\"rm\", [\"f\"])'",
    ],
)  # fmt: skip
def test_a_command_is_denied_by_what_actually_runs(runtime, script):
    session = runtime.session(files={"f": ""}, policy=Policy(deny_commands=["rm"]))
    result = session.exec(f"{script}; echo on")
    assert (result.stdout, result.denied, session.fs.exists("f")) == ("on\n", True, True)


@pytest.mark.parametrize(
    ("denied", "script"),
    [
        ("python", "python3 -c 1"),
        ("js", "node -e 1"),
        ("bash", "sh -c :"),
        ("awk", "gawk BEGIN{}"),
        ("echo", "echo"),
        ("declare", "typeset x"),
        ("mapfile", "readarray x"),
    ],
)
def test_a_denied_command_is_denied_under_its_other_names(runtime, denied, script):
    assert runtime.session(policy=Policy(deny_commands=[denied])).exec(script).exit_code == 126


def test_allowing_pip_allows_no_other_python(runtime):
    session = runtime.session(files={"pip.py": "print(42)"}, policy=Policy(allow_commands=["pip"]))
    result = session.exec("PYTHONPATH=. pip --version")
    assert (result.exit_code, result.stdout[:4]) == (0, "pip ")


@pytest.mark.parametrize("command", ["pip", "env pip3", "cp /usr/bin/pip mine; ./mine"])
def test_pip_is_python(runtime, command):
    policy = Policy(deny_commands=["python3"])
    result = runtime.session(files={"pip.py": "print(42)"}, policy=policy).exec(f"export PYTHONPATH=.; {command}")
    assert (result.exit_code, result.stdout, result.denied) == (126, "", True)
    assert "python: denied by the policy" in result.stderr


@pytest.mark.parametrize("policy", [Policy(deny_commands=["cat"]), Policy(allow_commands=[])])
def test_the_shell_reads_a_substituted_file_without_cat(runtime, policy):
    result = runtime.session(files={"f": "a\n"}, policy=policy).exec(
        'read x < <(<f); echo "$x$(<f)"; : <(<no); wait $!'
    )
    assert (result.stdout, result.exit_code, result.denied) == ("aa\n", 1, False)


def test_allow_commands_need_not_name_builtins(runtime):
    result = runtime.session(policy=Policy(allow_commands=["cat"])).exec("cd /tmp; echo a | cat; ls; echo $?")
    assert (result.stdout, "allow_commands" in result.stderr) == ("a\n126\n", True)


@pytest.mark.parametrize(
    "script",
    [
        "cat /secret/f", "cat < ../secret/f", "ln -s /secret open/l; cat open/l/f", "ln /secret/f open/h; cat open/h", "mv /secret/f open/m; cat open/m", "cp -r /secret open; cat open/secret/f",
        "source /secret/f", "grep -r S /", "ls /secret", "python -c 'print(open(\"/secret/f\").read())'", "js -p 'require(\"fs\").readFileSync(\"/secret/f\", \"utf8\")'", "sqlite3 :memory: \"select readfile('/secret/f')\"",
    ],
)  # fmt: skip
def test_read_roots(runtime, script):
    result = runtime.session(files=FILES, policy=ROOTS).exec(script)
    assert ("SECRET" in result.stdout + result.stderr, result.denied) == (False, True)


@pytest.mark.parametrize(
    "script",
    [
        "echo > g", "echo > opened", "touch g", "mkdir d", "rm g", "chmod 0 g", "mv g open", "ln -s ../g open/l; echo > open/l", "ln g open/h; echo > open/h", "exec 3< g; echo > /dev/fd/3", "sed -i d g",
        "python -c 'open(\"g\", \"w\")'", "js -e 'require(\"fs\").unlinkSync(\"g\")'", "sqlite3 db 'create table t(x)'",
    ],
)  # fmt: skip
def test_write_roots(runtime, script):
    session = runtime.session(files={**FILES, "g": "g\n"}, policy=ROOTS)
    assert session.exec(script).denied
    assert [path for paths in session.changes().to_dict().values() for path in paths if "/open/" not in path] == []


def test_inside_the_roots_all_is_as_usual(runtime):
    result = runtime.session(files=FILES, policy=ROOTS).exec(
        'mkdir -p /workspace/open/d; cd open; cp f d; echo x > /dev/null; python -c \'import json; print(open("d/f").read(), end="")\''
    )
    assert (result.stdout, result.denied) == ("open\n", False)


@pytest.mark.parametrize(
    "arguments", [{"destructive": "maybe"}, {"deny_commands": "rm"}, {"read_roots": ["relative"]}, {"network": True}]
)
def test_a_bad_policy_is_refused(arguments):
    with pytest.raises((TypeError, ValueError)):
        Policy(**arguments)
