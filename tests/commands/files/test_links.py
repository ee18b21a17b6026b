"""ln, against what the real tools print."""

from tables import cases

LN_FILES = "mkdir -p d/e; touch f\n"


@cases(
    ('ln -sv ../f d; ln -v f g; ln -sfr f d/e/l; readlink d/e/l; ln -s d/e; readlink e; ln -sbv f g; link f h; stat -c %h f; realpath e/.. -L; realpath e/..; realpath --relative-base=d d/e f; readlink -n e', "'d/f' -> '../f'\n'g' => 'f'\n../../f\nd/e\n'g~' ~ 'g' -> 'f'\n3\n/workspace\n/workspace/d\ne\n/workspace/f\nd/e"),
    ('ln f f 2>&1; echo $?', "ln: failed to create hard link 'f': File exists\n1\n"),
    ('ln -s x f 2>&1; echo $?', "ln: failed to create symbolic link 'f': File exists\n1\n"),
    ('ln nope x 2>&1; echo $?', "ln: failed to access 'nope': No such file or directory\n1\n"),
    ('realpath f/x; realpath -e nope 2>&1; echo $?', 'realpath: nope: No such file or directory\n1\n'),
    safe=True,
)  # fmt: skip
def test_ln(shell, script, output):
    assert shell(LN_FILES + script) == output
