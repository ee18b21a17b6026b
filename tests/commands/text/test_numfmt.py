"""numfmt, against what the real tools print."""

from shoal import Limits
from tables import cases


@cases(
    ('numfmt --to=si 999 1000 1001 9999 999999 0; numfmt --to=iec 1023 1025 10240; numfmt --to=iec-i 1048576; numfmt --to=si --round=down 1999', '999\n1.0K\n1.1K\n10K\n1.0M\n0\n1023\n1.1K\n10K\n1.0Mi\n1.9K\n'),
    ("numfmt --from=auto 1K 1Ki 1.5M; numfmt --from-unit=1024 --to=iec 2048; numfmt --to-unit=1000 1500; numfmt --padding=7 12; numfmt --format='%-6.1f|' 3.14; numfmt --format=%06f 42", '1000\n1024\n1500000\n2.0M\n2\n     12\n3.2   |\n000042\n'),
    ("printf 'a  2048 x\\n' | numfmt --field 2 --to=iec; echo 1000,2000 | numfmt -d, --field=- --to=si", 'a  2.0K x\n1.0K,2.0K\n'),
    ('numfmt 1K 2>&1; echo $?', 'numfmt: rejecting suffix in input: ‘1K’ (consider using --from)\n2\n'),
    ('numfmt x 2>&1; echo $?', 'numfmt: invalid number: ‘x’\n2\n'),
    safe=True,
)  # fmt: skip
def test_numfmt(shell, script, output):
    assert shell(script) == output


def test_the_fields_of_a_long_line_are_charged(runtime):
    session = runtime.session(files={"f": b"ab " * 1_000_000}, limits=Limits(memory_bytes=16 << 20))
    result = session.exec("numfmt --field=2 < f")
    assert (result.exit_code, result.limit) == (126, "memory_bytes")


@cases(
    ("numfmt --from-unit=K 2; numfmt --from-unit=Ki 2; numfmt --to-unit=1M 3000000; printf '1024\\n7' | numfmt -z --to=iec", '2000\n2048\n3\n1.0K 7'),
    ("printf 'size\\n1024\\n2048' | numfmt --header --to=iec", 'size\n1.0K\n2.0K'),
    safe=True,
)  # fmt: skip
def test_units_and_line_ends(shell, script, output):
    assert shell(script) == output
