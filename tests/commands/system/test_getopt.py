"""getopt, against what the real tools print."""

from tables import cases


@cases(
    ('getopt -o ab:c:: -l all,bee:,cee:: -- -ab1 x -c -cz --al --bee "it\'s" --cee=1 -- -q; getopt ab: -a -b x y; getopt -o +a -- -a x -a; getopt -a -o a -l long -- -long -a', " -a -b '1' -c '' -c 'z' --all --bee 'it'\\''s' --cee '1' -- 'x' '-q'\n -a -b x -- y\n -a -- 'x' '-a'\n --long -a --\n"),
    ('getopt -n me -o a: -- -z --no -a 2>&1 >/dev/null; echo $?; getopt -T; echo $?', "me: invalid option -- 'z'\nme: unrecognized option '--no'\nme: option requires an argument -- 'a'\n1\n4\n"),
    safe=True,
)  # fmt: skip
def test_getopt(shell, script, output):
    assert shell(script) == output
