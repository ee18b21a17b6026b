"""Each target_*.py and each parser, on seeded mutations of its seeds. long_run.py takes the same targets to atheris."""

import importlib.util
import random
from pathlib import Path

import pytest

from parser_fuzzing import PARSERS

TARGETS = sorted(path.stem.removeprefix("target_") for path in Path(__file__).parent.glob("target_*.py"))


def load(name):
    spec = importlib.util.spec_from_file_location(f"target_{name}", Path(__file__).with_name(f"target_{name}.py"))
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def mutated(rng, seeds):
    data = bytearray(rng.choice(seeds))
    for _ in range(rng.randint(1, 4)):
        start, other = rng.randint(0, len(data)), rng.choice(seeds)
        borrowed = other[(at := rng.randint(0, len(other))) : at + rng.randint(1, 12)]
        piece = rng.choice([b"", borrowed, borrowed, bytes([rng.randrange(256)]), bytes([rng.randrange(32, 127)])])
        data[start : start + rng.choice([0, 1, len(piece), 5])] = piece
    return bytes(data)


@pytest.mark.parametrize("name", [*TARGETS, *PARSERS])
def test_target(name):
    target, rng = PARSERS.get(name) or load(name), random.Random(name)
    for data in [*target.SEEDS, *(mutated(rng, target.SEEDS) for _ in range(1500))]:
        try:
            target.run(data)
        except Exception as error:
            raise AssertionError(f"on {data!r}") from error
