"""Fuzz targets under atheris, one after another. Each has a million inputs, or 20 minutes of processor time.

Each distinct exception is printed as a FAULT, with its input, and the run goes on.
"""

import argparse
import os
import random
import sys
import tempfile
import time
import traceback
from contextlib import nullcontext
from pathlib import Path

import atheris

MOST_INPUTS, MOST_SECONDS = 1_000_000, 20 * 60
# These parse nothing, and following their branches would only take time.
PLUMBING = [f"shoal.kernel.{name}" for name in "call content descriptors files filesystem inodes paths process".split()]


def in_fork(work, *arguments):
    """Whether it failed. libFuzzer's loop never returns, and a module cannot lose its instrumentation."""
    if not (child := os.fork()):
        sys.exit(work(*arguments))
    return os.waitpid(child, 0)[1] != 0


def from_corpus(corpus):
    """Without coverage, libFuzzer would keep none of the corpus."""
    kept = [path.read_bytes() for path in corpus.iterdir()]
    last = kept[0]

    def mutate(unused, longest, seed):
        nonlocal last
        last = atheris.Mutate(last if seed % 2 else random.choice(kept), longest)
        return last

    return mutate


def fuzz(name, target, longest, corpus, guided, seconds):
    tally = corpus.with_suffix(".inputs")
    seen, inputs = set(), int(tally.read_text()) if tally.exists() else 0
    if inputs >= MOST_INPUTS:
        return

    @atheris.instrument_func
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
        if not inputs % 100 and (inputs >= MOST_INPUTS or time.process_time() >= seconds):
            how = "guided" if guided else "unguided"
            print(f"{name}: {how} to {inputs} inputs, {time.process_time():.0f} s, {len(seen)} faults", flush=True)
            tally.write_text(str(inputs))
            os._exit(bool(seen))

    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(target.SEEDS):
        (corpus / str(number)).write_bytes(seed)
        target.run(seed)
    flags = [sys.argv[0], str(corpus), "-timeout=60", f"-max_len={longest}", f"-artifact_prefix={corpus}-"]
    atheris.Setup(flags, run, **({} if guided else {"custom_mutator": from_corpus(corpus)}))
    atheris.Fuzz()


def fuzz_each(names, folder, guided, seconds):
    # The import hook stays on throughout, since commands are imported at their first use.
    with atheris.instrument_imports(include=["shoal", "shoal_grammar"], exclude=PLUMBING) if guided else nullcontext():
        from parser_fuzzing import PARSERS

        failed = False
        for name in names or PARSERS:
            target = PARSERS.get(name) or __import__(f"target_{name}")
            longest = max(map(len, target.SEEDS)) + 16 if name in PARSERS else 2048
            failed |= in_fork(fuzz, name, target, longest, folder / name, guided, seconds)
        return failed


if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).parent.parent))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", help="of a target_NAME.py, or in parser_fuzzing.PARSERS (default: every parser)"
    )
    parser.add_argument("--folder", type=Path, help="for each corpus and count, so that a run can be taken up again")
    parser.add_argument(
        "--guided",
        type=float,
        default=MOST_SECONDS,
        help="seconds of following coverage; the other inputs are mutations of what that found, run several times faster",
    )
    parser.add_argument("--seconds", type=float, default=MOST_SECONDS, help="of processor time for each target")
    given = parser.parse_args()
    folder = given.folder or Path(tempfile.mkdtemp(prefix="shoal-fuzz-"))
    phases = [(True, min(given.guided, given.seconds)), (False, given.seconds - given.guided)]
    sys.exit(sum(in_fork(fuzz_each, given.names, folder, guided, seconds) for guided, seconds in phases if seconds > 0))
