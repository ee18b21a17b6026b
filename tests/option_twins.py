"""Runs each option that the host's tools document, alone and in pairs, there and in shoal: option_twins.py [NAME]...

It lists the options that shoal refuses, and the runs in which it takes them and gives another answer.
"""

import random
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from shoal import Runtime

ENV = {"LC_ALL": "C.UTF-8", "TZ": "UTC"}
FILES = {
    "a": "banana 10 x\nApple 9 y\n\n  cherry\t1K z\nbanana 10 x\nbanana 2.5e1 é\n\n\nJan v1.10 ß\nfeb v1.9\x01\r\nlast".encode(),
    "b": b"Apple 8 y\nbanana 10 x\ncherry 3 z\nlast\n",
    "n": b"1024\n-1500\n3.14159 7\n2000000,5\n",
    "z": bytes(range(0, 256, 3)) + bytes(40) + b"some words\0here\n",
    "d/e.txt": b"x\n" * 700,
    "d/.h": b"",
    "d/s/two words.c": b"int banana;\n",
}
SET_UP = "ln -s a l; ln -s nowhere d/k; ln d/e.txt d/s/f; chmod 750 d/s; touch -hd 2020-01-02T03:04:05 * d/* d/.h d/s/* .; touch -d 2021-05-06 b d/e.txt; "
AFTER = "; echo $?; find . -path './o*' -printf '%p %y %m %l\\n' | sort; cat o* o*/* 2> /dev/null | cksum"
# What follows the options. None of these removes or replaces anything.
OPERANDS = {
    **dict.fromkeys("base32 base64 cat cksum expand fmt fold md5sum nl od sha256sum sort strings sum tac".split(), "a"),
    **dict.fromkeys("unexpand uniq rev column b2sum pr".split(), "a"),
    **dict.fromkeys("head tail wc paste diff sdiff cmp".split(), "a b"),
    **dict.fromkeys("xxd hexdump".split(), "z"),
    "awk": "'{ print $2, NF }' a",
    "basename": "d/e.txt",
    "basenc": "--base64url z",
    "comm": "b <(sort a)",
    "cp": "-r d l out",
    "csplit": "a /cherry/ 7 -f o",
    "cut": "-f1,3 -d' ' a",
    "date": "-d '2021-03-04 05:06:07'",
    "dirname": "d/s/ a",
    "du": "--apparent-size d/e.txt a",
    "factor": "360 97",
    "grep": "banana a b",
    "install": "a b -D -t out",
    "join": "b <(sort a)",
    "ln": "a out",
    "ls": "--time-style=iso -I s a b l d",
    "mkdir": "out",
    "numfmt": "--to=iec < n",
    "readlink": "l d/k",
    "realpath": "--relative-to=. l d/k",
    "rg": "--sort path banana .",
    "sed": "'s/an*/<&>/2p' a",
    "seq": "8 0.5 10",
    "split": "-a 2 a o",
    "stat": "-c '%n %s %F %a %Y' a l",
    "tee": "out < b",
    "tr": "a-c X < a",
    "truncate": "-s 3 out",
    "xargs": "echo < b",
}
WORDS = {
    "FILE": ["b"],
    "FORMAT": ["%5.1f", "%s"],
    "GLOB": ["*.c"],
    "PATTERN": ["*.txt", "an"],
    "DIR": ["d"],
    "TYPE": ["x2", "c", "dI", "fD", "a", "u1z"],
}
USUAL = ["1", "2", "3", "12", ":", "a", "1K"]
# These wait, ask, run other programs, edit their input, or print what no two machines share.
LEFT_OUT = re.compile(
    r"help|version$|follow|interactive|random|debug|context$|in-place|inode|trace|stats|time$|pid|sleep|pager|open-tty|program|^--pre|limits|remove|json|lint|profile|dump|gen-pot|copyright|pretty-print|load|pcre2-version|type-list|paginate"
)
SHORT_LEFT_OUT = {
    "tail": "fFs",
    "ls": "iZsucUf",
    "sort": "R",
    "sed": "i",
    "cp": "iZ",
    "ln": "i",
    "xargs": "poP",
    "awk": "dDopgCVhlLW",
    "diff": "l",
    "rg": "hV",
    "stat": "ft",
    "install": "sZ",
}


def documented(name):
    """Each option, with values that its line of help suggests."""
    text = subprocess.run([name, "--help"], capture_output=True, text=True, env={**ENV, "PATH": "/usr/bin"})
    pattern = r"(?m)^\s+(-\w)?(?:,? *(--[\w-]+)?)?(\[?[= ]<?[A-Z][\w-]*|\[?=[\w{]+| <?[a-z=]+>?(?=  |\t))?(.*(?:\n {20,}[^ -].*)*)"
    for short, long, argument, about in re.findall(pattern, text.stdout + text.stderr):
        if not (short or long) or LEFT_OUT.search(long) or (short and short[1] in SHORT_LEFT_OUT.get(name, "")):
            continue
        listed = re.findall(r"(?:'|[:,] +)([a-z][a-z-]+)(?=[',;]| \(|$)", about)
        values = [*WORDS.get(argument.strip("[= <"), USUAL), *listed[:8]] if argument else [None]
        yield [
            (long or short) + ("" if value is None else ("=" if long else " ") + shlex.quote(value)) for value in values
        ]


def on_host(script):
    with tempfile.TemporaryDirectory() as folder:
        for path, data in FILES.items():
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).write_bytes(data)
        options = {"cwd": folder, "env": {**ENV, "PATH": "/usr/bin"}, "input": b"", "timeout": 20, "umask": 0o022}
        return subprocess.run(["bash", "-c", SET_UP + script], capture_output=True, **options).stdout.replace(
            folder.encode(), b"/workspace"
        )


def compare(runtime, name, pairs):
    """Returns how many ran, the options that were refused, how many only the host objected to, and the scripts that differ."""
    rng, options, refused, different = random.Random(name), list(documented(name)), [], []
    singles = [each for values in options for each in values]
    doubles = [" ".join(map(rng.choice, rng.sample(options, 2))) for _ in range(pairs if options[1:] else 0)]
    chosen, lenient = list(dict.fromkeys(singles + doubles)), 0
    base = runtime.session(files=FILES, env=ENV, user="root")
    base.exec(SET_UP)
    for words in chosen:
        script = f"{name} {words} {OPERANDS[name]}{AFTER}"
        ours, theirs = base.fork().exec(script), on_host(script)
        if (
            re.search("unrecognized option|invalid option|not supported|not available", ours.stderr)
            and ours.stdout_bytes != theirs
        ):
            refused += [words.split("=")[0]] if words in singles else []
        elif re.fullmatch(rb"[12]\n4294967295 0\n", theirs):  # Which status a misuse has is not compared.
            lenient += not re.fullmatch(r"[12]\n4294967295 0\n", ours.stdout)
        elif ours.stdout_bytes != theirs or "internal error" in ours.stderr:
            different.append((script.removesuffix(AFTER), theirs, ours.stdout_bytes, ours.stderr))
    return len(chosen), sorted(set(refused)), lenient, different


def main(names):
    total = differing = 0
    with Runtime() as runtime:
        for name in names or sorted(OPERANDS):
            count, refused, lenient, different = compare(runtime, name, 40)
            total, differing = total + count, differing + len(different)
            print(
                f"== {name}: {len(different)} of {count} differ, and the host alone objects to {lenient}; refused: {' '.join(refused)}",
                flush=True,
            )
            for script, theirs, ours, complaint in different[:5]:
                start = max(
                    next((at for at, pair in enumerate(zip(theirs, ours, strict=False)) if len(set(pair)) > 1), 0) - 20,
                    0,
                )
                print(
                    f"{script}\n  host  {theirs[start : start + 70]}\n  shoal {ours[start : start + 70]} {complaint[:70]!r}"
                )
    print(f"{differing} of {total} differ")


if __name__ == "__main__":
    main(sys.argv[1:])
