import subprocess

import pytest

from git_twins import ENV, host_env, host_git
from shoal import Mount


@pytest.fixture
def oracle():
    if " 2.39." not in host_git("/", "--version"):
        pytest.skip("the wording is that of git 2.39")


@pytest.fixture
def host(tmp_path):
    """A folder with a small repository that the host's git made. Call `host.run` with a script to add to it."""

    class Host:
        folder = tmp_path / "project"

        def run(self, script):
            done = subprocess.run(
                ["bash", "-ec", script], cwd=self.folder, env=host_env(tmp_path), capture_output=True, text=True
            )
            assert done.returncode == 0, done.stderr
            return done.stdout

    Host.folder.mkdir()
    Host().run(
        "git init -q -b main; mkdir src; for n in 1 2 3 4; do seq $((n * 200)) > src/a; echo $n > f$n; git add .; git commit -qm c$n; done"
    )
    return Host()


@pytest.fixture
def mounted(runtime, host):
    with runtime.session(mounts=[Mount(host.folder)], env=ENV) as session:
        yield session
