"""`git archive`."""

from __future__ import annotations

import io
import re
import tarfile
import time
import zipfile
from collections.abc import Iterable, Iterator

from shoal.commands.archives.codecs import compressed
from shoal.commands.archives.tar_format import archive_of
from shoal.commands.git.errors import Fatal
from shoal.commands.git.history.pretty import Pretty, Shown
from shoal.commands.git.history.revisions import commit_named, need_tree
from shoal.commands.git.invocation import Git
from shoal.commands.git.names import folders_above
from shoal.commands.git.options import Given, verb
from shoal.commands.git.repository import Repository, open_repository
from shoal.commands.git.store.objects import EXECUTABLE, SUBMODULE, SYMLINK, Commit
from shoal.commands.git.store.trees import files_of, lookup
from shoal.commands.git.worktree.attributes import Attributes
from shoal.commands.git.worktree.conversion import Conversion
from shoal.commands.git.worktree.pathspec import Pathspec
from shoal.text.codec import decode, encode

_FORMATS = ("tar", "tgz", "tar.gz", "zip")
_Member = tuple[str, int, bytes]  # a name, which ends in a slash for a folder, a mode and the content


@verb("archive [<options>] <tree-ish> [<path>...]", "format= prefix= o,output= l,list v,verbose")
def archive(git: Git, given: Given) -> int:
    if "list" in given:
        git.say("\n".join(_FORMATS))
        return 0
    repo, (name, *paths) = open_repository(git), given.expect(1, 1 << 30)
    output = given.text("output")
    form = given.text("format") or next((each for each in _FORMATS if output and output.endswith(f".{each}")), "tar")
    if form not in _FORMATS:
        raise Fatal(f"Unknown archive format '{form}'")
    tree, oid = need_tree(repo, name, "not a valid object name: {}"), commit_named(repo, name)
    commit = repo.objects.commit(oid) if oid else None
    members, moment = (
        list(_members(repo, given, tree, commit, Pathspec(repo, paths, here=True))),
        commit.time if commit else int(time.time()),
    )
    pieces = _zip(git, members, moment, oid) if form == "zip" else _tar(members, moment, oid)
    if output:
        git.process.install(1, git.fs.open_file(output, "w"))
    for piece in compressed(git.process, pieces, "gzip") if "gz" in form else pieces:
        git.write(piece)
    return 0


def _substituted(repo: Repository, commit: Commit, data: bytes) -> bytes:
    pretty, shown = Pretty(repo, Given([])), Shown(commit, commit.parents)

    def expanded(found: re.Match[str]) -> str:
        repo.process.reserve(len(text := pretty.expand(found[1], shown)))
        return text

    return encode(re.sub(r"\$Format:([^$\n]*+)\$", expanded, decode(data)))


def _members(repo: Repository, given: Given, tree: str, commit: Commit | None, spec: Pathspec) -> Iterator[_Member]:
    git, objects, prefix = repo.git, repo.objects, given.text("prefix") or ""
    files = files_of(repo.process, objects, tree, spec.enters)
    for pattern in spec.unmatched(files) if given.operands[1:] else ():
        raise Fatal(f"pathspec '{pattern.word}' did not match any files")
    attributes = Attributes(
        git,
        repo.config,
        None,
        repo.common,
        lambda path: objects.blob(item.oid) if (item := lookup(objects, tree, path)).is_regular else b"",
    )
    conversion, made = Conversion(git, repo.root or repo.gitdir, repo.config, attributes), set()
    yield from [(prefix, 0o40775, b"")] if prefix.endswith("/") else []
    for path in spec.select(files):
        folders, item = list(folders_above(path))[::-1], files[path]
        if any(attributes.of(folder, True).get("export-ignore") for folder in folders) or attributes.of(path).get(
            "export-ignore"
        ):
            continue
        for folder in (*folders, *[path][: item.mode == SUBMODULE]):
            if folder not in made and len(folder) > len(repo.prefix):
                made.add(folder)
                yield f"{prefix}{folder[len(repo.prefix) :]}/", 0o40775, b""
        if item.mode != SUBMODULE:
            data = conversion.to_work_tree(path, objects.blob(item.oid)) if item.is_regular else objects.blob(item.oid)
            if commit and attributes.of(path).get("export-subst"):
                data = _substituted(repo, commit, data)
            repo.process.reserve(len(data) + 300)
            if "verbose" in given:
                git.tell(prefix + path)
            yield (
                prefix + path[len(repo.prefix) :],
                {SYMLINK: 0o120777, EXECUTABLE: 0o100775}.get(item.mode, 0o100664),
                data,
            )


def _tar(members: list[_Member], moment: int, commit: str | None) -> Iterable[bytes]:
    def entry(name: str, mode: int, data: bytes, kind: bytes) -> tuple[tarfile.TarInfo, list[bytes]]:
        info = tarfile.TarInfo(name)
        info.type, info.mode, info.mtime, info.uname, info.gname = kind, mode & 0o777, moment, "root", "root"
        info.linkname, content = (decode(data), b"") if kind == tarfile.SYMTYPE else ("", data)
        info.size = len(content)
        return info, [content]

    kinds = {0o04: tarfile.DIRTYPE, 0o12: tarfile.SYMTYPE, 0o10: tarfile.REGTYPE}
    first = [entry("pax_global_header", 0o666, f"52 comment={commit}\n".encode(), tarfile.XGLTYPE)] if commit else []
    return archive_of([*first, *(entry(name, mode, data, kinds[mode >> 12]) for name, mode, data in members)], "pax")


def _zip(git: Git, members: list[_Member], moment: int, commit: str | None) -> Iterable[bytes]:
    git.process.afford(2 * sum(len(data) + 300 for _, _, data in members))
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as file:
        file.comment = (commit or "").encode()
        for name, mode, data in members:
            info = zipfile.ZipInfo(
                encode(name).decode(errors="replace"), time.gmtime(min(max(moment, 315532800), 4 * 10**9))[:6]
            )
            info.external_attr, info.compress_type = (
                (mode & ~0o22) << 16,
                zipfile.ZIP_DEFLATED if data else zipfile.ZIP_STORED,
            )
            with file.open(info, "w") as member:
                for at in range(0, len(data), 1 << 20):
                    git.tick()
                    member.write(data[at : at + (1 << 20)])
    return [buffer.getvalue()]
