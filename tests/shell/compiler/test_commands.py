"""Compound commands, functions, pipelines and redirections."""

from tables import cases


@cases(
    (
        "for i in 1 2 3; do for j in a b; do [ $i = 2 ] && continue 2; [ $i = 3 ] && break 2; echo $i$j; done; done",
        "1a\n1b\n",
    ),
    ("i=0; until ((i++ > 1)); do false; done; echo $?; for ((;;)); do break; done; echo $?", "1\n0\n"),
    (r"""select s in a b; do echo "$s/$REPLY"; done <<< $'2\nx' 2>&1""", "1) a\n2) b\n#? b/2\n#? /x\n#? \n"),
    safe=True,
)
def test_loops(shell, script, output):
    assert shell(script) == output


@cases(
    ("case ab in a) ;; a*) echo 1;& x) echo 2;;& *b) echo 3;; *) echo 4;; esac", "1\n2\n3\n"),
    ("""p='a*'; [[ ab == $p && ab != "$p" && a < b && 010 -eq 8 && ! -e nothing ]]; echo $?""", "0\n"),
    (
        r"""[[ 'a.b 12' =~ ^(a"."b)\ ([0-9]+)(x)?$ ]]; declare -p BASH_REMATCH; r='('; [[ a =~ $r ]]; echo $?""",
        'declare -a BASH_REMATCH=([0]="a.b 12" [1]="a.b" [2]="12" [3]="")\n2\n',
    ),
    ("[ ! -z a -a '(' 1 -lt 2 -o x = y ')' ]; echo $?; [ = = = ]; echo $?; [ -n ]; echo $?", "0\n0\n0\n"),
    safe=True,
)
def test_tests(shell, script, output):
    assert shell(script) == output


@cases(
    ("f() { for i in 1; do return 300; done; }; f; echo $?; g() ( exit 4 ); g; echo $?", "44\n4\n"),
    (
        "f() { if a; then b; elif c; then d; fi; case $x in a|b) c;; esac; while a; do b & done >f; }; declare -f f",
        "f () \n{ \n    if a; then\n        b;\n    else\n        if c; then\n            d;\n        fi;\n    fi;\n    case $x in \n        a | b)\n            c\n        ;;\n    esac;\n    while a; do\n        b &\n    done > f\n}\n",
    ),
    ("""f() { echo "exported $1"; }; export -f f; bash -c 'f 1'""", "exported 1\n"),
    safe=True,
)
def test_functions(shell, script, output):
    assert shell(script) == output


@cases(
    ("set -o pipefail; (exit 2) | (exit 3) | true; echo $?; ! true; echo $?; { echo e >&2; } |& cat", "3\n1\ne\n"),
    ("x=1; echo 2 | read x; echo $x; shopt -s lastpipe; echo 3 | read x; echo $x", "1\n3\n"),
    safe=True,
)
def test_pipelines(shell, script, output):
    assert shell(script) == output


@cases(
    ("{ echo a; echo b >&2; } 2>&1 >/dev/null; echo c &>f; echo d >>f; cat <f", "b\nc\nd\n"),
    (r"""printf 'a\nb\n' >f; exec {fd}<f 4<&$fd; read x <&$fd; read y <&4; echo $fd $x $y""", "10 a b\n"),
    ("set -C; echo a >f; echo b >f; echo $?; echo c >|f; cat f", "1\nc\n"),
    ("x=1; cat <<A <<-'B'\nno\nA\n\t$x\n\tB\ncat <<C\n$x \\$ \"q\" \\\njoined\nC", '$x\n1 $ "q" joined\n'),
    safe=True,
)
def test_redirections(shell, script, output):
    assert shell(script) == output


@cases(
    (
        "set -e; f() { false; echo in; }; f || :; if f; then :; fi; ! f; false && :; echo $(false; echo sub); f; echo no",
        "in\nin\nin\nsub\n",
    ),
    ("set -e; shopt -s inherit_errexit; x=$(false; echo no); echo no", ""),
    ("f() { set -e; false; echo no; }; ! f; echo no", ""),
    ('set -u; echo "${a[@]}" ${u-ok}; (echo $u); echo $?', "ok\n1\n"),
    safe=True,
)
def test_errexit(shell, script, output):
    assert shell(script) == output


@cases(
    (
        "trap 'echo bye $?' EXIT; (trap); f() { local l=seen; trap 'echo $l' EXIT; exit 3; }; f",
        "trap -- 'echo bye $?' EXIT\nseen\n",
    ),
    (
        "trap 'echo $LINENO $? $BASH_COMMAND' ERR\nf() { return 2; }\nf\nfalse || true\nfalse | false",
        "3 2 return 2\n5 1 false\n",
    ),
    (
        """trap 'echo "> $BASH_COMMAND"' DEBUG; x=1; for i in a; do :; done; trap - DEBUG""",
        "> x=1\n> for i in a\n> :\n> trap - DEBUG\n",
    ),
    ("f() { trap 'echo returned' RETURN; }; f; g() { :; }; g", "returned\n"),
    safe=True,
)
def test_traps(shell, script, output):
    assert shell(script) == output


@cases(
    (
        """exec 2>&1; set -x; x='a b'; echo "$x" $(echo c); ((1+1)); [[ $x == a* ]]; export y=1""",
        "+ x='a b'\n++ echo c\n+ echo 'a b' c\na b c\n+ (( 1+1 ))\n+ [[ a b == a* ]]\n+ export y=1\n+ y=1\n",
    ),
    safe=True,
)
def test_xtrace(shell, script, output):
    assert shell(script) == output


@cases(
    (
        "x=1; export y=2; echo 'echo ${x-no} $y $1 $0' >s; chmod +x s; ./s a; bash s b; . ./s c",
        "no 2 a ./s\nno 2 b s\n1 2 c bash\n",
    ),
    ("bash -n -c 'echo no'; bash -ec 'false; echo no'; echo $?; echo 'echo $1 $-' | bash -s a", "1\na hBs\n"),
    (r"""printf 'read x\nline\necho $x\n' | bash""", "line\n"),
    ("echo 'echo rc' >rc; bash --rcfile rc -i -c 'echo $- ${PS1:+prompt}'", "rc\nhiBHc prompt\n"),
    safe=True,
)
def test_child_shells(shell, script, output):
    assert shell(script) == output


@cases(
    (
        "shopt -s expand_aliases; alias e='echo ' w=word l='for i in 1; do'\ne w w\nl e $i; done; cat <(e p)",
        "word w\n1\np\n",
    ),
    ("shopt -s expand_aliases; alias F='for ' v='w ' w='i ' I='in '\nF v I 1; do echo $i; done", "1\n"),
    safe=True,
)
def test_aliases(shell, script, output):
    assert shell(script) == output
