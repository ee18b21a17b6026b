"""After a run, prints each piece of work as the median of its rounds' ratios."""

import operator
import os
import platform
import statistics
import time

import pytest

ROWS = []
FACTS = []


def seconds_for(function, batch):
    began = time.perf_counter()
    for _ in range(batch):
        function()
    return (time.perf_counter() - began) / batch


def shown(seconds):
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def for_interest(function, expected):
    """A contender that no target is about. It gets a few rounds, or one if it is slow."""
    began = time.perf_counter()
    if function() != expected:
        return "fails"
    first = time.perf_counter() - began
    return shown(
        first if first > 1 else statistics.median(seconds_for(function, 1) for _ in range(5 if first > 0.05 else 50))
    )


@pytest.fixture
def compare(benchmark):
    """Times the contender "shoal" and the one that it is held against in alternate rounds, so that noise hits both."""

    def measure(work, contenders, expected, *, against, target=None, rounds=15, batch=1):
        others = dict(contenders)
        ours, theirs, their_times = others.pop("shoal"), others.pop(against), []

        def our_round():
            for _ in range(batch):
                output = ours()
            return output

        assert (ours(), theirs()) == (expected, expected)
        last = benchmark.pedantic(
            our_round, setup=lambda: their_times.append(seconds_for(theirs, batch)), rounds=rounds
        )
        assert (last, theirs()) == (expected, expected)
        our_time, their_time = benchmark.stats.stats.median / batch, statistics.median(their_times)
        # A shared machine changes speed from second to second, and the two medians may be of different speeds.
        ratio = statistics.median(map(operator.truediv, benchmark.stats.stats.data, their_times)) / batch
        verdict = "" if target is None else f"{target:g}" + " **missed**" * (ratio > target)
        rest = ", ".join(f"{name} {for_interest(function, expected)}" for name, function in others.items())
        ROWS.append(
            f"| {work} | {shown(our_time)} | {against} | {shown(their_time)} | {ratio:.2g} | {verdict} | {rest} |"
        )

    return measure


@pytest.fixture
def fact():
    return lambda what, value, target="": FACTS.append(f"| {what} | {value} | {target} |")


def pytest_terminal_summary(terminalreporter):
    machine = f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    times = ["| Work | shoal | Against | Its time | Ratio | At most | Others |", "|---|---|---|---|---|---|---|", *ROWS]
    terminalreporter.write_line(
        "\n".join([machine, "", *times, "", "| Measure | Value | Target |", "|---|---|---|", *FACTS])
    )
