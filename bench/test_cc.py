"""The cc pack, beside the host's gcc."""

import itertools
import subprocess

import peers
import pytest

from shoal import Policy, Runtime

# Each round's program is new, so that its machine code is not already in the runtime's cache.
C = '#include <stdio.h>\nint main(void) { printf("hello, %s\\n", "world"); volatile int n = N; }\n'
CXX = '#include <iostream>\nint main() { std::cout << "hello, world" << std::endl; volatile int n = N; }\n'
SIEVE = """#include <stdio.h>
static char composite[30000000];
int main(void) {
  int count = 0;
  for (long long n = 2; n < sizeof composite; n++)
    if (!composite[n] && ++count)
      for (long long multiple = n * n; multiple < sizeof composite; multiple += n) composite[multiple] = 1;
  printf("%d\\n", count);
}
"""


@pytest.fixture(scope="module")
def runtime():
    try:
        runtime = Runtime(packs=["cc"], policy=Policy(wasm=True))
    except ValueError as absent:
        pytest.skip(str(absent))
    with runtime:
        yield runtime


@pytest.fixture
def both(runtime, tmp_path):
    session = runtime.session()

    def native(script):
        return subprocess.run(
            ["bash", "-c", script], cwd=tmp_path, env=peers.ENV, capture_output=True, text=True
        ).stdout

    return {"shoal": lambda script: session.exec(script, timeout=120).stdout, "native": native}


@pytest.mark.parametrize(("compiler", "source", "target"), [("gcc", C, 10), ("g++", CXX, None)], ids=["c", "c++"])
def test_hello_world(compare, both, compiler, source, target):
    numbers = itertools.count()

    def script():
        return (
            f"cat > hello.c <<'E'\n{source.replace('N', str(next(numbers)))}E\n{compiler} hello.c -o hello && ./hello"
        )

    contenders = {name: lambda run=run: run(script()) for name, run in both.items()}
    compare(
        f"Compile and run hello world with `{compiler}`", contenders, "hello, world\n", against="native", target=target
    )


def test_a_compiled_program(compare, both):
    for run in both.values():
        run(f"gcc -O2 -x c - <<'E'\n{SIEVE}E")
    contenders = {name: lambda run=run: run("./a.out") for name, run in both.items()}
    compare("Sieve the primes below 30,000,000, built with `-O2`", contenders, "1857859\n", against="native", rounds=5)
