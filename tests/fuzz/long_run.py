"""Fuzz one target under atheris: python tests/fuzz/long_run.py awk -max_total_time=600"""

import sys
import tempfile
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parent.parent))
name, *options = sys.argv[1:]
# The hooks stay on while it runs, since commands are imported at their first use.
with (
    atheris.instrument_imports(include=["shoal", "shoal_grammar"], exclude=["shoal.kernel"]),
    tempfile.TemporaryDirectory() as corpus,
):
    target = __import__(f"target_{name}")
    for number, seed in enumerate(target.SEEDS):
        Path(corpus, str(number)).write_bytes(seed)
        target.run(seed)
    atheris.Setup(
        [
            sys.argv[0],
            corpus,
            "-timeout=30",
            "-max_len=2048",
            f"-artifact_prefix={tempfile.gettempdir()}/{name}-",
            *options,
        ],
        target.run,
    )
    atheris.Fuzz()
