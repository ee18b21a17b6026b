"""Fuzz one target under atheris: python tests/fuzz/long_run.py awk -max_total_time=600

Each distinct exception is printed as a FAULT, with its input, and the run goes on.
"""

import sys
import tempfile
import traceback
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parent.parent))
name, *options = sys.argv[1:]
seen = set()


def run(data):
    try:
        target.run(data)
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        if (key := (place.filename, place.lineno, str(error).partition("internal error")[2][:40])) not in seen:
            seen.add(key)
            print(f"FAULT {place.filename}:{place.lineno} {error!r:.300} on {data!r}", flush=True)


# The import hook stays on throughout, since commands are imported at their first use.
with atheris.instrument_imports(include=["shoal", "shoal_grammar"]), tempfile.TemporaryDirectory() as corpus:
    target = __import__(f"target_{name}")
    for number, seed in enumerate(target.SEEDS):
        Path(corpus, str(number)).write_bytes(seed)
        target.run(seed)
    flags = ["-timeout=60", "-max_len=2048", f"-artifact_prefix={tempfile.gettempdir()}/{name}-"]
    atheris.Setup([sys.argv[0], corpus, *flags, *options], run)
    atheris.Fuzz()
