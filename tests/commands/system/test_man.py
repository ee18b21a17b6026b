"""man."""

from tables import cases


@cases(
    (
        "man cut | sed -n '3,4p;7p'",
        "NAME\n       cut - Print selected bytes or fields of each line.\n       cut OPTION... [FILE]...\n",
    ),
    ("man 1 grep | grep -c -- --ignore-case", "1\n"),
    ("man cd | sed -n 2p", "    cd - Change the working directory.\n"),
    ("man git commit | grep -c -- --amend", "1\n"),
    ("man jq | grep -c -- --raw-input", "1\n"),
    (
        "man -k '^yq$'; whatis nope 2>&1",
        "yq (1)               - Run a jq filter on YAML documents.\nnope: nothing appropriate.\n",
    ),
    ("man ca 2>&1; echo $?", "No manual entry for ca\n16\n"),
    ("man 3 printf 2>&1", "No manual entry for printf in section 3\n"),
)
def test_man(shell, script, output):
    assert shell(script) == output
