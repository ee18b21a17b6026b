"""cp, mv, against what the real tools print."""

from tables import cases

CP_FILES = "mkdir -p s/d t; echo 1 > s/f; echo 2 > g; ln -s f s/l; ln s/f s/h; chmod 700 s/d\n"

MV_FILES = "mkdir -p s/d t/s/x; echo 1 > f; echo 2 > g\n"


@cases(
    ('cp -r s n; cp -a s m; stat -c \'%n %a %h %F\' n/* m/*; cp -v g s/f t; cp -s "$PWD/g" sym; cp -l g hard; stat -c %h g; cp -P s/l k; readlink k; cp --backup=numbered g t; cp --backup=numbered -v g t; cp -v --parents s/f t', "n/d 700 2 directory\nn/f 644 1 regular file\nn/h 644 1 regular file\nn/l 777 1 symbolic link\nm/d 700 2 directory\nm/f 644 2 regular file\nm/h 644 2 regular file\nm/l 777 1 symbolic link\n'g' -> 't/g'\n's/f' -> 't/f'\n2\nf\n'g' -> 't/g' (backup: 't/g.~2~')\ns -> t/s\n's/f' -> 't/s/f'\n"),
    ('cp /dev/null g; wc -c g; echo n | cp -i s/f g 2>&1; cat g; cp -r s/ t/; cp -r s/. u; ls t u; cp -rv s/d w', "0 g\ncp: overwrite 'g'? t:\ns\n\nu:\nd\nf\nh\nl\n's/d' -> 'w'\n"),
    ('cp g g 2>&1; echo $?', "cp: 'g' and 'g' are the same file\n1\n"),
    ('cp s x 2>&1; echo $?', "cp: -r not specified; omitting directory 's'\n1\n"),
    ('cp nope x 2>&1; echo $?', "cp: cannot stat 'nope': No such file or directory\n1\n"),
    ('cp g s/f nodir 2>&1; echo $?', "cp: target 'nodir': No such file or directory\n1\n"),
    ('cp g 2>&1; echo $?', "cp: missing destination file operand after 'g'\nTry 'cp --help' for more information.\n1\n"),
    ('cp g no/x 2>&1; echo $?', "cp: cannot create regular file 'no/x': No such file or directory\n1\n"),
    ('cp -r s g 2>&1; echo $?', "cp: cannot overwrite non-directory 'g' with directory 's'\n1\n"),
    ('cp -r s s/d 2>&1; echo $?', "cp: cannot copy a directory, 's', into itself, 's/d/s'\n1\n"),
    safe=True,
)  # fmt: skip
def test_cp(shell, script, output):
    assert shell(CP_FILES + script) == output


@cases(
    ('mv -v f h; mv -n g h; cat h; mv -b g h; ls; mv -t s h h~; ls s; mv s/ z; ls', "renamed 'f' -> 'h'\n1\nh\nh~\ns\nt\nd\nh\nh~\nt\nz\n"),
    ('mv s s/d 2>&1; echo $?', "mv: cannot move 's' to a subdirectory of itself, 's/d/s'\n1\n"),
    ('mv s t 2>&1; echo $?', "mv: cannot move 's' to 't/s': Directory not empty\n1\n"),
    ('mv f f 2>&1; echo $?', "mv: 'f' and 'f' are the same file\n1\n"),
    ('mv nope x 2>&1; echo $?', "mv: cannot stat 'nope': No such file or directory\n1\n"),
    ('mv f no/ 2>&1; echo $?', "mv: cannot move 'f' to 'no/': Not a directory\n1\n"),
    ("install -Dm 600 f a/b/c; install -d x/y; install f g t; stat -c '%n %a' a/b/c x/y t/f", 'a/b/c 600\nx/y 755\nt/f 755\n'),
    safe=True,
)  # fmt: skip
def test_mv(shell, script, output):
    assert shell(MV_FILES + script) == output


def test_a_read_only_file_is_copied_whole(shell):
    assert shell("echo x > a; chmod 444 a; cp a b; cat b; stat -c %a b") == "x\n444\n"


@cases(
    ("echo x > a; ln a b; ln -s a l; mkdir d; cp -d a b l d; stat -c '%h %F' d/*", '2 regular file\n2 regular file\n1 symbolic link\n'),
    ('mkdir -p a/b d; chmod 700 a; touch a/b/f; cp --parents a/b/f d; stat -c %a d/a', '700\n'),
    safe=True,
)  # fmt: skip
def test_links_and_parents(shell, script, output):
    assert shell(script) == output


@cases(
    ('touch a; cp --backup=x a b 2> /dev/null; echo $?; ls', '1\na\n'),
    safe=True,
)  # fmt: skip
def test_a_bad_kind_of_backup(shell, script, output):
    assert shell(script) == output
