"""Mount a real project, break it, and let its own tests pick the fix. The host's copy is never changed.

It downloads toolz's source distribution with pip, and needs pytest installed on the host.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from shoal import Mount, Runtime

TESTS = "python -m pytest -qx toolz/tests/test_itertoolz.py"
BREAK = "sed -i 's/islice(seq, n, None)/islice(seq, n + 1, None)/' toolz/itertoolz.py"
FIXES = [
    f"sed -i 's/islice(seq, n + 1, None)/{guess}/' toolz/itertoolz.py"
    for guess in ("islice(seq, n + 1)", "islice(seq, n - 1, None)", "islice(seq, 0, None, n)", "islice(seq, n, None)")
]

with tempfile.TemporaryDirectory() as folder, Runtime(python_packages=["pytest"]) as runtime:
    download = ["download", "--quiet", "--no-deps", "--no-binary", "toolz", "--dest", folder, "toolz==1.0.0"]
    subprocess.run([sys.executable, "-m", "pip", *download], check=True)
    shutil.unpack_archive(next(Path(folder).glob("*.tar.gz")), folder, filter="data")

    session = runtime.session(mounts=[Mount(Path(folder, "toolz-1.0.0"))])
    print("as it came:", session.exec(TESTS).stdout.splitlines()[-1])
    print("broken:    ", session.exec(f"{BREAK}; {TESTS}").stdout.splitlines()[-1])

    winner = session.speculate(FIXES, check=TESTS).winner
    if winner is None or winner.check is None:
        sys.exit("no fix passed")
    print(f"fix {winner.index}:     ", winner.check.stdout.splitlines()[-1])
    print(winner.changes.patch())
