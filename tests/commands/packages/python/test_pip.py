"""pip, against an index on the loopback address."""

from hashlib import sha256

import pytest

from shoal import Limits, Network, Packages, Policy
from tables import cases

SITE = "/home/user/.local/lib/python3.14/site-packages"


@cases(
    ("pip -q install app; pip freeze", "app==2.0\nlib==2.0\n"),
    ("pip -q install app 'lib<2'; pip freeze", "app==1.0\nlib==1.5\n"),
    ("pip -q install 'APP[cli]'; tool", "tool 1.0\n"),
    (
        "pip -q install --no-deps app; pip freeze; pip check",
        "app==2.0\napp 2.0 requires lib, which is not installed.\n",
    ),
    ("pip -q install --pre lib; pip freeze", "lib==3.0a1\n"),
    (
        "pip -q install lib==2.1 2>&1; pip freeze",
        "WARNING: The candidate selected is a yanked version: lib 2.1\nlib==2.1\n",
    ),
    ("pip -q install lib==1.0; pip install lib | tail -1", f"Requirement already satisfied: lib in {SITE} (1.0)\n"),
    (f"pip -q install lib==1.0; pip -q install -U lib; ls {SITE}", "lib\nlib-2.0.dist-info\n"),
    ("pip -q install lib==1.0; pip -q install -U app==1.0; pip freeze", "app==1.0\nlib==1.0\n"),
    (
        "pip -q install lib==1.0; pip -q install -U --upgrade-strategy eager app==1.0; pip freeze",
        "app==1.0\nlib==1.5\n",
    ),
    (f"pip -q install tool; rm -r {SITE}/tool; pip -q install --force-reinstall tool; tool", "tool 1.0\n"),
    ("pip install --dry-run app | tail -1; pip freeze", "Would install app-2.0 lib-2.0\n"),
    ("echo 'lib<1.5' > c; pip -q install -c c app; pip freeze", "app==1.0\nlib==1.0\n"),
    (
        "mkdir r; echo '-r b' > r/a; echo 'lib==${V} # pinned' > r/b; V=1.5 pip -q install -r r/a; pip freeze",
        "lib==1.5\n",
    ),
    (r"printf '\xef\xbb\xbflib \\\r\n ==1.0\r\n' > r; pip -q install -r r; pip freeze", "lib==1.0\n"),
    ("echo lib==1.0 | iconv -t utf-16 > r; pip -q install -r r; pip freeze", "lib==1.0\n"),
    ("pip -q install 'absent; python_version < \"3\"'; echo $?", "0\n"),
    ("PIP_NO_INDEX=1 PIP_FIND_LINKS=/wheels pip -q install 'lib<3'; pip freeze", "lib==2.1\n"),
    (
        "pip -q install /wheels/tool*; pip freeze | cut -d= -f1",
        "tool @ file:///wheels/tool-1.0-py3-none-any.whl#sha256\n",
    ),
    ("pip -q install -t v tool; ls v v/bin", "v:\nbin\ntool\ntool-1.0.dist-info\n\nv/bin:\ntool\n"),
    (
        "pip -q install -t v lib==1.0; pip -q install -t v lib; grep -h ^V v/lib/*; pip -q install -Ut v lib; grep -h ^V v/lib/*",
        "V = '1.0'\nV = '2.0'\n",
    ),
    ("pip -q install data; run; cat ~/.local/share/x", "ran\nx"),
    ("pip -q install quick; python -c 'import quick; print(quick.V)'; find ~ -name '*.so'", "pure\n"),
    (
        "pip -q install user 2>&1",
        "WARNING: Taking user 1.1, not 1.3, since this sandbox cannot run the native code of heavy 2.0.\n",
    ),
    ("pip -q install source; pip freeze", "lib==1.0\nsource==1.0\n"),
    (
        "pip -q install ./mine; echo 'V = 2' > mine/src/mine.py; python -c 'import mine; print(mine.V)'; ls /tmp",
        "1.0\n",
    ),
    ("pip -q install -e mine; echo 'V = 2' > mine/src/mine.py; python -c 'import mine; print(mine.V)'", "2\n"),
    (
        "pip -q install -e mine; pip freeze",
        "lib==1.5\n# Editable install with no version control (mine==1.0)\n-e /workspace/mine\n",
    ),
    (
        "pip -q download -d d app source==1.0; ls d",
        "app-1.0-py3-none-any.whl\nlib-1.0-py3-none-any.whl\nsource-1.0.tar.gz\n",
    ),
    ("pip -q wheel --no-deps -w d source; ls d", "source-1.0-py3-none-any.whl\n"),
    (
        "printf '[dependency-groups]\\nt = [\"tool\"]' > pyproject.toml; pip -q install --group t; pip freeze",
        "tool==1.0\n",
    ),
    (
        "pip -q install lib==1.0; sed -i 's/requires = ./&\"lib\"/' mine/*.toml; sed -i '1i import lib; print(lib.V)' mine/b*; pip -qv install ./mine 2>&1 | uniq",
        "2.0\n",
    ),
    ("pip install -qU pip; echo $?", "0\n"),
    ("python -m venv 'a b'; 'a b/bin/pip' -q install tool; 'a b/bin/tool'", "tool 1.0\n"),
    ("python -m venv --without-pip v; v/bin/python -m pip 2>&1", "/workspace/v/bin/python: No module named pip\n"),
)
def test_install(shell, script, output):
    assert shell(script) == output


@cases(
    ("pip -q install tool data; pip -q uninstall -y tool data; find ~/.local -type f", ""),
    ("pip -q install lib; echo n | pip uninstall lib >/dev/null; pip freeze", "lib==2.0\n"),
    ("pip -q install lib; pip uninstall lib >/dev/null; echo $?; pip freeze", "2\nlib==2.0\n"),
    (
        f"pip -q install lib; echo /workspace/mine/backend.py,, >> {SITE}/lib-*/RECORD; yes | pip uninstall lib >/dev/null; ls mine/b*",
        "mine/backend.py\n",
    ),
    ("pip -q install lib; pip list", "Package Version\n------- -------\nlib     2.0\npip     25.3\n"),
    (
        "pip -q install lib==1.0; pip list -o --format json",
        '[{"name": "lib", "version": "1.0", "latest_version": "4.0", "latest_filetype": "wheel"}]\n',
    ),
    ("pip -q install app; pip show lib | tail -3", f"Location: {SITE}\nRequires: \nRequired-by: app\n"),
    (
        "pip -q install app; pip -q install lib==1.0 2>&1 | tail -1",
        "app 2.0 requires lib>=2, but you have lib 1.0 which is incompatible.\n",
    ),
    ("pip index versions app", "app (2.0)\nAvailable versions: 2.0, 1.0\n"),
)
def test_the_other_subcommands(shell, script, output):
    assert shell(script) == output


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("app==3", "requirement app==3 (from versions: 1.0, 2.0)"),
        ("absent", "No matching distribution found for absent"),
        ("pip==1.0", "(from versions: 25.3)"),
        ("lib==4.0", "requires a different Python: 3.14.0 not in '<3.12'"),
        ("app==2.0 'lib<2'", "app 2.0 depends on lib>=2"),
        ("heavy", "cannot do without heavy/_c.abi3.so"),
        ("heavy", "runs here is heavy==1.0"),
        ("'user>1.1'", "heavy 2.0 (from user) needs native code"),
        ("broken", "no luck"),
        ("--only-binary :all: source", "(from versions: none)"),
        ("climber", "outside the folder"),
        ("badscript", "Invalid script entry point"),
        ("lib=1", "Did you mean == ?"),
        ("-r absent.txt", "Could not open requirements file"),
        ("-r <(echo lib --hash=sha256:00)", "DO NOT MATCH THE HASHES"),
        ("--require-hashes lib", "Hashes are required"),
        ("-e /tmp", "Neither 'setup.py' nor 'pyproject.toml' found"),
        ("--prefix /etc lib", "Permission denied"),
        ("--frobnicate lib", "no such option: --frobnicate"),
    ],
)
def test_a_failure_names_its_cause_and_changes_nothing(session, arguments, cause):
    session.exec("pip install lib==1.0 && pip install --no-deps app==1.0; rm -r ~/.local/lib/*/*/lib*")
    before = session.snapshot()
    result = session.exec(f"pip install {'' if 'hash' in arguments else 'tool'} {arguments}")
    assert not result.ok
    assert cause in result.stderr
    assert not session.changes(before)


def test_hashes(session, files):
    pins = {
        name: f"{name}==1.0 --hash=sha256:{sha256(files[f'{name}-1.0-py3-none-any.whl']).hexdigest()}\n"
        for name in ("app", "lib")
    }
    assert "These do not:\n    lib<2" in session.exec("pip install -r /dev/stdin", stdin=pins["app"]).stderr
    assert session.exec("pip install -r /dev/stdin", stdin=pins["app"] + pins["lib"]).ok


@pytest.mark.parametrize("kind", ["html", "flat", "nested", "paged"])
def test_each_kind_of_source(runtime, index, files, tmp_path, kind):
    for name, data in files.items():
        folder = tmp_path / "simple" / name.partition("-")[0]
        folder.mkdir(parents=True, exist_ok=True)
        ({"flat": folder.parent, "nested": folder}.get(kind, tmp_path) / name).write_bytes(data)
        if kind == "paged":
            with (folder / "index.html").open("a") as page:
                page.write(f"<A HREF='../../{name}'>x</A>")
    source = f"{index[0]}/html/" if kind == "html" else tmp_path / "simple"
    result = runtime.session(policy=Policy(packages=Packages([source]))).exec("pip install app==1.0")
    assert result.stdout.endswith("Successfully installed app-1.0 lib-1.5\n")
    assert str(tmp_path) not in result.stdout + result.stderr


def test_a_link_in_a_host_folder_gives_no_other_file(runtime, tmp_path):
    (tmp_path / "secret").write_text("secret")
    (tmp_path / "lib-1.0.tar.gz").symlink_to("secret")
    result = runtime.session(policy=Policy(packages=Packages([tmp_path]))).exec("pip download lib")
    assert "leads out of the host's folder" in result.stderr


def test_a_file_must_have_the_hash_that_its_index_gives(runtime, index):
    assert (
        "DO NOT MATCH"
        in runtime.session(policy=Policy(packages=Packages([f"{index[0]}/forged"]))).exec("pip install tool").stderr
    )


def test_nothing_is_fetched_without_the_policy(runtime, index):
    url, requests = index
    requests.clear()
    for script in (
        "pip install lib",
        f"pip install -i {url}/json lib",
        f"pip install {url}/files/lib-1.0-py3-none-any.whl",
    ):
        result = runtime.session().exec(script)
        assert (result.exit_code, requests) == (1, [])
    assert runtime.session(policy=Policy(network=Network([url]))).exec(f"pip install -i {url}/json lib").ok


def test_only_allowed_names_are_asked_for(runtime, index):
    url, requests = index
    requests.clear()
    result = runtime.session(policy=Policy(packages=Packages([f"{url}/json"], allow=["app"]))).exec("pip install app")
    assert "cannot fetch lib: it is not among the packages" in result.stderr
    assert "Packages.allow" in result.hints[0].message
    assert not [request for request in requests if "lib" in request[1]]


def test_credentials_stay_hidden(runtime, index):
    url, requests = index
    session = runtime.session(policy=Policy(packages=Packages([url.replace("//", "//me:hunter2@") + "/json"])))
    result = session.exec("pip -v install app absent; pip install app; env; grep -ra . ~/.local")
    assert requests[-1][2]["Authorization"] == "Basic bWU6aHVudGVyMg=="
    assert "hunter2" not in result.stdout + result.stderr


def test_a_full_disk_leaves_the_old_version(runtime, index):
    session = runtime.session(
        policy=Policy(packages=Packages([f"{index[0]}/json"])), limits=Limits(disk_bytes=1_000_000)
    )
    session.exec("pip install lib==1.0; head -c 500000 /dev/urandom > filler")
    before = session.snapshot()
    assert session.exec("pip install -U lib big").limit == "disk_bytes"
    assert not session.changes(before)


def test_a_build_that_is_stopped_leaves_nothing(session):
    session.fs.write("mine/backend.py", "import time; time.sleep(60)")
    before = session.snapshot()
    assert session.exec("pip install tool ./mine", timeout=0.5).limit == "timeout"
    assert not session.changes(before)


def test_root_installs_for_everyone(runtime, index):
    session = runtime.session(policy=Policy(packages=Packages([f"{index[0]}/json"])), user="root")
    assert session.exec("pip -q install tool; which tool; su user -c tool").stdout == "/usr/local/bin/tool\ntool 1.0\n"


def test_within_roots(runtime, index):
    roots = ["/workspace"]
    session = runtime.session(
        policy=Policy(packages=Packages([f"{index[0]}/json"]), read_roots=roots, write_roots=roots)
    )
    assert "`python -m venv`" in session.exec("pip install lib").stderr
    result = session.exec("python -m venv v; v/bin/pip -q install source; ls -A")
    assert (result.stdout, result.stderr, result.denied) == ("v\n", "", False)


def test_a_git_url_is_cloned_by_the_sandboxs_git(session):
    git = 'echo "$*" >> /workspace/log; case $1$3 in clone--) cp -r mine/. "$5";; -Crev-parse) echo abc123;; esac'
    session.fs.write("bin/git", git, mode=0o755)
    result = session.exec("PATH=$PWD/bin:$PATH pip -q install git+https://me@h.example/mine@v1; pip freeze; cat log")
    assert "mine @ git+https://me@h.example/mine@abc123\n" in result.stdout
    assert "checkout --quiet v1 --\n" in result.stdout
