"""chmod, against what the real tools print."""

from tables import cases

CHMOD_FILES = "mkdir d; touch f d/g\n"


@cases(
    ('for m in u+s,g+s,+t a= u=rwx,g=u,o=g-w =r 1 a+X ug+w-r; do chmod $m f; stat -c \'%a %A\' f; done; chmod -v 644 f; chmod -c 644 f; chmod -R -w d; stat -c %a d/g; chmod u+w d; chown "$(id -un):$(id -gn)" f; echo $?', "7644 -rwSr-Sr-T\n0 ----------\n775 -rwxrwxr-x\n444 -r--r--r--\n1 ---------x\n111 ---x--x--x\n331 --wx-wx--x\nmode of 'f' changed from 0331 (-wx-wx--x) to 0644 (rw-r--r--)\n444\n0\n"),
    ('chmod 644 2>&1; echo $?', "chmod: missing operand after ‘644’\nTry 'chmod --help' for more information.\n1\n"),
    safe=True,
)  # fmt: skip
def test_chmod(shell, script, output):
    assert shell(CHMOD_FILES + script) == output


@cases(
    ("mkdir d; chmod -R --preserve-root 700 d; stat -c %a d", "700\n"),
    safe=True,
)
def test_preserve_root_allows_other_folders(shell, script, output):
    assert shell(script) == output
