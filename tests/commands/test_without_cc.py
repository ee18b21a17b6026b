import pytest

from shoal import Runtime


@pytest.mark.parametrize(
    "line", ["gcc x.c", "cc --version", "g++ x.cc", "c++", "clang -v", "cpp", "ar t x.a", "nm", "strip x"]
)
def test_a_command_of_the_cc_pack_names_it(line):
    with Runtime(packs=[]) as runtime:
        result = runtime.session().exec(line)
    assert result.exit_code == 127 and "pip install ./runtimes/packs/cc" in result.stderr
