"""Amends the Python code that hands a 64-bit `intp` to C which still takes 32 bits."""

from pathlib import Path

from science_recipe.workshop import edit


def amend(site: Path) -> None:
    clipped = (
        "(n.clip(1 - 2**31, 2**31 - 1) if n.dtype == np.int64 else n for n in map(np.asarray, (start, stop, step)))"
    )
    edit(site / "numpy/_core/strings.py", "return _slice(a, start, stop, step)", f"return _slice(a, *{clipped})")
    filling = "indexer = np.empty(values.shape, dtype=np.{})"
    edit(site / "pandas/core/groupby/groupby.py", filling.format("intp"), filling.format("long"))
    by_column = "indexer = np.empty(values.shape[1], dtype=np.{})"
    edit(site / "pandas/core/groupby/groupby.py", by_column.format("intp"), by_column.format("long"))
