"""What costs a script little costs `changes()` and `patch()` little too, or is refused by name."""

import time
import tracemalloc

import pytest

from shoal import Limits, ShoalError

SMALL = Limits(timeout=0.4, memory_bytes=16 << 20, disk_bytes=32 << 20)


def changed(runtime, before, script):
    """The session, and its snapshot from between the two scripts."""
    session = runtime.session(limits=SMALL)
    assert session.exec(before, timeout=60).ok
    snapshot = session.snapshot()
    assert session.exec(script, timeout=60).ok
    return session, snapshot


@pytest.mark.parametrize(
    ("before", "script"),
    [
        ("truncate -s 500M {1..40}", "rm *; truncate -s 500M {1..40}"),
        ("yes | head -c 9M > a; for n in {1..900}; do ln a $n; done", "yes | head -c 9M > a"),
        ("truncate -s 9M {1..900}", "head -c 9M /dev/zero > z; for n in {1..900}; do ln -f z $n; done; rm z"),
    ],
)
def test_holes_and_links_are_not_read_again_and_again(runtime, before, script):
    session, snapshot = changed(runtime, before, script)
    began = time.process_time()
    assert not session.changes(snapshot)
    assert time.process_time() - began < 0.5


def test_a_linked_file_that_differs_is_listed_under_each_name(runtime):
    session, snapshot = changed(runtime, "printf 'a\\0' > a; ln a b", "printf '\\0a' > a")
    assert session.changes(snapshot).modified == ["/workspace/a", "/workspace/b"]


@pytest.mark.parametrize(
    ("script", "excuse"),
    [
        ("truncate -s 150M a", "too large to show"),
        ("yes | head -c 3M > a", "too large to show"),
        ("head -c 1M /dev/urandom > a; for n in {1..400}; do ln a $n; done", "not shown (raise Limits.timeout)"),
    ],
)
def test_a_patch_is_under_the_limits_and_shows_the_small_files(runtime, script, excuse):
    session, snapshot = changed(runtime, "", f"{script}; echo small > z")
    began = time.process_time()
    patch = session.changes(snapshot).patch()
    assert time.process_time() - began < SMALL.timeout + 0.5
    assert f"# added, but {excuse}: /workspace/a\n" in patch
    assert patch.endswith("+small\n") and len(patch) < 3 << 20


def test_many_long_paths_are_refused(runtime):
    session, _ = changed(runtime, "", "d=$(printf '%0250d/' {1..15}); mkdir -p $d; cd $d; touch {1..3000}")
    tracemalloc.start()
    try:
        with pytest.raises(ShoalError, match=r"too many long paths.*Limits.memory_bytes"):
            session.changes()
        assert tracemalloc.get_traced_memory()[1] < SMALL.memory_bytes
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("script", "limit"),
    [
        ("seq -f '%g*[a]' 100000 > .gitignore", "memory_bytes"),
        ("seq -f '%g*' 10000 > .gitignore; touch f{1..2000}", "timeout"),
    ],
)
def test_ignore_rules_are_under_the_limits(runtime, script, limit):
    session, _ = changed(runtime, "", script)
    with pytest.raises(ShoalError, match=f"too many rules.*Limits.{limit}"):
        session.changes(ignored=False)
