"""Patches."""

from command_fuzzing import run_on

SEEDS = [
    b"--- a/f\t2020\n+++ b/f\n@@ -3,3 +3,3 @@ head\n \n-aaab\n+new\n last\n\\ No newline at end of file\n",
    b"*** a/f\n--- b/f\n***************\n*** 1,2 ****\n! alpha 1 2.5\n  beta\n--- 1,3 ----\n! one\n+ two\n  beta\n",
    b"Index: a/f\n1c1\n< alpha 1 2.5\n---\n> x\n4a5,6\n> y\n> z\n",
    b'diff --git a/f "b/d/\\303"\nrename from f\nrename to x\nold mode 100644\nnew mode 120000\n'
    b"diff --git a/n b/n\nnew file mode 100755\n--- /dev/null\n+++ b/n\n@@ -0,0 +1 @@\n+n\n",
]


def run(data):
    run_on("patch -p1 < input; patch -Rtl f input", data)
