"""Everyday work, beside bash with the native programs on a tmpfs."""

import itertools
import random
import shlex
import sys
import tempfile
from functools import partial
from pathlib import Path

import peers
import pytest
from workloads import FUNCTION_LOOP, READ_LOOP, log, tree

from shoal import Mount, Policy, Runtime

MIXED_LOOP = """
declare -A seen
names=() total=0
is_even() { (( $1 % 2 == 0 )); }
describe() {
  local path=$1 base
  base=${path##*/}
  if [[ $base == *.txt && -n $path ]]; then kind=text; else kind=other; fi
}
for ((i = 0; i < 8000; i++)); do
  file="dir$((i % 7))/file$i.txt"
  describe "$file"
  if is_even "$i"; then names+=("${file%.txt}"); fi
  [ "$kind" = text ] && total=$((total + ${#file}))
  seen[${file%%/*}]=$i
done
echo ${#names[@]} ${#seen[@]} $total
"""
FIELDS_LOOP = """
declare -A bytes=()
while IFS=' ' read -r day level address method path size rest; do
  [ -z "$day" ] && continue
  if [ "$method" = GET ] && [[ $path == */users/* ]]; then
    bytes[$level]=$(( ${bytes[$level]:-0} + size ))
    printf '%s %s\\n' "$address" "${path##*/}"
  fi
done < log > /dev/null
echo ${bytes[INFO]}
"""
LOOPS = {
    "A loop of strings, tests, functions and arrays": (MIXED_LOOP, 0),
    "A loop that calls a function": (FUNCTION_LOOP.replace("%d", "10000"), 0),
    "`while read` with `case`": (READ_LOOP, 20_000),
    "`while read` with tests and `printf`": (FIELDS_LOOP, 15_000),
}
SETTINGS = {
    "": ({}, 0.8),
    ", with a deny list": ({"policy": Policy(deny_commands=["curl", "eval"])}, 0.8),
    ", with tracing": ({"trace": "redacted"}, 1.5),
}
IDIOMS = {
    "Popping an array": (
        "a=({1..10000}); n=0; while ((${#a[@]})); do n=$((n + ${a[-1]})); unset 'a[-1]'; done; echo $n",
        1,
    ),
    "`shift`": ('set -- {1..5000}; n=0; while [ $# -gt 0 ]; do n=$((n + $1)); shift; done; echo "$n"', 1),
    "Appending lines to a file": (
        ': > out; for ((i = 0; i < 10000; i++)); do echo "line $i" >> out; done; wc -c < out',
        1.5,
    ),
}
ON_LOG = {
    "grep": ("grep -E 'ERROR .* /api/v1/(users|orders)/' log | wc -l", 2),
    "`grep -Fwf` with 3,000 words": ("grep -Fwf words log | wc -l", 3),
    "awk with `split` and sums": (
        """awk '{ split($5, part, "/"); sum[part[4]] += $6 } END { print sum["users"], sum["items"] }' log""",
        2,
    ),
    "sed": ("sed 's/request=[0-9a-f]*/request=x/' log | wc -c", 1),
    r"`cut \| sort \| uniq -c`": ("cut -d' ' -f3 log | sort | uniq -c | wc -l", 1),
    "`sort` on two keys": ("sort -k2,2 -k6,6n log | tail -1", 2),
    "`diff -u`": ("diff -u log edited | wc -l", 3),
}
ON_TREE = {
    "`find`": ("find src -type f -name '*.txt' | wc -l", 2),
    "`grep -rn`": ("grep -rn TODO src | wc -l", 3),
    "`cp -r` and `rm -r`": ("cp -r src copy && ls copy | wc -l && rm -r copy", 2),
    "`tar c`": ("tar c src | wc -c", 3),
    "`ls -lR`": ("ls -lR src | wc -l", 3),
}
FUNCTION = """
report_NUMBER() {
    local name="${1:-item}" count=0 line
    if [[ -f "$name.conf" && $name != *.bak ]]; then
        while IFS='=' read -r key value; do
            case "$key" in
                size|length) count=$((count + ${value:-NUMBER})) ;;
                *) printf '%s: %s\\n' "${key^^}" "${value//_/ }" >&2 ;;
            esac
        done < "$name.conf"
    fi
    line="$(echo "$name" | tr a-z A-Z)"
    echo "${line%%.*} has $count entries"
}
"""
MODULE = "def scale_NUMBER(values):\n    return [value * NUMBER for value in values]\n"
TESTS = """
import pytest
from project.moduleNUMBER import scale_NUMBER

@pytest.mark.parametrize("size", range(5))
def test_scale(size):
    assert scale_NUMBER([1] * size) == [NUMBER] * size
"""


@pytest.fixture
def folder():
    with tempfile.TemporaryDirectory(dir="/dev/shm" if Path("/dev/shm").is_dir() else None) as name:
        yield Path(name)


@pytest.fixture
def against_bash(compare, folder):
    def measure(work, script, files, target, **settings):
        session = Runtime(**settings).session(files=files)
        contenders = {"shoal": lambda: session.exec(script).stdout, "bash": partial(peers.bash(files, folder), script)}
        compare(work, contenders, contenders["bash"](), against="bash", target=target)

    return measure


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize("work", LOOPS)
def test_loop(against_bash, work, setting):
    (script, lines), (settings, target) = LOOPS[work], SETTINGS[setting]
    against_bash(work + setting, script, {"log": log(lines)}, target, **settings)


@pytest.mark.parametrize("work", IDIOMS)
def test_idiom(against_bash, work):
    script, target = IDIOMS[work]
    against_bash(work, script, {}, target)


def test_unseen_script(compare, folder):
    functions = "".join(FUNCTION.replace("NUMBER", str(number)) for number in range(100_000 // len(FUNCTION)))
    scripts = (f"{functions}run={number}; report_7 a.b" for number in itertools.count())
    shells = {"shoal": peers.shoal({}, folder), "bash": peers.bash({}, folder)}
    contenders = {name: lambda run=run: run(next(scripts)) for name, run in shells.items()}
    work = "Starting a 100 kB script that was never seen"
    compare(work, contenders, "A has 0 entries\n", against="bash", target=10)


@pytest.mark.parametrize("work", ON_LOG)
def test_on_log(against_bash, work):
    script, target = ON_LOG[work]
    text, rng = log(123_000), random.Random(1)
    lines = text.splitlines(keepends=True)
    words = [line.rpartition("=")[2] for line in rng.sample(lines, 3000)]
    for place in rng.sample(range(len(lines)), 200):
        lines[place] = f"edited {place}\n"
    files = {"log": text, "words": "".join(words), "edited": "".join(lines)}
    against_bash(f"On 10 MB: {work}", script, files, target)


@pytest.mark.parametrize("work", ON_TREE)
def test_on_tree(against_bash, work):
    script, target = ON_TREE[work]
    against_bash(f"On 5,000 files: {work}", script, tree(5000), target)


def test_pytest(compare, folder):
    files = {"project/__init__.py": "", "pytest.ini": "[pytest]\npythonpath = .\n"}
    for number in map(str, range(10)):
        files[f"project/module{number}.py"] = MODULE.replace("NUMBER", number)
        files[f"tests/test_module{number}.py"] = TESTS.replace("NUMBER", number)
    base = Runtime(python_packages=["pytest"]).session(files=files)
    # The host may have plug-ins that the session lacks. Its first run, which is not timed, leaves its bytecode.
    script = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {} -m pytest -q | tail -1 | cut -d' ' -f1,2"
    contenders = {
        "shoal": lambda: base.fork().exec(script.format("python")).stdout,
        "native": partial(peers.bash(files, folder), script.format(shlex.quote(sys.executable))),
    }
    compare("pytest on a small project, in a fresh fork", contenders, "50 passed\n", against="native", target=1)


def test_first_search_of_a_mount(compare, folder):
    script = "grep -r TODO src | wc -l"
    contenders = {
        "shoal": lambda: Runtime().session(mounts=[Mount(folder, "/workspace", "overlay")]).exec(script).stdout,
        "bash": partial(peers.bash(tree(5000), folder), script),
    }
    compare("The first `grep -r` of a mount of 5,000 files", contenders, "100\n", against="bash", target=8)
