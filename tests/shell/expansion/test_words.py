"""Quoting, braces, tildes, splitting, globbing and substitution."""

from tables import cases


@cases(
    (
        "printf '[%s]' $ a$ \"\\a\\$\\\"\" '\\' \\  $'\\x41\\u00e9\\cA' $\"a\" a\\\nb",
        '[$][a$][\\a$"][\\][ ][Aé\x01][a][ab]',
    ),
    ('set --; e=; printf \'[%s]\' "$@" "$e$@" "$@""" x', "[][x]"),
    ("set -- a 'b c' ''; printf '[%s]' \"x$@y\" $@ \"$*\"", "[xa][b c][y][a][b][c][a b c ]"),
    safe=True,
)
def test_quoting(shell, script, output):
    assert shell(script) == output


@cases(
    (
        r"""echo {a,b}{1..2} {a} {a,} {05..10..5} {c..a} {a,{b,c}} \{a,b} {"a,b",c} {x},y}""",
        "a1 a2 b1 b2 {a} a 05 10 c b a a b c {a,b} a,b c x} y\n",
    ),
    ("x=1 x_a=2; echo {$x,b}_a {1..$x}; set +B; echo {a,b}", "2 b_a {1..1}\n{a,b}\n"),
    ("echo $((1 + ~1)){1..2}; a=($((1 == ~1)){1..2}); echo ${a[@]}", "-11 -12\n01 02\n"),
    safe=True,
)
def test_braces(shell, script, output):
    assert shell(script) == output


@cases(
    (
        'HOME=/h; x=a:~/b; a=(~ y=~); echo ~ ~/a "~" ~"" a~ y=~ $x ${u:-~} ${a[@]}',
        "/h /h/a ~ ~ a~ y=/h a:/h/b /h /h y=~\n",
    ),
    safe=True,
)
def test_tildes(shell, script, output):
    assert shell(script) == output


@cases(
    ("IFS=' :'; x=' : a  :: b '; printf '[%s]' $x \"\"$x\"\"", "[][a][][b][][a][][b][]"),
    ("IFS=:; x=a:b:; set -- a '' b; printf '[%s]' $x ${x}c $@ \"$*\"", "[a][b][a][b][c][a][][b][a::b]"),
    ("IFS=; set -- 'a b' '' c; printf '[%s]' $* $1", "[a b][c][a b]"),
    safe=True,
)
def test_splitting(shell, script, output):
    assert shell(script) == output


@cases(
    (
        'mkdir d; touch a.c b.h .x d/e.c; echo * .* */ */*.c [!a].? "*" *.z; shopt -s nullglob dotglob; echo *.z *',
        "a.c b.h d .x d/ d/e.c b.h * *.z\n.x a.c b.h d\n",
    ),
    (
        "mkdir -p d/e; touch a.c d/e/b.c; ln -s d l; shopt -s globstar; echo **/*.c; echo **/; echo d/**",
        "a.c d/e/b.c\nd/ d/e/ l/\nd/ d/e d/e/b.c\n",
    ),
    ("shopt -s extglob\ntouch a.c b.h .c.c; echo !(*.c) @(a|b).* ?(.)c.c", "b.h a.c b.h .c.c\n"),
    ("mkdir d; touch a.c b.h .x d/e; GLOBIGNORE='*.c'; echo *; GLOBIGNORE='*'; echo d/*", ".x b.h d\nd/*\n"),
    ("shopt -s failglob; echo *.z; echo same line\necho $?", "1\n"),
    safe=True,
)
def test_globs(shell, script, output):
    assert shell(script) == output


@cases(
    (
        r"""echo "$(printf 'a\n\n')" `echo \`echo b\`` $(case a in a) echo c;; esac); x=$(exit 3); echo $?""",
        "a b c\n3\n",
    ),
    ("echo a > f; echo $(<f); cat <(<f) <(echo b); echo c > >(cat); wait $!", "a\na\nb\nc\n"),
    ("x=1; y=$(x=2; echo $x); a=(1); (a+=(2)); echo $x $y ${a[@]}", "1 2 1\n"),
    safe=True,
)
def test_substitution(shell, script, output):
    assert shell(script) == output
