"""patch, against what the real tools print."""

from tables import cases

PATCH_FILES = (
    "seq 20 > f; sed 's/^3$/three/; s/^15$/fifteen\\nmore/' f > new; diff -u --label a/f --label b/f f new > p\n"
)


@cases(
    ('patch -p1 < p; cmp f new; patch -R -p1 -i p; seq 20 | cmp - f; patch --dry-run f p; patch -b -s f p; ls', 'patching file f\npatching file f\nchecking file f\nf\nf.orig\nnew\np\n'),
    ("sed -i '1i x' f; sed -i 's/^12$/twelve/' f; patch -p1 < p; ls; grep -c fifteen f", 'patching file f\nHunk #1 succeeded at 2 with fuzz 1 (offset 1 line).\nHunk #2 succeeded at 13 with fuzz 1 (offset 1 line).\nf\nf.orig\nnew\np\n1\n'),
    ("sed -i 's/^15$/no/' f; patch -p1 < p; echo $?; cat f.rej; ls", 'patching file f\nHunk #2 FAILED at 12.\n1 out of 2 hunks FAILED -- saving rejects to file f.rej\n1\n--- f\n+++ f\n@@ -12,7 +12,8 @@\n 12\n 13\n 14\n-15\n+fifteen\n+more\n 16\n 17\n 18\nf\nf.orig\nf.rej\nnew\np\n'),
    ('cp new f; patch -p1 < p; echo $?; patch -N -p1 < p; patch -t -p1 < p; ls', 'patching file f\nReversed (or previously applied) patch detected!  Assume -R? [n] \nApply anyway? [n] \nSkipping patch.\n2 out of 2 hunks ignored -- saving rejects to file f.rej\n1\npatching file f\nReversed (or previously applied) patch detected!  Skipping patch.\n2 out of 2 hunks ignored -- saving rejects to file f.rej\npatching file f\nReversed (or previously applied) patch detected!  Assuming -R.\nf\nf.orig\nf.rej\nnew\np\n'),
    ('patch -p0 < p; echo $?; patch -o out f p; cmp out new; patch -s -o - f p | wc -l', "can't find file to patch at input line 3\nPerhaps you used the wrong -p or --strip option?\nThe text leading up to this was:\n--------------------------\n|--- a/f\n|+++ b/f\n--------------------------\nFile to patch: \nSkip this patch? [y] \nSkipping patch.\n2 out of 2 hunks ignored\n1\npatching file out (read from f)\n21\n"),
    ('diff -c f new > c; diff f new > n; cp f g; patch f c; patch g n; cmp f new; cmp g new', 'patching file f\npatching file g\n'),
    ("printf 'diff --git a/f b/d/g\\nsimilarity index 100%%\\nrename from f\\nrename to d/g\\ndiff --git a/s b/s\\nnew file mode 100755\\n--- /dev/null\\n+++ b/s\\n@@ -0,0 +1 @@\\n+hi\\n\\\\ No newline at end of file\\ndiff --git a/new b/new\\nold mode 100644\\nnew mode 100600\\n' > g; patch -p1 < g; stat -c '%n %a %s' d/g s new; ls; patch -R -p1 < g; ls", 'patching file d/g (renamed from f)\npatching file s\npatching file new\nd/g 644 51\ns 755 2\nnew 600 65\nd\ng\nnew\np\ns\npatching file f (renamed from d/g)\npatching file s\npatching file new\nf\ng\nnew\np\n'),
    ("printf -- '--- /dev/null\\n+++ f\\n@@ -0,0 +1 @@\\n+hi\\n' | patch; echo $?; wc -l f", 'The next patch would create the file f,\nwhich already exists!  Assume -R? [n] \nApply anyway? [n] \nSkipping patch.\n1 out of 1 hunk ignored\n1\n20 f\n'),
    ('echo junk | patch 2>&1; echo $?', 'patch: **** Only garbage was found in the patch input.\n2\n'),
    ("printf -- '--- f\\n+++ f\\n@@ -1,2 +1,2 @@\\n-1\\n+x\\nbad\\n' | patch >/dev/null; head -1 f 2>&1; echo $?", '1\n0\n'),
    ("sed -i 's/$/\\r/' f; patch -p1 < p", 'patching file f\nHunk #1 FAILED at 1 (different line endings).\nHunk #2 FAILED at 12 (different line endings).\n2 out of 2 hunks FAILED -- saving rejects to file f.rej\n'),
    safe=True,
)  # fmt: skip
def test_patch(shell, script, output):
    assert shell(PATCH_FILES + script) == output


@cases(
    (
        r"seq 2 >f; printf -- '--- f\n+++ f\n@@ -1,2 +1,2 @@\n 1\nfoo\n' | patch 2>&1; echo $?; cat f",
        "patching file f\npatch: **** malformed patch at line 5: foo\n\n2\n1\n2\n",
    ),
    safe=True,
)
def test_a_malformed_hunk_names_its_file(shell, script, output):
    assert shell(script) == output


@cases(
    (
        "printf 'a\\r\\n' >f; diff <(echo a) <(echo b) | patch -l f; cat f",
        "patching file f\n"
        "Hunk #1 FAILED at 1 (different line endings).\n"
        "1 out of 1 hunk FAILED -- saving rejects to file f.rej\n"
        "a\r\n",
    ),
    safe=True,
)
def test_loose_matching_minds_line_ends(shell, script, output):
    assert shell(script) == output


@cases(
    ("echo old > f; printf '  --- f\\n  +++ f\\n  @@ -1 +1 @@\\n  -old\\n  +new\\n' | patch; cat f", '(Patch is indented 2 spaces.)\npatching file f\nnew\n'),
    ("ln -s old l; printf '%s\\n' 'diff --git a/l b/l' 'index 1..2 120000' '--- a/l' '+++ b/l' '@@ -1 +1 @@' -old '\\ No newline at end of file' +new '\\ No newline at end of file' | patch -p1; readlink l", 'patching symbolic link l\nnew\n'),
    safe=True,
)  # fmt: skip
def test_indented_patches_and_links(shell, script, output):
    assert shell(script) == output
