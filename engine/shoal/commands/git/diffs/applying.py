"""Applying patches. All are tried in memory first, so that a failure changes nothing."""

from __future__ import annotations

from collections.abc import Sequence

from shoal.commands.git.diffs.lines import WHITESPACE_KEYS, lines_of
from shoal.commands.git.diffs.pairs import content_of
from shoal.commands.git.diffs.patch import whitespace_faults
from shoal.commands.git.diffs.patch_reader import FilePatch, Hunk
from shoal.commands.git.errors import Exit, Refused
from shoal.commands.git.history.revisions import resolve
from shoal.commands.git.merging.contents import MergeOptions, merge_blobs
from shoal.commands.git.names import counted, folders_above
from shoal.commands.git.options import Given
from shoal.commands.git.repository import Repository
from shoal.commands.git.store.compression import apply_delta
from shoal.commands.git.store.index import check_path
from shoal.commands.git.store.index_format import Stages
from shoal.commands.git.store.objects import ABSENT, FILE, SUBMODULE, SYMLINK, Item, is_id, object_id
from shoal.text.codec import decode, encode

APPLY_OPTIONS = "3,3way p= C= whitespace= ignore-whitespace,ignore-space-change reject directory= exclude= include="


class Failed(Exception):
    """One file's patch does not apply."""


class Applier:
    def __init__(self, repo: Repository, given: Given, labels: MergeOptions | None = None) -> None:
        self._repo, self._git, self._given = repo, repo.git, given
        self._labels = labels or MergeOptions("ours", "theirs", "base")
        self._uses_index = given.any("index", "cached", "3way")
        self._is_verbose = given.any("verbose", "reject") and "quiet" not in given
        self._whitespace = given.text("whitespace") or repo.config.text(
            "apply.whitespace", "nowarn" if "check" in given else "warn"
        )
        self._results: dict[str, Item] = {}
        self._rejected: dict[FilePatch, list[Hunk]] = {}
        self.conflicts: dict[str, Stages] = {}

    def _tell(self, line: str) -> None:
        if "quiet" not in self._given:
            self._git.tell(line)

    def _present(self, path: str) -> Item:
        repo = self._repo
        if path in self._results:
            return self._results[path]
        if not self._uses_index:
            return repo.work.item(path, inode) if (inode := repo.work.lstat(path)) and not inode.is_dir else ABSENT
        if path in repo.index.entries and "cached" not in self._given and repo.work.is_changed(repo.index, path):
            raise Failed(f"{path}: does not match index")
        return repo.index.item(path)

    def _check_target(self, path: str, leaving: set[str]) -> None:
        repo = self._repo
        for folder in folders_above(path):
            inode = repo.work.lstat(folder) if "cached" not in self._given else None
            if (
                self._results[folder].mode == SYMLINK
                if folder in self._results
                else inode and inode.is_symlink and folder not in leaving
            ):
                raise Failed(f"affected file '{path}' is beyond a symbolic link")
            if inode and inode.is_file and folder not in leaving:
                raise Failed(f"{path}: Not a directory")
        if path in leaving or self._results.get(path) == ABSENT:
            return
        if self._uses_index and path in repo.index:
            raise Failed(f"{path}: already exists in index")
        inode = repo.work.lstat(path) if "cached" not in self._given else None
        if inode and (
            not inode.is_dir
            or not leaving.issuperset(f"{path}/{tail}" for tail in self._git.files_under(repo.work.top + path))
        ):
            raise Failed(f"{path}: already exists in working directory")

    def _find(self, lines: list[bytes], wanted: list[bytes], guess: int, at_start: bool, at_end: bool) -> int | None:
        """The nearest place to the guess at which the lines are."""
        key = (
            WHITESPACE_KEYS["ignore-space-change"]
            if "ignore-space-change" in self._given
            else bytes.rstrip
            if self._whitespace == "fix"
            else None
        )
        last = len(lines) - len(wanted)
        guess = min(max(guess, 0), max(last, 0))
        places = (guess + sign * distance for distance in range(len(lines) + 1) for sign in (1, -1))
        for at in [0] if at_start else [last] if at_end else places:
            self._git.tick()
            if 0 <= at <= last and (at == last or not at_end):
                there = lines[at : at + len(wanted)]
                if there == wanted or (key and list(map(key, there)) == list(map(key, wanted))):
                    return at
        return None

    def _apply_hunk(self, lines: list[bytes], hunk: Hunk, number: int) -> bool:
        body, exact = hunk.lines, "unidiff-zero" not in self._given
        changed = [at for at, line in enumerate(body) if line[:1] != b" "]
        start, end, least = 0, len(body), self._given.number("C", len(body))
        anchors = hunk.old_start < (2 if exact else 1), exact and changed[-1] == end - 1
        guess = max(hunk.new_start - 1, 0) if hunk.side(b"+") or exact else hunk.new_start
        while (
            at := self._find(lines, hunk._replace(lines=body[start:end]).side(b"-"), guess + start, *anchors)
        ) is None:
            above, below = changed[0] - start, end - 1 - changed[-1]
            if max(above, below) <= least:
                return False
            if not any(anchors):
                start, end = start + (above >= below), end - (below > above - 1)
            anchors = False, False
        if self._is_verbose and (offset := at - guess - start):
            self._tell(f"Hunk #{number} succeeded at {at + 1} (offset {offset} line{'' if offset == 1 else 's'}).")
        result, taken = [], at
        for line in body[start:end]:
            if line[:1] == b"+":
                result.append(
                    line[1:].rstrip() + b"\n" if self._whitespace == "fix" and line.endswith(b"\n") else line[1:]
                )
            else:
                result += lines[taken : taken + 1] if line[:1] == b" " else []
                taken += 1
        lines[at:taken] = result
        return True

    def _patched(self, patch: FilePatch, data: bytes) -> bytes:
        repo, name = self._repo, patch.old or patch.new
        if patch.is_binary:
            if not (is_id(patch.old_id) and patch.binary):
                self._tell(f"error: cannot apply binary patch to '{name}' without full index line")
            elif patch.old and (oid := object_id("blob", data)) != patch.old_id:
                self._tell(f"error: the patch applies to '{name}' ({oid}), which does not match the current contents.")
            else:
                return apply_delta(repo.process, data, patch.binary[0][1]) if patch.binary[0][0] else patch.binary[0][1]
            raise Failed(f"{name}: patch does not apply")
        lines = lines_of(repo.process, data)
        for number, hunk in enumerate(patch.hunks, 1):
            if not self._apply_hunk(lines, hunk, number):
                if self._is_verbose:
                    self._tell("error: while searching for:\n" + decode(b"".join(hunk.side(b"-"))))
                self._tell(f"error: patch failed: {name}:{hunk.old_start}")
                if "reject" not in self._given:
                    raise Failed(f"{name}: patch does not apply")
                self._rejected.setdefault(patch, []).append(hunk)
        return b"".join(lines)

    def _three_way(self, patch: FilePatch, ours: Item) -> bytes | None:
        repo = self._repo
        oid = resolve(repo, patch.old_id) if patch.old_id.isalnum() else None
        if not (ours.mode and patch.new and (patch.hunks or patch.binary)):
            return None
        if patch.old and (not oid or not repo.objects.has(oid)):
            self._tell(
                "error: repository lacks the necessary blob to perform 3-way merge.\n"
                "Falling back to direct application..."
            )
            return None
        base = Item(patch.old_mode or ours.mode, oid) if patch.old and oid else ABSENT
        theirs = Item(
            patch.new_mode or base.mode, repo.objects.write("blob", self._patched(patch, content_of(repo, base)))
        )
        merged = merge_blobs(repo, patch.new, base, ours, theirs, self._labels)
        self.conflicts.update({patch.new: (base, ours, theirs)} if merged.conflicts else {})
        self._tell(f"Applied patch to '{patch.new}' {'with conflicts' if merged.conflicts else 'cleanly'}.")
        return merged.data

    def _try(self, patch: FilePatch, leaving: set[str]) -> None:
        repo = self._repo
        if self._is_verbose:
            self._tell(f"Checking patch {_name_of(patch)}...")
        old = self._present(patch.old) if patch.old else ABSENT
        if (
            patch.old
            and not old.mode
            and not patch.is_git
            and not patch.hunks[0].side(b"-")
            and not patch.hunks[0].old_start
        ):
            patch.old = ""  # as `diff -N` writes a new file
        if patch.old and not old.mode:
            raise Failed(
                f"{patch.old}: {'does not exist in index' if self._uses_index else 'No such file or directory'}"
            )
        if "3way" in self._given and not patch.old and patch.new in repo.index.entries:
            old = self._present(patch.new)
        elif patch.new and patch.new != patch.old:
            self._check_target(patch.new, leaving)
        data = self._three_way(patch, old) if "3way" in self._given else None
        data = self._patched(patch, content_of(repo, old)) if data is None else data
        if not patch.new and data:
            raise Failed(f"removal patch leaves file contents\nerror: {patch.old}: patch does not apply")
        if patch.old and not patch.is_copy:
            self._results[patch.old] = ABSENT
        if patch.new:
            mode = patch.new_mode or old.mode or FILE
            named = decode(data[18:58])
            self._results[patch.new] = Item(
                mode, named if mode == SUBMODULE and is_id(named) else repo.objects.hold("blob", data)
            )

    def _check_whitespace(self, patches: Sequence[FilePatch], source: str) -> str:
        """Complain of each line, and return what is to be said at the end."""
        hunks = [
            hunk
            for patch in patches
            for hunk in patch.hunks
            if self._whitespace != "nowarn" and not any(line.endswith(b"\r\n") for line in hunk.side(b"-"))
        ]
        added = (
            (number, line[1:])
            for hunk in hunks
            for number, line in enumerate(hunk.lines, hunk.number + 1)
            if line[:1] == b"+"
        )
        faults = [
            f"{source}:{number}: {fault}.\n{decode(line).removesuffix(chr(10))}"
            for number, line in added
            if (fault := whitespace_faults(line))
        ]
        for fault in faults[:5]:
            self._tell(fault)
        squelched = f"warning: squelched {counted(len(faults) - 5, 'whitespace error')}\n" if faults[5:] else ""
        count = f"{counted(len(faults), 'line')} {'adds' if len(faults) == 1 else 'add'} whitespace errors."
        if faults and self._whitespace in ("error", "error-all"):
            raise Exit(128, f"{squelched}error: {count}")
        count = (
            f"{counted(len(faults), 'line')} applied after fixing whitespace errors."
            if self._whitespace == "fix"
            else count
        )
        return f"{squelched}warning: {count}" if faults else ""

    def run(self, patches: Sequence[FilePatch], source: str) -> int:
        """`source` names the patch in messages."""
        for patch in patches:
            for path in filter(None, (patch.old, patch.new)):
                check_path(path, Item(patch.new_mode, ""))
        warning, failed = self._check_whitespace(patches, source), []
        leaving = {patch.old for patch in patches if patch.old != patch.new and not patch.is_copy}
        for patch in patches:
            try:
                self._try(patch, leaving)
            except Failed as problem:
                self._tell(f"error: {problem}")
                failed.append(patch)
        if failed and "reject" not in self._given:
            return 1
        if "check" not in self._given:
            self._write()
            for patch in (patch for patch in patches if patch not in failed):
                self._report(patch)
        if warning:
            self._tell(warning)
        return int(bool(failed or self._rejected or self.conflicts))

    def _write(self) -> None:
        repo = self._repo
        if self._uses_index:
            repo.index.check_unlocked()
        for path, item in sorted(self._results.items(), key=lambda result: result[1].mode):
            inode = None
            if "cached" not in self._given:
                inode = repo.work.write(path, item) if item.mode else repo.work.remove(path)  # type: ignore[func-returns-value]
            if self._uses_index:
                if item.mode not in (0, SUBMODULE):
                    repo.objects.write("blob", repo.objects.blob(item.oid))
                repo.index.put(path, item, inode)
        for path, stages in self.conflicts.items():
            repo.index.put_conflict(path, stages)
            self._tell(f"U {path}")
        if self._uses_index:
            repo.index.save()

    def _report(self, patch: FilePatch) -> None:
        if not (rejected := self._rejected.get(patch)):
            if self._is_verbose:
                self._tell(f"Applied patch {_name_of(patch)} cleanly.")
            return
        self._tell(f"Applying patch {_name_of(patch)} with {counted(len(rejected), 'reject')}...")
        for number, hunk in enumerate(patch.hunks, 1):
            self._tell(f"Rejected hunk #{number}." if hunk in rejected else f"Hunk #{number} applied cleanly.")
        if not patch.new:
            raise Refused(f"{patch.old}: patch does not apply")
        text = encode(f"diff a/{patch.new} b/{patch.new}\t(rejected hunks)\n") + b"".join(
            hunk.text for hunk in rejected
        )
        self._repo.work.write(f"{patch.new}.rej", Item(FILE, ""), text)


def _name_of(patch: FilePatch) -> str:
    return (
        f"{patch.old} => {patch.new}" if patch.old and patch.new and patch.old != patch.new else patch.new or patch.old
    )
