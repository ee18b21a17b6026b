"""The science pack beside native pandas, which must be installed on the host too."""

import random
import shlex
import sys
from functools import partial

import peers
import pytest

from shoal import Mount, Runtime
from shoal.commands.guests.packs import find_packs, how_to_get

pytest.importorskip("pandas")
pytestmark = pytest.mark.skipif("science" not in find_packs(None), reason=how_to_get("science"))
SMALL = "import pandas as pd; print(pd.DataFrame({'k': [1, 2, 1], 'v': [3, 4, 5]}).groupby('k').v.sum().to_dict())"
LARGE = (
    "import pandas as pd; print(pd.read_csv('big.csv').groupby('city').amount.agg(['sum', 'size']).round(1).to_csv())"
)


def test_importing_pandas(compare):
    contenders = {
        "shoal": partial(peers.shoal({}, None), shlex.join(["python", "-c", SMALL])),
        "native": partial(peers.program, sys.executable, "-c", SMALL),
    }
    compare("Importing pandas, and a groupby", contenders, contenders["native"](), against="native", target=0.5)


def test_a_script_that_uses_no_pack(compare):
    def printing(packs):
        session = Runtime(packs=packs).session()
        return lambda: session.exec("python -c 'print(1)'").stdout

    contenders = {"shoal": printing(["science"]), "no pack": printing([])}
    compare("`python -c 'print(1)'` with the pack", contenders, "1\n", against="no pack", target=1.1, batch=30)


def test_a_large_table(compare, tmp_path):
    rng = random.Random(1)
    with (tmp_path / "big.csv").open("w") as table:
        table.write("id,day,city,count,amount\n")
        for row in range(2_750_000):
            table.write(
                f"{row},2026-03-{rng.randint(10, 28)},city{rng.randrange(500)},{row % 97},{rng.random() * 999:.2f}\n"
            )
    session = peers.RUNTIME.session(mounts=[Mount(tmp_path, "/workspace", "ro")])
    contenders = {
        "shoal": lambda: session.exec(shlex.join(["python", "-c", LARGE])).stdout,
        "native": partial(peers.program, sys.executable, "-c", LARGE, cwd=tmp_path),
    }
    work = f"`read_csv` and a groupby on {(tmp_path / 'big.csv').stat().st_size / 1e6:.0f} MB"
    compare(work, contenders, contenders["native"](), against="native", target=3, rounds=5)
