"""A memory that one run of Python has used may serve the next, and nothing of the first may be left in it."""

import sys

import pytest

from shoal import Runtime
from shoal_wasi.spares import Spares

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells which pages were written")


@pytest.fixture
def taken(monkeypatch):
    """For each run that was given a spare, whether every byte of that was as in the image."""
    outcomes, take = [], Spares.take

    def spy(self):
        if memory := take(self):
            outcomes.append(bytes(memory.view()) == bytes(self._image.view()))
        return memory

    monkeypatch.setattr(Spares, "take", spy)
    return outcomes


@pytest.mark.parametrize(
    "code",
    [
        "import json, builtins; json.secret = builtins.secret = 'x' * 100_000",
        "import os; secret = [str(n) for n in range(3000)]; os._exit(3)",
        "f = lambda n: n and list(map(f, [n - 1])); f(300); raise KeyError",
    ],
)
def test_a_spare_is_as_the_image_was(taken, code):
    with Runtime() as runtime:
        runtime.session().exec('python -c "$CODE"', env={"CODE": code})
        assert "NameError" in runtime.session().exec("python -c secret").stderr
    assert taken == [True]


@pytest.mark.parametrize(
    "code", ["x = bytes(50_000_000)", "import threading; threading.Thread(target=int).start()", "while True: pass"]
)
def test_a_memory_that_grew_had_threads_or_was_stopped_is_dropped(taken, code):
    with Runtime() as runtime:
        runtime.session().exec('python -c "$CODE"', env={"CODE": code}, timeout=0.5)
        assert runtime.session().exec("python -c 'print(1)'").stdout == "1\n"
    assert taken == []


def test_none_is_kept_where_the_system_cannot_tell(taken, monkeypatch):
    monkeypatch.setattr("shoal_wasi.pages._system_tells", lambda: False)
    with Runtime() as runtime:
        assert runtime.session().exec("python -c 'print(1)'; python -c 'print(2)'").stdout == "1\n2\n"
    assert taken == []
