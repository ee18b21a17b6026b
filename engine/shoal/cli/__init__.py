"""The `shoal` command."""

from __future__ import annotations

import gc
import sys

from shoal.errors import ShoalError


def program() -> None:
    """The console script, which owns its process."""
    # Starting makes many objects and no garbage, and a last collection at exit would only take time.
    gc.set_threshold(50_000)
    status = main()
    gc.freeze()
    sys.exit(status)


def main(argv: list[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    try:
        return _dispatch(words)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return 141
    except (ShoalError, ValueError, OSError) as problem:
        named = isinstance(problem, OSError) and problem.filename is not None
        message = f"{problem.filename}: {problem.strerror}" if isinstance(problem, OSError) and named else problem
        print(f"shoal: {message}", file=sys.stderr)
        return 2


def _dispatch(words: list[str]) -> int:
    from shoal.cli.settings import Settings

    if len(words) == 2 and words[0] == "-c":
        # The commonest call of all skips argparse, which takes longer to load than the script takes to run.
        settings = Settings()
        settings.script = words[1]
    else:
        from shoal.cli.options import parse

        settings = parse(words)
    from importlib import import_module

    try:
        status: int = import_module(f"shoal.cli.{'terminal' if settings.at_prompt else settings.door}").run(settings)
    finally:
        settings.release()
    return status
