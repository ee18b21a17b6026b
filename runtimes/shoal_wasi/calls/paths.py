"""Calls that take a folder's descriptor and a path. Besides their POSIX errors, each fails with ENOTDIR if the
descriptor is not a folder's, and with ENOTCAPABLE if it lacks the right or the path leaves it.
"""

import errno
import os
from contextlib import suppress

from shoal_wasi import abi
from shoal_wasi.abi import Right, error
from shoal_wasi.calls.descriptors import BOTH_NOW, chosen_times, put_filestat
from shoal_wasi.calls.table import put_u32, wasi
from shoal_wasi.guest import Guest, Handle


def open_flags(how: int, fd_flags: int, *, reading: bool, writing: bool, follow: bool) -> int:
    """The flags of `os.open` for WASI's."""
    flags = (os.O_RDWR if reading else os.O_WRONLY) if writing else os.O_RDONLY
    flags |= 0 if follow else os.O_NOFOLLOW
    flags |= os.O_CREAT if how & abi.CREATE else 0
    flags |= os.O_DIRECTORY if how & abi.ONLY_DIRECTORY else 0
    flags |= os.O_EXCL if how & abi.EXCLUSIVE else 0
    flags |= os.O_TRUNC if how & abi.TRUNCATE else 0
    flags |= os.O_APPEND if fd_flags & abi.APPEND else 0
    flags |= os.O_NONBLOCK if fd_flags & abi.NONBLOCK else 0
    return flags


@wasi("iIIIIQQII")
def path_open(
    guest: Guest,
    fd: int,
    lookup: int,
    path: int,
    size: int,
    how: int,
    rights: int,
    inherited: int,
    flags: int,
    out: int,
) -> None:
    """The new descriptor gets those of the rights asked for that the folder passes on and that suit the file."""
    follow = bool(lookup & abi.FOLLOW_SYMLINKS)
    needed = Right.PATH_OPEN
    needed |= Right.PATH_CREATE_FILE if how & abi.CREATE else 0
    needed |= Right.PATH_FILESTAT_SET_SIZE if how & abi.TRUNCATE else 0
    place = guest.place(fd, path, size, needed, follow=follow)
    guest.span(out, 4)
    if flags & ~abi.ALL_FD_FLAGS or how >> 4 or (how & abi.ONLY_DIRECTORY and how & abi.CREATE):
        raise error(errno.EINVAL)

    allowed = guest.handle(fd).inherited_rights
    rights = (rights | (Right.FD_TELL if rights & Right.FD_SEEK else 0)) & allowed
    writing = bool(rights & (Right.FD_WRITE if how & abi.ONLY_DIRECTORY else Right.WRITING))
    mode = open_flags(how, flags, reading=bool(rights & Right.FD_READ), writing=writing, follow=follow)
    try:
        opened = guest.files.open(place, mode, 0o666)
    except FileNotFoundError:
        if guest.confined and guest.handle(fd).preopened:
            with suppress(OSError):
                guest.files.folder(None).stat(place.path)
                guest.meant_as_relative = place.path
        raise
    guest.handles[opened] = Handle(rights & guest.possible_rights(opened)[0], inherited & allowed, flags)
    put_u32(guest.memory, out, opened)


@wasi("iII")
def path_create_directory(guest: Guest, fd: int, path: int, size: int) -> None:
    folder, name = guest.place(fd, path, size, Right.PATH_CREATE_DIRECTORY)
    guest.files.folder(folder).mkdir(name, 0o777)


@wasi("iII")
def path_remove_directory(guest: Guest, fd: int, path: int, size: int) -> None:
    folder, name = guest.place(fd, path, size, Right.PATH_REMOVE_DIRECTORY)
    guest.files.folder(folder).rmdir(name)


@wasi("iII")
def path_unlink_file(guest: Guest, fd: int, path: int, size: int) -> None:
    folder, name = guest.place(fd, path, size, Right.PATH_UNLINK_FILE)
    guest.files.folder(folder).unlink(name)


@wasi("iIIII")
def path_filestat_get(guest: Guest, fd: int, lookup: int, path: int, size: int, out: int) -> None:
    follow = bool(lookup & abi.FOLLOW_SYMLINKS)
    folder, name = guest.place(fd, path, size, Right.PATH_FILESTAT_GET, follow=follow)
    files = guest.files.folder(folder)
    put_filestat(guest, out, files.stat(name) if follow else files.lstat(name))


@wasi("iIIIQQI")
def path_filestat_set_times(
    guest: Guest, fd: int, lookup: int, path: int, size: int, accessed: int, modified: int, flags: int
) -> None:
    follow = bool(lookup & abi.FOLLOW_SYMLINKS)
    folder, name = guest.place(fd, path, size, Right.PATH_FILESTAT_SET_TIMES, follow=follow)
    guest.files.folder(folder).utime(
        name, *chosen_times(accessed, modified, flags), follow=follow, now=flags == BOTH_NOW
    )


@wasi("iIIIiII")
def path_link(guest: Guest, fd: int, lookup: int, path: int, size: int, new_fd: int, new: int, new_size: int) -> None:
    follow = bool(lookup & abi.FOLLOW_SYMLINKS)
    source = guest.place(fd, path, size, Right.PATH_LINK_SOURCE, follow=follow)
    guest.files.link(source, guest.place(new_fd, new, new_size, Right.PATH_LINK_TARGET), follow)


@wasi("iIIiII")
def path_rename(guest: Guest, fd: int, path: int, size: int, new_fd: int, new: int, new_size: int) -> None:
    source = guest.place(fd, path, size, Right.PATH_RENAME_SOURCE)
    guest.files.rename(source, guest.place(new_fd, new, new_size, Right.PATH_RENAME_TARGET))


@wasi("IIiII")
def path_symlink(guest: Guest, target: int, target_size: int, fd: int, path: int, size: int) -> None:
    """EPERM for an absolute target, which means nothing to a program that knows only its folders."""
    text = guest.text(target, target_size)
    folder, name = guest.place(fd, path, size, Right.PATH_SYMLINK)
    if guest.confined and text.startswith("/"):
        raise error(errno.EPERM)
    guest.files.folder(folder).symlink(text, name)


@wasi("iIIIII")
def path_readlink(guest: Guest, fd: int, path: int, size: int, out: int, room: int, size_out: int) -> None:
    """A target that does not fit is cut short."""
    folder, name = guest.place(fd, path, size, Right.PATH_READLINK)
    target = guest.files.folder(folder).readlink(name).encode("utf-8", "surrogateescape")[:room]
    guest.put(out, target)
    put_u32(guest.memory, size_out, len(target))
