"""`pending()`, `paths=`, `ignored=` and `Mount(exclude=)`."""

import os

import pytest

from host_trees import contents, resumed
from shoal import ConflictError, Mount, ShoalError
from shoal.kernel import host_content


def listed(changes):
    return " ".join(sorted(path[11:] for paths in changes.to_dict().values() for path in paths))


def test_pending_is_what_apply_writes_after_a_resume_too(runtime, host):
    session = runtime.session(mounts=[Mount(host)])
    session.exec("rm a; echo new > new; touch /tmp/elsewhere sub/b")
    session = resumed(runtime, session, Mount(host))
    pending = session.pending()
    assert pending.to_dict() == {"added": ["/workspace/new"], "modified": [], "deleted": ["/workspace/a"]}
    assert (session.apply().patch(), bool(session.pending())) == (pending.patch(), False)


def test_with_no_mount_nothing_is_pending(session):
    session.exec("touch f")
    assert (bool(session.pending()), bool(session.apply())) == (False, False)


@pytest.mark.parametrize(
    ("script", "options", "chosen", "outcome"),
    [
        ("echo 1 > a; echo 2 > sub/b", {"paths": ["sub"]}, "sub/b", {"a": "a", "sub/b": "2"}),
        ("echo 1 > a; cd sub; rm b", {"paths": ["../a"]}, "a", {"a": "1", "sub/b": "b"}),
        ("mkdir -p x/y; echo 1 | tee x/y/1 x/2", {"paths": ["x/y/1"]}, "x/y/1", {"a": "a", "sub/b": "b", "x/y/1": "1"}),
        ("echo 1 | tee s sub2", {"paths": ["/workspace/s"]}, "s", {"a": "a", "s": "1", "sub/b": "b"}),
        ("mv a c", {"paths": ["a"]}, "", {"a": "a", "sub/b": "b"}),
        ("mv a c", {"paths": ["c"]}, "c", {"a": "a", "c": "a", "sub/b": "b"}),
        ("mv sub s", {"paths": ["s"]}, "s/b", {"a": "a", "s/b": "b", "sub/b": "b"}),
        ("rm a", {"paths": []}, "", {"a": "a", "sub/b": "b"}),
        (
            "mkdir c; echo '*' > c/.gitignore; touch c/f; echo 1 > a",
            {"ignored": False},
            "a",
            {"a": "1", "sub/b": "b"},
        ),
        (
            "printf '*.o\\r\\n!keep.o' > .gitignore; mkdir o; touch o/x.o sub/x.o keep.o",
            {"ignored": False},
            ".gitignore keep.o",
            {".gitignore": "*.o\n!keep.o", "a": "a", "keep.o": "", "sub/b": "b"},
        ),
        (
            "echo b > .gitignore; rm -r sub",
            {"ignored": False},
            ".gitignore",
            {".gitignore": "b", "a": "a", "sub/b": "b"},
        ),
    ],
)
def test_a_part_is_written_and_the_rest_stays_pending(runtime, host, script, options, chosen, outcome):
    session = runtime.session(mounts=[Mount(host)])
    session.exec(script)
    seen = session.exec("find /workspace -type f | sort | xargs md5sum").stdout
    assert listed(session.pending(**options)) == listed(session.apply(**options)) == chosen
    assert {path: text.strip() for path, text in contents(host).items()} == outcome
    assert session.exec("find /workspace -type f | sort | xargs md5sum").stdout == seen
    session.apply()
    assert runtime.session(mounts=[Mount(host)]).exec("find /workspace -type f | sort | xargs md5sum").stdout == seen


def test_changes_can_be_chosen_with_no_mount(session):
    session.exec("echo '*.log' > .gitignore; mkdir d; touch d/x.log d/y z")
    assert listed(session.changes(paths=["d"], ignored=False)) == "d/y"


def test_leaving_a_conflict_out_lets_the_rest_be_written(runtime, host):
    session = runtime.session(mounts=[Mount(host)])
    session.exec("echo 1 | tee a sub/b")
    (host / "a").write_text("theirs")
    session.apply(paths=["sub"])
    with pytest.raises(ShoalError, match="meanwhile: /workspace/a"):
        session.apply()


@pytest.mark.parametrize("options", [{"paths": "a"}, {"paths": [1]}, {"paths": [""]}, {"ignored": "no"}])
def test_a_bad_choice_is_refused(session, options):
    for method in (session.changes, session.pending, session.apply):
        with pytest.raises((TypeError, ValueError)):
            method(**options)


@pytest.mark.parametrize("mode", ["overlay", "rw"])
@pytest.mark.parametrize(
    ("script", "outcome"),
    [
        ("rm -rf ./* ./.env", {}),
        ("mv sub moved", {"a": "a\n", "moved/b": "b\n"}),
        (
            "cat .env sub/k.pem > a; grep -r SECRET . /workspace/sub/../.env >> a; ls -A . sub | grep e >> a",
            {"a": "", "sub/b": "b\n"},
        ),
    ],
)
def test_what_is_excluded_is_never_seen_moved_or_removed(runtime, host, mode, script, outcome):
    secrets = {".env": "SECRET", "sub/k.pem": "SECRET"}
    for path, text in secrets.items():
        (host / path).write_text(text)
    session = runtime.session(mounts=[Mount(host, mode=mode, exclude=["/.env", "*.pem"])])
    assert "shoal:" not in session.exec(script).stderr
    session.apply()
    assert (contents(host), bool(session.pending())) == (secrets | outcome, False)


@pytest.mark.parametrize("script", ["echo mine > sub/k.pem", "mv a new.pem", "rm -r sub; touch sub"])
def test_what_is_excluded_is_never_written(runtime, host, script):
    (host / "sub/k.pem").write_text("SECRET")
    before = contents(host)
    session = runtime.session(mounts=[Mount(host, exclude=["*.pem"])])
    session.exec(script)
    with pytest.raises(ShoalError, match="refused"):
        session.apply()
    assert contents(host) == before


def test_a_folder_with_a_fifo_in_it_is_left_standing(runtime, host):
    os.mkfifo(host / "sub/fifo")
    assert runtime.session(mounts=[Mount(host, mode="rw")]).exec("rm -r sub").ok
    assert os.listdir(host / "sub") == ["fifo"]


@pytest.mark.parametrize("exclude", [".env", [b".env"], ["a\nb"], ["./.env"]])
def test_a_bad_exclusion_is_refused(exclude):
    with pytest.raises((TypeError, ValueError)):
        Mount(".", exclude=exclude)


@pytest.mark.parametrize("later", ["echo 2 > a", "touch other", "echo a > a"])
def test_only_what_was_reviewed_is_written(runtime, host, later):
    session = runtime.session(mounts=[Mount(host)])
    session.exec("echo 1 > a")
    reviewed, before = session.pending(), contents(host)
    session.exec(f"{later}; touch kept")
    with pytest.raises(ConflictError, match="no longer as they were reviewed"):
        session.apply(reviewed=reviewed)
    assert contents(host) == before
    assert session.apply(reviewed=session.pending())


def test_a_mount_outside_the_first_cwd_is_shown_with_its_content(runtime, host):
    session = runtime.session(mounts=[Mount(host, "/app")])
    session.exec("echo new > /app/a; echo scratch > /tmp/f")
    for patch in (session.pending().patch(), session.changes().patch()):
        assert ("# +++ b/app/a\n# @@ -1 +1 @@\n# -a\n# +new\n" in patch, "scratch" in patch) == (True, False)


@pytest.mark.parametrize(
    ("script", "chosen"),
    [
        ("mv sub t; mkdir sub; mv t sub/old; echo 1 > sub/new", "sub/new"),
        ("mv sub t; mkdir -p sub/x; mv t sub/old; echo 1 > sub/x/new", "sub/x/new"),
        ("mv sub t; mkdir sub; mv t sub/old; mv a sub/new", "sub/new"),
    ],
)
def test_what_is_written_into_a_folder_that_has_yet_to_move_stays_in_view(runtime, host, script, chosen):
    session = runtime.session(mounts=[Mount(host)])
    session.exec(script)
    session.apply(paths=[chosen])
    written = (host / chosen).read_text()
    assert session.exec(f"cat {chosen}; echo more >> {chosen}").stdout == written
    session.apply()
    assert ((host / chosen).read_text(), (host / "sub/old/b").read_text()) == (written + "more\n", "b\n")


@pytest.mark.parametrize("script", ["rm a twin", "mv a c; mv twin d"])
def test_writing_one_name_of_a_file_is_no_conflict_for_its_other(runtime, host, monkeypatch, script):
    monkeypatch.setattr(host_content, "is_recent", lambda status: False)
    os.link(host / "a", host / "twin")
    session = runtime.session(mounts=[Mount(host)])
    session.exec(script)
    while (host / "a").stat().st_ctime_ns >= (host / "sub").stat().st_ctime_ns:
        os.utime(host / "sub")
    session.apply(paths=["a", "c"])
    assert session.apply().deleted == ["/workspace/twin"]
