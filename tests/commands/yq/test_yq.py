"""yq."""

from tables import cases


@cases(
    (
        "printf 'name: app # c\\nports: [80, 443]\\nenv:\\n  - {k: A, v: \"1\"}\\n  - k: B\\n    v: é\\n' > c.yml; yq . c.yml; yq -r .name c.yml; yq -c '.env[]' < c.yml; yq --arg k B -rc '.env[] | select(.k == $k).v' c.yml; yq -e .no c.yml; echo $?",
        """\
{
  "name": "app",
  "ports": [
    80,
    443
  ],
  "env": [
    {
      "k": "A",
      "v": "1"
    },
    {
      "k": "B",
      "v": "é"
    }
  ]
}
app
{"k":"A","v":"1"}
{"k":"B","v":"é"}
é
null
1
""",
    ),
    (
        "echo '[yes, no, on, true, True, ~, null, \"\", 012, 0o17, 0x1f, 1_000, 1e-3, 1.50, .5, +1, 1:30, 2020-01-02, 2020-01-02 03:04:05, !!str 1, !!int \"2\", !Ref x, 1.2.3, =]' | yq -c .; printf '1: a\\nfalse: b\\n~: c\\nd:\\n' | yq -c .",
        """\
["yes","no","on",true,true,null,null,"",10,15,31,"1_000",0.001,1.5,0.5,1,"1:30","2020-01-02","2020-01-02 03:04:05","1",2,"x","1.2.3","="]
{"1":"a","false":"b","null":"c","d":null}
""",
    ),
    (
        "printf 'a: &a {x: 1, y: 2}\\nb: &b {y: 3, z: 4}\\nc:\\n  w: 0\\n  <<: [*a, *b]\\n  x: 9\\nd: *a\\n' | yq -c .",
        '{"a":{"x":1,"y":2},"b":{"y":3,"z":4},"c":{"y":2,"z":4,"x":9,"w":0},"d":{"x":1,"y":2}}\n',
    ),
    (
        "printf -- '---\\na: 1\\n---\\na: 2\\n' > d; yq -c . d d; yq -sc 'map(.a)' d; yq -y . d; yq -y .a d; yq -c . < /dev/null; printf -- '---\\n' | yq .",
        '{"a":1}\n{"a":2}\n{"a":1}\n{"a":2}\n[1,2]\na: 1\n---\na: 2\n1\n--- 2\n...\nnull\n',
    ),
    (
        'echo \'{"a": [1, {"b": [], "c": {}}, [2]], "s": ["yes", "1", "", "a: b", "l1\\nl2\\n", "é", "2020-01-02", "012"], "n": null, "f": 1.5}\' > j; yq -y . j; yq -y --indentless \'{a}\' j; yq -y --yml-out-ver 1.2 \'.s[:2]\' j; yq -yw 20 -n \'{a: ("word " * 9 + "x")}\' < /dev/null',
        """\
a:
  - 1
  - b: []
    c: {}
  - - 2
s:
  - 'yes'
  - '1'
  - ''
  - 'a: b'
  - 'l1

    l2

    '
  - é
  - '2020-01-02'
  - '012'
n: null
f: 1.5
a:
- 1
- b: []
  c: {}
- - 2
- yes
- '1'
a: word word word word
  word word word word
  word x
""",
    ),
    (
        "printf 'a: \"q\"\\nb: |\\n  one\\n  two\\nc: [1, 2]\\nd: !Ref x\\ne:\\n  - '\"'s'\"'\\n  - !T {k: v}\\n' > f; yq -Y '.n = 1' f; yq -y . f",
        """\
a: "q"
b: |
  one
  two
c: [1, 2]
d: !Ref 'x'
e:
  - 's'
  - !T {k: v}
n: 1
a: q
b: 'one

  two

  '
c:
  - 1
  - 2
d: x
e:
  - s
  - k: v
""",
    ),
    (
        "printf 'a: 1\\n' > f; cp f g; yq -yi '.a += 1' f g; cat f g; yq -i -y '.b = \"x\"' f; cat f",
        "a: 2\na: 2\na: 2\nb: x\n",
    ),
    ("printf '\\xef\\xbb\\xbfa: 1\\r\\nb: |\\r\\n  x\\r\\n' | yq -c .", '{"a":1,"b":"x\\n"}\n'),
    (
        "echo 'a: [1' | yq .; echo $?; echo 'a: *x' | yq . 2> /dev/null; echo $?;  yq . nope 2> /dev/null; echo $?",
        """\
yq: Error running jq: ParserError: while parsing a flow sequence
  in "<stdin>", line 1, column 4
did not find expected ',' or ']'
  in "<stdin>", line 2, column 1.
1
1
2
""",
    ),
    safe=True,
)
def test_yq(shell, script, output):
    assert shell("exec 2>&1\n" + script) == output


@cases(
    ("yq eval .a f 2>&1 | grep -c 'wraps jq'", "1\n"),
    ("yq -o=json . f 2>&1 | grep -c 'wraps jq'", "1\n"),
    ("echo 'a: 1' > f; yq -yi 'error(1)' f; cat f", "a: 1\n"),
    ("printf '[%.0s' {1..300} | yq . 2>&1 | grep -c 'nested more than 200 deep'", "1\n"),
)
def test_refusals(shell, script, output):
    assert shell(script) == output


def test_aliases_cannot_expand_without_end(session):
    text = "a0: &a0 z\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
    assert "with its aliases expanded" in session.exec("yq .a0", stdin=text).stderr
