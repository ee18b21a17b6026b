"""What cp, mv, ln and install share: which destination each source has, and backups of what is in the way."""

from collections.abc import Callable
from typing import Annotated

from shoal.commands.kit import (
    Failure,
    Option,
    Options,
    UsageError,
    base_name,
    choose,
    inside,
    parent_of,
    quote,
    reason,
    warn,
)
from shoal.kernel import Process

_CONTROLS = ("none", "off", "simple", "never", "existing", "nil", "numbered", "t")


class TargetOptions(Options):
    target_directory: Annotated[str | None, Option("-t", "--target-directory")] = None
    no_target_directory: Annotated[bool, Option("-T", "--no-target-directory")] = False
    backup: Annotated[
        str | None, Option("-b", const="", help="keep what is replaced"), Option("--backup", implied="")
    ] = None
    suffix: Annotated[str | None, Option("-S", "--suffix", help="for backups")] = None
    verbose: Annotated[bool, Option("-v", "--verbose")] = False


def pair_up(
    process: Process, operands: list[str], options: TargetOptions, *, follow: bool = True, parents: bool = False
) -> list[tuple[str, str]]:
    folder = options.target_directory
    if not operands:
        raise UsageError("missing file operand")
    if options.backup:
        choose(options.backup, _CONTROLS, "backup type")
    if folder is None:
        if len(operands) == 1:
            raise UsageError(f"missing destination file operand after {quote(operands[0])}")
        if options.no_target_directory and len(operands) > 2:
            raise UsageError(f"extra operand {quote(operands[2])}")
        last = process.fs.probe(operands[-1], follow)
        if options.no_target_directory or (len(operands) == 2 and not (last and last.is_dir)):
            if parents:
                raise UsageError("with --parents, the destination must be a directory")
            return [(operands[0], operands[1])]
        folder, operands = operands[-1], operands[:-1]
    try:
        process.fs.stat(folder + "/." if folder else "")
    except OSError as error:
        raise Failure(
            f"target {'directory ' * bool(options.target_directory)}{quote(folder)}: {reason(error)}"
        ) from None
    return [
        (source, inside(folder, source.lstrip("/") if parents else base_name(source).strip("/"))) for source in operands
    ]


def for_each(process: Process, pairs: list[tuple[str, str]], action: Callable[[str, str], object]) -> int:
    """Carry on after a failure, but report it."""
    status = 0
    for source, destination in pairs:
        try:
            action(source, destination)
        except Failure as failure:
            status = warn(process, str(failure))
    return status


def back_up(process: Process, path: str, options: TargetOptions) -> str:
    """Move a file aside, if that was asked for. Returns the note that --verbose adds."""
    if options.backup is None and options.suffix is None:
        return ""
    control = choose(options.backup or process.env.get("VERSION_CONTROL") or "existing", _CONTROLS, "backup type")
    if control in ("none", "off"):
        return ""
    prefix = base_name(path) + ".~"
    marks = (name[len(prefix) : -1] for name in process.fs.listdir(parent_of(path)) if name.startswith(prefix))
    highest = max((int(mark) for mark in marks if mark.isascii() and mark.isdigit()), default=0)
    if control in ("numbered", "t") or (highest and control in ("existing", "nil")):
        backup = f"{path}.~{highest + 1}~"
    else:
        backup = path + (options.suffix or process.env.get("SIMPLE_BACKUP_SUFFIX") or "~")
    process.fs.rename(path, backup)
    return f" (backup: {quote(backup)})"
