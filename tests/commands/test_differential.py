"""Seeded random inputs, on which shoal must agree with the GNU tools, and round trips that need no oracle."""

import functools
import os
import random
import shlex
import subprocess

import pytest

SEEDS = range(int(os.environ.get("SHOAL_SEEDS", 4)))


@functools.cache
def is_gnu(tool):
    return "GNU" in subprocess.run(["sh", "-c", f"{tool} --version"], capture_output=True, text=True).stdout


@pytest.fixture
def agree(session, tmp_path):
    def check(tool, files, commands):
        if not is_gnu(tool):
            pytest.skip(f"needs GNU {tool}")
        for name, text in files.items():
            session.fs.write(name, text)
            (tmp_path / name).write_text(text)
        script = "".join(f'{command}; echo "<$?>@"\n' for command in commands)
        env = {"PATH": os.defpath, "LANG": "C.UTF-8"}
        real = subprocess.run(["bash", "-c", script], cwd=tmp_path, env=env, input=b"", capture_output=True, timeout=60)
        ours = session.exec(script)
        for command, got, expected in zip(
            commands, ours.stdout.split(">@\n")[:-1], real.stdout.decode().split(">@\n")[:-1], strict=True
        ):
            assert got == expected, command

    return check


def random_regex(rng, depth=0):
    pieces = []
    for _ in range(rng.randint(1, 3)):
        atom = rng.choice(["a", "b", "c", "ab", ".", "[ab]", "[^a]", " ", "\\w", "é"])
        if depth < 2 and rng.random() < 0.25:
            atom = "(" + "|".join(random_regex(rng, depth + 1) for _ in range(rng.randint(1, 2))) + ")"
        pieces.append(atom + rng.choice(["", "", "", "*", "+", "?", "{1,2}"]))
    return "".join(pieces) if depth else "^" * (rng.random() < 0.15) + "".join(pieces) + "$" * (rng.random() < 0.15)


def random_text(rng, alphabet, lines):
    return "".join("".join(rng.choices(alphabet, k=rng.randint(0, 9))) + "\n" for _ in range(lines))


@pytest.mark.parametrize("seed", SEEDS)
def test_grep(agree, seed):
    rng = random.Random(seed)
    flags = ["", "-c", "-o", "-n", "-v", "-vc", "-i", "-x", "-on", "-A1 -n", "-B2 -m3", "-b", "-l"]
    commands = [f"grep -E {rng.choice(flags)} {shlex.quote(random_regex(rng))} {rng.choice('fg')}" for _ in range(120)]
    agree("grep", {"f": random_text(rng, "aabbcA é", 25), "g": random_text(rng, "abcxyzXYZ ", 1200)}, commands)


def random_sed_command(rng):
    address = rng.choice(["", "", "", "2", "$", "/a/", "2,4", "/b/,/c/", "3,+1", "1~2", "0,/a/", "/a/,3"])
    address += "!" * bool(address and rng.random() < 0.2)
    substitution = f"s/{random_regex(rng)}/{rng.choice(['X', '[&]', '', '&&'])}/{rng.choice(['', 'g', '2', 'gp'])}"
    return address + rng.choice(
        [substitution] * 6 + [*"pdnNgGhHxP=qz", "y/ab/ba/", "a A", "i I", "c C", "{p;d}", "t", "T"]
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_sed(agree, seed):
    rng = random.Random(seed)
    scripts = ["\n".join(random_sed_command(rng) for _ in range(rng.randint(1, 4))) for _ in range(120)]
    commands = [f"sed -E {rng.choice(['', '', '-n'])} {shlex.quote(script)} f" for script in scripts]
    agree("sed", {"f": random_text(rng, "aabbc ", 7)}, commands)


@pytest.mark.parametrize("seed", SEEDS)
def test_sort(agree, seed):
    rng = random.Random(seed)

    def key():
        start, end = rng.choice(["1", "2", "3", "1.2", "2.2"]), rng.choice(["", "", ",2", ",3", ",2.3"])
        return f"-k{start}{rng.choice(['', '', 'n', 'r', 'b', 'f', 'nr', 'V', 'h', 'g', 'd'])}{end}"

    flags = ["", "-r", "-u", "-s", "-n", "-f", "-t,", "-t' '", "-b", "-ru"]
    commands = [
        f"sort {rng.choice(flags)} {' '.join(key() for _ in range(rng.randint(0, 2)))} {rng.choice('fg')}"
        for _ in range(120)
    ]
    spaced = "".join(f"{rng.choice('abB')} {rng.randint(-5, 20)} {rng.random():.1f}\n" for _ in range(40))
    agree("sort", {"f": random_text(rng, "0129.-aBK ,\t", 40), "g": spaced}, commands)


def edited_pair(rng):
    vocabulary = ["", "", "}", "return"] + [f"line {number}" for number in range(rng.choice([2, 10, 300]))]
    old = rng.choices(vocabulary, k=rng.choice([0, 5, 30, 300]))
    new = list(old)
    for _ in range(rng.randint(1, 6)):
        at = rng.randint(0, len(new))
        fresh = [rng.choice([*vocabulary[:4], *[f"new {rng.random()}"] * 9]) for _ in range(rng.choice([0, 1, 3, 25]))]
        new[at : at + rng.randint(0, 4)] = fresh
    return ["\n".join(lines) + "\n" * (bool(lines) and rng.random() < 0.9) for lines in (old, new)]


@pytest.mark.parametrize("seed", SEEDS)
def test_diff(agree, seed):
    rng, files, commands = random.Random(seed), {}, []
    for number in range(60):
        files[f"a{number}"], files[f"b{number}"] = edited_pair(rng)
        commands.append(f"diff {rng.choice(['', '-u', '-U1', '-c', '-d', '-y'])} -L a -L b a{number} b{number}")
    agree("diff", files, commands)


@pytest.mark.parametrize("seed", SEEDS)
def test_patch_undoes_diff(session, seed):
    rng = random.Random(seed)
    for _ in range(40):
        old, new = edited_pair(rng)
        session.fs.write("old", old)
        session.fs.write("new", new)
        script = f"diff {rng.choice(['', '-u', '-U0', '-c'])} old new > p; cp old f; patch -s f p && cmp f new && patch -sR f p && cmp f old"
        result = session.exec(script)
        assert result.ok, (old, new, script, result.stdout, result.stderr)


@pytest.mark.parametrize("seed", SEEDS)
def test_patch_on_a_file_that_has_moved_on(agree, seed):
    rng, files, commands = random.Random(seed), {}, []
    for number in range(40):
        old = [f"{line}\n" for line in range(40)]
        new, moved = list(old), list(old)
        for lines in (new, new, new, moved, moved):
            at = rng.randrange(len(lines))
            lines[at : at + rng.randint(0, 2)] = [f"{rng.random()}\n"] * rng.randint(0, 3)
        files |= {f"o{number}": "".join(old), f"n{number}": "".join(new), f"m{number}": "".join(moved)}
        commands.append(f"diff -u o{number} n{number} | patch m{number}; cat m{number}")
    agree("patch", files, commands)
