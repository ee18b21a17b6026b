"""Generates harmless scripts from a grammar, and compares shoal with the host's bash.

For a long run: `python tests/shell/test_differential.py FIRST_SEED COUNT`.
"""

import random
import shutil
import subprocess
import sys
import tempfile

import pytest

from shoal import Runtime

PRELUDE = r"""show() { printf '%s:' "$#"; printf '[%s]' "$@"; echo; }
a='one two' b=' x  y ' c='a:b::c' e= g='*.t' n=7 m=-3 p='a/b.c/d.e' q="it's" w=wörd
v=(1 '2 3' '' 4) z=(); s=([2]=p [5]='q r'); declare -A h=([k]=1 ['x y']=2 [z]=)
set -- first 'sec ond' ''
: > a.t > b.t
"""
SCALARS = [
    "a",
    "b",
    "c",
    "e",
    "g",
    "n",
    "m",
    "p",
    "q",
    "w",
    "u",
    "1",
    "2",
    "3",
    "4",
    "v",
    "v[1]",
    "s[5]",
    "h[k]",
    "v[-1]",
]
LISTS = ["@", "*", "v[@]", "v[*]", "z[@]", "s[@]", "s[*]", "h[@]"]
PATTERNS = [
    "*",
    "?",
    "o",
    "*o",
    "o*",
    "[a-c]",
    "[!a-m]",
    "*.",
    ".*",
    "' '",
    "?*",
    "*b*",
    "[[:space:]]",
    '"$e"',
    "\\:",
    "e",
]
TEXTS = ["x", "ab", "1", "a.t", ":", "=", "%", "é", "+", "a,b", "*.t", "?.t", "[ab].t", "{1..3}", "{x,y}"]
BINARY = ["+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^", "<", "<=", ">", ">=", "==", "!=", "&&", "||"]


class Generator:
    """Every loop is bounded, and the only commands are builtins that touch nothing outside the working folder."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.loops = 0

    def pick(self, *choices):
        choice = self.random.choice(choices)
        return choice() if callable(choice) else choice

    def several(self, make, most, separator=" "):
        return separator.join(make() for _ in range(self.random.randint(1, most)))

    def arithmetic(self, depth=0):
        def inner():
            return self.arithmetic(depth + 1)

        if depth > 2 or self.random.random() < 0.25:
            return self.pick(
                "0", "1", "2", "5", "017", "0xff", "9223372036854775807", "n", "m", "$n", "u", "v[0]", "${#a}"
            )
        return self.pick(
            lambda: f"{inner()} {self.pick(*BINARY)} {inner()}",
            lambda: f"{inner()} {self.pick(*BINARY)} {inner()}",
            lambda: f"({inner()})",
            lambda: f"{self.pick('-', '!', '~')} {inner()}",
            lambda: f"({inner()} ? {inner()} : {inner()})",
            lambda: f"({self.pick('n', 'm', 'v[0]', 'h[k]')} {self.pick('=', '+=', '*=', '^=')} {inner()})",
            lambda: self.pick("n++", "--m", "v[0]--", "2 ** 5"),
        )

    def parameter(self, depth):
        scalar, name = self.pick(*SCALARS), self.pick(*SCALARS, *LISTS)
        return self.pick(
            f"${{{name}}}",
            f"${{{name}}}",
            f"${{#{name}}}",
            lambda: f"${{{scalar}{self.pick('-', ':-', '+', ':+')}{self.word(depth + 1, lists=False)}}}",
            lambda: f"${{{name}{self.pick('#', '##', '%', '%%')}{self.pick(*PATTERNS)}}}",
            lambda: (
                f"${{{name}{self.pick('/', '//', '/#', '/%')}{self.pick(*PATTERNS)}/{self.pick('', '_', '<&>', '$n')}}}"
            ),
            lambda: f"${{{name}{self.pick('^', '^^', ',,', '@Q', '@U')}}}",
            lambda: (
                f"${{{name.replace('h[@]', 's[@]')}:{self.pick('1', '2', ' -1', ' -2', '9')}{self.pick('', ':0', ':1', ':2')}}}"
            ),
            lambda: self.pick("${!v[@]}", "${!s[@]}", "${!h[@]}", "$?", "$#"),
        )

    def expansion(self, depth, lists):
        if depth > 1 or not lists:
            return f"${{{self.pick(*SCALARS)}}}"
        return self.pick(
            lambda: self.parameter(depth),
            lambda: self.parameter(depth),
            lambda: self.parameter(depth),
            lambda: f"$(( {self.arithmetic()} ))",
            lambda: f"$(echo {self.word(depth + 1)})",
        )

    def word(self, depth=0, lists=True):
        def part():
            return self.pick(
                lambda: self.pick(*TEXTS[: -2 if depth else None]),
                lambda: self.pick("''", "'a b'", "\\ ", '""', "$'\\x41'", '"*"', "\\$"),
                lambda: self.expansion(depth, lists),
                lambda: f'"{self.pick("", "", "x ")}{self.expansion(depth, lists)}"',
            )

        return self.several(part, 2, "")

    def condition(self):
        return self.pick(
            lambda: f"(( {self.arithmetic()} ))",
            lambda: f"[[ {self.word(1, False)} {self.pick('==', '!=')} {self.pick(*PATTERNS)} ]]",
            lambda: f"[[ {self.pick('-n', '-z', '-f', '! -e')} {self.word(1, False)} ]]",
            lambda: (
                f'[ "${{{self.pick(*SCALARS)}}}" {self.pick("=", "!=", "-lt", "-ge")} {self.pick("1", "$n", "x")} ]'
            ),
            lambda: (
                f"[ {self.pick('$#', '${#v[@]}', '$n', '$((n % 3))')} {self.pick('-gt', '-eq')} {self.pick('1', '$m')} ]"
            ),
            lambda: (
                f"[[ {self.pick('${#a}', 'n', '$m')} {self.pick('-lt', '-ne')} {self.pick('7', '010', '-3', 'n')} ]]"
            ),
            lambda: self.pick("true", "false", "! true", "[[ $p =~ ^(.)/(.*)$ ]]", "[[ -v u ]]", "[[ -v v[2] ]]"),
        )

    def simple(self):
        return self.pick(
            lambda: f"show {self.several(self.word, 3)}",
            lambda: f"show {self.several(self.word, 3)}",
            lambda: f"show {self.several(self.word, 3)}",
            lambda: f"{self.pick('a', 'b', 'e', 'v[1]', 's[7]', 'h[z]')}{self.pick('=', '+=')}{self.word(1, False)}",
            lambda: f"{self.pick('z', 's')}{self.pick('=', '+=')}({self.several(self.word, 2)})",
            lambda: f"IFS={self.pick(':', repr(' :'), repr(' '), 'o', repr(''))}",
            lambda: self.pick(
                "unset IFS", "unset a", "unset 'v[1]'", "shift", "declare -p a v s h", "set -e", "set +e"
            ),
            lambda: f"printf '{self.pick('%s', '%5s', '%-4.2s', '%q', '%d', '%b')}|' {self.word()}; echo",
            lambda: (
                f'{self.pick("", "IFS=: ", "IFS= ")}read {self.pick("-r ", "")}a b <<< {self.word(1, False)}; show "$a" "$b"'
            ),
            lambda: (
                f"{self.pick('a', 'u', 'k')}={self.pick('$(false)', '$(echo $n; exit 2)', '$((n++))', '$((k = 1))')}"
            ),
            lambda: self.pick("readonly k", "shift 2", "unset 'v[-1]'", 'v+=("$a")', "export a", "declare -i u"),
            self.condition,
        )

    def command(self, depth=0):
        def body():
            return self.several(lambda: self.command(depth + 1), 2, "; ")

        if depth > 1 or self.random.random() < 0.6:
            return self.simple()
        self.loops += 1
        local = self.pick("local", "local", "declare", "local -r")
        turn, jump = f"i{self.loops}", f"{self.condition()} && {self.pick('break', 'continue')}"
        return self.pick(
            lambda: f"if {self.condition()}; then {body()}; else {body()}; fi",
            lambda: f"{self.condition()} {self.pick('&&', '||')} {{ {body()}; }}",
            lambda: f'for x in {self.pick("1 2", "$c", "{a,b}")}; do {jump}; {body()}; show "$x"; done',
            lambda: f"for (({turn} = 0; {turn} < 2; {turn}++)); do {body()}; {jump}; done",
            lambda: f"for (({turn} = 0; {turn} < 70; {turn}++)); do n=$(( {self.arithmetic()} )); done; show $n $m",
            lambda: (
                f"case {self.word(1, False)} in {self.pick(*PATTERNS)}) {body()} {self.pick(';;', ';&', ';;&')} *) {body()};; esac"
            ),
            lambda: (
                f"while {self.pick('', 'IFS=: ', 'IFS= ')}read {self.pick('-r', '', '-d :')} {self.pick('x y', 'x _', '')}; "
                f'do {jump}; show "$x" "$y" "$REPLY"; done <<< "$c"$\'\\n\'"$b"$\'\\n\'{self.word(1, False)}'
            ),
            lambda: f"for x in 1 2; do if {self.condition()}; then {body()}; continue; fi; {body()}; done",
            lambda: f"( {body()} )",
            lambda: (
                f"f{turn}() {{ {local} a={self.word(1, False)} e; local z=(); {body()}; return 3; }}; f{turn} {self.word()}"
            ),
        )

    def script(self):
        return PRELUDE + "".join(f"{self.command()}\necho $?\n" for _ in range(6))


def difference(runtime, seed):
    script = Generator(seed).script()
    with tempfile.TemporaryDirectory() as folder:
        env = {"LANG": "C.UTF-8", "PATH": "/nonexistent"}
        real = subprocess.run(
            [shutil.which("bash"), "-c", script, "bash"],
            cwd=folder,
            env=env,
            input=b"",
            capture_output=True,
            timeout=30,
        )
    with runtime.session() as session:
        ours = session.exec(script)
    theirs, mine = (real.stdout, real.returncode), (ours.stdout_bytes, ours.exit_code)
    is_garbled = b"\x01" in real.stdout + real.stderr or b"\x7f" in real.stdout  # bash can let its quoting marks out.
    return None if theirs == mine or is_garbled else (script, theirs, mine)


def has_bash_5_2():
    version = shutil.which("bash") and subprocess.run(["bash", "-c", "echo $BASH_VERSION"], capture_output=True).stdout
    return bool(version) and version.startswith(b"5.2")


@pytest.mark.skipif(not has_bash_5_2(), reason="needs bash 5.2 on the host")
@pytest.mark.parametrize("first", range(0, 300, 50))
def test_generated_scripts_behave_as_in_bash(runtime, first):
    assert [found for seed in range(first, first + 50) if (found := difference(runtime, seed))] == []


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    with Runtime() as shared:
        differing = [seed for seed in range(first, first + count) if difference(shared, seed)]
    print(f"{len(differing)} of {count} scripts differ: {differing}")
