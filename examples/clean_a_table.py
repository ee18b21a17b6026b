"""Load a table once, try three ways to clean it in forks of the live Python, and keep the best."""

from shoal import Runtime

PRICES = ["12.50", "1,204.00", "$8.25", " 7 ", "n/a", "(3.00)"]
TABLE = "item;price\n" + "".join(f"item {row};{PRICES[row % 6]}\n" for row in range(60_000))
LOAD = """
import csv, re
rows = list(csv.DictReader(open("prices.csv"), delimiter=";"))

def clean(parse):
    for row in rows:
        try:
            row["price"] = parse(row["price"])
        except ValueError:
            row["price"] = None
"""
WAYS = [
    "clean(float)",
    "clean(lambda text: float(re.sub('[$,]', '', text)))",
    "clean(lambda text: float(re.sub('[$,)]', '', text).replace('(', '-')))",
]

with Runtime() as runtime:
    session = runtime.session(files={"prices.csv": TABLE})
    session.python(LOAD)
    outcome = session.speculate(
        [lambda fork, way=way: fork.python(way) for way in WAYS],
        score=lambda _, fork: int(fork.python("sum(row['price'] is not None for row in rows)").value),
    )
    for candidate in outcome.candidates:
        print(f"{candidate.score} prices read by {WAYS[candidate.index]}")
    print("kept:", session.python("[row['price'] for row in rows[:6]]").value)
