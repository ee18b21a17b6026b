"""What both installers stand on: the policy's sources, fetching, unpacking and transactions."""

import pytest

from loopback import serving
from shoal import Limits, Mount, Packages, Policy, Runtime
from shoal.api.session import sandbox_of
from shoal.commands.kit import Failure
from shoal.commands.packages.concurrency import concurrently
from shoal.commands.packages.repositories import Refused, check_allowed, repositories
from shoal.commands.packages.transaction import Transaction
from shoal.commands.packages.unpacking import BadArchive, Member, unpack
from shoal.kernel import Stopped
from shoal.kernel.credentials import DEFAULT_USER
from shoal.kernel.process import host_process
from wheels import tarred, zipped


def process_of(session):
    kernel = sandbox_of(session).kernel
    return host_process(kernel, kernel.filesystem.lookup("/workspace").node, DEFAULT_USER, 30)


@pytest.mark.parametrize(
    ("given", "error"),
    [
        ({"python": "https://a.example"}, TypeError),
        ({"python": ["/no/such/folder"]}, ValueError),
        ({"python": ["ftp://me:hunter2@a.example"]}, ValueError),
        ({"python": ["@scope=https://a.example"]}, ValueError),
        ({"npm": ["/tmp"]}, ValueError),
        ({"allow": "six"}, TypeError),
    ],
)
def test_bad_settings(given, error):
    with pytest.raises(error) as raised:
        Packages(**given)
    assert "hunter2" not in str(raised.value)


def test_a_policy_shows_no_credentials():
    assert "hunter2" not in repr(Policy(packages=Packages(["https://me:hunter2@a.example/simple"])))


def test_the_hosts_settings(tmp_path, monkeypatch):
    (tmp_path / "pip.conf").write_text(
        f"[global]\nindex_url = https://a.example/simple\nextra-index-url =\n https://b.example\n file://{tmp_path}\n"
    )
    (tmp_path / "netrc").write_text("machine b.example login me password p@ss\n")
    (tmp_path / "npmrc").write_text(
        "registry=https://n.example/\n@corp:registry=https://c.example/npm/\n//c.example/:_authToken=${TOKEN}\n"
    )
    variables = {
        "PIP_CONFIG_FILE": "pip.conf",
        "NETRC": "netrc",
        "NPM_CONFIG_USERCONFIG": "npmrc",
        "PIP_FIND_LINKS": "absent",
    }
    for name, file in variables.items():
        monkeypatch.setenv(name, str(tmp_path / file))
    for name in ("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "NPM_CONFIG_REGISTRY", "npm_config_registry"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("TOKEN", "t0ken")
    packages = Packages.of_host()
    assert packages.python == ("https://a.example/simple", "https://me:p%40ss@b.example", str(tmp_path))
    assert packages.npm == ("https://n.example/", "@corp=https://:t0ken@c.example/npm/")


def test_names_are_checked(runtime, tmp_path):
    process = process_of(runtime.session(policy=Policy(packages=Packages([tmp_path], allow=["My_Lib", "types-*"]))))
    check_allowed(process, "python", "my.lib")
    check_allowed(process, "python", "types_six")
    for kind, name in (("python", "six"), ("npm", "My_Lib")):
        with pytest.raises(Refused, match=name):
            check_allowed(process, kind, name)


def test_credentials_go_to_the_repository_and_not_to_the_script(runtime):
    with serving(lambda method, path, headers, body: (200, {}, headers["Authorization"].encode())) as (url, requests):
        named = url.replace("127.0.0.1", ":s3cret@localhost")
        session = runtime.session(policy=Policy(packages=Packages(npm=[named])))
        process = process_of(session)
        assert repositories(process, "npm")[0].page(process, "x").body == b"Bearer ******"
        assert not session.exec(f"curl {url}").ok
    assert [request[2]["Authorization"] for request in requests] == ["Bearer s3cret"]


def test_a_repository_cannot_lead_to_another_private_server(runtime):
    with (
        serving(lambda *_: (200, {}, b"")) as (other, reached),
        serving(lambda *_: (302, {"Location": other}, b"")) as (url, _),
    ):
        process = process_of(runtime.session(policy=Policy(packages=Packages([url]))))
        with pytest.raises(Failure, match="private address"):
            repositories(process, "python")[0].page(process, "x/")
    assert not reached


@pytest.mark.parametrize("pack", [zipped, tarred])
class TestUnpacking:
    @pytest.mark.parametrize("name", ["../x", "/etc/x", "a/../../x"])
    def test_a_name_cannot_climb(self, session, pack, name):
        with pytest.raises(BadArchive, match="outside the folder"):
            unpack(process_of(session), "it", pack({name: b""}))

    @pytest.mark.parametrize("limit", ["disk_bytes", "file_bytes", "files"])
    def test_limits(self, runtime, pack, limit):
        process = process_of(runtime.session(limits=Limits(**{limit: 5})))
        with pytest.raises(BadArchive, match="No space"):
            unpack(process, "it", pack({str(number): bytes(100) for number in range(9)}))
        assert process.call.limits_met == (limit,)

    def test_memory(self, runtime, pack):
        with pytest.raises(Stopped):
            unpack(process_of(runtime.session(limits=Limits(memory_bytes=1 << 20))), "it", pack({"a": bytes(4 << 20)}))

    def test_damage(self, session, pack):
        with pytest.raises(BadArchive):
            unpack(process_of(session), "it", pack({"a": bytes(range(256))})[:-30])

    def test_sessions_share_the_bytes(self, pack):
        archive = pack({"./a/b": b"some content"})
        with Runtime() as runtime:
            first, second = (unpack(process_of(runtime.session()), "it", archive) for _ in range(2))
        assert first == {"a/b": Member(b"some content")}
        assert first["a/b"].data is second["a/b"].data


def test_no_link_is_made(session):
    members = unpack(process_of(session), "it", tarred({"a/out": "/etc", "a/out/x": b"1", "a/in": "../b", "b": b"2"}))
    assert members == {"a/out/x": Member(b"1"), "a/in": Member(b"2"), "b": Member(b"2")}


@pytest.mark.parametrize("mounted", [False, True])
def test_a_stopped_transaction_is_taken_back(runtime, tmp_path, mounted):
    files = {"old/a": "a", "old/deep/b": "b", "kept": "kept", "mine/c": "c"}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / name).write_text(text)
    session = runtime.session(mounts=[Mount(tmp_path, "/workspace")]) if mounted else runtime.session(files=files)
    before, process = session.snapshot(), process_of(session)
    with pytest.raises(Stopped), Transaction(process) as change:
        change.remove("old")
        change.write("old/a/new", b"1")
        change.write("kept", b"2")
        change.symlink("kept", "bin/link")
        change.claim("mine")
        process.fs.write_bytes("mine/litter", b"3")
        process.fs.write_bytes("log", b"another's")
        process.call.cancel()
        change.write("late", b"")
    assert (
        session.exec("grep -r . | sort; rm log").stdout == "kept:kept\nlog:another's\nmine/c:c\nold/a:a\nold/deep/b:b\n"
    )
    assert not session.changes(before)


def test_concurrently(session):
    process = process_of(session)
    assert concurrently(process, lambda child, size: child.reserve(size) or size, range(20)) == list(range(20))
    assert process.reserved == process.call.memory == 190
    with pytest.raises(ZeroDivisionError):
        concurrently(process, lambda child, number: 1 / number, range(-5, 5))


@pytest.mark.parametrize(
    ("name", "start"), [("pip", "pip 25."), ("pip3", "pip 25."), ("uv", "uv 0."), ("npm", "11."), ("npx", "11.")]
)
def test_an_installer_gives_the_version_that_it_follows(session, name, start):
    assert session.exec(f"{name} --version").stdout.startswith(start)
