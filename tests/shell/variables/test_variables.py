"""Arrays, attributes, namerefs and scopes."""

from tables import cases


@cases(
    ("a=(x [5]=y z); a[-1]+=!; a+=(w); unset 'a[0]'; declare -p a", 'declare -a a=([5]="y" [6]="z!" [7]="w")\n'),
    (
        "s=a; s[2]=c; s+=d; declare -p s; unset 's[@]'; declare -p s",
        'declare -a s=([0]="ad" [2]="c")\ndeclare -a s=()\n',
    ),
    ("a=(1 2 3); a=([a[1]]=${a[2]} x); declare -p a", 'declare -a a=([0]="3" [1]="x")\n'),
    safe=True,
)
def test_indexed_arrays(shell, script, output):
    assert shell(script) == output


@cases(
    (
        """declare -A h=([a]=1 [b]=2 [foo]=3 ['x y']=4 [é]=5); echo "${!h[@]}"; declare -p h""",
        'b a foo x y é\ndeclare -A h=([b]="2" [a]="1" [foo]="3" ["x y"]="4" [é]="5" )\n',
    ),
    ("declare -A h; k='a ]'; ((h[$k]++)); ((h[$k] += 2)); [[ -v h[$k] ]] && echo \"${h[$k]}\"", "3\n"),
    ("declare -A h=(a 1 b); h+=([a]+=2); declare -p h", 'declare -A h=([b]="" [a]="12" )\n'),
    (
        'declare -A h; for i in {1..3000}; do h[k$i]=; done; set -- "${!h[@]}"; echo $1 $2 ${1500} ${3000}',
        "k1698 k1699 k2856 k1048\n",
    ),
    safe=True,
)
def test_associative_arrays(shell, script, output):
    assert shell(script) == output


@cases(
    (
        "declare -i i=1+2; i+=3; declare -l l=AB; declare -u u=ab; declare -ai a=(2*2); declare -p i l u a",
        'declare -i i="6"\ndeclare -l l="ab"\ndeclare -u u="AB"\ndeclare -ai a=([0]="4")\n',
    ),
    ("readonly r=1; r=2; echo same line\nunset r; echo $? $r", "1 1\n"),
    ("set -a; x=1; ((y=2)); set +a; z=3; printenv x y z", "1\n2\n"),
    safe=True,
)
def test_attributes(shell, script, output):
    assert shell(script) == output


@cases(
    ("f() { local -n out=$1; out=(a b); out[5]=c; }; f v; declare -p v", 'declare -a v=([0]="a" [1]="b" [5]="c")\n'),
    (
        "declare -n r=x s=r; s=1; echo $x ${!s}; unset s; echo ${x-gone}; unset -n r; declare -p s",
        '1 x\ngone\ndeclare -n s="r"\n',
    ),
    ("declare -n r; for r in a b; do r=1; done; echo $a $b", "1 1\n"),
    safe=True,
)
def test_namerefs(shell, script, output):
    assert shell(script) == output


@cases(
    ("x=g; f() { local x=l; g; echo $x; }; g() { x=changed; declare -g x=top; }; f; echo $x", "changed\ntop\n"),
    (
        "x=g; f() { local x=l; unset x; echo ${x-none}; }; f; u() { unset x; }; g() { local x=l; u; echo $x; }; g",
        "none\ng\n",
    ),
    ("x=g; f() { echo $x; x=2; }; x=t f; echo $x; a=1 b=$a printenv b; k=1 export k; echo $k", "t\ng\n1\n1\n"),
    ("export E=1; f() { local E; printenv E; E=2; printenv E; }; f; printenv E", "1\n2\n1\n"),
    ("x=a; x=b echo 1 > $x; ls", "a\n"),
    safe=True,
)
def test_scopes(shell, script, output):
    assert shell(script) == output


@cases(
    (
        "false | true | (exit 3); echo ${PIPESTATUS[@]}; : a b; echo $_ $BASH_SUBSHELL $(echo $BASH_SUBSHELL)",
        "1 0 3\nb 0 1\n",
    ),
    ("f() { echo ${FUNCNAME[@]} ${BASH_LINENO[@]} $LINENO; }\ng() { f; }\ng", "f g 2 3 1\n"),
    ("RANDOM=42; echo $RANDOM $RANDOM; SECONDS=100; echo $((SECONDS / 10))", "17772 26794\n10\n"),
    safe=True,
)
def test_special_variables(shell, script, output):
    assert shell(script) == output
