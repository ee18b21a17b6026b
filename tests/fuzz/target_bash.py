"""Bash scripts: parsed, printed, and run in the sandbox under small limits."""

from shoal import Limits, Runtime
from shoal_grammar import ParseError, nodes, parse, walk
from shoal_grammar.printer import unparse

SEEDS = [
    b"x='a b'; echo \"${x:-$(echo `echo a`)}\" ${x/a/&} ${x: -1:1} ${#x} ${!x*} ${x@Q} $'\\x41' ~ {a,b}{1..3} [a-z]* >&2",
    b"f() { local -n r=$1; r+=([2]=a b); return 3; }; f v && ! f w || declare -p v; unset 'v[-1]'; echo ${v[@]:1}",
    b"for ((i = 0; i < 3; i++)); do case $i in 0|1) continue ;;& *) echo $((i ** 2 ? a[i]++ : 16#f));; esac; done",
    b"while IFS=: read -r a b; do [[ $a =~ ^(x|y)+$ && ! -f $b || a == @(a|b) ]]; done <<-E | cat\n\tx:$b\n\tE\n",
    b"declare -Ai h=([k]=1); trap 'echo $?' EXIT ERR; set -eux; if (exit 1) then :; else exec {fd}< <(echo a); fi",
    b"shopt -s expand_aliases extglob; alias a='echo '\na a; eval 'select s in a; do :; done'; getopts a: o -ab; [ ! a -a b ]",
    b"mapfile -t -n1 m <<< a; printf -v 'm[1]' %q a; cd -P ..; pushd /tmp; type -a cd; umask u+w; compgen -W 'a b' a; let i++",
]
_LIMITS = Limits(timeout=0.3, commands=300, loop_iterations=80, call_depth=20, processes=12, memory_bytes=8 << 20)
_RUNTIME = Runtime(limits=_LIMITS)


def run(data: bytes) -> None:
    text = data.decode("utf-8", "surrogateescape")
    try:
        script = parse(text)
    except ParseError as error:
        assert "cannot parse" not in error.message, "the lexer passed what tree-sitter refused"
    else:
        for node in walk(script):
            if isinstance(node, nodes.Statement):
                unparse(node.command)
    with _RUNTIME.session() as session:
        result = session.exec(text)
    assert "internal error" not in result.stderr, result.stderr
