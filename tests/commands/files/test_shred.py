"""shred."""

from tables import cases


@cases(
    (
        "echo secret > s; shred -vuz -n2 s; echo a > abc; shred -vu -n0 abc; ls",
        """\
shred: s: pass 1/3 (random)...
shred: s: pass 2/3 (random)...
shred: s: pass 3/3 (000000)...
shred: s: removing
shred: s: renamed to 0
shred: s: removed
shred: abc: removing
shred: abc: renamed to 000
shred: 000: renamed to 00
shred: 00: renamed to 0
shred: abc: removed
""",
    ),
    (
        "echo secret > s; shred s; wc -c < s; echo secret > s; shred -xz s; od -An -c s; echo secret > s; shred -n0 -zs 2 s; od -An -c s; mkdir d; shred nope d; echo $?",
        """\
4096
  \\0  \\0  \\0  \\0  \\0  \\0  \\0
  \\0  \\0   c   r   e   t  \\n
shred: nope: failed to open for writing: No such file or directory
shred: d: failed to open for writing: Is a directory
1
""",
    ),
    safe=True,
)
def test_shred(shell, script, output):
    assert shell("exec 2>&1\n" + script) == output
