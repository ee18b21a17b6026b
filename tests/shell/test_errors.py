"""Errors are in bash's words, with the line."""

from tables import cases


@cases(
    (
        "exec 2>&1\nnothing\n./nothing; mkdir d; ./d; touch f; ./f; echo $?",
        "bash: line 2: nothing: command not found\nbash: line 3: ./nothing: No such file or directory\nbash: line 3: ./d: Is a directory\nbash: line 3: ./f: Permission denied\n126\n",
    ),
    (
        "exec 2>&1; x='a b'; echo >$x; cat <nothing; echo >&7",
        "bash: line 1: $x: ambiguous redirect\nbash: line 1: nothing: No such file or directory\nbash: line 1: 7: Bad file descriptor\n",
    ),
    safe=True,
)
def test_commands(shell, script, output):
    assert shell(script) == output


@cases(
    (
        "exec 2>&1; echo ${x!}; echo no\necho $((1 +))\necho $((1/0))\necho $((08))\n((1.5)); echo ${x:?is wanted}; echo no",
        'bash: line 1: ${x!}: bad substitution\nbash: line 2: 1 +: syntax error: operand expected (error token is "+")\nbash: line 3: 1/0: division by 0 (error token is "0")\nbash: line 4: 08: value too great for base (error token is "08")\nbash: line 5: ((: 1.5: syntax error: invalid arithmetic operator (error token is ".5")\nbash: line 5: x: is wanted\n',
    ),
    (
        "exec 2>&1; a=(1); a[-5]=1\necho ${!u}\nset -u; echo $1",
        "bash: line 1: a[-5]: bad array subscript\nbash: line 2: u: invalid indirect expansion\nbash: line 3: $1: unbound variable\n",
    ),
    safe=True,
)
def test_expansions(shell, script, output):
    assert shell(script) == output


@cases(
    (
        "exec 2>&1; cd nothing; [ x -eq 1 ]; [ a; printf %d x; shift x; local x; return; declare 1; unset -z",
        "bash: line 1: cd: nothing: No such file or directory\nbash: line 1: [: x: integer expression expected\nbash: line 1: [: missing `]'\nbash: line 1: printf: x: invalid number\n0bash: line 1: shift: x: numeric argument required\nbash: line 1: local: can only be used in a function\nbash: line 1: return: can only `return' from a function or sourced script\nbash: line 1: declare: `1': not a valid identifier\nbash: line 1: unset: -z: invalid option\nunset: usage: unset [-f] [-v] [-n] [name ...]\n",
    ),
    (
        "exec 2>&1; echo $((1+))\necho goes on\na[1+]=x\necho no",
        'bash: line 1: 1+: syntax error: operand expected (error token is "+")\ngoes on\nbash: line 3: 1+: syntax error: operand expected (error token is "+")\n',
    ),
    safe=True,
)
def test_builtins(shell, script, output):
    assert shell(script) == output


@cases(
    (
        "bash -c 'echo a\nif then' 2>&1; echo $?",
        "a\nbash: -c: line 2: syntax error near unexpected token `then'\nbash: -c: line 2: `if then'\n2\n",
    ),
    (
        "exec 2>&1; eval 'echo \"a'; eval 'while :; do'; eval 'a=(b c=())\necho next'",
        "bash: eval: line 1: unexpected EOF while looking for matching `\"'\nbash: eval: line 2: syntax error: unexpected end of file\nbash: eval: line 2: syntax error near unexpected token `('\nbash: eval: line 2: `a=(b c=())'\nnext\n",
    ),
    (
        "exec 2>&1; bash -c 'cat <<E\na'",
        "bash: line 2: warning: here-document at line 1 delimited by end-of-file (wanted `E')\na\n",
    ),
    safe=True,
)
def test_syntax(shell, script, output):
    assert shell(script) == output


@cases(
    (
        r"""printf 'echo a\r\n\r\ncd /tmp\r\nif :; then\r\n:\r\nfi\r\n' >s; bash s 2>&1""",
        "a\r\ns: line 2: $'\\r': command not found\ns: line 3: cd: $'/tmp\\r': No such file or directory\ns: line 7: syntax error: unexpected end of file\n",
    ),
    (r"""printf '\xef\xbb\xbfecho a\n' >s; bash s 2>&1""", "s: line 1: \ufeffecho: command not found\n"),
    safe=True,
)
def test_carriage_returns_and_byte_order_marks(shell, script, output):
    assert shell(script) == output
