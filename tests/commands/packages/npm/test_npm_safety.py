"""What npm refuses, and that a failed install changes nothing."""

import pytest

from npm_registry import registry
from shoal import Limits, Packages, Policy, Runtime
from shoal.commands.packages.npm.versions import is_range, satisfies
from tables import cases


@cases(
    ("npm i absent", "code E404"),
    ("npm i needy", "'absent' is not in this registry"),
    ("npm i leaf@9", "The newest are: 2.0.0, 1.1.0, 1.0.0"),
    ("npm i leaf@2 breaks", "it broke"),
    ("npm i addon", "needs a native addon"),
    ("npm i part-darwin", "code EBADPLATFORM"),
    ("npm i climber", "outside the folder"),
    ("npm i misnamed", 'Invalid package name "../../outside"'),
    ("npm i someone/repository", "git repository"),
    ("npm i https://example.invalid/a.tgz", "network is off"),
    ("npm i --offline old", "code ENOTCACHED"),
    ("npm i --install-strategy=nested old", "--install-strategy is not supported"),
    ("npm i --@corp:registry=https://example.invalid @corp/tool", "this sandbox does not have"),
    ("npm publish", "This npm has no `publish`"),
    ("timeout 0.3 npm i leaf@2 hangs || echo stopped >&2 && false", "stopped"),
)
def test_a_failure_says_why_and_changes_nothing(session, script, output):
    assert session.exec("npm i leaf@1").ok
    before = session.snapshot()
    result = session.exec(script)
    assert not result.ok
    assert output in result.stderr
    assert not session.changes(before)


def test_a_lock_file_with_another_hash_is_refused(session):
    session.exec("npm i leaf; sed -i 's/sha512-.../sha512-AAA/' package-lock.json")
    result = session.exec("npm ci || ls node_modules")
    assert (result.stdout, result.stderr.splitlines()[0]) == ("leaf\n", "npm error code EINTEGRITY")


def test_a_lock_files_own_url_is_never_fetched(session):
    with registry() as (other, requests):
        lock = f'.packages["node_modules/leaf"].resolved = "{other}/leaf/-/leaf-2.0.0.tgz"'
        assert session.exec(f"npm i leaf; jq '{lock}' package-lock.json > new; mv new package-lock.json; npm ci").ok
    assert requests == []


def test_a_lock_file_cannot_choose_a_path_of_the_registry(session):
    lock = '.packages["node_modules/leaf"].name = "-/user/tokens"'
    result = session.exec(f"npm i leaf; jq '{lock}' package-lock.json > new; mv new package-lock.json; npm ci")
    assert "EINVALIDPACKAGENAME" in result.stderr


def test_the_hosts_native_packages_are_left_in_place(shell):
    script = """npm i -s portable; mkdir node_modules/part-aix
      echo '{"name": "part-aix", "version": "1.0.0"}' > node_modules/part-aix/package.json; npm i -s; ls node_modules"""
    assert shell(script) == "part-aix\nportable\n"


def test_commands_stay_in_their_folders(shell):
    assert shell("npm i -s sly; find . -type l -printf '%p %l\\n'") == "./node_modules/.bin/fine ../sly/index.js\n"


def test_a_tool_that_has_become_native_is_taken_from_before(session):
    result = session.exec("npm i -D typescript > /dev/null; jq -r .devDependencies.typescript package.json")
    assert (result.stdout, "7.0.0 is a native program" in result.stderr) == ("^6.0.0\n", True)


def test_a_global_install_is_on_the_path(shell):
    assert shell("npm i -sg @corp/tool; tool a; npm rm -sg @corp/tool; ls ~/.local/bin; ls") == "tool a\n"


def test_nothing_is_fetched_without_the_policy():
    with Runtime() as runtime:
        result = runtime.session().exec("npm i leaf")
    assert "this sandbox has no registry" in result.stderr
    assert "Packages.of_host()" in result.hints[0].message


def test_a_dependency_must_be_allowed_too(served):
    url, requests = served
    requests.clear()
    with Runtime(policy=Policy(packages=Packages(npm=[url], allow=["old"]))) as runtime:
        assert "cannot fetch leaf" in runtime.session().exec("npm i old").stderr
    assert [path for _, path, _, _ in requests] == ["/old"]


def test_a_script_sees_no_credentials(served):
    url, requests = served
    with Runtime(policy=Policy(packages=Packages(npm=[url.replace("//", "//:hunter22@")]))) as runtime:
        script = "npm i leaf; npm view leaf --json; npm config list; npm run env; npm i absent; grep -r . ."
        result = runtime.session().exec(script)
    assert requests[-1][2]["Authorization"] == "Bearer hunter22"
    assert "hunter22" not in result.stdout + result.stderr


def test_a_full_disk_leaves_nothing(runtime):
    session = runtime.session(limits=Limits(files=8))
    assert not session.exec("npm i old new ping").ok
    assert session.exec("ls -A").stdout == ""


@pytest.mark.parametrize(
    ("wanted", "inside", "outside"),
    [
        ("^0.2.3", "0.2.9", "0.3.0"),
        ("^0.0", "0.0.9", "0.1.0"),
        ("~1.2", "1.2.9", "1.3.0"),
        ("1.x || >= v3", "3.0.0", "2.0.0"),
        ("1.2 - 2", "2.9.0", "3.0.0"),
        (">1.2", "1.3.0", "1.2.9"),
        ("<=1", "1.9.0", "2.0.0-0"),
        ("1.2.3-a", "1.2.3-a", "1.2.3"),
        ("^1.2.3-beta.2", "1.2.3-beta.10", "1.2.4-beta.2"),
        ("", "0.0.1", "1.0.0-a"),
    ],
)
def test_ranges(wanted, inside, outside):
    assert is_range(wanted)
    assert (satisfies(inside, wanted), satisfies(outside, wanted)) == (True, False)
