"""Parameter expansion."""

from tables import cases


@cases(
    ('e=; echo "${u-a} ${e-b} ${e:-c} ${e+d} ${e:+f} ${u:=g} $u"', "a  c d  g g\n"),
    ('printf \'[%s]\' ${u:-a b} "${u:-a b}" ${u:-"a b" c} "${u:-\'a\'}"', "[a][b][a b][a b][c]['a']"),
    ("set -- '' ''; printf '[%s]' \"${@:-x}\"; IFS=; printf '[%s]' \"${*:-x}\"", "[][][x]"),
    ('a=(); printf \'[%s]\' x ${a[@]+"${a[@]}"} "${a[@]:-}"', "[x][]"),
    safe=True,
)
def test_defaults(shell, script, output):
    assert shell(script) == output


@cases(
    ('p=a/b.c/d.e; echo ${p#*/} ${p##*/} ${p%.*} ${p%%.*} ${p#"*"}', "b.c/d.e d.e a/b.c/d a/b a/b.c/d.e\n"),
    (
        r"""x=abcabc; echo ${x/b/-} ${x//b} ${x/#a/-} ${x/%c/-} ${x//[ab]/<&>} ${x/b/\&}""",
        "a-cabc acac -bcabc abcab- <a><b>c<a><b>c a&cabc\n",
    ),
    ("""x=a/b; p='#a'; echo ${x////-} ${x/$p/-} ${x/"$p"/-}""", "a-b -/b a/b\n"),
    ("shopt -s extglob\nx='  a  b  '; echo \"[${x##+( )}][${x//+( )/-}][${x#!(a)}]\"", "[a  b  ][-a-b-][  a  b  ]\n"),
    ('a=(ax bx); printf \'[%s]\' "${a[@]%x}" "${a[*]/#/-}"', "[a][b][-ax -bx]"),
    ("shopt -s nocasematch; x=Ab; echo ${x/a/-} ${x#a}", "-b Ab\n"),
    safe=True,
)
def test_removal_and_replacement(shell, script, output):
    assert shell(script) == output


@cases(
    (
        "x='wörd ß'; echo ${x^} ${x^^} ${x^^[a-o]} ${x~~} ${#x}; LC_ALL=C; echo ${#x}",
        "Wörd ß WÖRD ß wörD ß WÖRD ß 6\n8\n",
    ),
    ("set -- a bc; a=([3]=xyz); echo ${#@} ${#2} ${#a[@]} ${#a[3]} ${#a}", "2 2 1 3 0\n"),
    safe=True,
)
def test_case_and_length(shell, script, output):
    assert shell(script) == output


@cases(
    ('s=abcdef; i=2; echo ${s:1:-1} ${s: -2:1} ${s::2} ${s:i:i+1} "[${s:9}]"', "bcde e ab cde []\n"),
    ('a=([3]=c [7]=d [9]=e); echo "${a[@]:4}" "${a[@]: -3:1}"', "d e d\n"),
    ('set -- a b c; echo "${@:2}" "${@: -1}" "${*:0:2}"', "b c c bash a\n"),
    safe=True,
)
def test_slices(shell, script, output):
    assert shell(script) == output


@cases(
    ("""a=(x y); r='a[1]'; echo ${!r}; r='a[@]'; printf '[%s]' "${!r}"; r=u; echo ${!r:-none}""", "y\n[x][y]none\n"),
    (
        "p_1=1 p_2=2; a=([2]=x [5]=y); echo ${!p_@} ${!a[@]}; IFS=; printf '[%s]' ${!p_*} ${!a[*]}",
        "p_1 p_2 2 5\n[p_1p_2][2 5]",
    ),
    ("a=(''); r='a[@]'; echo \"[${!r:-null}] [${a[@]:-null}]\"", "[] [null]\n"),
    safe=True,
)
def test_indirection(shell, script, output):
    assert shell(script) == output


@cases(
    (
        """x="a'b"; declare -ir n=3; a=(1 'b c'); echo ${x@Q} ${x@U} ${n@A} ${n@a} ${a[@]@Q} ${a[@]@A} ${a[@]@K}""",
        "'a'\\''b' A'B declare -ir n='3' ir '1' 'b c' declare -a a=([0]=\"1\" [1]=\"b c\") 0 \"1\" 1 \"b c\"\n",
    ),
    ("x='a\\tb'; echo \"${x@E}\"; x='\\101 $((1+1)) \\\\'; echo \"${x@P}\"", "a\tb\nA 2 \\\n"),
    safe=True,
)
def test_transforms(shell, script, output):
    assert shell(script) == output
