"""Whether a cost grows in line with the work."""

from itertools import pairwise

# Ten times the work may cost this many times as much, which leaves room for a sort's logarithm and for caches.
MOST = 15


def verdict(*series):
    """Each series has one cost, at sizes that go up tenfold."""
    is_in_line = all(larger <= MOST * smaller for costs in series for smaller, larger in pairwise(costs))
    return "in line" if is_in_line else "**not in line**"
