"""cmp, against what the real tools print."""

from tables import cases

CMP_FILES = "printf 'ab\\ncd' > a; printf 'ab\\ncXe' > b; printf 'ab\\n' > c; : > e\n"


@cases(
    safe=True,
)  # fmt: skip
def test_cmp(shell, script, output):
    assert shell(CMP_FILES + script) == output
