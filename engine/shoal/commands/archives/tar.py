"""tar: make, list and unpack archives."""

import shlex

from shoal.commands.archives.codecs import Damaged
from shoal.commands.archives.tar_format import FATAL, LABEL
from shoal.commands.archives.tar_job import Job
from shoal.commands.archives.tar_names import Names
from shoal.commands.archives.tar_options import TarOptions, modern_syntax
from shoal.commands.archives.tar_reading import Extractor, compare
from shoal.commands.archives.tar_writing import Writer
from shoal.commands.kit import Failure, Operands, UsageError, command, warn
from shoal.kernel import Process

_OPERATIONS = "'-Acdtrux', '--delete' or '--test-label'"


def _list(job: Job) -> None:
    for info, _, _ in job.selected(job.reader()):
        job.relative(info.name)
        job.show_stored(info, job.options.verbose + 1)


def _test_label(job: Job) -> None:
    info, wanted = next((info for info, _ in job.reader()), None), [name for name, _ in job.names.names]
    if info and info.type == LABEL:
        job.show(info, job.options.verbose + (not wanted), info.name)
    job.status = int(bool(wanted) and not (info and info.type == LABEL and info.name in wanted))


def _write(job: Job, operation: str) -> None:
    writer = Writer(job)
    if operation == "create":
        writer.create()
    else:
        writer.amend(operation)
    if job.options.verify:
        compare(job, verifying=True)
    if not (job.options.verify and job.status):
        writer.finish()


def _with_defaults(process: Process, defaults: str) -> tuple[Operands, TarOptions]:
    try:
        words = shlex.split(defaults[: 1 << 14])
    except ValueError as error:
        raise Failure(f"cannot split TAR_OPTIONS: {error}") from None
    options = TarOptions()
    options.__dict__, operands = tar.parser.parse([*words, *modern_syntax(list(process.argv[1:]))], process.tick)
    return operands, options


@command(
    "tar",
    "Make, list and unpack tar archives.",
    "-c|-x|-t [OPTION]... [FILE]...",
    trouble=2,
    misused=64,
    inert="--warning= --no-xattrs --xattrs-include= --xattrs-exclude= --no-acls --no-selinux "
    "--force-local --delay-directory-restore --no-delay-directory-restore --atime-preserve "
    "-B,--read-full-records -n,--seek --no-seek -s,--same-order,--preserve-order",
    rewrite=modern_syntax,
    effect="depends",
)
def tar(process: Process, operands: Operands, options: TarOptions) -> int:
    if defaults := process.env.get("TAR_OPTIONS"):
        operands, options = _with_defaults(process, defaults)
    if not options.operations:
        raise UsageError(f"You must specify one of the {_OPERATIONS} options", 2)
    if len(set(options.operations)) > 1:
        raise UsageError(f"You may not specify more than one {_OPERATIONS} option", 2)
    if options.occurrence and not operands:
        raise UsageError("--occurrence is meaningless without a file list", 2)
    job = Job(process, options, Names(process, operands, options.steps, tar.parser.parse))
    try:
        match operation := options.operations[0]:
            case "list":
                _list(job)
            case "extract":
                Extractor(job).run()
            case "compare":
                compare(job)
            case "test the label":
                _test_label(job)
            case _:
                _write(job, operation)
    except Damaged as damage:
        raise Failure(f"{damage}{FATAL}") from None
    if job.status == 2:
        warn(process, "Exiting with failure status due to previous errors")
    return job.status
