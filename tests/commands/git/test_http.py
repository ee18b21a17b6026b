"""Cloning and fetching from the host's `git http-backend`, on loopback."""

import subprocess

import pytest

from git_twins import ENV, host_env
from loopback import serving
from shoal import Network, Policy, Runtime


@pytest.fixture
def server(host):
    def answer(method, path, headers, body):
        location, _, query = path.partition("?")
        cgi = {
            "REQUEST_METHOD": method,
            "PATH_INFO": location,
            "QUERY_STRING": query,
            "CONTENT_TYPE": headers.get("content-type", ""),
        }
        env = {**host_env(host.folder), **cgi, "GIT_PROJECT_ROOT": str(host.folder.parent), "GIT_HTTP_EXPORT_ALL": "1"}
        head, _, content = subprocess.run(
            ["git", "http-backend"], env=env, input=body, capture_output=True
        ).stdout.partition(b"\r\n\r\n")
        fields = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
        return int(fields.pop("Status", "200")[:3]), fields, content

    host.run("git tag -a v1 -m one HEAD~1; git branch side HEAD~2")
    with serving(answer) as (url, _):
        yield url


def session_for(url, methods=("GET", "POST")):
    return Runtime(policy=Policy(network=Network(allow=[f"{url}/project"], methods=methods))).session(env=ENV)


def test_clone_and_fetch(host, server):
    session = session_for(server)
    assert session.exec(f"git clone {server}/project; cd project").stderr == "Cloning into 'project'...\n"
    assert (
        session.exec("git branch -a; git tag").stdout
        == "* main\n  remotes/origin/HEAD -> origin/main\n  remotes/origin/main\n  remotes/origin/side\nv1\n"
    )
    host.run("seq 900 > src/a; git commit -qam more; git tag -a v2 -m two")
    assert session.exec("git pull -q; git fsck; git log -p; git tag; git status -s").stdout == host.run(
        "git log -p; git tag"
    )


def test_a_shallow_clone_is_deepened(host, server):
    session = session_for(server)
    count = "git rev-list --count HEAD; git fsck"
    script = f"git clone -q --depth 1 {server}/project .; {count}; git fetch -q --deepen 1; {count}; git fetch -q --unshallow; {count}"
    assert session.exec(f"{script}; git rev-parse --is-shallow-repository; git tag").stdout == "1\n2\n4\nfalse\nv1\n"


@pytest.mark.parametrize(
    ("path", "methods", "complaint"),
    [
        ("other", ("GET", "POST"), "not under an allowed URL"),
        ("project", ("GET",), "the method POST is not allowed"),
        ("project/no", ("GET",), "not found"),
    ],
)
def test_a_clone_that_fails_says_why_and_leaves_nothing(server, path, methods, complaint):
    result = session_for(server, methods).exec(f"git clone {server}/{path} copy; echo $?; ls")
    assert (result.stdout, complaint in result.stderr) == ("128\n", True)
