"""A session's user, and what root's files are to snapshots, changes, mounts and the policy."""

import pytest

from shoal import Mount, Policy, Runtime, Snapshot

INSTALL = "useradd -m alice; echo 'echo hi' > /usr/local/bin/hi; chmod +x /usr/local/bin/hi; rm /usr/bin/tac"


def test_roots_files_are_changes(runtime):
    session = runtime.session(user="root", files={"f": ""})
    session.exec(f"{INSTALL}; chown alice f")
    assert session.changes().to_dict() == {
        "added": ["/etc/shadow", "/home/alice", "/usr/local/bin/hi"],
        "modified": ["/etc/group", "/etc/passwd", "/workspace/f"],
        "deleted": ["/usr/bin/tac"],
    }
    assert runtime.session().exec("echo a | tac; hi").stdout == "a\n"


@pytest.mark.parametrize("saved", [False, True])
def test_roots_files_go_to_another_runtime(runtime, saved):
    session = runtime.session(user="root")
    session.exec(INSTALL)
    snapshot = Snapshot.from_bytes(session.snapshot().to_bytes()) if saved else session.snapshot()
    with Runtime(commands={"own": lambda process: 3}) as other:
        result = other.session(snapshot=snapshot).exec("whoami; hi; stat -c %U ~alice; tac; echo $?; own; echo $?")
        assert result.stdout == "root\nhi\nalice\n127\n3\n"
        assert (
            other.session(snapshot=snapshot, user="alice").exec("whoami; echo $HOME").stdout == "alice\n/home/alice\n"
        )


def test_a_restore_brings_the_programs_back(runtime):
    session = runtime.session(user="root")
    before = session.snapshot()
    session.exec(INSTALL)
    assert session.fork().exec("hi").stdout == "hi\n"
    session.restore(before)
    assert session.exec("echo a | tac; hi").stdout == "a\n"


def test_an_unknown_user_is_refused(runtime):
    with pytest.raises(ValueError, match="no account 'alice'"):
        runtime.session(user="alice")
    with pytest.raises(TypeError):
        runtime.session(user=0)


def test_the_host_writes_anywhere_but_into_a_read_only_mount(runtime, tmp_path):
    session = runtime.session(files={"/etc/app.conf": "x"}, mounts=[Mount(tmp_path, "/data", "ro")])
    session.fs.write("/usr/local/bin/tool", "#!/bin/sh\ncat /etc/app.conf", mode=0o755)
    assert session.exec("tool").stdout == "x"
    with pytest.raises(OSError, match="Read-only"):
        session.fs.write("/data/f", "")
    with pytest.raises(ValueError, match="mode"):
        session.fs.write("f", "", mode=0o10000)


def test_root_passes_no_wall(runtime, tmp_path):
    policy = Policy(write_roots=["/workspace", "/data"], deny_commands=["rm"])
    session = runtime.session(user="root", policy=policy, mounts=[Mount(tmp_path, "/data", "ro")])
    for script in (
        ": > /data/f",
        ": > /etc/f",
        ": > /dev/f",
        "chown 7 /etc/passwd",
        "useradd a",
        "sudo rm -f x",
        "test -w /etc",
    ):
        assert not session.exec(script).ok, script
    assert not session.changes()


def test_a_mount_is_the_session_users_and_the_hosts_owners_stay(runtime, tmp_path):
    (tmp_path / "d").mkdir()
    (tmp_path / "f").write_text("a")
    session = runtime.session(user="root", mounts=[Mount(tmp_path)])
    assert session.exec("stat -c %U . f; chown nobody d f").stdout == "root\nroot\n"
    session.refresh()
    assert session.exec("stat -c %U d f").stdout == "nobody\nnobody\n"
    assert not session.pending()
    assert not session.apply()
    writing = runtime.session(user="root", mounts=[Mount(tmp_path, mode="rw")])
    assert "Operation not permitted" in writing.exec("chown nobody f").stderr
    assert (tmp_path / "f").stat().st_uid == tmp_path.stat().st_uid


def test_what_the_host_puts_in_roots_home_can_be_reached(runtime, tmp_path):
    assert not runtime.session().exec("ls /root").ok
    assert runtime.session(cwd="/root/app").exec("echo a > /root/app/f").ok
    assert runtime.session(files={"/root/f": "a"}).exec("cat /root/f").ok
    assert runtime.session(mounts=[Mount(tmp_path, "/root/app")]).exec("ls /root/app").ok


def test_a_mount_may_lie_under_one_of_the_systems_links(runtime, tmp_path):
    (tmp_path / "f").write_text("a")
    assert runtime.session(mounts=[Mount(tmp_path, "/var/run/app")]).exec("cat /var/run/app/f").stdout == "a"
