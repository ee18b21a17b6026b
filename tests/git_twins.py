"""Runs one script with the host's git and with ours. As a program, it does so for a range of random ones.

$ python tests/git_twins.py 0 2000
"""

import difflib
import io
import os
import random
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from shoal import Runtime

ENV = {
    "LC_ALL": "C.UTF-8",
    "TZ": "UTC",
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_{field}": value for role in ("AUTHOR", "COMMITTER") for field, value in (("NAME", "Ada Byron"), ("EMAIL", "ada@example.com"), ("DATE", "1700000000 +0100"))},
}  # fmt: skip
FILES = ["a", "b.txt", "c", "d/e", "d/f.txt", "d/g/h", "k/l", "é m"]
BRANCHES = ["main", "one", "two"]
READERS = [
    "status", "status -sb", "status --porcelain=v2 -uall", "diff", "diff --cached", "diff HEAD --stat", "diff {rev} {rev} --summary --numstat",
    "diff {rev} -- {file}", "diff --name-status {branch}...", "log --oneline --graph --all --decorate", "log -3 --stat", "log --format=%h:%p:%s -- {file}",
    "log -2 -p {rev}", "log --oneline --left-right {branch}...{branch}", "show {rev}", "show {rev}:{file}", "branch -v", "branch --merged", "reflog -5",
    "ls-files -s", "ls-tree -r {rev}", "blame -s {file}", "grep -n 7", "describe --tags --always", "merge-base {rev} {rev}", "rev-list --topo-order --all",
    "stash list", "shortlog HEAD", "rev-parse {rev}",
]  # fmt: skip
WRITERS = [
    "add -A", "add {file}", "add -u", "rm -q {file}", "rm --cached {file}", "mv {file} {file}", "commit -m c{n}", "commit -am c{n}", "commit --amend -m c{n}",
    "commit -m c{n} {file}", "checkout {branch}", "switch {branch}", "checkout -B {branch}", "checkout -q --detach {rev}", "checkout {rev} -- {file}", "restore {file}",
    "restore --staged {file}", "reset {rev}", "reset --hard {rev}", "reset --soft {rev}", "reset --hard", "clean -fd", "stash", "stash -u", "stash pop", "tag t{n} {rev}",
    "tag -a t{n} -m note", "branch -f {branch} {rev}", "gc -q",
]  # fmt: skip
COMBINERS = [
    "merge {branch}", "merge --no-ff {branch}", "merge --squash {branch}", "merge -X theirs {branch}", "cherry-pick {rev}", "revert --no-edit {rev}",
    "rebase {branch}", "rebase -i {branch}",
]  # fmt: skip


def host_env(home):
    return {**ENV, "PATH": os.defpath, "HOME": str(home)}


def host_git(folder, *arguments, **options):
    """Its standard output, if it succeeds."""
    done = subprocess.run(["git", *arguments], cwd=folder, env=host_env(folder), capture_output=True, **options)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode("utf-8", "surrogateescape")


def on_host(script, folder):
    """Standard output and error together."""
    (work := folder / "workspace").mkdir()
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "umask": 0o022}
    done = subprocess.run(["bash", "-c", script], cwd=work, env=host_env(folder), timeout=60, **options)
    return done.stdout.decode("utf-8", "surrogateescape").replace(str(work), "/workspace")


def in_shoal(script, session):
    return session.exec(f"{{ {script}\n}} 2>&1").stdout_bytes.decode("utf-8", "surrogateescape")


def difference(theirs, ours):
    return "".join(difflib.unified_diff(theirs.splitlines(True), ours.splitlines(True), "git", "shoal", n=6))


def random_script(seed):
    """Edits and commands chosen blindly, so many of them fail, and must fail alike."""
    rng = random.Random(seed)
    lines = ["export GIT_EDITOR=true; git init -q -b main; mkdir -p d/g k"]
    lines += [f"seq -f '{name[0]} line %g' 12 > '{name}'" for name in FILES[:5]]
    lines += ["git add .; git commit -qm first; git branch one; git branch two"]
    stride = rng.choice([0, 60])

    def git(template):
        choices = {
            "{file}": lambda: f"'{rng.choice(FILES)}'",
            "{branch}": lambda: rng.choice(BRANCHES),
            "{rev}": lambda: (
                rng.choice([*BRANCHES, "HEAD"]) + rng.choice(["", "", "", "~1", "^2"][: rng.randint(3, 5)])
            ),
            "{n}": lambda: str(len(lines)),
        }
        for name, choose in choices.items():
            while name in template:
                template = template.replace(name, choose(), 1)
        date = f"{1_700_000_000 + stride * len(lines)} +0100"
        lines.append(f"""echo "$ git {template}"; GIT_COMMITTER_DATE='{date}' git {template}; echo "[$?]\"""")

    def edit():
        name, other, at, new = rng.choice(FILES), rng.choice(FILES), rng.randint(1, 12), f"new {len(lines)}"
        change = rng.choice([
            f"sed -i '{at}s/.*/{new}/' '{name}'", f"sed -i '{at}s/.*/{new}/' a", f"sed -i '{at}a {new}' '{name}'", f"sed -i '{at},+1d' '{name}'",
            f"echo {new} >> '{name}'", f"seq -f '{new} %g' 9 > '{name}'", f"rm -f '{name}'", f"mv '{name}' '{other}'", f"chmod +x '{name}'",
        ])  # fmt: skip
        lines.append(f"mkdir -p d/g k; {{ {change}; }} 2>/dev/null")

    for _ in range(rng.randint(2, 4)):
        git("checkout -q {branch}")
        for _ in range(rng.randint(1, 2)):
            edit()
        lines.append("git add -A")
        git("commit -m c{n}")
    for _ in range(rng.randint(6, 10)):
        kind = rng.random()
        if kind < 0.25:
            edit()
        elif kind < 0.65:
            git(rng.choice(WRITERS))
        else:
            git(action := rng.choice(COMBINERS))
            git(rng.choice(READERS[:4]))
            if rng.random() < 0.7:
                lines.append("git add -A")
                git(f"{action.split()[0]} {rng.choice(['--continue', '--continue', '--abort'])}")
        if rng.random() < 0.7:
            git(rng.choice(READERS))
    return "\n".join(lines)


def state_of(folder):
    """The refs, the index and the files, as the host's git sees them."""
    files = [path for path in sorted(folder.rglob("*")) if ".git" not in path.parts and path.is_file()]
    listing = [f"{path.relative_to(folder)} {path.stat().st_mode & 0o100} {path.read_bytes()}\n" for path in files]
    head = (folder / ".git/HEAD").read_text()
    return head + host_git(folder, "show-ref", "--head") + host_git(folder, "ls-files", "-s") + "".join(listing)


def disagreement(runtime, seed):
    """Empty if the two gits agree."""
    script = random_script(seed)
    with tempfile.TemporaryDirectory() as name, runtime.session(env=ENV) as session:
        folder = Path(name).resolve()
        theirs, ours = on_host(script, folder), in_shoal(script, session)
        with tarfile.open(fileobj=io.BytesIO(session.exec("tar -cf - .").stdout_bytes)) as archive:
            archive.extractall(folder / "ours", filter="data")
        host_git(folder / "ours", "fsck", "--strict", "--no-dangling")
        return difference(theirs + state_of(folder / "workspace"), ours + state_of(folder / "ours"))


if __name__ == "__main__":
    seeds, failed = range(int(sys.argv[1]), int(sys.argv[2])), 0
    with Runtime() as shared:
        for each in seeds:
            if text := disagreement(shared, each):
                failed += 1
                print(f"=== seed {each}", *text.splitlines()[2:30], sep="\n", flush=True)
    print(f"{len(seeds) - failed} of {len(seeds)} agree")
    sys.exit(bool(failed))
