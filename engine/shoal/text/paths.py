"""Paths as text alone, with no look at any file."""

import posixpath


def base_name(path: str) -> str:
    return path.rstrip("/").rpartition("/")[2] or path[:1]


def parent_of(path: str) -> str:
    head, slash, _ = path.rstrip("/").rpartition("/")
    return head.rstrip("/") or ("/" if slash or path[:1] == "/" else ".")


def inside(folder: str, name: str) -> str:
    return folder + name if folder.endswith("/") or not folder else f"{folder}/{name}"


def normal(folder: str, path: str) -> str:
    """The plain absolute form of a path from a folder, by its text alone."""
    return "/" + posixpath.normpath(posixpath.join(folder, path)).lstrip("/")


def within(path: str, root: str) -> bool:
    return path == root or root == "/" or path.startswith(root + "/")
