"""Copying, removing and reading a run of files at once leaves what doing each by its path leaves, with the same events."""

import os

import pytest

from shoal import Limits, Mount, Policy, Runtime
from shoal.kernel import host_reading, walk

SETUP = """
mkdir -p s/{a,closed,shut,sticky,group,many} t; cd s
for f in 1 2 3 a/1 a/2 closed/1 shut/1 sticky/{1,2,3} group/1 many/{1..300}; do echo "text of $f" > $f; done
: > empty; ln 2 a/twin; ln -s 1 link; mkfifo pipe; echo more >> 3; truncate -s 200000 holes
chmod 0 a/2; chmod 4755 1; chmod 666 3; chmod 444 closed; chmod 555 shut; touch -d 2020-01-01 a/1
sudo chown root sticky sticky/2 a/1; sudo chmod 1777 sticky; sudo chgrp root ../t; sudo chmod g+s ../t
"""
REPORT = "sudo find /workspace -printf '%p %M %u %g %n %s\\n' -mtime +9 -print; sudo grep -r text /workspace"
SCRIPTS = [
    "cp -r s c",
    "cp -a s c",
    "sudo cp -a s c",
    "cp -a s t",
    "umask 027; cp -r --no-preserve=mode s t",
    "cp -rL --preserve=links s c",
    "mkdir c; echo old > c/2; cp -rn s/. c",
    "cp -r s s/a",
    "cp -rp /mnt c; rm -r /mnt/*; ls -A /mnt",
    "cp -r s/a s/many /mnt/d; ls /mnt/d/*",
    "rm -r s",
    "sudo rm -rf s",
    "exec < s/many/7; rm -r s/many; cat",
    "grep -rn many/17 s /mnt",
    "cd s; grep -Rl 'of [23]' . -D skip",
    "grep -rq d/1 /mnt",
    "grep -rc text --include='[12]' s /mnt",
    "grep -r 'of 2' s > s/a/out; cat s/a/out",
    "gzip s/2 s/3 -f; zgrep -r more s",
]
SETTINGS = {
    "plain": {},
    "few names": {"limits": Limits(files=450)},
    "little room": {"limits": Limits(disk_bytes=7000)},
    "fenced": {"write_roots": ["/workspace/s", "/workspace/t"]},
    "blinkered": {"read_roots": ["/workspace"]},
}


@pytest.fixture
def mounted(tmp_path):
    (tmp_path / "d").mkdir()
    for name in ("1", "2", "d/1", "d/2"):
        (tmp_path / name).write_text(f"text of {name}\n")
    return tmp_path


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize("script", SCRIPTS)
def test_in_bulk_and_one_by_one(monkeypatch, mounted, script, setting):
    roots = dict(SETTINGS[setting])
    limits = roots.pop("limits", Limits())
    runtime = Runtime(packs=(), trace="raw", limits=limits, policy=Policy(sudo=True, destructive="allow", **roots))

    def outcome():
        with runtime.session(mounts=[Mount(mounted, "/mnt")]) as session:
            assert not session.exec(SETUP).stderr
            result, filesystem = session.exec(f"cd /workspace; {script}"), session._sandbox.kernel.filesystem
            events = [(event.kind, event.path, event.action, event.subject) for event in result.events]
            counts = filesystem.used, filesystem.names, filesystem.pins.size, filesystem.pins.names
            return result.stdout, result.stderr, events, counts, session.exec(REPORT).stdout

    in_bulk = outcome()
    monkeypatch.setattr(walk, "_LONGEST_RUN", 0)
    assert in_bulk == outcome()
    assert "text of many/300" in in_bulk[-1] or "rm" in script


@pytest.mark.parametrize(
    "script", ["grep -r text .", "grep -rq text .", "rg text", "cp -r . /tmp/c", "tar c . | wc -c"]
)
def test_no_host_folder_stays_open(runtime, mounted, script):
    with runtime.session(mounts=[Mount(mounted)]) as session:
        assert session.exec(script).exit_code == 0
        opened = [os.path.realpath(f"/dev/fd/{fd}") for fd in os.listdir("/dev/fd")]
        assert not [path for path in opened if path.startswith(str(mounted))]


def test_a_held_folder_that_the_host_moves_is_given_up(mounted, monkeypatch):
    def move(event):
        if event.path == "/workspace/d/2":
            (mounted / "d").rename(mounted / "e")

    monkeypatch.setattr(host_reading, "_HELD_SECONDS", 0)
    with Runtime(packs=(), trace="raw", on_event=move).session(mounts=[Mount(mounted)]) as session:
        assert session.exec("grep -rlz ^ d").stdout == "d/1\n"
