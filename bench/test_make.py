"""make, beside the host's."""

import subprocess

import peers
import pytest

PATTERN = "OBJECTS := $(patsubst src/%.c,out/%.o,$(wildcard src/*.c))\nall: $(OBJECTS)\nout/%.o: src/%.c common.h\n\t@touch $@\n"
EXPLICIT = "all:" + "".join(f" out/{n}.o" for n in range(1000)) + "\n"
EXPLICIT += "".join(f"out/{n}.o: src/{n}.c common.h\n\t@touch $@\n" for n in range(1000))


@pytest.mark.parametrize(
    ("rules", "makefile"), [("one pattern rule", PATTERN), ("a rule for each", EXPLICIT)], ids=["pattern", "explicit"]
)
def test_nothing_to_do(compare, tmp_path, rules, makefile):
    setup = "mkdir src out; touch common.h src/{0..999}.c; touch out/{0..999}.o"
    (tmp_path / "Makefile").write_text(makefile)
    subprocess.run(["bash", "-c", setup], cwd=tmp_path, check=True)
    session = peers.RUNTIME.session(files={"Makefile": makefile})
    assert session.exec(setup).ok
    contenders = {
        "shoal": lambda: session.exec("make").stdout,
        "native": lambda: subprocess.run(["make"], cwd=tmp_path, env=peers.ENV, capture_output=True, text=True).stdout,
    }
    work = f"`make` with nothing to do for 1,000 targets, by {rules}"
    compare(work, contenders, "make: Nothing to be done for 'all'.\n", against="native", target=10)
