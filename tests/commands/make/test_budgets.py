"""make under the limits."""

import pytest

from shoal import Limits


@pytest.mark.parametrize(
    ("makefile", "limit"),
    [
        ("f = $(call f)\nall: ; $(f)", "call_depth"),
        ("include Makefile", "call_depth"),
        ("x := a\n" + "x := $x$x\n" * 40, "memory_bytes"),
        ("all: ; $(MAKE)", "processes"),
        ("Makefile: FORCE ; @touch Makefile\nFORCE:", "loop_iterations"),
    ],
    ids=["function", "include", "variable", "recursion", "restart"],
)
def test_a_runaway_makefile_is_stopped(runtime, makefile, limit):
    limits = Limits(memory_bytes=16 << 20, call_depth=20, processes=12, loop_iterations=20)
    with runtime.session(files={"Makefile": makefile}, limits=limits) as session:
        assert session.exec("make").limit == limit


def test_many_jobs_stay_within_the_limit_on_processes(runtime):
    makefile = "all: $(shell seq -f %g.t 60)\n%.t: ; @sleep 0.01; touch $@"
    with runtime.session(files={"Makefile": makefile}, limits=Limits(processes=30)) as session:
        assert session.exec("make -j && ls *.t | wc -l").stdout == "60\n"


def test_a_long_chain_of_prerequisites(shell):
    assert (
        shell('for i in {1..3000}; do echo "t$i: t$((i + 1))"; done > Makefile; make -E "t3001: ; @echo end" t1')
        == "end\n"
    )
