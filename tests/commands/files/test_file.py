"""file, against what the real tools print."""

from tables import cases


@cases(
    safe=True,
)  # fmt: skip
def test_file(shell, script, output):
    assert shell(script) == output
