"""Scripts and their inputs, each as a function of a scale."""

import random
from functools import cache


@cache
def log(lines):
    rng = random.Random(0)
    return "".join(
        f"2026-01-{rng.randint(1, 28):02} {rng.choice(['INFO'] * 7 + ['WARN', 'WARN', 'ERROR'])} "
        f"10.0.{rng.randint(0, 3)}.{rng.randint(1, 60)} {rng.choice(['GET', 'POST'])} "
        f"/api/v1/{rng.choice(['users', 'orders', 'items'])}/{rng.randint(1, 99999)} {rng.randint(1, 5000)} "
        f"request={rng.getrandbits(64):016x}\n"
        for _ in range(lines)
    )


@cache
def tree(count):
    body = "".join(f"def function_{line}(value):\n    return value + {line}\n" for line in range(10))
    return {
        f"src/package{n // 100}/part{n // 10 % 10}/file{n}.{'py' if n % 5 else 'txt'}": body
        + "# TODO later\n" * (n % 50 == 1)
        for n in range(count)
    }


def _on_log(script):
    """Just under 10 MB, which is the most that bashkit lets a file hold."""
    return lambda scale: (script, {"log": log(int(123_000 * scale))})


def _on_tree(script):
    return lambda scale: (script, tree(int(5000 * scale)))


FUNCTION_LOOP = """
declare -A count=()
note() { local name=${1##*/}; name=${name%%.*}; count[${name:0:5}]=$(( ${count[${name:0:5}]:-0} + ${#name} )); }
for ((i = 0; i < %d; i++)); do note "dir/sub/file$i.txt"; done
echo ${#count[@]} ${count[file1]}
"""
READ_LOOP = """
errors=0 others=0
while read -r day level rest; do
  case $level in ERROR|WARN) ((errors++));; *) ((others++));; esac
done < log
echo $errors $others
"""

# The work, its script and files at a scale, the peer that it is held against, and the most that the ratio may be.
LARGE = {
    "100,000 turns of an arithmetic loop": (
        lambda scale: (f"s=0; for ((i = 0; i < {int(100_000 * scale)}; i++)); do s=$((s + i * 2)); done; echo $s", {}),
        "bash",
        0.5,
    ),
    "20,000 turns with a function, string operators and an associative array": (
        lambda scale: (FUNCTION_LOOP.replace("%d", str(int(20_000 * scale))), {}),
        "bash",
        0.8,
    ),
    "`while read` over 50,000 lines, with `case`": (
        lambda scale: (READ_LOOP, {"log": log(int(50_000 * scale))}),
        "bash",
        0.8,
    ),
    "grep on a 10 MB log": (_on_log("grep -E 'ERROR .* /api/v1/(users|orders)/' log | wc -l"), "bashkit", 1),
    "sed on a 10 MB log": (_on_log("sed 's/request=[0-9a-f]*/request=x/' log | wc -c"), "bashkit", 1),
    "awk on a 10 MB log": (_on_log("awk '{ total[$2] += $6 } END { print total[\"ERROR\"], NR }' log"), "bashkit", 1),
    r"`cut \| sort \| uniq -c` on a 10 MB log": (_on_log("cut -d' ' -f3 log | sort | uniq -c | wc -l"), "bashkit", 1),
    "`sort -k` on a 10 MB log": (_on_log("sort -k6,6n log | tail -1"), "bashkit", 1),
    "`grep -rn` over 5,000 files": (_on_tree("grep -rn TODO src | wc -l"), "bashkit", 1),
    "`find -name` over 5,000 files": (_on_tree("find src -name '*.txt' | wc -l"), "bashkit", 1),
}
