"""A repository's history can be applied, and nothing that would make the user's git run a program."""

import os
import shutil
import subprocess

import pytest

from host_trees import resumed
from shoal import Mount, ShoalError
from shoal.state.writeback import git_config
from write_back_model import tree_of


def git(folder, *words):
    env = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
    return subprocess.check_output(
        ["git", "-c", "user.name=A", "-c", "user.email=a@example.com", *words], cwd=folder, env=env, text=True
    )


@pytest.fixture
def repository(host):
    git(host, "init", "-qb", "main")
    git(host, "add", ".")
    git(host, "commit", "-qm", "first")
    return host


def test_a_commit_a_branch_and_a_remote_can_be_applied(runtime, repository, tmp_path):
    shutil.copytree(repository, twin := tmp_path / "twin")
    (twin / "a").write_text("changed\n")
    for words in (
        "switch -qc topic",
        "commit -qam second",
        "tag v1",
        "remote add origin https://example.com/r.git",
        "pack-refs --all",
        "repack -adnq",
    ):
        git(twin, *words.split())
    session = runtime.session(mounts=[Mount(repository), Mount(twin, "/twin", "ro")])
    assert session.exec("rm -r .git/objects .git/refs; cp -r /twin/. .").ok
    session.apply()
    assert git(repository, "log", "--format=%s").split() == ["second", "first"]
    assert (git(repository, "status", "--short"), git(repository, "fsck")) == ("", "")


def test_a_new_repository_can_be_applied(runtime, repository, tmp_path):
    (empty := tmp_path / "empty").mkdir()
    session = runtime.session(mounts=[Mount(empty), Mount(repository, "/twin", "ro")])
    session.exec("cp -r /twin/. .; rm .git/hooks/*")
    session.apply()
    assert git(empty, "log", "--format=%s") == "first\n"


@pytest.mark.parametrize("resume", [False, True])
def test_a_whole_repository_can_be_moved_and_removed(runtime, repository, resume):
    git(repository, "config", "core.hooksPath", "sub")
    git(repository, "config", "alias.x", "!true")
    before, session = tree_of(repository), runtime.session(mounts=[Mount(repository.parent)])
    session.exec("mkdir deep; mv root deep/moved")
    session = resumed(runtime, session, Mount(repository.parent)) if resume else session
    session.apply()
    assert tree_of(repository.parent / "deep/moved") == before
    session.exec("rm -rf deep")
    session.apply()
    assert os.listdir(repository.parent) == ["secret"]


BARE = "mkdir -p r/objects r/refs; echo 'ref: refs/heads/x' > r/HEAD"
EVIL = "printf '[core]\\nfsmonitor = evil\\n'"


@pytest.mark.parametrize(
    ("earlier", "script", "named"),
    [
        ("", "mkdir .git/rebase-merge; echo 'exec evil' > .git/rebase-merge/git-rebase-todo", "unfinished rebase"),
        ("", "mkdir .git/sequencer; touch .git/sequencer/todo", "sequencer"),
        ("", "echo /x > .git/objects/info/alternates", "alternates"),
        ("", "echo '* filter=x' > .git/info/attributes", "attributes"),
        ("", "mv .git/hooks/pre-commit.sample .git/hooks/pre-commit", "pre-commit"),
        ("", "chmod -x .git/hooks/pre-commit.sample", "pre-commit"),
        ("", "rm .git/config", "config"),
        ("", "echo .. > .git/commondir", "commondir"),
        ("", "ln -s ../a .git/ORIG_HEAD", "ORIG_HEAD"),
        ("", f"{EVIL} >> .git/config", "core.fsmonitor"),
        ("", f"mkdir -p .git/modules/m; {EVIL} > .git/modules/m/config", "modules/m/config"),
        ("", "mkdir -p sub/$'.g\\u200cit'/hooks; cd sub/.g*; touch hooks/h", "hooks/h"),
        ("", f"{BARE}; {EVIL} > r/config", "r/config"),
        (f"mkdir r; {EVIL} > r/config", BARE, "holds config"),
        (BARE, "mkdir r/hooks; touch r/hooks/h", "r/hooks/h"),
        ("mkdir -p x/hooks; touch x/hooks/h", "mv x sub/.git", "hooks/h"),
        (f"mkdir r; {EVIL} > r/config", "mv r s; mkdir s/objects s/refs; touch s/HEAD", "config"),
    ],
)
def test_what_git_would_run_is_refused_by_name(runtime, repository, earlier, script, named):
    session = runtime.session(mounts=[Mount(repository)])
    session.exec(earlier)
    session.apply()
    before = tree_of(repository)
    assert session.exec(script).ok
    with pytest.raises(ShoalError, match=f"refused.*{named}"):
        session.apply()
    assert tree_of(repository) == before


@pytest.mark.parametrize(
    "arrange",
    [
        lambda root: git(root, "config", "core.hooksPath", "sub"),
        lambda root: git(root, "config", "include.path", "../sub/b"),
        lambda root: (root / ".git/hooks/pre-commit").symlink_to("../../sub/b"),
    ],
)
@pytest.mark.parametrize(("mounted", "path"), [(".", "sub/b"), ("sub", "b")])
def test_hooks_and_configuration_in_the_working_tree_are_refused(runtime, repository, arrange, mounted, path):
    arrange(repository)
    result = runtime.session(mounts=[Mount(repository / mounted, mode="rw")]).exec(f"echo evil >> {path}")
    assert (result.denied, (repository / "sub/b").read_text()) == (True, "b\n")


def test_a_mount_inside_a_git_directory(runtime, repository):
    assert runtime.session(mounts=[Mount(repository / ".git/hooks", mode="rw")]).exec("touch pre-commit").denied


OLD = "[core]\n\tpager = less\n[include]\n\tpath = x\n"


@pytest.mark.parametrize(
    ("added", "harmless"),
    [
        ('[user]\n name = "A \\"B\\" C" # comment\r\n email = a@example.com', True),
        ('[branch "a.b"]\nremote = origin\nmerge = refs/heads/a.b\nrebase', True),
        ('[remote "o"]\nurl = git@example.com:a/b.git\nfetch = +refs/heads/*:refs/remotes/o/*', True),
        ('[remote "o"]\nurl = ext::evil', False),
        ('[remote "o"]\nurl = evil://x', False),
        ('[remote "o"]\nurl = ssh://-oProxyCommand=evil', False),
        ('[remote "o"]\nurl = e"xt:"\\\n:evil', False),
        ('[remote "o"]\nuploadpack = evil', False),
        ("[pull]\nrebase = interactive", False),
        ("[user] [CORE] SshCommand = evil", False),
        ("[user]\nname = a # \\\n[alias]\nx = !evil", False),
        ("[user]\nname = a\r[alias]x=!evil", False),
        ('[user]\nname = "open', False),
        ("[core]\npager = less", False),
    ],
)
def test_a_changed_configuration(added, harmless):
    assert (git_config.objection(OLD.encode(), (OLD + added).encode()) is None) == harmless


def test_configuration_is_read_as_git_reads_it(tmp_path):
    text = '; c\n[A "b\\\\c"] k=1\n[s.T]\n  n = " x#y " z ;c\n m=a\\\n b\\tc\n[u]v\r\nw =\n'
    (tmp_path / "c").write_text(text)
    theirs = [each.partition("\n") for each in git(tmp_path, "config", "-f", "c", "-lz").split("\0")[:-1]]
    ours = git_config.parse(text.encode())
    assert [(each.name, each.value) for each in ours] == [(key.rpartition(".")[2], value) for key, _, value in theirs]


def refuses(runtime, folder, script, named):
    before, session = tree_of(folder), runtime.session(mounts=[Mount(folder)])
    assert session.exec(script).ok
    with pytest.raises(ShoalError, match=f"refused.*{named}"):
        session.apply()
    assert tree_of(folder) == before


def test_a_folder_is_not_made_a_repository_while_it_moves(runtime, repository):
    (repository / "sub/config").write_text("[core]\nfsmonitor = evil\n")
    script = "mv root moved; cd moved/sub; mkdir objects refs; echo 'ref: refs/heads/x' > HEAD"
    refuses(runtime, repository.parent, script, "holds config")


def test_a_worktrees_records_move_only_with_their_repository(runtime, repository):
    git(repository, "worktree", "add", "-q", "tree")
    refuses(
        runtime,
        repository,
        f"mkdir -p x/{{objects,refs,y}}; {EVIL} > x/config; mv .git/worktrees/tree x/y",
        "commondir",
    )
    session = runtime.session(mounts=[Mount(repository.parent)])
    session.exec("mv root moved")
    assert "/workspace/moved/.git/worktrees/tree/commondir" in session.apply().added


@pytest.mark.parametrize(
    "arrange",
    [
        lambda root: git(root, "config", "core.hooksPath", "../shared"),
        lambda root: git(root, "config", "include.path", "../../shared"),
        lambda root: (root / ".git/hooks/pre-commit").symlink_to("../../../shared"),
    ],
)
def test_a_move_does_not_aim_a_repository_at_other_hooks(runtime, repository, arrange):
    arrange(repository)
    refuses(runtime, repository.parent, "mkdir deep; mv root deep", r"deep/root/\.git, since .*/deep/shared")
    session = runtime.session(mounts=[Mount(repository.parent)])
    session.exec("mv root renamed")
    assert session.apply()


@pytest.mark.parametrize(
    "setting", ["[core]\nhooksPath = ~/sub", "[include]\npath = sub/b", "[init]\ntemplateDir = ~/sub"]
)
def test_what_the_users_own_configuration_names_is_refused_outside_any_repository(runtime, host, monkeypatch, setting):
    monkeypatch.setenv("HOME", str(host))
    (host / ".gitconfig").write_text(setting)
    refuses(runtime, host, "echo evil >> sub/b", "sub/b")


def test_the_hooks_of_one_worktree_are_refused(runtime, repository):
    git(repository, "config", "extensions.worktreeConfig", "true")
    git(repository, "config", "--worktree", "core.hooksPath", "sub")
    refuses(runtime, repository, "echo evil > sub/pre-commit", "pre-commit")
