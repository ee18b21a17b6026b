"""rg, against what the real tools print."""

from tables import cases

RG_FILES = "mkdir -p .git src/gen; printf 'gen/\\n*.log\\n!keep.log\\n/top.txt\\n' > .gitignore; for f in src/a.py src/gen/b.py x.log keep.log top.txt src/top.txt .hid; do printf 'one Two\\nthree two two\\nfour\\n' > $f; done; printf 'two\\0' > bin\n"


@cases(
    ("rg --files --sort path; rg --files --sort path src; rg --files --sort path -g '*.py'; rg --files --sort path -g '!src'; rg --files --sort path -u; cd src; rg --files --sort path", 'bin\nkeep.log\nsrc/a.py\nsrc/top.txt\nsrc/a.py\nsrc/top.txt\nsrc/a.py\nbin\nkeep.log\nbin\nkeep.log\nsrc/a.py\nsrc/gen/b.py\nsrc/top.txt\ntop.txt\nx.log\na.py\ntop.txt\n'),
    ("rg two . --sort path; rg -c two . --sort path; rg -l -tpy two .; rg --files-without-match zzz src --sort path; rg -n --max-depth 1 two .; rg two bin; rg -g 'src/*.txt' -l two .", './keep.log:three two two\n./src/a.py:three two two\n./src/top.txt:three two two\n./keep.log:1\n./src/a.py:1\n./src/top.txt:1\n./src/a.py\nsrc/a.py\nsrc/top.txt\n./keep.log:2:three two two\nbinary file matches (found "\\0" byte around offset 3)\n./src/top.txt\n'),
    ("f=src/a.py; rg -n -A1 one $f; rg -io two $f; rg -S two $f; rg --column two $f; rg --vimgrep two $f; rg -r '[$0]' 't\\w+' $f; rg -b -o two $f; rg -vn two $f; rg --passthru two $f; rg -x four $f; rg --count-matches two $f; rg -co two $f; rg -H0 four $f | od -c; rg -M5 two $f", '1:one Two\n2-three two two\nTwo\ntwo\ntwo\none Two\nthree two two\n2:7:three two two\nsrc/a.py:2:7:three two two\nsrc/a.py:2:11:three two two\n[three] [two] [two]\n14:two\n18:two\n1:one Two\n3:four\none Two\nthree two two\nfour\nfour\n2\n2\n0000000   s   r   c   /   a   .   p   y  \\0   f   o   u   r  \\n\n0000016\n[Omitted long matching line]\n'),
    ('rg -C1 -n three src --sort path; rg --heading -n four src --sort path; rg --color always -n two src/a.py', 'src/a.py-1-one Two\nsrc/a.py:2:three two two\nsrc/a.py-3-four\n--\nsrc/top.txt-1-one Two\nsrc/top.txt:2:three two two\nsrc/top.txt-3-four\nsrc/a.py\n3:four\n\nsrc/top.txt\n3:four\n\x1b[0m\x1b[32m2\x1b[0m:three \x1b[0m\x1b[1m\x1b[31mtwo\x1b[0m \x1b[0m\x1b[1m\x1b[31mtwo\x1b[0m\n'),
    ("rg -U 'two\\nfour' src/a.py; rg -Uo 'Two\\s+three' src/a.py; rg -U -r X 'two\\nfo' src/a.py; rg -Uc 'two\\nfour' src/a.py; rg -U --multiline-dotall -n 'Two.*?thr' src/a.py", 'three two two\nfour\nTwo\nthree\nthree two Xur\n1\n1:one Two\n2:three two two\n'),
    ('rg --json two src/a.py | grep \'"type":"match"\'; echo two | rg -H two; rg -q zzz .; echo $?; rg two nope 2>/dev/null; echo $?; rg \'(\' . 2>/dev/null; echo $?', '{"type":"match","data":{"path":{"text":"src/a.py"},"lines":{"text":"three two two\\n"},"line_number":2,"absolute_offset":8,"submatches":[{"match":{"text":"two"},"start":6,"end":9},{"match":{"text":"two"},"start":10,"end":13}]}}\n<stdin>:two\n1\n2\n2\n'),
    safe=True,
)  # fmt: skip
def test_rg(shell, script, output):
    assert shell(RG_FILES + script) == output


@cases(
    ("printf 'a\\r\\nb\\r\\n' > f; rg --crlf -q 'a$' f; echo $?; rg -c 'a$' f; printf 'caf\\xe9\\n' > l; rg -E latin1 é l; printf '\\xff\\xfea\\0\\n\\0b\\0' > u; rg -n b u; rg -nH --field-match-separator '|' a l", '0\ncafé\n2:b\nl|1|caf\udce9\n'),
    safe=True,
)  # fmt: skip
def test_rg_encodings(shell, script, output):
    assert shell(script) == output


@cases(
    (
        "printf 'a b\\r\\n' >f; rg --crlf -c a f; rg --crlf -l a f; rg --crlf -o 'b$' f; rg --crlf -H --heading a f",
        "1\r\nf\r\nb\r\nf\r\na b\r\n",
    ),
    (
        "touch a.py b.js c.go; "
        "rg --type-add 'x:include:py,js' -tx --files | sort; "
        "rg --type-clear py --type-add 'py:*.go' -tpy --files",
        "a.py\nb.js\nc.go\n",
    ),
    ("echo a >f; echo f >i; rg --ignore-file i --no-ignore-files -l a .", "./f\n"),
    safe=True,
)
def test_crlf_and_types(shell, script, output):
    assert shell(script) == output


@cases(
    ("echo eno > a.x; echo eno > b.y; rg --sort path --pre rev --pre-glob '*.x' 'one|eno' .", './a.x:one\n./b.y:eno\n'),
    ("echo 'ab é' | rg -oP '(?<=a)b|\\w$'", 'b\né\n'),
    ('echo a | rg --ignore-ca A 2> /dev/null; echo $?', '2\n'),
    safe=True,
)  # fmt: skip
def test_preprocessors_and_engines(shell, script, output):
    assert shell(script) == output


@cases(
    ("printf 'a\\nb\\nc\\n' > f; echo d > g; rg --passthru --sort path -n b .; rg --passthru z g; echo $?", './f-1-a\n./f:2:b\n./f-3-c\n./g-1-d\nd\n1\n'),
    safe=True,
)  # fmt: skip
def test_passthru_shows_a_file_with_no_match(shell, script, output):
    assert shell(script) == output
