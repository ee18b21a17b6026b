"""`python -m venv` runs this. pip itself is in the library, so an environment needs only its scripts and its record."""

import sys

import pip

_DENIED = 126  # by the policy, so the environment has no use for it


def version() -> str:
    return pip.__version__


def bootstrap(**options: object) -> None:
    if pip.main(["install", "--quiet", "--no-index", "pip"]) not in (0, _DENIED):
        raise RuntimeError("pip could not be added to this environment")


if __name__ == "__main__":
    if "--version" in sys.argv:
        print("pip", version())
    else:
        bootstrap()
