"""messy, against what the real tools print."""

from tables import cases

MESSY_FILES = "printf '\\xef\\xbb\\xbfid,n\\r\\n2,b\\r\\n1,\\xe9\\r\\n3,\\0c' > f; touch -- '-x' $'a\\nb' 'c d'\n"


@cases(
    ("for c in cat tac sort 'sort -t, -k2' uniq 'cut -d, -f2' 'sed s/,/:/' 'awk -F, {print$2}' 'grep -a ,' 'tail -n2' 'head -n-1' nl 'fold -w3' 'paste -s' 'tr -d ,' wc expand 'comm - /dev/null --nocheck-order' 'xargs -d\\n -n9 true'; do $c < f | od -An -tx1 | tr -d ' \\n'; echo; done", 'efbbbf69642c6e0d0a322c620d0a312ce90d0a332c0063\n332c0063312ce90d0a322c620d0aefbbbf69642c6e0d0a\n312ce90d0a322c620d0a332c00630aefbbbf69642c6e0d0a\n332c00630a322c620d0aefbbbf69642c6e0d0a312ce90d0a\nefbbbf69642c6e0d0a322c620d0a312ce90d0a332c00630a\n6e0d0a620d0ae90d0a00630a\nefbbbf69643a6e0d0a323a620d0a313ae90d0a333a0063\n6e0d0a620d0ae90d0a00630a\nefbbbf69642c6e0d0a322c620d0a312ce90d0a332c00630a\n312ce90d0a332c0063\nefbbbf69642c6e0d0a322c620d0a312ce90d0a\n20202020203109efbbbf69642c6e0d0a20202020203209322c620d0a20202020203309312ce90d0a20202020203409332c00630a\nefbbbf0a69642c0a6e0d0a322c620d0a312ce90d0a332c000a63\nefbbbf69642c6e0d09322c620d09312ce90d09332c00630a\nefbbbf69646e0d0a32620d0a31e90d0a330063\n20332020342032330a\nefbbbf69642c6e0d0a322c620d0a312ce90d0a332c0063\nefbbbf69642c6e0d0a322c620d0a312ce90d0a332c00630a\n\n'),
    ("ls; ls -b; find . -type f -print0 | sort -z | xargs -0 wc -c; md5sum -- *; cp -v -- -x $'n\\nm'; stat -c %N -- *; tar cf ../t.tar --sort=name .; tar tf ../t.tar; rm ../t.tar; du -a . | sort | wc -l; grep -c '' -- *; rm -v -- *", "-x\na\nb\nc d\nf\n-x\na\\nb\nc\\ d\nf\n 0 ./-x\n 0 './a'$'\\n''b'\n 0 ./c d\n23 ./f\n23 total\nd41d8cd98f00b204e9800998ecf8427e  -x\n\\d41d8cd98f00b204e9800998ecf8427e  a\\nb\nd41d8cd98f00b204e9800998ecf8427e  c d\na8cceca0d33a32a9272cd83e944db735  f\n'-x' -> 'n'$'\\n''m'\n'-x'\n'a'$'\\n''b'\n'c d'\n'f'\n'n'$'\\n''m'\n./\n./-x\n./a\\nb\n./c d\n./f\n./n\\nm\n8\n-x:0\na\nb:0\nc d:0\nf:5\nn\nm:0\nremoved '-x'\nremoved 'a'$'\\n''b'\nremoved 'c d'\nremoved 'f'\nremoved 'n'$'\\n''m'\n"),
    safe=True,
)  # fmt: skip
def test_messy(shell, script, output):
    assert shell(MESSY_FILES + script) == output
