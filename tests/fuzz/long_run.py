"""Fuzz targets under atheris, one after another: python tests/fuzz/long_run.py [NAME]... [LIBFUZZER_FLAG]...

NAME is a target_NAME.py, or one of parser_fuzzing.PARSERS. With none, it is every parser. Each has a million inputs, or
20 minutes of processor time. Each distinct exception is printed as a FAULT, with its input, and the run goes on.
"""

import os
import sys
import tempfile
import time
import traceback
from pathlib import Path

import atheris

MOST_INPUTS, MOST_SECONDS = 1_000_000, 20 * 60
# These parse nothing, and following their branches would only take time.
PLUMBING = [f"shoal.kernel.{name}" for name in "call content descriptors files filesystem inodes paths process".split()]


def fuzz(name, target, longest, corpus, flags):
    """Ends the process, since libFuzzer's loop never returns."""
    seen, inputs = set(), 0

    def run(data):
        nonlocal inputs
        try:
            target.run(data)
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            if (key := (place.filename, place.lineno, str(error).partition("internal error")[2][:40])) not in seen:
                seen.add(key)
                print(f"FAULT {name} {place.filename}:{place.lineno} {error!r:.300} on {data!r}", flush=True)
        inputs += 1
        if inputs % 100 == 0 and (inputs >= MOST_INPUTS or time.process_time() >= MOST_SECONDS):
            print(f"DONE {name}: {inputs} inputs, {time.process_time():.0f} s, {len(seen)} faults", flush=True)
            os._exit(bool(seen))

    for number, seed in enumerate(target.SEEDS):
        Path(corpus, str(number)).write_bytes(seed)
        target.run(seed)
    usual = ["-timeout=60", f"-max_len={longest}", f"-artifact_prefix={tempfile.gettempdir()}/{name}-"]
    atheris.Setup([sys.argv[0], corpus, *usual, *flags], run)
    atheris.Fuzz()


def main(words):
    from parser_fuzzing import PARSERS

    flags, failed = [word for word in words if word.startswith("-")], False
    for name in [word for word in words if word not in flags] or PARSERS:
        target = PARSERS.get(name) or __import__(f"target_{name}")
        longest = max(map(len, target.SEEDS)) + 16 if name in PARSERS else 2048
        with tempfile.TemporaryDirectory() as corpus:
            # Instrumenting the modules is slow, so it is done once, and each target has a fork.
            if not (child := os.fork()):
                fuzz(name, target, longest, corpus, flags)
            failed |= os.waitpid(child, 0)[1] != 0
    return failed


if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).parent.parent))
    # The import hook stays on throughout, since commands are imported at their first use.
    with atheris.instrument_imports(include=["shoal", "shoal_grammar"], exclude=PLUMBING):
        sys.exit(main(sys.argv[1:]))
