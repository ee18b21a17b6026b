"""patch: apply a diff to files. It never asks questions; it takes the answers that GNU patch takes with no terminal."""

import posixpath
import stat
from typing import Annotated

from shoal.commands.compare.hunks import Target, context_of
from shoal.commands.compare.patch_file import FilePatch, Hunk, Malformed, PatchReader
from shoal.commands.kit import (
    Failure,
    Operands,
    Option,
    Options,
    base_name,
    check_operands,
    command,
    decode,
    encode,
    failing_as,
    lines_of,
    open_source,
    parent_of,
    quote_if_needed,
    say,
)
from shoal.commands.kit.replacing import Replacement
from shoal.kernel import Process, Stream
from shoal.text.diff_hunks import NO_NEWLINE, counted_span


class PatchOptions(Options):
    strip: Annotated[
        int | None, Option("-p", "--strip", help="remove this many folders from the names in the patch")
    ] = None
    fuzz: Annotated[int, Option("-F", "--fuzz", help="how many lines of context may differ")] = 2
    ignore_whitespace: Annotated[bool, Option("-l", "--ignore-whitespace")] = False
    forward_only: Annotated[bool, Option("-N", "--forward")] = False
    reverse: Annotated[bool, Option("-R", "--reverse")] = False
    input: Annotated[str, Option("-i", "--input")] = "-"
    output: Annotated[str | None, Option("-o", "--output")] = None
    reject_file: Annotated[str | None, Option("-r", "--reject-file")] = None
    remove_empty_files: Annotated[bool, Option("-E", "--remove-empty-files")] = False
    backup: Annotated[bool, Option("-b", "--backup")] = False
    backup_if_mismatch: Annotated[
        bool, Option("--backup-if-mismatch"), Option("--no-backup-if-mismatch", const=False)
    ] = True
    prefix: Annotated[str, Option("-B", "--prefix", help="for backups")] = ""
    suffix: Annotated[str, Option("-z", "--suffix", help="for backups")] = ""
    batch: Annotated[bool, Option("-t", "--batch", help="reverse a patch that looks reversed")] = False
    force: Annotated[bool, Option("-f", "--force", help="never suppose that a patch is reversed")] = False
    quiet: Annotated[bool, Option("-s", "--quiet", "--silent"), Option("--verbose", const=False)] = False
    dry_run: Annotated[bool, Option("--dry-run")] = False
    directory: Annotated[str | None, Option("-d", "--directory")] = None
    binary: Annotated[bool, Option("--binary", help="keep the carriage returns of a patch with CRLF line ends")] = False


class _Patcher:
    def __init__(self, process: Process, options: PatchOptions, named: str | None) -> None:
        self.process, self.files, self.options, self.named = process, process.fs, options, named
        self.status = 0
        self.backed_up: set[str] = set()
        self.outputs: dict[str, Stream] = {}
        self.messages = process.stderr if options.output == "-" else process.stdout

    def tell(self, message: str, always: bool = False) -> None:
        if always or not self.options.quiet:
            self.messages.write(encode(message + "\n"))

    def _tally(self, count: int, patch: FilePatch, outcome: str, rejects: str = "") -> None:
        saved = f" -- saving rejects to file {quote_if_needed(rejects)}" if rejects else ""
        self.tell(f"{count} out of {len(patch.hunks)} hunk{'s' * (len(patch.hunks) != 1)} {outcome}{saved}", True)
        self.status = 1

    def _stripped(self, name: str) -> str:
        parts = [part for at, part in enumerate(name.split("/")) if part or not at]
        name = base_name(name) if self.options.strip is None else "/".join(parts[self.options.strip :])
        if name.startswith("/") or ".." in name.split("/"):
            self.tell(f"Ignoring potentially dangerous file name {quote_if_needed(name)}", True)
            return ""
        return name

    def _choose_file(self, patch: FilePatch) -> str:
        names = [name for name in (*patch.names, self._stripped(patch.index)) if name]
        names.sort(key=lambda name: (name.count("/"), len(base_name(name)), len(name)))
        existing = [name for name in names if self.files.probe(name, False)]
        creates = any(patch.absent) or any(not hunk.side(b"+") and hunk.old_start <= 0 for hunk in patch.hunks[:1])
        return next(iter(existing or names * creates), "")

    def _report_missing(self, patch: FilePatch) -> None:
        advice = (
            "you should have used the -p or --strip"
            if self.options.strip is None
            else "you used the wrong -p or --strip"
        )
        rule, leading = "-" * 26, "".join("|" + decode(line) for line in patch.leading)
        self.tell(f"can't find file to patch at input line {patch.first_line}\nPerhaps {advice} option?")
        self.tell(f"The text leading up to this was:\n{rule}\n{leading}{rule}", True)
        unasked = self.options.batch or self.options.force
        self.tell(
            "No file to patch.  Skipping patch."
            if unasked
            else "File to patch: \nSkip this patch? [y] \nSkipping patch.",
            True,
        )
        self._tally(len(patch.hunks), patch, "ignored")

    def _doubt(self, patch: FilePatch, suspicion: str) -> bool:
        """Deal with a patch that seems to have been applied. Returns whether to go on."""
        options, question = self.options, "Ignore" if self.options.reverse else "Assume"
        if options.forward_only:
            self.tell(suspicion + "  Skipping patch.", True)
        elif options.force:
            self.tell(suspicion + "  Applying it anyway.")
        elif options.batch:
            self.tell(f"{suspicion}  {question.removesuffix('e')}ing -R.")
            patch.reverse()
        else:
            self.tell(f"{suspicion}  {question} -R? [n] \nApply anyway? [n] ", True)
            self.tell("Skipping patch.")
        return not options.forward_only and (options.force or options.batch)

    def announce(self, patch: FilePatch) -> None:
        """Name the file that a patch which cannot be read was meant for."""
        patch.names = [name and self._stripped(name) for name in patch.names if self.named is None]
        if name := self.named or self._choose_file(patch):
            self.tell(f"{'checking' if self.options.dry_run else 'patching'} file {quote_if_needed(name)}")

    def patch(self, patch: FilePatch) -> None:
        options = self.options
        if patch.indent:
            self.tell(f"(Patch is indented {patch.indent} space{'s' * (patch.indent > 1)}.)")
        if options.reverse:
            patch.reverse()
        patch.names = (
            [name and self._stripped(name) for name in patch.names]
            if self.named is None
            else list(map(base_name, patch.names))
        )
        if not (source := self.named or self._choose_file(patch)):
            self._report_missing(patch)
            return
        moves = patch.operation in ("rename", "copy") and not self.named
        destination, inode = patch.names[1] or source if moves else source, self.files.probe(source, False)
        problem = "is a git binary diff, which is not supported" if patch.operation == "binary" else ""
        is_link = any(mode and stat.S_ISLNK(mode) for mode in patch.modes)
        if problem or (inode and not (inode.is_symlink if is_link else inode.is_file)):
            problem = problem or f"is not a {'symbolic link' if is_link else 'regular file'}"
            self.tell(f"File {quote_if_needed(source)} {problem} -- refusing to patch", True)
            self._tally(len(patch.hunks), patch, "ignored")
            return
        if (patch.absent[0] and inode and inode.size) or (patch.absent[1] and not inode):
            verb, state = ("create", "already exists") if inode else ("delete", "does not exist")
            when = ", when reversed," * options.reverse
            if not self._doubt(
                patch, f"The next patch{when} would {verb} the file {quote_if_needed(source)},\nwhich {state}!"
            ):
                self._tally(len(patch.hunks), patch, "ignored")
                return
        kind = "symbolic link" if is_link else "file"
        shown = destination if options.output is None else options.output
        how = "read" if not moves else "renamed" if patch.operation == "rename" else "copied"
        origin = f" ({how} from {source})" if shown != source else ""
        self.tell(f"{'checking' if options.dry_run else 'patching'} {kind} {quote_if_needed(shown)}{origin}")
        original = b"" if not inode else encode(inode.target) if is_link else self.files.read_bytes(source)
        self._patch_file(patch, source, destination, original)

    def _place(self, target: Target, patch: FilePatch, index: int) -> tuple[int | None, int] | None:
        """Where a hunk goes, if anywhere, and with what fuzz. None to skip the whole patch."""
        hunk = patch.hunks[index]
        for fuzz in range(min(self.options.fuzz, max(context_of(hunk))) + 1):
            if (at := target.locate(hunk, fuzz)) is not None:
                return None if patch.absent[0] and target.lines else at, fuzz
            if not index and not self.options.force and (at := target.locate(hunk.reversed(), fuzz)) is not None:
                kind = "Unreversed" if self.options.reverse else "Reversed (or previously applied)"
                return (at, fuzz) if self._doubt(patch, f"{kind} patch detected!") else None
        return None, 0

    def _patch_file(self, patch: FilePatch, source: str, destination: str, original: bytes) -> None:
        options, output = self.options, self.options.output or destination
        target = Target(lines_of(self.process, original, 200), options.ignore_whitespace, self.process.tick)
        rejected, growth, inexact, first = [], 0, False, patch.hunks[:1]
        for index in range(len(patch.hunks)):
            if (place := self._place(target, patch, index)) is None:
                self._tally(len(patch.hunks), patch, "ignored", self._reject(patch, patch.hunks, output))
                return
            (at, fuzz), hunk = place, patch.hunks[index]
            if at is None:
                rejected.append(hunk._replace(old_start=hunk.old_start + growth, new_start=hunk.new_start + growth))
                endings = (b"\r\n" in original) != any(text.endswith(b"\r\n") for _, text in hunk.lines) and original
                why = " (different line endings)" if endings else ""
                self.tell(f"Hunk #{index + 1} FAILED at {hunk.old_start + growth + 1}{why}.")
                continue
            target.apply(hunk, at)
            if fuzz or target.offset:
                offset = f" (offset {target.offset} line{'s' * (target.offset != 1)})" if target.offset else ""
                self.tell(
                    f"Hunk #{index + 1} succeeded at {at + growth + 1}{f' with fuzz {fuzz}' * bool(fuzz)}{offset}."
                )
                inexact = True
            growth += len(hunk.side(b"-")) - len(hunk.side(b"+"))
        result = target.result()
        if patch.absent[1] and result and options.output is None:
            self.tell(f"Not deleting file {quote_if_needed(destination)} as content differs from patch")
            self.status = 1
        if not options.dry_run:
            mismatch = inexact or rejected or first != patch.hunks[:1]
            if (options.backup or (mismatch and options.backup_if_mismatch)) and options.output is None:
                self._back_up(destination, original)
            self._store(patch, source, destination, result)
        if rejected:
            self._tally(len(rejected), patch, "FAILED", self._reject(patch, rejected, output))

    def _output(self, name: str) -> Stream:
        if name not in self.outputs:
            self.outputs[name] = self.process.stdout if name == "-" else self.files.open(name, "w")
        return self.outputs[name]

    def _back_up(self, path: str, original: bytes) -> None:
        if path not in self.backed_up:
            self.backed_up.add(path)
            backup = self.options.prefix + path + (self.options.suffix or (".orig" if not self.options.prefix else ""))
            self.files.makedirs(parent_of(backup))
            self.files.write_bytes(backup, original)

    def _store(self, patch: FilePatch, source: str, destination: str, result: bytes) -> None:
        files = self.files
        if self.options.output is not None:
            self._output(self.options.output).write(result)
            return
        if not result and (patch.absent[1] or self.options.remove_empty_files):
            self._remove(source)
            return
        files.makedirs(parent_of(destination))
        old = files.probe(source, False)
        mode = patch.modes[1] or (old.mode if old else None)
        if mode and stat.S_ISLNK(mode):
            if old:
                files.unlink(source)
            files.symlink(decode(result), destination)
            return
        replacement = Replacement(self.process, destination)
        with failing_as("**** write error on {}", destination):
            replacement.stream.write(result)
            replacement.commit(mode=mode)
        if patch.operation == "rename" and source != destination:
            self._remove(source)

    def _remove(self, path: str) -> None:
        if self.files.probe(path, False):
            self.files.unlink(path)
        while (
            (path := posixpath.dirname(path)).strip("./") and self.files.is_dir(path) and not self.files.listdir(path)
        ):
            self.files.rmdir(path)

    def _reject(self, patch: FilePatch, hunks: list[Hunk], path: str) -> str:
        """Save hunks that were not applied, and return the name of the file."""
        name = self.options.reject_file or path + ".rej"
        if self.options.dry_run or name == "-":
            return ""
        sides = zip(("---", "+++"), patch.names, patch.stamps, strict=True)
        pieces = [encode(f"{mark} {each or '/dev/null'}{stamp}\n") for mark, each, stamp in sides]
        for hunk in hunks:
            old = counted_span(hunk.old_start, hunk.old_start + len(hunk.side(b"+")))
            new = counted_span(hunk.new_start, hunk.new_start + len(hunk.side(b"-")))
            pieces.append(b"@@ -%b +%b @@%b\n" % (old, new, hunk.heading))
            pieces += [mark + text + NO_NEWLINE * (text[-1:] != b"\n") for mark, text in hunk.lines]
        self.files.makedirs(parent_of(name))
        self._output(name).write(b"".join(pieces))
        return name


@command(
    "patch",
    "Apply a diff to files.",
    "[OPTION]... [FILE [PATCH]]",
    trouble=2,
    inert="-u,--unified -c,--context -n,--normal",
    effect="changes",
    advice="patch: ",
)
def patch(process: Process, operands: Operands, options: PatchOptions) -> int:
    check_operands(operands, 0, 2)
    if options.directory is not None:
        with failing_as("**** Can't change to directory {} ", options.directory):
            process.fs.chdir(options.directory)
    unopened = "**** Can't open patch file {0} "
    data = open_source(process, operands[1] if operands[1:] else options.input, unopened, unopened).whole()
    if not options.binary and b"\r\n" in data and data.count(b"\r\n") == data.count(b"\n"):
        say(process, "(Stripping trailing CRs from patch; use --binary to disable.)")
        data = data.replace(b"\r\n", b"\n")
    patcher, any_found = _Patcher(process, options, operands[0] if operands else None), False
    try:
        for file_patch in PatchReader(lines_of(process, data, 300), process.tick):
            patcher.patch(file_patch)
            any_found = True
    except Malformed as damage:
        patcher.announce(damage.patch)
        raise
    if data and not any_found:
        raise Failure("**** Only garbage was found in the patch input.")
    return patcher.status
