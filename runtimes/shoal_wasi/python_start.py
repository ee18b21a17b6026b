"""Decides whether a run of Python can start from the warm image, which was configured with no options."""

from collections.abc import Mapping, Sequence

from shoal_wasi.system import System

_WARM_FLAGS = frozenset("BPquVh")
_WARM_VARIABLES = frozenset({"PYTHONDONTWRITEBYTECODE", "PYTHONPATH", "PYTHONSAFEPATH", "PYTHONUNBUFFERED"})
IMAGE_LOCALE = "C.UTF-8"
# With this much memory left, the image would leave a script little or none, but a cold start fits.
_ONLY_FITS_COLD = range(10 << 20, 28 << 20)


def can_start_warm(system: System) -> bool:
    env = system.env
    locale = env.get("LC_ALL") or env.get("LC_CTYPE") or env.get("LANG") or IMAGE_LOCALE
    suits = locale == IMAGE_LOCALE and _options_suit(system.argv) and _variables_suit(env)
    return suits and system.is_intact() and system.memory_left() not in _ONLY_FITS_COLD


def _options_suit(argv: Sequence[str]) -> bool:
    for argument in argv[1:]:
        if argument in ("-", "--", "--version") or not argument.startswith("-"):
            break
        for flag in argument[1:]:
            if flag in "cm":
                return True
            if flag not in _WARM_FLAGS:
                return False
    return True


def _variables_suit(env: Mapping[str, str]) -> bool:
    return all(
        name in _WARM_VARIABLES or not value or (name, value) == ("PYTHONHASHSEED", "0")
        for name, value in env.items()
        if name.startswith("PYTHON")
    )
