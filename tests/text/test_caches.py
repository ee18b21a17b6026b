"""Nothing keeps a script's text once its runtime has closed."""

import gc
import tracemalloc

import pytest

from shoal import Runtime


@pytest.mark.parametrize(
    ("length", "script"),
    [
        (100_000, 'cut -c "1,1$x" /dev/null'),
        (400, 'printf "$x%s"; [[ a == [b]$x ]]; tr "$x" a; awk "/$x/"; sed "s/a*$x/b/"'),
        (700, 'grep -E "(a|ab)*$x" <<< "a$x"'),
        (3000, 'grep -c "$x" <<< "$x"; fmt -p "$x" <<< a'),
        (3000, r'sed "s/a*/\\\\$x/" <<< a'),
        (50_000, 'curl "http://localhost/$x"'),
    ],
)
def test_a_closed_runtime_holds_nothing(length, script):
    def run(first):
        with Runtime() as runtime:
            loop = f"for i in {first}; do printf -v x %0{length}d $i; {script}; done"
            assert runtime.session().exec(loop).limit is None
        del runtime
        gc.collect()

    run("0")  # so that every module is loaded
    tracemalloc.start()
    try:
        run("1 2")
        held = tracemalloc.take_snapshot().traces
    finally:
        tracemalloc.stop()
    assert [trace for trace in held if length <= trace.size < 1.2 * length + 100] == []
