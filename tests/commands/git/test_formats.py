"""The host's git and ours take turns on one repository."""

import hashlib
import struct

import pytest

from git_twins import host_git
from shoal import Mount
from shoal.commands.git.worktree import files

READ = "git status -sb; git log --stat --decorate --all; git show HEAD~1:src/a | tail -1; git ls-files -s; git reflog; git diff"


@pytest.mark.parametrize(
    "setup",
    [
        "true",
        "git tag -a v1 -m one; git gc -q",
        "git -c repack.useDeltaBaseOffset=false repack -qadf",
        "git update-index --index-version 4",
        "echo n > new; git add -N new; git update-index --skip-worktree f1; rm f1",
        "git rev-parse HEAD~2 > .git/shallow",
        "printf '[core]\\n\\tabbrev = 9\\n' > more; git config include.path ../more",
        "printf '* text eol=crlf\\n' > .gitattributes; rm f2; git checkout -q f2",
        "git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),lib; mkdir lib; git commit -qm lib",
        "git clone -q . lib; git add lib 2> /dev/null; git commit -qm lib; git -C lib checkout -q HEAD~1; echo x >> lib/f1",
        "git checkout -qb side HEAD~1; echo side > f4; git add f4; git commit -qm side; git merge -q main || true",
    ],
)
def test_taking_turns(oracle, host, mounted, setup):
    host.run(setup)
    assert mounted.exec(READ).stdout == host.run(READ)
    assert mounted.exec("echo more >> src/a; git add src f4; git commit -qm ours; git gc -q").exit_code == 0
    ours = mounted.exec(READ).stdout
    mounted.apply()
    host.run("git fsck --strict")
    assert ours == host.run(READ)


def test_a_repository_that_was_made_here_can_be_applied(host, mounted):
    assert (
        mounted.exec(
            "git clone -q . copy; git init -q -b main new; cd new; git config user.name A; touch a; git add a; git commit -qm a"
        ).exit_code
        == 0
    )
    mounted.apply()
    assert (
        host.run("for d in copy new; do git -C $d fsck --strict; git -C $d status -sb; done")
        == "## main...origin/main\n## main\n"
    )


def test_offsets_of_64_bits(host, mounted):
    host.run("git repack -qad; cd .git/objects/pack; rm *.idx; git index-pack --index-version=2,12 *.pack")
    (index,) = host.folder.glob(".git/objects/pack/*.idx")
    count = struct.unpack_from(">I", index.read_bytes(), 1028)[0]
    assert index.stat().st_size > 1072 + 28 * count
    assert mounted.exec("git log -p").stdout == host.run("git log -p")


def test_a_branch_is_made_committed_to_and_rebased(host, mounted):
    host.run("git gc -q")
    script = "git switch -qc topic HEAD~2; sed -i 1d src/a; git commit -qam one; git mv f1 g; git commit -qm two; git rebase -q main"
    ids = mounted.exec(f"{script}; git rev-list --all --parents").stdout
    mounted.apply()
    assert host.run("git rev-list --all --parents") == ids
    assert (
        host.run("git status -sb; git fsck --strict --no-dangling; git log --format=%s -3")
        == "## topic\ntwo\none\nc4\n"
    )
    # The host's git comes to the same commits by itself.
    host.run(f"git switch -q main; git branch -qD topic; {script}")
    assert host.run("git rev-list --all --parents") == ids


def test_a_rebase_of_the_hosts_can_be_finished_here(host, mounted):
    host.run(
        "git switch -qc topic HEAD~1; echo ours > f4; git add f4; git commit -qm one; git commit -q --allow-empty -m two; git rebase main || true"
    )
    assert mounted.exec("git add f4; GIT_EDITOR=true git rebase --continue").exit_code == 0
    mounted.apply()
    assert host.run("git status -sb; git log --format=%s -3") == "## topic\ntwo\none\nc4\n"


def test_a_linked_work_tree_of_the_hosts(runtime, host):
    host.run("git worktree add -q ../linked -b other HEAD~1; echo x >> ../linked/f1")
    top, script = host.folder.parent, "cd ../linked; git status -sb; git worktree list; git log --oneline"
    with runtime.session(mounts=[Mount(top, str(top))], cwd=str(host.folder)) as session:
        assert session.exec(script).stdout == host.run(script)


@pytest.mark.parametrize(
    ("setup", "name"),
    [
        (
            "git config core.repositoryformatversion 1; git config extensions.refStorage reftable",
            "refstorage = reftable",
        ),
        ("rm -rf .git; git init -q --object-format=sha256", "objectformat = sha256"),
        ("git config remote.origin.promisor true", "partial clone"),
        ("git update-index --split-index", "split index"),
        ("git sparse-checkout set --sparse-index nothing", "sparse index"),
    ],
)
def test_what_we_lack_is_refused_by_name(host, mounted, setup, name):
    host.run(setup)
    for verb in ("status", "commit -am x", "gc", "reset --hard"):
        result = mounted.exec(f"git {verb}")
        assert (result.exit_code, name in result.stderr) == (128, True)
    assert not mounted.changes()


def test_reading_changes_no_file(host, mounted):
    host.run("echo x >> f1; touch f2; echo n > new; git add new; git tag v1")
    verbs = "status,diff HEAD,log -p,show,blame f1,grep 1,describe --tags --dirty,branch -vv,ls-files -mo,stash list,fsck,shortlog HEAD,archive HEAD"
    for verb in verbs.split(","):
        assert mounted.exec(f"git {verb}").exit_code == 0
    assert not mounted.changes()


def test_a_mounted_index_spares_the_hashing(host, mounted, monkeypatch):
    host.run("touch -d '1 hour ago' f* src/a; git status; echo x >> f1")
    hashed, original = [], files.object_id
    monkeypatch.setattr(files, "object_id", lambda kind, data: hashed.append(data) or original(kind, data))
    assert mounted.exec("git status -s").stdout == " M f1\n"
    assert hashed == [b"1\nx\n"]


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(host, mounted):
    assert (
        mounted.exec("echo 5 > f1; git add f1; cp -p f1 /tmp/f; echo 6 > f1; touch -r /tmp/f f1; git status -s").stdout
        == "MM f1\n"
    )


def test_an_edit_in_the_tick_in_which_the_index_was_written_is_seen(host, mounted):
    """The entry is given the edited file's very stamp, as a coarse clock would."""
    (host.folder / "f1").write_text("9\n")
    status, path = (host.folder / "f1").stat(), host.folder / ".git/index"
    times = struct.pack(">4I", *divmod(status.st_ctime_ns, 10**9), *divmod(status.st_mtime_ns, 10**9))
    data = path.read_bytes()[:12] + times + path.read_bytes()[28:-20]
    path.write_bytes(data + hashlib.sha1(data).digest())
    host.run("touch -r f1 .git/index")
    assert mounted.exec("git status -s; touch new; git add new; git status -s").stdout == " M f1\n M f1\nA  new\n"
    assert host_git(host.folder, "diff", "--name-only") == "f1\n"
