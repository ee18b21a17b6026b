#!/bin/bash
# One job in four languages, on one filesystem: shoal examples/mixed.sh
set -euo pipefail

python - <<'PY' > sales.csv
import csv, sys

out = csv.writer(sys.stdout, lineterminator="\n")
out.writerow(["region", "amount"])
for day in range(1, 91):
    out.writerow([("north", "south", "east", "west")[day * day % 7 % 4], day * 37 % 101])
PY

sqlite3 sales.db '.import --csv sales.csv sales'
sqlite3 -json sales.db 'SELECT region, sum(amount) AS total FROM sales GROUP BY 1 ORDER BY 2 DESC' > totals.json

js -e '
for (const { region, total } of require("./totals.json"))
  console.log(region.padEnd(6), "#".repeat(total / 50), total);
'

echo "$(tail -n +2 sales.csv | wc -l) sales, $(jq 'map(.total) | add' totals.json) in all"
