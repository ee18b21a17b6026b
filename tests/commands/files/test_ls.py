"""ls, against what the real tools print."""

from tables import cases

LS_FILES = "mkdir -p d/s; printf 123 > b.txt; head -c 5000 /dev/zero > a.c; touch .h v10 v9 'x y'; chmod +x v9; ln -s d l; mkfifo p; touch -h -d '2020-01-02 03:04' * .h d/s\n"


@cases(
    ("ls -F; ls -p -r; ls -v; ls -X; ls -d */ .h; ls l; ls -A --group-directories-first; ls -I '*.*'; ls -Q x*; ls -b x*; ls -m; ls -C -w 30; ls -x -w 30; ls --color=always -d d v9 l b.txt", 'a.c\nb.txt\nd/\nl@\np|\nv10\nv9*\nx y\nx y\nv9\nv10\np\nl\nd/\nb.txt\na.c\na.c\nb.txt\nd\nl\np\nv9\nv10\nx y\nd\nl\np\nv10\nv9\nx y\na.c\nb.txt\n.h\nd/\nl/\ns\nd\nl\n.h\na.c\nb.txt\np\nv10\nv9\nx y\nd\nl\np\nv10\nv9\nx y\n"x y"\nx\\ y\na.c, b.txt, d, l, p, v10, v9, x y\na.c    d  p    v9\nb.txt  l  v10  x y\na.c  b.txt  d  l  p  v10  v9\nx y\nb.txt\nd\nl\nv9\n'),
    ('ls -go a.c b.txt l p; ls -goh a.c; ls -go --full-time b.txt; ls -go --time-style=+%Y b.txt; ls -s a.c; ls -go d; ls -goF l; ls -R d; ls -Sr a.c b.txt; ls -go --block-size=K a.c', '-rw-r--r-- 1 5000 Jan  2  2020 a.c\n-rw-r--r-- 1    3 Jan  2  2020 b.txt\nlrwxrwxrwx 1    1 Jan  2  2020 l -> d\nprw-r--r-- 1    0 Jan  2  2020 p\n-rw-r--r-- 1 4.9K Jan  2  2020 a.c\n-rw-r--r-- 1 3 2020-01-02 03:04:00.000000000 +0000 b.txt\n-rw-r--r-- 1 3 2020 b.txt\n8 a.c\ntotal 4\ndrwxr-xr-x 2 4096 Jan  2  2020 s\nlrwxrwxrwx 1 1 Jan  2  2020 l -> d/\nd:\ns\n\nd/s:\nb.txt\na.c\n-rw-r--r-- 1 5K Jan  2  2020 a.c\n'),
    ('ls nope d 2>&1; echo $?', "ls: cannot access 'nope': No such file or directory\nd:\ns\n2\n"),
    ('ls --sort=x >/dev/null 2>&1 | cat 2>&1; echo $?', '0\n'),
    safe=True,
)  # fmt: skip
def test_ls(shell, script, output):
    assert shell(LS_FILES + script) == output
