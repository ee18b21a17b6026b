"""gitignore patterns, against the host's git."""

import random
import subprocess

import pytest

from shoal.text.ignore_rules import IgnoreRules

WORDS = ["a", "b", "*", "**", "*.c", "?", "[ab]", "[!a]", "x.c", "\\#h", "a*", "s\\ "]
FILES = ["x.c", "#h", "s ", "a/x.c", "a/a/b", "a/b/a", "b/ab", "b/a/x.c", "b/b/b/b"]


@pytest.mark.parametrize("seed", range(60))
def test_the_same_paths_are_ignored_as_by_git(tmp_path, seed):
    pick = random.Random(seed)
    lines = [
        pick.choice(["", "", "/", "!", "!/", "#"])
        + "/".join(pick.choices(WORDS, k=pick.randint(1, 3)))
        + pick.choice(["", "", "/", "  "])
        for _ in range(4)
    ]
    for name in FILES:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    (tmp_path / ".git/info/exclude").write_text("\n".join(lines) + "\n")
    listed = subprocess.check_output(["git", "ls-files", "-oz", "--exclude-from=.git/info/exclude"], cwd=tmp_path)
    rules = IgnoreRules(lines)
    kept = {name for name in FILES if not rules.covers(name.split("/"), False)}
    assert kept == set(listed.decode().split("\0")[:-1]), lines
