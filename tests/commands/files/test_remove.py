"""rm, against what the real tools print."""

from tables import cases

RM_FILES = "mkdir -p d/s e; touch d/s/f g\n"


@cases(
    ('rm -rv d/; rm -dv e; echo y | rm -i g 2>&1; ls; rm -f; echo $?', "removed 'd/s/f'\nremoved directory 'd/s'\nremoved directory 'd/'\nremoved directory 'e'\nrm: remove regular empty file 'g'? 0\n"),
    ('rm d nope 2>&1; echo $?', "rm: cannot remove 'd': Is a directory\nrm: cannot remove 'nope': No such file or directory\n1\n"),
    ('rm -r d/. 2>&1; echo $?', "rm: refusing to remove '.' or '..' directory: skipping 'd/.'\n1\n"),
    ('rm -d d 2>&1; echo $?', "rm: cannot remove 'd': Directory not empty\n1\n"),
    ('rm 2>&1; echo $?', "rm: missing operand\nTry 'rm --help' for more information.\n1\n"),
    ('rmdir d g 2>&1; echo $?', "rmdir: failed to remove 'd': Directory not empty\nrmdir: failed to remove 'g': Not a directory\n1\n"),
    ('rmdir --ignore-fail-on-non-empty d; echo $?; mkdir -p x/y; rmdir -pv x/y', "0\nrmdir: removing directory, 'x/y'\nrmdir: removing directory, 'x'\n"),
    safe=True,
)  # fmt: skip
def test_rm(shell, script, output):
    assert shell(RM_FILES + script) == output
