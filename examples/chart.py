"""Turn a messy CSV into a chart, through the agent tool: python chart.py [FILE.png]. It needs the science pack."""

import sys
from pathlib import Path

from shoal import Runtime
from shoal.tool import BashTool

# As a German spreadsheet saves it: Windows-1252, semicolons, decimal commas, CRLF, empty rows and a row entered twice.
SALES = """\
Datum;Stadt;Umsatz
05.01.2026;München;1.204,50 €
19.01.2026; köln ;830,00 €
;;
02.02.2026;MÜNCHEN;1.710,25 €
02.02.2026;MÜNCHEN;1.710,25 €
11.02.2026;Köln;n/a
23.02.2026;Köln;1.120,00 €

09.03.2026;münchen;990,75 €
16.03.2026;Köln;1.540,10 €
""".replace("\n", "\r\n").encode("cp1252")

SCRIPT = """python - <<'EOF'
import pandas as pd

rows = pd.read_csv("sales.csv", sep=";", encoding="cp1252", dtype=str).dropna().drop_duplicates()
rows["Stadt"] = rows["Stadt"].str.strip().str.title()
rows["Monat"] = pd.to_datetime(rows["Datum"], dayfirst=True).dt.strftime("%Y-%m")
rows["Umsatz"] = rows["Umsatz"].str.replace(r"[. €]", "", regex=True).str.replace(",", ".").astype(float)
table = rows.pivot_table("Umsatz", "Monat", "Stadt", "sum")
print(table)
table.plot.bar(rot=0, title="Umsatz je Monat", ylabel="€").figure.savefig("sales.png")
EOF"""

with Runtime(packs=["science"]) as runtime:
    with BashTool(runtime.session(files={"sales.csv": SALES}), security="full") as tool:
        result = tool.execute({"command": SCRIPT})
    print(result.content)
    for image in result.images:
        print(f"The model also sees {image.path}")
        if sys.argv[1:]:
            Path(sys.argv[1]).write_bytes(image.data)
