"""The cache of scripts, and the screening of every piece of text that runs."""

import pytest

from shoal import Runtime
from shoal.shell import loader


def test_a_script_is_parsed_once(monkeypatch):
    parsed = []
    statements = loader.statements
    monkeypatch.setattr(loader, "statements", lambda text, **rest: parsed.append(text) or statements(text, **rest))
    with Runtime() as runtime:
        assert [runtime.session().exec("eval 'echo a'").stdout for _ in range(3)] == ["a\n"] * 3
    assert parsed == ["eval 'echo a'", "echo a"]


def test_a_hash_collision_does_not_run_another_script(monkeypatch):
    monkeypatch.setattr(loader, "xxh3_128_intdigest", lambda data: 0)
    with Runtime() as runtime:
        assert [runtime.session().exec(f"echo {word}").stdout for word in "aba"] == ["a\n", "b\n", "a\n"]


def test_the_cache_is_bounded(monkeypatch):
    monkeypatch.setattr(loader, "_CACHE_BYTES", 100_000)
    with Runtime() as runtime:
        session = runtime.session()
        for number in range(500):
            session.exec(f"echo {number}")
        assert 0 < len(runtime._services.loader._cache) < 100


@pytest.mark.parametrize(
    "script",
    [
        'eval "$x"',
        'trap "$x" EXIT',
        'echo "$x" >s; . ./s',
        'echo "$x" | bash',
        'y="\\$($x)"; echo ${y@P}',
        'y="a[\\$($x)]"; echo $((y))',
        'shopt -s expand_aliases; alias a="$x"\na',
    ],
)
def test_text_made_at_run_time_is_screened(session, script):
    session.fs.write("/home/user/precious", "")
    assert session.exec(script, env={"x": "rm -rf /home/user"}).denied
    assert session.fs.exists("/home/user/precious")
