"""Installing 25 popular wheels from an index on the loopback address. The host's pip downloads them first."""

import shutil
import subprocess
import sys

import pytest
from packaging.utils import parse_wheel_filename
from test_memory import allocated

from loopback import serving
from shoal import Packages, Policy, Runtime

NAMES = """flask werkzeug jinja2 markupsafe itsdangerous click blinker requests urllib3 idna certifi charset-normalizer rich
    pygments markdown-it-py mdurl pytest pluggy iniconfig packaging pyyaml attrs six tabulate tomlkit""".split()
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheels")
    subprocess.run([*PIP, "download", "--no-deps", "--only-binary", ":all:", "-d", folder, *NAMES], check=True)
    wheels = {parse_wheel_filename(path.name)[0]: path for path in folder.iterdir()}

    def answer(method, path, headers, body):
        _, kind, name, *_ = path.split("/")
        if kind == "files":
            return 200, {}, (folder / name).read_bytes()
        return 200, {"Content-Type": "text/html"}, f'<a href="/files/{wheels[name].name}">.</a>'.encode()

    with serving(answer) as (url, _):
        yield f"{url}/simple"


def installed(runtime):
    session = runtime.session()
    assert session.exec(f"pip install {' '.join(NAMES)}").ok
    return session


@pytest.mark.parametrize("flags", [[], ["--no-compile"]])
def test_installing(compare, index, tmp_path, flags):
    def ours():
        with Runtime(policy=Policy(packages=Packages([index]))) as runtime:  # a new one has unpacked nothing yet
            return installed(runtime).exec("pip freeze").stdout.count("\n")

    def native():
        shutil.rmtree(tmp_path / "site", ignore_errors=True)
        options = ["--isolated", "--no-cache-dir", "--root-user-action=ignore", "-i", index, "-t", tmp_path / "site"]
        subprocess.run([*PIP, "install", *options, *flags, *NAMES], check=True, env={"PIP_CONFIG_FILE": "/dev/null"})
        return len(list(tmp_path.glob("site/*.dist-info")))

    peer = " ".join(["native", *flags])
    compare(
        "`pip install` of 25 wheels",
        {"shoal": ours, peer: native},
        25,
        against=peer,
        target=None if flags else 0.33,
        rounds=5,
    )


def test_a_second_sessions_copy(fact, index):
    with Runtime(policy=Policy(packages=Packages([index]))) as runtime:
        size = installed(runtime).exec("du -sb ~/.local").stdout.split()[0]
        each = allocated(lambda: [installed(runtime) for _ in range(10)], whole_process=False) / 10
    fact(
        f"Another session's copy of those 25 wheels, of {int(size) / 1e6:.0f} MB", f"{each / 1e6:.2f} MB", "under 2 MB"
    )
