"""Compiles and applies redirections."""

from __future__ import annotations

import errno
import os
from collections.abc import Callable, Iterable, Sequence

from shoal.kernel import Files, OpenFile, Preloaded
from shoal.kernel.files import MAX_OPEN_FILES
from shoal.shell.control import AssignmentAbort, RedirectError
from shoal.shell.expansion.pieces import Text
from shoal.shell.expansion.words import compile_text, compile_word
from shoal.shell.interpreter import Action, Shell
from shoal.shell.variables import assigning, reading
from shoal.shell.variables.subscripts import split_reference
from shoal.text.codec import encode
from shoal_grammar.nodes import Parameter, Redirect, Word

# Each descriptor that was changed, with what it referred to before.
Undo = list[tuple[int, OpenFile | None]]
Step = Callable[["Shell", Undo], None]

_WRITE = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
_APPEND = os.O_WRONLY | os.O_CREAT | os.O_APPEND
_FLAGS = {"<": os.O_RDONLY, "<>": os.O_RDWR | os.O_CREAT, ">": _WRITE, ">|": _WRITE, "&>": _WRITE, ">&": _WRITE}
_FLAGS |= {">>": _APPEND, "&>>": _APPEND}


def apply(shell: Shell, steps: Sequence[Step], undo: Undo) -> bool:
    """False, with the reason printed, if one fails. The caller must `restore` or `keep` either way."""
    try:
        for step in steps:
            shell.process.tick()
            step(shell, undo)
    except RedirectError as error:
        shell.complain(error.message)
        return False
    except AssignmentAbort:
        return False
    return True


def restore(shell: Shell, undo: Undo) -> None:
    process = shell.process
    while undo:
        fd, file = undo.pop()
        if (replaced := process.exchange(fd, file)) is not None:
            replaced.drop()


def keep(undo: Undo) -> None:
    """Make the changes last, as `exec` does."""
    while undo:
        if (file := undo.pop()[1]) is not None:
            file.drop()


def _replace(shell: Shell, fd: int, file: OpenFile | None, undo: Undo) -> None:
    if file is not None:
        file.hold()
        if fd >= MAX_OPEN_FILES:
            file.drop()
            raise RedirectError(f"{fd}: {os.strerror(errno.EBADF)}")
    undo.append((fd, shell.process.exchange(fd, file)))


def compile_target(word: Word) -> Text:
    constant, single, several = compile_word(word)
    if several is None:
        return single or (lambda shell: constant or "")
    unsplit = compile_text(word)

    def target(shell: Shell) -> str:
        fields = [unsplit(shell)] if "posix" in shell.options else several(shell)
        if len(fields) != 1:
            raise RedirectError(f"{word.text}: ambiguous redirect")
        return fields[0]

    return target


def compile_redirect(redirect: Redirect) -> Step:
    operator = redirect.operator
    place = _compile_placing(redirect)
    if operator.startswith("<<"):
        is_string = redirect.here_document is None
        word = redirect.here_document or redirect.target
        if not is_string and "*" in word.text:  # In a document, bash joins `$*` with spaces whatever IFS holds.
            parts = (
                each._replace(name="@") if type(each) is Parameter and each.name == "*" else each for each in word.parts
            )
            word = word._replace(parts=tuple(parts))
        text = compile_text(word, tildes=is_string, assignment=is_string)
        return lambda shell, undo: place(shell, _document(shell, text(shell), is_string), undo)
    target = compile_target(redirect.target)
    if operator in ("<&", ">&"):
        return lambda shell, undo: _duplicate(shell, redirect, target(shell), place, undo)
    if operator[0] == "&":
        return lambda shell, undo: _send_both(shell, _open(shell, target(shell), operator), undo)
    if isinstance(fd := _own_descriptor(redirect), int):
        return lambda shell, undo: _replace(shell, fd, _open(shell, target(shell), operator), undo)
    return lambda shell, undo: place(shell, _open(shell, target(shell), operator), undo)


def appending_to(path: str) -> Step:
    return lambda shell, undo: _replace(shell, 1, _open(shell, path, ">>"), undo)


def _own_descriptor(redirect: Redirect) -> int | str:
    return (0 if redirect.operator[0] == "<" else 1) if redirect.descriptor is None else redirect.descriptor


def _compile_placing(redirect: Redirect) -> Callable[[Shell, OpenFile, Undo], None]:
    fd = _own_descriptor(redirect)
    if isinstance(fd, int):
        return lambda shell, file, undo: _replace(shell, fd, file, undo)

    def allocate(shell: Shell, file: OpenFile, undo: Undo) -> None:
        file.hold()
        try:
            free = shell.process.free_fd(10)
            assigning.assign_reference(shell, fd, str(free))
            _replace(shell, free, file, undo if "varredir_close" in shell.options else [])
        except OSError as error:
            raise RedirectError(f"redirection error: cannot duplicate fd: {error.strerror}") from None
        finally:
            file.drop()

    return allocate


def _document(shell: Shell, text: str, is_string: bool) -> OpenFile:
    shell.process.afford(len(text))
    return Preloaded(encode(text + "\n" if is_string else text), shell.call)


def _open(shell: Shell, path: str, operator: str) -> OpenFile:
    files = Files(shell.process)
    if "noclobber" in shell.options and operator in (">", "&>", ">&"):
        existing = files.probe(path) or files.probe(path, follow=False)
        if existing is not None and (existing.is_file or existing.is_symlink):
            raise RedirectError(f"{path}: cannot overwrite existing file")
    try:
        if path.startswith(("/dev/tcp/", "/dev/udp/")) and path.count("/") > 3:
            return _connect(shell, *path.split("/", 4)[2:])
        return files.open_file(path, _FLAGS[operator])
    except OSError as error:
        raise RedirectError(f"{path}: {error.strerror}") from None


def _connect(shell: Shell, protocol: str, host: str, service: str) -> OpenFile:
    from shoal.kernel import sockets  # Few scripts need it.

    if (port := sockets.port_number(service)) is None:
        raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))
    return sockets.connect_to(shell.process, host, port, sockets.STREAM if protocol == "tcp" else sockets.DATAGRAM)


def _send_both(shell: Shell, file: OpenFile, undo: Undo) -> None:
    _replace(shell, 1, file, undo)
    _replace(shell, 2, file, undo)


def _number(text: str) -> int | None:
    return int(text) if text.isdigit() and text.isascii() and len(text) < 10 else None


def _duplicate(
    shell: Shell, redirect: Redirect, word: str, place: Callable[[Shell, OpenFile, Undo], None], undo: Undo
) -> None:
    own = _own_descriptor(redirect)
    if word == "-":
        _replace(shell, own if isinstance(own, int) else _named_descriptor(shell, own), None, undo)
        return
    moves = redirect.target.text.endswith("-")
    source = _number(word[:-1] if moves else word)
    if source is None:
        if not word or word.isdigit():
            raise RedirectError(f"{redirect.target.text}: Bad file descriptor")
        if redirect.operator != ">&" or own != 1:
            raise RedirectError(f"{word}: ambiguous redirect")
        _send_both(shell, _open(shell, word, ">&"), undo)
    elif source != own:
        file = shell.process.fds.get(source)
        if file is None:
            raise RedirectError(f"{redirect.target.text.removesuffix('-')}: Bad file descriptor")
        was_open = own in shell.process.fds
        place(shell, file, undo)
        if moves:
            # bash reopens the source afterwards only if it had the target to put back as well.
            _replace(shell, source, None, undo)
            if not was_open:
                keep([undo.pop()])


def _named_descriptor(shell: Shell, text: str) -> int:
    name, subscript = split_reference(shell, text) or ("", None)
    fd = _number((reading.get(shell, name) if subscript is None else reading.get_element(shell, name, subscript)) or "")
    if fd is None:
        raise RedirectError(f"{text}: ambiguous redirect")
    return fd


def closing_substitutions(action: Action, texts: Iterable[str]) -> Action:
    """The descriptor of a process substitution stays open for as long as the command whose words hold it."""
    written = " ".join(texts)
    if "<(" not in written and ">(" not in written:
        return action

    def run(shell: Shell) -> int:
        before = shell.passing
        try:
            return action(shell)
        finally:
            for fd in shell.passing[len(before) :]:
                shell.process.install(fd, None)
            shell.passing = before

    return run
