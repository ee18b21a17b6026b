"""column, against what the real tools print."""

from tables import cases


@cases(
    ("printf 'a bb c\\nddd e\\n\\nf g h i\\n' | column -t; printf 'a,,c\\n1,2,3\\n' | column -t -s, -o'|'", 'a    bb  c  \nddd  e      \nf    g   h  i\na| |c\n1|2|3\n'),
    ("printf '1 a\\n22 b\\n' | column -t -N ID,NAME -R ID; printf 'a b c d\\n' | column -t -l2; printf 'a b\\n' | column -t -H1", 'ID  NAME\n 1  a\n22  b\na  b c d\nb\n'),
    ('seq 25 | column -c 40; seq 7 | column -x -c 24', '1\t6\t11\t16\t21\n2\t7\t12\t17\t22\n3\t8\t13\t18\t23\n4\t9\t14\t19\t24\n5\t10\t15\t20\t25\n1\t2\t3\n4\t5\t6\n7\n'),
    ("printf '1 a\\n2 b\\n' | column -J -N id,name", '{\n   "table": [\n      {\n         "id": "1",\n         "name": "a"\n      },{\n         "id": "2",\n         "name": "b"\n      }\n   ]\n}\n'),
    safe=True,
)  # fmt: skip
def test_column(shell, script, output):
    assert shell(script) == output


@cases(
    ("printf 'caf\\xe9 a\\nok b\\n' | column -t", "caf\\xe9  a\nok       b\n"),
    safe=True,
)
def test_latin_1(shell, script, output):
    assert shell(script) == output
