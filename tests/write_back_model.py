"""Random trees and scripts, written to the host with a fault at each host call in turn.

A case is a seed, which picks the tree, the script, the mount's mode and the kind of fault. For a long run:

    python tests/write_back_model.py FIRST_SEED CASES
"""

import errno
import logging
import os
import random
import shutil
import stat
import sys
import tempfile
from contextlib import contextmanager, suppress
from itertools import count

from shoal import ConflictError, Mount, Runtime, ShoalError, Snapshot
from shoal.state.writeback import renames

FAULTS = ["ENOSPC", "EACCES", "edit", "kill"]
HOST_CALLS = "open mkdir symlink readlink lstat listdir pread pwrite write ftruncate fsync fchmod fchown utime rename unlink rmdir"


class Killed(BaseException):
    """After it, no host call has any effect, as in a process that is gone."""


def tree_of(root):
    """Each path's kind, mode and content."""
    found, folders = {}, [""]
    for folder in folders:
        for entry in os.scandir(f"{root}/{folder}"):
            path, mode = folder + entry.name, entry.stat(follow_symlinks=False).st_mode
            if stat.S_ISREG(mode):
                with open(entry.path, "rb", buffering=0) as file:
                    found[path] = "file", mode & 0o777, file.read()
            elif stat.S_ISLNK(mode):
                found[path] = "symlink", 0, os.readlink(entry.path)
            else:
                found[path] = "folder", mode & 0o777, None
                folders.append(path + "/")
    return found


def build(root, tree):
    for entry in os.scandir(root):
        (shutil.rmtree if entry.is_dir(follow_symlinks=False) else os.unlink)(entry.path)
    for path, (kind, mode, content) in sorted(tree.items()):
        if kind == "symlink":
            os.symlink(content, f"{root}/{path}")
            continue
        if kind == "folder":
            os.mkdir(f"{root}/{path}")
        else:
            with open(f"{root}/{path}", "wb") as file:
                file.write(content)
        os.chmod(f"{root}/{path}", mode)


def random_path(pick, tree):
    folders = ["", "", *(f"{path}/" for path, (kind, _, _) in tree.items() if kind == "folder")]
    return pick.choice(folders) + pick.choice("abc")


def random_tree(pick, size):
    tree = {}
    for number in range(size):
        kinds = [("file", 0o644, b"old %d\n" % number)] * 3 + [("folder", 0o755, None)] * 2 + [("symlink", 0, "z")]
        tree.setdefault(random_path(pick, tree), pick.choice(kinds))
    return tree


def random_script(pick, tree, length):
    """The script, and the tree that it leads to, by a model that is only a dict."""
    tree, lines = dict(tree), []

    def under(top):
        return [path for path in tree if f"{path}/".startswith(f"{top}/")]

    def move(old, new):
        lines.append(f"mv -T {old} {new}")
        tree.update({new + path[len(old) :]: tree.pop(path) for path in under(old)})

    while len(lines) < length:
        old, new = pick.choice(sorted(tree) or ["a"]), random_path(pick, tree)
        kind, mode, content = tree.get(old, (None, 0, None))
        there, text = tree.get(new, (None,))[0], f"new {len(lines)}"
        linked = any(line.startswith("ln ") and "-s" not in line for line in lines)
        apart = kind and new not in under(old) and not new.startswith(f"{old}/") and old not in under(new)
        match pick.choice(
            ["mv"] * 4 + ["swap", "wrap", "write", "append", "cp", "ln", "ln -s", "rm", "mkdir", "chmod"]
        ):
            case "mv" if apart and (there is None or not (linked or "folder" in (kind, there))):
                move(old, new)
            case "swap" if apart and there:
                move(old, "t"), move(new, old), move("t", new)
            case "wrap" if kind:
                move(old, "t")
                lines.append(f"mkdir {old}")
                tree[old] = "folder", 0o755, None
                move("t", f"{old}/a")
            case "write" if there is None:
                lines.append(f"echo {text} > {new}")
                tree[new] = "file", 0o644, f"{text}\n".encode()
            case "append" if kind == "file" and not linked:
                lines.append(f"echo {text} >> {old}")
                tree[old] = kind, mode, content + f"{text}\n".encode()
            case "cp" | "ln" as command if kind == "file" and there is None:
                lines.append(f"{command} {old} {new}")
                tree[new] = tree[old]
            case "ln -s" if there is None:
                lines.append(f"ln -sT y {new}")
                tree[new] = "symlink", 0, "y"
            case "rm" if kind:
                lines.append(f"rm -r {old}")
                for path in under(old):
                    del tree[path]
            case "mkdir" if there is None:
                lines.append(f"mkdir {new}")
                tree[new] = "folder", 0o755, None
            case "chmod" if kind in ("file", "folder") and not linked:
                lines.append(f"chmod 750 {old}")
                tree[old] = kind, 0o750, content
    return "set -e; " + "; ".join(lines), tree


class Injector:
    """While it is armed, the host call with the given number meets the fault."""

    def __init__(self):
        self.left, self.act, self.dead, self.struck = -1, None, False, False

    def wrapped(self, function):
        def call(*args, **kwargs):
            if self.dead:
                raise Killed
            self.left -= 1
            if self.left == -1:
                self.struck = True
                self.act()
            return function(*args, **kwargs)

        return call

    @contextmanager
    def installed(self):
        places = [*((os, name) for name in HOST_CALLS.split()), (renames, "rename_with_flags")]
        originals = [getattr(*place) for place in places]
        for place, function in zip(places, originals, strict=True):
            setattr(*place, self.wrapped(function))
        try:
            yield self
        finally:
            for place, function in zip(places, originals, strict=True):
                setattr(*place, function)

    def arm(self, number, act):
        self.left, self.act, self.struck = number, act, False

    def disarm(self):
        self.left, self.dead = -1, False


class Case:
    def __init__(self, runtime, root, seed, injector):
        self.runtime, self.root, self.injector = runtime, root, injector
        self.pick = pick = random.Random(seed)
        self.old = random_tree(pick, pick.randint(1, 7))
        self.script, self.new = random_script(pick, self.old, pick.randint(1, 4))
        self.fault, self.mode = FAULTS[seed % 4], pick.choice(["overlay", "overlay", "rw"])
        self.about = f"seed {seed}, {self.fault} under {self.mode}: {self.script} on {self.old}"
        self.edited = None

    def start(self):
        build(self.root, self.old)
        self.session = self.runtime.session(mounts=[Mount(self.root, mode=self.mode)])
        self.preview = self.session.preview(self.script)
        assert self.preview.result.ok, self.about
        if self.mode == "overlay":
            self.preview.accept()

    def write(self):
        """The message, if it was not all written."""
        try:
            if self.mode == "rw" and self.preview is not None:
                preview, self.preview = self.preview, None
                preview.accept()
            else:
                self.session.apply()
        except ShoalError as problem:
            return problem

    def act(self):
        if self.fault == "kill":
            self.injector.dead = True
            raise Killed
        if self.fault != "edit":
            raise OSError(code := getattr(errno, self.fault), os.strerror(code))
        visible = {path: each for path, each in tree_of(self.root).items() if ".shoal-" not in path}
        path = self.pick.choice([random_path(self.pick, visible), *(p for p in visible if visible[p][0] == "file")])
        if visible.get(path, ("file",))[0] == "file":
            self.edited = b"user!\n"  # as long as what it replaces, so that only its time gives it away
            renamed = self.pick.random() < 0.5
            with open(written := f"{self.root}/{'editor' if renamed else path}", "wb") as file:
                file.write(self.edited)
            if renamed:
                os.replace(written, f"{self.root}/{path}")

    def run(self):
        """Returns how many faults were injected. A tree that a fault left as it was is used for the next."""
        self.start()
        saved = None
        if self.fault == "kill":
            with self.runtime.session(mounts=[Mount(self.root)]) as twin:
                twin.exec(self.script)
                saved = Snapshot.from_bytes(twin.snapshot().to_bytes())
        for number in count():
            self.edited = None
            self.injector.arm(number, self.act)
            try:
                problem = self.write()
            except Killed:
                problem = None
            self.injector.disarm()
            if not self.injector.struck:
                assert (problem, tree_of(self.root)) == (None, self.new), self.about
                return number
            self.context = f"call {number}, {self.about}"
            check = {"kill": self.after_kill, "edit": self.after_edit}.get(self.fault, self.after_error)
            if not check(saved if self.fault == "kill" else problem):
                self.start()

    def assert_nothing_lost(self, tree):
        present = [content for _, _, content in tree.values()]
        for content in {each[2] for each in self.old.values()} & {each[2] for each in self.new.values()}:
            assert content is None or content in present, self.context

    def after_error(self, problem):
        tree = tree_of(self.root)
        self.assert_nothing_lost(tree)
        if problem is not None and "all else was written" not in str(problem):
            assert tree == self.old, self.context
            if self.mode == "overlay":
                return True
        elif problem is None:
            assert tree == self.new, self.context
        if self.mode == "rw" and tree != self.new and not self.session.pending():  # the adoption itself failed
            assert self.session.exec(self.script).ok or tree != self.old, self.context
        assert (self.write(), tree_of(self.root)) == (None, self.new), self.context
        return False

    def after_kill(self, saved):
        self.assert_nothing_lost(tree_of(self.root))
        self.session, self.preview = self.runtime.session(mounts=[Mount(self.root)], snapshot=saved), None
        tree = tree_of(self.root)
        assert tree in (self.old, self.new), self.context
        if tree == self.old and self.mode == "overlay":
            return True
        assert (self.write(), tree_of(self.root)) == (None, self.new), self.context
        return False

    def after_edit(self, problem):
        tree = tree_of(self.root)
        assert not any(path.endswith(".tmp") for path in tree), self.context
        if self.edited is None:
            assert (problem, tree) == (None, self.new), self.context
            return False
        assert self.edited in [content for _, _, content in tree.values()], self.context
        assert problem is None or isinstance(problem, ConflictError) or "kept" in str(problem), self.context
        differing = {path for path in tree | self.new if tree.get(path) != self.new.get(path)}
        if problem is None:
            assert {tree.get(path, "   ")[2] for path in differing} == {self.edited}, self.context
        elif self.mode == "overlay" and "kept" not in str(problem):
            edits = {path for path in tree | self.old if tree.get(path) != self.old.get(path)}
            assert [tree.get(path, "   ")[2] for path in edits] == [self.edited], self.context
        return False


def run(seeds):
    """Returns how many faults were injected."""
    umask = os.umask(0o022)
    logging.disable(logging.WARNING)
    folder = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None  # where syncing costs nothing
    try:
        with tempfile.TemporaryDirectory(dir=folder) as root, Injector().installed() as injector:
            faults = 0
            for seed in seeds:
                runtime = Runtime()
                faults += Case(runtime, root, seed, injector).run()
                with suppress(ShoalError):
                    runtime.close()
            return faults
    finally:
        logging.disable(logging.NOTSET)
        os.umask(umask)


if __name__ == "__main__":
    first, cases = map(int, sys.argv[1:])
    total = 0
    for start in range(first, first + cases, 100):
        total += run(range(start, min(start + 100, first + cases)))
        print(f"{min(start + 100 - first, cases)} cases, {total} faults", flush=True)
