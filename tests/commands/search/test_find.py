"""find, against what the real tools print."""

from tables import cases

FIND_FILES = "mkdir -p a/b/c e; printf 12345 > a/f.txt; : > a/b/G.TXT; ln -s f.txt a/l; ln -s no a/dead; touch -d '2020-01-02 03:04:05' a/f.txt; chmod 755 a/f.txt\n"


@cases(
    ("find a -iname '*.txt' | sort; find a -type l,d | sort; find . -path ./a/b -prune -o -type f -print; find a -mindepth 2 -maxdepth 2 | sort; find a/b -depth -type d; find a/ -maxdepth 0; find . -lname 'f*'", 'a/b/G.TXT\na/f.txt\na\na/b\na/b/c\na/dead\na/l\n./a/f.txt\na/b/G.TXT\na/b/c\na/b/c\na/b\na/\n./a/l\n'),
    ('find . -empty | sort; find . -size +0 -type f; find . -size 5c -type f; find . -type f -perm -u+x; find . -type f -newermt 2021-01-01; find . -type f ! -newer a/f.txt; find . -mtime +100; find . -type f -mtime 0; find . -type f -mmin -1; find . -samefile a/f.txt; find . -type f -links 1 | wc -l', './a/b/G.TXT\n./a/b/c\n./e\n./a/f.txt\n./a/f.txt\n./a/f.txt\n./a/b/G.TXT\n./a/f.txt\n./a/f.txt\n./a/b/G.TXT\n./a/b/G.TXT\n./a/f.txt\n2\n'),
    ("find . -regex '.*/[fG]\\.\\(txt\\|TXT\\)' | sort; find . -regextype egrep -iregex '.*/(g)\\.txt'; find . -regex '.*b+'", './a/b/G.TXT\n./a/f.txt\n./a/b/G.TXT\n./a/b\n'),
    ("find a -name f.txt -printf '%p|%f|%h|%P|%H|%s|%m|%M|%d|%y|%n|%-6f|%8s|%TF|%T+|%TT|%t|%k\\n'; find a -name l -printf '%l %Y\\0' | od -c", 'a/f.txt|f.txt|a|f.txt|a|5|755|-rwxr-xr-x|1|f|1|f.txt |       5|2020-01-02|2020-01-02+03:04:05.0000000000|03:04:05.0000000000|Thu Jan  2 03:04:05.0000000000 2020|4\n0000000   f   .   t   x   t       f  \\0\n0000010\n'),
    ('find a -type f -exec echo {} x{} \\; | sort; find a -type f -exec echo + {} + | wc -w; find a -name G.TXT -execdir pwd \\; -execdir echo {} \\;; find a -name l -exec false {} +; echo $?', 'a/b/G.TXT xa/b/G.TXT\na/f.txt xa/f.txt\n3\n/workspace/a/b\n./G.TXT\n1\n'),
    ('find a -name l -print , -name l -print; find a \\( -name l -o -name c \\) -a ! -type d; find a -name l -fprint out; cat out; find a -delete; ls', 'a/l\na/l\na/l\na/l\ne\nout\n'),
    ('find . -name 2>&1; echo $?', "find: missing argument to `-name'\n1\n"),
    ('find . -type x 2>&1; echo $?', 'find: Unknown argument to -type: x\n1\n'),
    ('find . -name a b 2>&1; echo $?', "find: paths must precede expression: `b'\n1\n"),
    ('find . \\( -name a 2>&1; echo $?', "find: invalid expression; I was expecting to find a ')' somewhere but did not see one.\n1\n"),
    ('find nope 2>&1; echo $?', 'find: ‘nope’: No such file or directory\n1\n'),
    ('find . -maxdepth x 2>&1; echo $?', 'find: Expected a positive decimal integer argument to -maxdepth, but got ‘x’\n1\n'),
    ('find . -exec echo 2>&1; echo $?', "find: missing argument to `-exec'\n1\n"),
    ('find . -o -print 2>&1; echo $?', "find: invalid expression; you have used a binary operator '-o' with nothing before it.\n1\n"),
    safe=True,
)  # fmt: skip
def test_find(shell, script, output):
    assert shell(FIND_FILES + script) == output


@cases(
    ('mkdir keep; touch keep/a b; find . -name keep -prune -o -type f -delete 2> /dev/null; echo $?; find . -type f | sort', '1\n./b\n./keep/a\n'),
    ('touch a; find . -perm +111 2> /dev/null; echo $?', '1\n'),
    ('mkdir d; ln -s .. d/up; find -L . 2> /dev/null | sort; echo "${PIPESTATUS[0]}"', '.\n./d\n1\n'),
    safe=True,
)  # fmt: skip
def test_what_it_deletes_and_follows(shell, script, output):
    assert shell(script) == output
