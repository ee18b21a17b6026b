"""After a run, prints each piece of work as a ratio of median times."""

import os
import platform
import time

import pytest

ROWS = {}
FACTS = []


@pytest.fixture
def timed(benchmark):
    """Times one contender at one piece of work. The ratio is of "shoal", or else the first, to `against`."""

    def measure(work, contender, function, expected, *, against, target=None, rounds=None):
        row = ROWS.setdefault(work, {"against": against, "target": target, "times": {}})
        began = time.perf_counter()
        if (output := function()) != expected:
            assert contender not in ("shoal", against), f"{contender} gave {output!r:.200}, not {expected!r:.200}"
            row["times"][contender] = None
            pytest.skip(f"{contender} gives another output")
        if contender not in ("shoal", against) and time.perf_counter() - began > 1:
            rounds = 1  # it is only shown for interest
        benchmark.group = work
        last = benchmark.pedantic(function, rounds=rounds) if rounds else benchmark(function)
        assert last == expected
        row["times"][contender] = benchmark.stats.stats.median

    return measure


@pytest.fixture
def fact():
    return lambda what, value, target="": FACTS.append(f"| {what} | {value} | {target} |")


def shown(seconds):
    if seconds is None:
        return "fails"
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def pytest_terminal_summary(terminalreporter):
    say = terminalreporter.write_line
    say(f"\nPython {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores\n")
    say("| Work | shoal | Against | Its time | Ratio | Target | Others |\n|---|---|---|---|---|---|---|")
    for work, row in ROWS.items():
        times, against, target = dict(row["times"]), row["against"], row["target"]
        if against in times and len(times) > 1:
            theirs, ours = times.pop(against), times.pop("shoal", None) or times.pop(next(iter(times)))
            verdict = "" if target is None else f"{target:g}" + (" **missed**" if ours / theirs > target else "")
            others = ", ".join(f"{name} {shown(seconds)}" for name, seconds in times.items())
            say(
                f"| {work} | {shown(ours)} | {against} | {shown(theirs)} | {ours / theirs:.2g} | {verdict} | {others} |"
            )
    say("\n| Measure | Value | Target |\n|---|---|---|\n" + "\n".join(FACTS))
