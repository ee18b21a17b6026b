"""Try three fixes at once, and keep the one whose tests pass."""

from shoal import Runtime

FILES = {
    "stats.py": "def median(values):\n    return values[len(values) // 2]\n",
    "test_stats.py": (
        "import unittest\n"
        "from stats import median\n\n"
        "class TestMedian(unittest.TestCase):\n"
        "    def test_unsorted(self):\n"
        "        self.assertEqual(median([9, 1, 5]), 5)\n"
    ),
}
FIXES = [
    "sed -i 's|// 2|// 2 - 1|' stats.py",
    "sed -i 's|return values|return sorted(values)|' stats.py",
    "sed -i 's|return .*|return max(values)|' stats.py",
]

with Runtime() as runtime:
    outcome = runtime.session(files=FILES).speculate(FIXES, check="python -m unittest")
    for candidate in outcome.candidates:
        verdict = "cancelled" if candidate.cancelled else "passed" if candidate.passed else "failed"
        print(f"{verdict:<10}{FIXES[candidate.index]}")
    if outcome.winner is not None:
        print(outcome.winner.changes.patch())
