"""The sweep's cases, made from the registry, the builtins and the declarations of options.

A script finds its shape in `$x`, or in the file `big`. A new command needs no entry here: a way to call it is found by
trial. `CALLS` and `FORMS` only take the sweep deeper than that would.
"""

import re
import shlex
from typing import NamedTuple

from shapes import ARGUMENTS, CHIEF_INPUTS, INPUTS

from shoal import Limits
from shoal.commands import registry
from shoal.commands.declaration import DECLARED
from shoal.commands.kit import Utility
from shoal.shell.builtins import MODULES as BUILTINS
from shoal.shell.builtins.topics import TOPICS

TEXT = "1 ab\t2\n3 cd\t4\n" * 20
FILES = {"f": TEXT, "g": TEXT + "5\n", "d/f": TEXT}
CONTROL = "1\n" * 5000  # larger than all else, so the count of bytes read tells whether it was
OPERANDS = ["f", "", "f g", "a f", "1 f", "a b", "f new", "1", "new", "d", "echo a", "1 echo a"]
# Arguments for those that would otherwise do next to nothing.
CALLS = {
    "awk": ["'{ print $2, NF }' f"],
    "bc": ["f"],
    "chmod": ["u+x f"],
    "column": ["f", "-t f"],
    "cpio": ["-o", "-it", "-pd d"],
    "csplit": ["f /3/ '{1}'"],
    "curl": ["localhost:1"],
    "cut": ["-f2- -d ' ' f", "-c2,4 f"],
    "date": ["+%F"],
    "dd": ["if=f conv=swab,ucase"],
    "diff": ["f g"],
    "diff3": ["f g f", "-m g f g", "-e g f d/f"],
    "ed": ["g"],
    "expr": ["ab : 'a*'", "2 '*' 3", "index ab b"],
    "find": ["d"],
    "flock": ["f true"],
    "getopt": ["-o a: -- -a b"],
    "grep": ["'[a0]b*' f"],
    "make": ["-n -E a:\\;b a"],
    "numfmt": ["--invalid=ignore"],
    "man": ["ls", "-k a"],
    "patch": ["g"],
    "pr": ["f", "-3 -n f", "-m f g"],
    "printf": ["%s a", "%b a", "%q a", "%d 1", "%f 1", "'%*s' 1 a"],
    "rg": ["'[a0]b*' f", "a d"],
    "sdiff": ["f g"],
    "sed": ["'s/[a0]/&&/g' f"],
    "seq": ["1 2 3"],
    "sort": ["f", "-k2 f"],
    "tar": ["-cf new f", "-tf f"],
    "tput": ["-Txterm setaf 1", "-Txterm -S"],
    "tr": ["a b"],
    "wget": ["-t1 localhost:1"],
    "xargs": ["true"],
    "yq": [". f", "-y . f"],
    "zip": ["new f"],
    "[": ["a = a ]", "1 -eq 1 ]"],
    "test": ["-e f", "-v a"],
    "read": ["a b"],
    "getopts": ["a: v -a b"],
    "trap": [": EXIT"],
}
# The languages, which have no declarations to read. Each meets `$x` or `big`.
FORMS = {
    "shell": [
        *(f': "${{x{operator}}}"' for operator in "^^ ,, @Q @E @P @A @U //?/b //a/&& ##*b %%[0a]* :1:-1".split()),
        *(f'y=ab; : "${{y{operator}$x}}"' for operator in "# %% / /a/ ^^ :".split()),
        *(': $x', ': "${!x}"', ': $((x))', ': $(($x))', 'a=($x); : "${a[@]@Q}"', 'a[$x]=1', 'declare "a=$x"'),
        *('declare -a "a=($x)"', 'declare -A m; m[$x]=1; declare -p m', 'declare -i n; n=$x', "set -x; : \"$x\""),
        *('[[ a == $x ]]', 'shopt -s extglob; [[ a == $x ]]', '[[ a =~ $x ]]', '[[ $x =~ (a|b)*c ]]', '[[ $x -eq 1 ]]'),
        *('"$x"', ': > "$x"', ': >& "$x"', 'cat <<< "$x"', 'IFS=$x; y="a b"; : $y "$*"', 'PATH=$x; ls', 'set', 'echo -e "$x"'),
        *('CDPATH=$x; cd d', 'GLOBIGNORE=$x; : *', 'PS4=$x; set -x; :', 'TIMEFORMAT=$x; time :', 'HOME=$x; : ~ ~/a'),
        *('RANDOM=$x SECONDS=$x OPTIND=$x; getopts a v', 'printf "%($x)T" 0', 'TZ=$x printf "%(%c)T" 0'),
        *(f'eval "{start}$x{end}"' for start, end in [(": \\\"", "\\\""), (": \\$'", "'"), (": <<E\n", "\nE"), (": {1..", "}")]),
        *("y=$(< big)", "while read -r a b; do :; done < big", "for a in $(< big); do :; done", "bash big", "bash -n big"),
    ],
    "env": [f"{name}=$x {script}" for name, script in [("TZ", "date"), ("LC_ALL", "sort f"), ("PATH", "/bin/env ls"), ("COLUMNS", "ls -C"), ("TMPDIR", "mktemp"), ("y", "envsubst <<< '$y'"), ("y", "bash -c :")]],
    "awk": [
        *(f"awk '{{ {action} }}' big" for action in [
            "printf $0", 'printf "%s %d %c", $0, $0, $0', "n += $0", 'n = split($0, a)', 'n = split($0, a, "")', 'n = split($0, a, /[b0\\t]/)',
            '$2 = 1; print', 'gsub(/[a0]/, "&&")', 'print gensub(/(a)|0/, "\\\\1", "g")', 'print toupper($0), length()', '"a" ~ $0',
            "print strftime($0), mktime($0)", "a[$0]; } END { asorti(a); for (k in a) n++",
        ]),
        *(f"awk -v {setting} '{{ n += NF }}' big" for setting in ["RS=", "RS='[b0]+'", "FS=", "FS=b", "FS='[b\\t]'"]),
        *(f"printf '{unit}%.0s' {{1..{250_000 // len(unit)}}} > p; awk -f p f" for unit in ["{a++}", "/a*/;", "a=b$1;"]),
        "awk \"BEGIN { printf \\\"$x\\\" }\"", 'awk -v "y=$x" "BEGIN { print y + 0 }"', 'awk -v "OFMT=$x" "BEGIN { print 0.5 }"',
    ],
    "sed": [
        *(f"sed {shlex.quote(script)} big" for script in ["l", "y/a0/😀b/", "s/.*/\\U&/", "s/\\(a\\|ab\\)*/x/2", "H;$!d;x", "N;P;D"]),
        *(f"printf '{unit}%.0s' {{1..{250_000 // len(unit)}}} > p; sed -f p f" for unit in ["G;", "s/a*/b/;", "1,/a/p;"]),
        "printf 'G;%.0s' {1..9000} > p; sed -f p f",
        *(f'sed "{script}" f' for script in ["s/a/$x/", "s/$x/a/", "y/$x/$x/", "a $x", "$x p"]),
    ],
    "make": [
        *(f"make -n -E {shlex.quote('y := $(file <big)')} -E {shlex.quote(text)}" for text in [
            *(f"a: ; $({call})" for call in ["sort $y", "subst a,$y,$y", "patsubst %,%%,$y", "patsubst a,b,$y", "filter $y,$y", "foreach z,$y,$z",
                "abspath $y", "wildcard $y", "join $y,$y", "wordlist 2,9999999,$y", "eval $y", "shell $y", "call y,$y", "info $($y)"]),
            "a: $y", "$y: ; a", "a: ; $y", "include $y", "export $y", "vpath % $y", ".SUFFIXES: $y", "%: $y ; a", "MAKEFLAGS += $y",
        ]),
        *(f"printf '{unit}' {{1..40000}} > Makefile; make -n" for unit in ["a%d: b\\n", "%%.%d: %%; a\\n", "a += %d\\n", "%%: v%d = 1\\n", "ifdef %d\\n", "a: b%d; c\\n"]),
        *(f"make -n -E {shlex.quote(text)} a" for text in ["y = $(call y)\nz := $y", "y = $(eval $(value y))\n$y", "a: ; $(MAKE) a", "%: %.a ; a\n%: %.b ; b"]),
    ],
    "dd": [f'dd if=f "{name}=$x"' for name in "bs count skip seek conv of".split()],
    "git": [
        "export EMAIL=a@b; git init -q; git add f; git commit -qm a; " + script for script in [
            *(f'git {words}' for words in ['log "--format=$x"', 'log "--grep=$x"', 'log "--since=$x"', 'show "$x"', 'show "HEAD$x"', 'add "$x"', 'grep "$x"']),
            *(f'git {words}' for words in ['branch "$x"', 'for-each-ref "--format=$x"', 'config a.b "$x"', 'commit --amend -m "$x"', 'blame "-L$x" f']),
            *(f"cp big {path}; git status; git log" for path in ".gitignore .gitattributes .mailmap .git/config .git/index .git/packed-refs".split()),
            *("cp big f; git diff", "cp big f; git diff --word-diff", "cp big f; git blame f", "cp big f; git grep a", "git apply big", "git am big"),
            *("cp big f; git stash; echo a > f; git commit -qam b; git stash pop", "git commit --amend -F big; git log; git format-patch -1"),
            *("cp big f; git commit -qam b; git mv f h; echo >> h; git add h; git status; git gc", "git cat-file --batch < big"),
        ]
    ],
    "ed": [
        *(f"printf '%s\\n' {shlex.quote(script)} Q | ed big" for script in [",l", ",n", ",j", ",s/[a0]/&&/g", "g/./m0", "g/./d", ",t0", ",d\nu", "?z?", "w o"]),
        *(f'ed f <<< "{script}"' for script in ["/$x/", "s/a/$x/", "s/a/b/$x", "g/a/$x", "w $x", "!$x", "$x"]),
    ],
    "openssl": [
        *(f"openssl {words} < big" for words in ["sha256", "base64", "base64 -d", "aes256 -k a -a", "aes256 -d -nosalt -k a", "aes256 -pass stdin"]),
        *(f'openssl {words} "$x" < f' for words in ["rand", "rand -base64", "dgst", "dgst -hmac", "aes256 -k", "aes256 -k a -iter", "aes256 -K", "aes256 -pass"]),
    ],
    "yq": [
        *(f"{{ echo 'a: |'; sed 's/^/ /' big; }} | yq {words}" for words in [".", "-y ."]),
        *(f"printf -- '{unit}%.0s' {{1..200000}} | yq -y ." for unit in ["- a\\n", "[", "- ", "---\\n"]),
        "for i in {1..60}; do echo \"a$i: &a$i [*a$((i - 1)), *a$((i - 1))]\"; done | sed '1i a0: &a0 z' | yq .",
    ],
    "date": ['date "+$x"'],
    "sort": [f"sort -k1,1{kind} -k2 big" for kind in "nVf"],
}  # fmt: skip


class Case(NamedTuple):
    command: str
    shape: str
    script: str


def cases(runtime, wanted=()):
    """Those of the commands in `wanted`, or of all."""
    programs = {declaration.names[0] for declaration in registry.DECLARATIONS.values()} | {"bash"}
    limits = Limits(timeout=0.3, commands=100, files=1000, stdout_bytes=1000)
    session = runtime.session(files={**FILES, "control": CONTROL}, limits=limits)

    def attempt(script):
        with session.fork() as fork:
            return fork.exec(f"{{ {script}; }} < f")

    for name in sorted(programs | set(BUILTINS) | set(FORMS)):
        if wanted and name not in wanted:
            continue
        if name in BUILTINS:
            yield from _of_command(name, name, _builtin_options(name), attempt)
        if name in programs:
            yield from _of_command(name, f"/usr/bin/{name}", _program_options(name), attempt)
        for script in FORMS.get(name, ()):
            role = (
                "input" if "big" in script else "builtin" if name == "shell" else "word" if name != "env" else "operand"
            )
            yield from (
                _each(name, role, script) if re.search(r"big|\bx\b", script) else [Case(name, "patient:lines", script)]
            )


def _each(name, role, script, shapes=None):
    return [Case(name, f"{role}:{shape}", script) for shape in shapes or (INPUTS if role == "input" else ARGUMENTS)]


def _builtin_options(name):
    """Each option as it is written before its value, with some plain values for it; a flag has none."""
    for letters, value in re.findall(r"(?<![\w-])-([A-Za-z]+)( [a-z]+)?", TOPICS[name][0]):
        yield from ((f"-{letter} ", ["2"] if value else []) for letter in letters)


def _is_utility(name):
    program = registry.load(name) if name in registry.NAMES else None
    return isinstance(program, Utility)


def _is_twin(program):
    """Whether it is made from the same function as an earlier one, as sha256sum is, and so has the same options."""
    others = (other for _, other in DECLARED.values() if isinstance(other, Utility))
    return next(other for other in others if other.function.__code__ is program.function.__code__) is not program


def _program_options(name):
    program = registry.load(name) if name in registry.NAMES else None
    if not isinstance(program, Utility):
        yield from ((f"-{letter} ", ["2"]) for letter in "ce")
    elif program.syntax.raw:
        yield from ((f"{word} ", ["2"]) for word in re.findall(r"(?<!\S)-\w[\w-]*", program.function.__doc__ or ""))
    elif not _is_twin(program):
        spellings = {tuple(actions): spelling for spelling, actions in program.parser.table.items()}
        for actions, spelling in spellings.items():
            if spelling in ("--help", "--version"):
                continue
            if any(action.arity for action in actions):
                written = "-" if spelling == "-NUM" else spelling + "=" if spelling.startswith("--") else spelling
                yield written, list(actions[0].option.choices) or ["2"]
            elif not actions[0].target.startswith("<"):
                yield spelling + " ", []


def _of_command(name, path, options, attempt):
    builtin, options = path == name, list(options)
    calls = CALLS.get(name) or [_working_operands(path, attempt)]
    role = "builtin" if builtin else "word" if _is_utility(name) else "operand"

    def script(option, operands):
        # find alone wants its operands first.
        line = f"{path} {operands} {option}" if name == "find" else f"{path} {option} {operands}"
        return f"f() {{ {line}; }}; f" if name in ("local", "return") else " ".join(line.split())

    def on_big(option, operands):
        return script(option, re.sub(r"(?<![\w-])f\b(?!2)", "big", operands)) + " < big"

    for call in calls:
        words = [shlex.quote(word) for word in shlex.split(call)]
        for at in range(max(len(words), 1)):
            if words[at:] and words[at][0] == "-":
                continue
            yield from _each(name, role, script("", " ".join([*words[:at], '"$x"', *words[at + 1 :]])) + " < f")
        yield Case(name, "word:words", script("", call + " $x" * 7) + " < f")
        yield from _each(name, "word", script("", call + ' "$x"' * 30) + " < f", ("invalid", "wildcards"))
        if role == "word":
            yield Case(name, "operand:letters", script("", call + ' "$x"'))
        if attempt(script("", call)).usage.bytes_read:
            yield from _each(name, "input", on_big("", call))
            yield from _each(name, "patient", on_big("", call), ["lines"])
    call = calls[0]
    reads = attempt(script("", call)).usage.bytes_read
    for option, values in options:
        if values:
            yield from _each(name, role, script(f'{option}"$x"', call) + " < f")
            yield Case(name, "word:list", script(f'{option}"$x" ' * 30, call) + " < f")
            if attempt(script(option + "control", call)).usage.bytes_read >= len(CONTROL):
                yield from _each(name, "input", script(option + "big", call) + " < f")
        elif builtin:
            yield from _each(name, role, script(option, '"$x"') + " < f", ("letters", "invalid", "wildcards"))
        for value in (values or [""]) if reads else ():
            yield from _each(name, "input", on_big(option + value, call), CHIEF_INPUTS)


def _working_operands(path, attempt):
    """The first that the command accepts, and best of all one that makes it read."""
    accepted = []
    for operands in OPERANDS:
        result = attempt(f"{path} {operands}")
        if result.usage.bytes_read and result.ok:
            return operands
        if result.ok or result.limit:
            accepted.append(operands)
        if result.limit:
            break
    return accepted[0] if accepted else "f"
