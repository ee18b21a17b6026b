"""The builtins."""

from tables import cases


@cases(
    (r"""echo -n a; echo -e 'b\t\0101\c' c; echo -E '\n' -n; echo --""", "ab\tA\\n -n\n--\n"),
    (
        r"""printf '%5s|%-3d|%05.1f|%#x|%c|%b|%q|%e\n' é 1 2.25 255 xy 'a\tb' 'a b' 1234.5""",
        "   é|1  |002.2|0xff|x|a\tb|a\\ b|1.234500e+03\n",
    ),
    (
        r"""printf '%s=%d ' a 1 b; printf '%.2f %.20f %g %a\n' 2.675 0.1 1e-5 1""",
        "a=1 b=0 2.67 0.10000000000000000000 1e-05 0x8p-3\n",
    ),
    (
        r"""printf -v 'a[1]' '%*d' 3 "'a"; echo "${a[1]}"; TZ=Asia/Tokyo printf '%(%F %H)T\n' 0""",
        " 97\n1970-01-01 09\n",
    ),
    safe=True,
)
def test_echo_and_printf(shell, script, output):
    assert shell(script) == output


@cases(
    (
        "read x y <<< ' a  b c '; IFS=: read p q <<< 'a:b:'; read <<< ' a\\b '; printf '[%s]' \"$x\" \"$y\" \"$q\" \"$REPLY\"",
        "[a][b c][b][ ab ]",
    ),
    (
        r"""read -a a <<< 'a\ b c'; read -n2 n <<< éab; read -rd, d <<< 'a\,b'; printf '[%s]' "${a[@]}" $n $d""",
        "[a b][c][éa][a\\]",
    ),
    (r"""printf 'a b\nc\\\nd e\nlast' | while read x y || [ "$x" ]; do echo "$x/$y"; done""", "a/b\ncd/e\nlast/\n"),
    (
        r"""mapfile -t -s1 -n2 a <<< $'1\n2\n3\n4'; mapfile -d, -O5 a <<< x,y; declare -p a""",
        'declare -a a=([0]="2" [1]="3" [5]="x," [6]=$\'y\\n\')\n',
    ),
    safe=True,
)
def test_read_and_mapfile(shell, script, output):
    assert shell(script) == output


@cases(
    ("while getopts :ab: o -ab1 -z -b; do echo $o ${OPTARG-none} $OPTIND; done", "a none 1\nb 1 2\n? z 3\n: b 4\n"),
    safe=True,
)
def test_getopts(shell, script, output):
    assert shell(script) == output


@cases(
    ("mkdir -p a/b; ln -s a/b l; cd l; echo ${PWD##*/}; cd ..; ls -d l; cd -P l; echo ${PWD##*/}", "l\nl\nb\n"),
    (
        "cd /; pushd /tmp; pushd /usr; pushd +2; dirs -v; popd; popd +1",
        "/tmp /\n/usr /tmp /\n/ /usr /tmp\n 0  /\n 1  /usr\n 2  /tmp\n/usr /tmp\n/usr\n",
    ),
    ("mkdir -p a/b; cd a/b; rmdir ../b; cd ..; echo ${PWD##*/}", "a\n"),
    safe=True,
)
def test_directories(shell, script, output):
    assert shell(script) == output


@cases(
    (
        "f() { :; }; type -t if f cd cat nothing; command -v cd f; cat() { echo no; }; command cat <<< yes",
        "keyword\nfunction\nbuiltin\nfile\ncd\nf\nyes\n",
    ),
    ("hash -p /bin/echo say; say hi; hash -t say; enable -n echo; type -t echo", "hi\n/bin/echo\nfile\n"),
    safe=True,
)
def test_lookup(shell, script, output):
    assert shell(script) == output


@cases(
    (
        "set -- a b c; shift 2; echo $@; set -euf -o pipefail; echo $- $SHELLOPTS; shopt -p extglob || shopt -o pipefail",
        "c\nefhuBc braceexpand:errexit:hashall:interactive-comments:noglob:nounset:pipefail\nshopt -u extglob\npipefail       \ton\n",
    ),
    ("f() { local -; set -f; }; f; echo $-; set -k; printenv k k=1", "hBc\n1\n"),
    ("umask 027; umask -S; umask g+w,o=r; umask", "u=rwx,g=rx,o=\n0003\n"),
    safe=True,
)
def test_options(shell, script, output):
    assert shell(script) == output


@cases(
    (
        "f1() { :; }; compgen -A function; compgen -W 'ab ac b' -P '<' a; complete -W 'a b' -o nospace x; complete -p",
        "f1\n<ab\n<ac\ncomplete -o nospace -W 'a b' x\n",
    ),
    safe=True,
)
def test_completion(shell, script, output):
    assert shell(script) == output


@cases(
    ("(exit 3) & wait $!; echo $?; (exit 4) & wait -n; echo $?; wait -n; echo $?", "3\n4\n127\n"),
    ("coproc cat; echo hi >&${COPROC[1]}; read -u ${COPROC[0]} x; echo $x; exec {COPROC[1]}>&-; wait", "hi\n"),
    safe=True,
)
def test_jobs(shell, script, output):
    assert shell(script) == output
