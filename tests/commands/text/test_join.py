"""join, comm, against what the real tools print."""

from tables import cases

JOIN_FILES = "printf '%s\\n' 'a 1' 'b 2' 'b 3' 'd 4' > l; printf '%s\\n' 'a x' 'b y' 'b z' 'c w' > r\n"

COMM_FILES = "printf '%s\\n' a b d > l; printf '%s\\n' b c d e > r\n"


@cases(
    ("join l r; join -a1 l r; join -v2 l r; join -a1 -a2 -e - -o 0,1.2,2.2 l r; join -o '2.2 1.1' l r; join -o 1.2 2.2 l r", 'a 1 x\nb 2 y\nb 2 z\nb 3 y\nb 3 z\na 1 x\nb 2 y\nb 2 z\nb 3 y\nb 3 z\nd 4\nc w\na 1 x\nb 2 y\nb 2 z\nb 3 y\nb 3 z\nc - w\nd 4 -\nx a\ny b\nz b\ny b\nz b\n1 x\n2 y\n2 z\n3 y\n3 z\n'),
    ("join --header -a2 -o auto -e NA l r; join -t' ' -j1 l r; join -i l <(echo 'A q'); join -1 2 -2 1 l <(echo '3 k')", 'a 1 x\nb 2 y\nb 2 z\nb 3 y\nb 3 z\nc NA w\na 1 x\nb 2 y\nb 2 z\nb 3 y\nb 3 z\na 1 q\n3 b k\n'),
    ("join <(printf 'b\\na\\n') r | cat 2>&1; echo $?", 'b y\nb z\n0\n'),
    safe=True,
)  # fmt: skip
def test_join(shell, script, output):
    assert shell(JOIN_FILES + script) == output


@cases(
    ('comm l r; comm -1 l r; comm -23 l r; comm --total --output-delimiter=, l r', 'a\n\t\tb\n\tc\n\t\td\n\te\n\tb\nc\n\td\ne\na\na\n,,b\n,c\n,,d\n,e\n1,2,2,total\n'),
    ('comm l 2>&1; echo $?', "comm: missing operand after ‘l’\nTry 'comm --help' for more information.\n1\n"),
    ("printf 'c\\na\\n' > u; comm u r 2>/dev/null; echo $?", '\tb\n\t\tc\na\n\td\n\te\n1\n'),
    safe=True,
)  # fmt: skip
def test_comm(shell, script, output):
    assert shell(COMM_FILES + script) == output
