"""Runtime(python_packages=...), and pip."""

import pytest

from shoal import Policy, Runtime


def install(site, name, files, metadata=""):
    info = f"{name}-1.0.dist-info"
    files = {path.replace("INFO", info): text for path, text in files.items()}
    files[f"{info}/METADATA"] = f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n{metadata}"
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in files)
    for path, text in files.items():
        (site / path).parent.mkdir(parents=True, exist_ok=True)
        (site / path).write_text(text)


@pytest.fixture
def site(tmp_path, monkeypatch):
    site = tmp_path / "site"
    files = {
        "greeter/__init__.py": "import greeter_words\ndef main(): print(greeter_words.HELLO)",
        "greeter/_fast.cpython-311-x86_64-linux-gnu.so": "native",
        "greeter.pth": "import sys; print('ran')",
        "../outside.txt": "private",
        "INFO/entry_points.txt": "[console_scripts]\ngreet = greeter:main\n",
    }
    install(site, "greeter", files, "Requires-Dist: greeter_words\nRequires-Dist: greeter_more; extra == 'more'\n")
    install(site, "greeter_words", {"greeter_words.py": "HELLO = 'hello'"})
    install(site, "greeter_more", {"greeter_more.py": ""})
    install(site, "greeter_dev", {"INFO/direct_url.json": '{"dir_info": {"editable": true}}'})
    monkeypatch.syspath_prepend(site)
    return site


def run(packages, script):
    with Runtime(python_packages=packages) as runtime:
        return runtime.session().exec(script)


def test_a_package_comes_with_its_dependencies_and_scripts(site):
    result = run(["greeter"], "greet; pip freeze; pip install -q greeter; echo $?")
    assert result.stdout == "hello\ngreeter==1.0\ngreeter_words==1.0\n0\n"


def test_a_script_is_refused_where_python_is(site):
    with Runtime(python_packages=["greeter"], policy=Policy(deny_commands=["python"])) as runtime:
        result = runtime.session().exec("greet")
    assert (result.exit_code, result.stdout, result.denied) == (126, "", True)


def test_an_extra_brings_its_dependencies(site):
    assert run(["greeter[more]"], "python -c 'import greeter_more'").ok


def test_native_files_are_hidden_and_fail_by_name(site):
    result = run(
        ["greeter"], "find /usr/lib -name '*.so' -o -name '*.pth' -o -name 'outside*'; python -c 'import greeter._fast'"
    )
    assert result.stdout == ""
    assert "No module named 'greeter._fast': it is a native extension" in result.stderr


def test_naming_a_native_package_logs_a_warning(site, caplog):
    install(site, "greeter_fast", {"INFO/WHEEL": "Root-Is-Purelib: false\n"})
    run(["greeter_words", "greeter_fast"], ":")
    assert [message.partition(",")[0] for message in caplog.messages] == ["shoal: greeter-fast has native code"]


def test_packages_are_read_only(site):
    assert not run(["greeter"], "echo x >> /usr/lib/python3.14/site-packages/greeter_words.py").ok
    assert (site / "greeter_words.py").read_text() == "HELLO = 'hello'"


def test_a_changed_package_is_compiled_afresh(site):
    assert run(["greeter"], "greet").stdout == "hello\n"
    (site / "greeter_words.py").write_text("HELLO = 'howdy'")
    assert run(["greeter"], "greet").stdout == "howdy\n"


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("greeter_absent", "not installed"),
        ("greeter>=2", "the host has greeter 1.0"),
        ("greeter_dev", "editable"),
        ("?", "not the name"),
    ],
)
def test_a_package_that_cannot_be_shown_is_refused(site, name, reason):
    with pytest.raises(ValueError, match=reason):
        Runtime(python_packages=[name])


def test_pip_says_how_to_add_a_package(session):
    result = session.exec("pip install six")
    assert result.exit_code == 1
    assert "this sandbox has no index" in result.stderr
    assert "Packages.of_host()" in result.hints[0].message


def test_a_virtual_environment_can_have_a_copy(site):
    script = "python -m venv v; . v/bin/activate; python -c 'import greeter' || pip -q install greeter; v/bin/greet"
    assert run(["greeter"], script).stdout == run(["greeter"], "greet").stdout != ""


def test_pytest_needs_no_flags():
    tests = "import os\ndef test_a(capfd, tmp_path): os.system('echo x'); assert capfd.readouterr().out == 'x\\\\n'\ndef test_b(): assert 1 == 2"
    result = run(["pytest"], f'echo "{tests}" > test_it.py; pytest')
    assert result.exit_code == 1
    assert "1 failed, 1 passed" in result.stdout


@pytest.mark.parametrize("hook", ["_dev.pth", "__editable___dev_finder.py"])
def test_an_editable_install_shows_its_package_and_no_more(site, tmp_path, hook):
    project = tmp_path / "project"
    (project / "my_dev").mkdir(parents=True)
    for name in ("my_dev/__init__.py", "my_dev/.env", "private.py"):
        (project / name).write_text("X = 1")
    (project / "my_dev/out.py").symlink_to(project / "private.py")
    text = str(project) if hook.endswith(".pth") else f"MAPPING: dict[str, str] = {{'my_dev': '{project}/my_dev'}}\n"
    install(site, "my_dev", {"INFO/direct_url.json": '{"dir_info": {"editable": true}}', hook: text})
    script = "python -c 'import my_dev; print(my_dev.X)'; cd /usr/lib/python3.14/site-packages; ls -A . my_dev"
    assert run(["my-dev"], script).stdout == "1\n.:\nmy_dev\nmy_dev-1.0.dist-info\n\nmy_dev:\n__init__.py\n"
