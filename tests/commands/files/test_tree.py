"""tree, against what the real tools print."""

from tables import cases

TREE_FILES = "mkdir -p p/b/c p/e; touch p/a.py p/b/x.txt p/b/c/y.py p/.h; ln -s b p/l\n"


@cases(
    ("tree p; tree -d p; tree -aF p; tree -P '*.py' --prune p; tree -I 'b|e' -r p; tree --charset ascii -L 1 p; tree -sp p/b/c; tree -h p/b/c; tree p/e; tree nope", 'p\n├── a.py\n├── b\n│\xa0\xa0 ├── c\n│\xa0\xa0 │\xa0\xa0 └── y.py\n│\xa0\xa0 └── x.txt\n├── e\n└── l -> b\n\n5 directories, 3 files\np\n├── b\n│\xa0\xa0 └── c\n├── e\n└── l -> b\n\n5 directories\np/\n├── .h\n├── a.py\n├── b/\n│\xa0\xa0 ├── c/\n│\xa0\xa0 │\xa0\xa0 └── y.py\n│\xa0\xa0 └── x.txt\n├── e/\n└── l -> b/\n\n5 directories, 4 files\np\n├── a.py\n└── b\n    └── c\n        └── y.py\n\n3 directories, 2 files\np\n├── l -> b\n└── a.py\n\n2 directories, 1 file\np\n|-- a.py\n|-- b\n|-- e\n`-- l -> b\n\n4 directories, 1 file\n[drwxr-xr-x        4096]  p/b/c\n└── [-rw-r--r--           0]  y.py\n\n1 directory, 1 file\n[4.0K]  p/b/c\n└── [   0]  y.py\n\n1 directory, 1 file\np/e\n\n0 directories, 0 files\nnope  [error opening dir]\n\n0 directories, 0 files\n'),
    ('tree -J p/b', '[\n  {"type":"directory","name":"p/b","contents":[\n    {"type":"directory","name":"c","contents":[\n      {"type":"file","name":"y.py"}\n    ]},\n    {"type":"file","name":"x.txt"}\n  ]}\n,\n  {"type":"report","directories":2,"files":2}\n]\n'),
    safe=True,
)  # fmt: skip
def test_tree(shell, script, output):
    assert shell(TREE_FILES + script) == output


@cases(
    (
        "mkdir -p a/b c; touch a/1 a/b/2 c/3; tree -P a --matchdirs --noreport",
        ".\n├── a\n│\xa0\xa0 ├── 1\n│\xa0\xa0 └── b\n└── c\n",
    ),
    safe=True,
)
def test_matchdirs(shell, script, output):
    assert shell(script) == output
