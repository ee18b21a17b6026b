"""du, against what the real tools print."""

from tables import cases

DU_FILES = "mkdir -p d/s; head -c 5000 /dev/zero > d/a; printf x > d/s/b; ln d/a d/h\n"


@cases(
    ('du d; du -sh d; du -a d/s; du -c d/s d/a; du -d0 -b d; du -S d; du --exclude=s d; du -m d/a; du --inodes -s d; df -h . | wc -l', '8\td/s\n20\td\n20K\td\n4\td/s/b\n8\td/s\n8\td/s\n8\td/a\n16\ttotal\n13193\td\n8\td/s\n12\td\n12\td\n1\td/a\n4\td\n2\n'),
    safe=True,
)  # fmt: skip
def test_du(shell, script, output):
    assert shell(DU_FILES + script) == output


@cases(
    ('mkdir d; touch -d 2021-01-01 d/a; touch -d 2020-01-01 d; du --time -ac d', '0\t2021-01-01 00:00\td/a\n4\t2021-01-01 00:00\td\n4\t2021-01-01 00:00\ttotal\n'),
    safe=True,
)  # fmt: skip
def test_du_times(shell, script, output):
    assert shell(script) == output


@cases(
    (
        "touch -d 2020-01-02 f; du --time --time-style=iso f; du --time --time-style=+%Y f",
        "0\t2020-01-02\tf\n0\t2020\tf\n",
    ),
    ("df -t nosuchfs . 2>&1; df --total . | awk 'END{print $1, $NF}'", "df: no file systems processed\ntotal -\n"),
    safe=True,
)
def test_time_styles_and_types(shell, script, output):
    assert shell(script) == output
