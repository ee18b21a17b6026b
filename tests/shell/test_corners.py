"""Corners of the language: namerefs, POSIX mode, line continuations, odd keys, traps and hidden names."""

from tables import cases


@cases(
    ('declare -n r=x; declare +n r=5; echo "$r $x"', 'x 5\n'),
    ('x=1; declare -n r=x; f() { declare r=2; echo "$x"; }; f; echo "$x"', '1\n1\n'),
    ('declare -n r=x; select r in a b; do break; done <<< 2 2> /dev/null; echo "$x"', 'b\n'),
    ('declare -u a; declare -i n; echo "${a[1]:=low} ${n[2]:=2+3}"; i=0; : "${b[i++]:=v}"; echo "$i"', 'LOW 5\n2\n'),
    safe=True,
)  # fmt: skip
def test_namerefs(shell, script, output):
    assert shell(script) == output


@cases(
    ('set -o posix; echo "$POSIXLY_CORRECT"; set +o posix; echo "${POSIXLY_CORRECT-unset}"', 'y\nunset\n'),
    ('set -o posix; alias a=b; alias; alias -p', "a='b'\nalias a='b'\n"),
    ('set -o posix; readonly r=1; (export r=2; echo went on); echo $?', '1\n'),
    ('set -o posix; readonly -a list=(1); readonly -p | grep list', 'readonly -a list=([0]="1")\n'),
    ('mkdir d; ln -s d l; cd l; set -o posix; pwd -P > /dev/null; echo "${PWD##*/}"', 'd\n'),
    ("set -o posix; shopt -s xpg_echo; echo -n 'a\\tb'", '-n a\tb\n'),
    ("echo 'echo read' > f; set -o posix; (. f); echo $?", '1\n'),
    ('set -o posix; trap -p INT', 'trap -- - INT\n'),
    ('set -o posix; readonly r; (for r in a; do :; done; echo went on); echo $?', '1\n'),
    ("set -o posix; x=$'a\\tb'; set | grep '^x='", "x='a\tb'\n"),
    safe=True,
)  # fmt: skip
def test_posix_mode(shell, script, output):
    assert shell(script) == output


@cases(
    ('a=\\\n(1 2); echo "${a[1]}"', '2\n'),
    ('case a in a) echo one ;\\\n& b) echo two ;\\\n; esac', 'one\ntwo\n'),
    ('x=abca; echo "${x#\\\n#*a}|${x:\\\n-d}|${x/\\\n/a/b}|${x@\\\nU}"', '|abca|bbcb|ABCA\n'),
    ('cat <<END\ntext\nEN\\\nD\necho after', 'text\nafter\n'),
    ("echo `echo 'a\\\nb'`", 'ab\n'),
    safe=True,
)  # fmt: skip
def test_a_line_may_be_continued_inside_a_token(shell, script, output):
    assert shell(script) == output


@cases(
    ('declare -A m; for k in \'$x\' \'a]b\' \'"\' \'@\' \' \' \'\\\'; do m[$k]=1; unset m["$k"]; echo "${#m[@]}"; done', '0\n0\n0\n0\n0\n0\n'),
    ('declare -A m; k=\'$(echo x)\'; m[$k]=1; [[ -v "m[$k]" ]] && echo found', 'found\n'),
    ('shopt -s assoc_expand_once; declare -A m; k=\'$y\'; let "m[$k]=4"; echo "${!m[@]}"', '$y\n'),
    safe=True,
)  # fmt: skip
def test_odd_keys(shell, script, output):
    assert shell(script) == output


@cases(
    ('f() { local OPTIND=1; getopts x o -x; }; set -- -ab; while getopts ab o; do echo "$o"; f; done', 'a\nb\n'),
    ('set -e; trap \'echo "${v-gone}"\' EXIT; f() { local v=here; false; }; f', 'gone\n'),
    ('trap \'echo "${v-gone}"\' EXIT; f() { local v=here; exit; }; f', 'here\n'),
    safe=True,
)  # fmt: skip
def test_what_a_function_keeps_to_itself(shell, script, output):
    assert shell(script) == output


@cases(
    ("printf '%((%Y))T\\n' 0", '(1970)\n'),
    ('false; echo "$()" $?', ' 1\n'),
    ('set -- a b; IFS=:; cat <<E\n$*\nE', 'a b\n'),
    safe=True,
)  # fmt: skip
def test_expansions(shell, script, output):
    assert shell(script) == output


@cases(
    ('touch .a b .c; shopt -s extglob\necho @(.a|*); echo ?(.)a; echo !(b)', '.a b\n.a\n!(b)\n'),
    safe=True,
)  # fmt: skip
def test_only_a_literal_dot_finds_a_hidden_name(shell, script, output):
    assert shell(script) == output


@cases(
    ("echo a | xargs sh -c 'exit 141' 2>&1; echo $?", "123\n"),
    ("tr a b 2>&1 <&-; tr a b 2>&1 < .", "tr: read error: Bad file descriptor\ntr: read error: Is a directory\n"),
    safe=True,
)
def test_a_failure_is_given_its_own_cause(shell, script, output):
    assert shell(script) == output
