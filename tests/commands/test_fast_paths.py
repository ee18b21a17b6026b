"""Each fast path gives what the general one beside it gives."""

import random
import shlex

import pytest

from shoal.commands.archives.tar_writing import Writer
from shoal.commands.patterns import Replacer, compile_pattern
from shoal.commands.patterns.timed import Timed
from shoal.commands.search.grep import Search
from shoal.commands.search.matchers import BlockMatcher, Matcher, WordListMatcher
from shoal.commands.search.scanner import Scanner
from shoal.commands.text import sort, sort_keys, uniq


class Unlimited:
    """A process with no budgets."""

    def tick(self):
        pass

    def afford(self, size):
        pass

    def reserve(self, size):
        pass

    def remaining(self):
        return 60.0


PATTERNS = ["ab", "a|ab", "a*", "(a|b)+c", "^a.*b$", "b?a{2}", "[^a]b", "(ab)*a", "ab|bc", "a(b|bc)?", "\\<a", "c$|^$"]


def texts(count=200):
    rng = random.Random(0)
    return ["".join(rng.choices("aabbc é", k=rng.randint(0, 8))) for _ in range(count)]


@pytest.mark.parametrize("source", PATTERNS)
def test_the_chosen_matcher_finds_the_longest_match(source):
    import regex

    pattern = compile_pattern(source)
    longest = Timed(regex.compile("(?p)" + source.replace("\\<", "\\m")), Unlimited())
    for text in texts():
        assert [found.span() for found in pattern.on(Unlimited(), text).finditer(text)][:1] == [
            found.span() for found in longest.finditer(text)
        ][:1]


@pytest.mark.parametrize("source", PATTERNS)
@pytest.mark.parametrize("parts", [["x\\"], ["<", 0, ">"], [0, "{", 0]])
@pytest.mark.parametrize("every", [False, True])
def test_replacing(source, parts, every):
    replacer = Replacer(compile_pattern(source), parts, 1, every)
    for text in texts():
        assert replacer(Unlimited(), text) == replacer.piece_by_piece(Unlimited(), text)
    lines = [text for text in texts() if text.isascii()]
    assert replacer.in_each(Unlimited(), lines) in (None, [replacer(Unlimited(), line)[0] for line in lines])


@pytest.mark.parametrize("source", [*PATTERNS, "cccc", "cab|bcc"])
@pytest.mark.parametrize("ignore_case", [False, True])
def test_matching_lines_by_the_block(source, ignore_case):
    pattern = compile_pattern(source, mode="lines", ignore_case=ignore_case)
    quick, general = BlockMatcher(Unlimited(), pattern, pattern), Matcher(Unlimited(), pattern)
    for text in ("\n".join(texts(2000)), "\n".join(texts(15000)).replace("é", "A"), "", "\n"):
        found = general.find(text, True)
        assert quick.find(text, True) == found
        assert quick.count(text) == len(found[0])
        assert quick.pieces(found[0]) == general.pieces(found[0])


def test_replacing_one_character_in_slices():
    replacer, text = Replacer(compile_pattern("[ab]"), [0, "x" * 999], 1, True), "".join(texts(3000))
    assert replacer(Unlimited(), text) == replacer.piece_by_piece(Unlimited(), text)


@pytest.mark.parametrize("extent", ["", "word", "line"])
@pytest.mark.parametrize("ignore_case", [False, True])
@pytest.mark.parametrize(
    "words", [["ab", "abb", "cc", "b a"], ["abc", "é"], ["aabba", "b a b", "Cab a"], ["a ", " "], ["", "cc"]]
)
def test_word_lists(words, ignore_case, extent):
    pattern = compile_pattern(tuple(words), "fixed", mode="lines", extent=extent, ignore_case=ignore_case)
    quick, general = WordListMatcher(Unlimited(), words, ignore_case, extent, "\n"), Matcher(Unlimited(), pattern)
    for text in ("\n".join(texts(2000)), "\n".join(texts(2000)).replace("é", "A")):
        assert quick.find(text, True) == general.find(text, True)


@pytest.mark.parametrize("definition", ["1,1", "2", "2,2", "2b,2", "2,3", "3", "4,4"])
@pytest.mark.parametrize("separator", [None, b" "])
def test_sort_keys(definition, separator):
    key = sort_keys.parse_key(definition)
    for lines in ([b"a bb c", b"dd e f"], [text.encode() for text in texts()]):
        assert sort_keys.sort_values(key, lines, separator, b"") == sort_keys.extract_generally(key, lines, separator)


@pytest.mark.parametrize("flags", ["", "-r", "-u", "-s -k2,2", "-sr -k2,2", "-k1,1r -k2"])
def test_sorting_in_runs(session, monkeypatch, flags):
    session.fs.write("f", "\n".join(texts(3000)))
    at_once = session.exec(f"sort {flags} f").stdout
    monkeypatch.setattr(sort, "_MOST_AT_ONCE", 500)
    monkeypatch.setattr("shoal.text.pacing._SORTED_AT_ONCE", 512)
    assert session.exec(f"sort {flags} f").stdout == at_once


@pytest.mark.parametrize(
    ("quick", "general"),
    [
        ("{print $2, $1}", "{n = NF; print $2, $1}"),
        ("{print $1 + 1, $2 == 7}", "{x = $1; y = $2; print x + 1, y == 7}"),
        ('{printf "%5d|%-4s|%.2f\\n", $1, $2, $3}', '{f = "%5d|%-4s|%.2f\\n"; printf f, $1, $2, $3}'),
    ],
)
@pytest.mark.parametrize("flags", ["", "-F,"])
@pytest.mark.parametrize("data", ["1 7 2.5\n 3,07\t+inf\n\n-4.9,x,1e3\n", "1\r 7\x0c2\n² é\xa0x\n"])
def test_awk(session, quick, general, flags, data):
    outputs = [session.exec(f"awk {flags} {shlex.quote(program)}", stdin=data.encode()) for program in (quick, general)]
    assert outputs[0].stdout == outputs[1].stdout != ""


@pytest.mark.parametrize(
    "program",
    [
        '{ n = split($0, a, ","); print n, a[1], a[2] + 1, a[9], a[0], a[1.5], length(a[2]), typeof(a[1]), typeof(a[9]) }',
        '{ split($0, a, ","); print a[1] == 7, a[9] == 0, a[9] == "", a[2] == 0, (a[1] < a[3]), !a[1], !a[9] }',
        '{ split($0, a); print a["1"], a["01"], a[$1], a[unset], a[-1], a[1e300], a["²"], a[NR == 1], a[a[1]] }',
        '{ CONVFMT = "%d"; for (i = split($0, a, /[, ]+/); i >= 0; i -= 0.5) print a[i] }',
        '{ split($0, a, ""); x = NR % 2 ? a[1] : a[9]; $2 = a[9]; print x == 0, x, $2 == 0, (y = a[9]) == 0 }',
        '{ print a[1], a[split($0, a, ",")] }',
        'function last(s,  a) { return a[split(s, a, ",")] } { print last($0) < 10 }',
        'function fill(a) { split($0, a, ","); return a[1] } { print fill(b), length(b) }',
        'function set(b) { b[1] = 2 } { split($0, a, ","); set(a[7]); set(a); print a[1] }',
        '{ split($0, a, ","); split($0, b); split($0, c); a[1]++; sub(/7/, "x", b[1]); delete c[1]; print a[1] b[1] c[1] }',
        '{ split($0, a, ","); split($0, b); a[8]; b[7][1] = 3; print length(a), 8 in a, isarray(b[7]) }',
        'BEGIN { split("- /missing", ARGV); ARGC = 3; print ARGV[1] } END { print NR }',
    ],
)
def test_awk_split_arrays(session, monkeypatch, program):
    def outcome(source):
        result = session.exec(f"awk {shlex.quote(source)}", stdin=b"07,,10\n1 b,2.5\n\n0,x y\n")
        return result.stdout, result.stderr

    quick = outcome(program)
    monkeypatch.setattr("shoal.commands.awk.expressions.split_arrays", lambda resolver: set())
    assert quick == outcome(program + " # not the cached one")
    assert quick[0]


@pytest.mark.parametrize("script", ["s/a/x/", "s/[ab]*c/<&>/g; s/^/\\n/; s/.$/!/", "s/b*/-/g"])
def test_sed(session, script):
    session.fs.write("f", "\n".join(texts()).replace("é", ""))
    assert session.exec(f"sed '{script}' f").stdout == session.exec(f"sed -n '{script}; p' f").stdout != ""


def test_cut(session):
    complete, ragged = "a,b,c\n1,2,3\n", "x,y\n"
    for fields in ("2", "1,3", "2-3"):
        alone, mixed = (
            session.exec(f"cut -d, -f{fields}", stdin=text.encode()).stdout for text in (complete, complete + ragged)
        )
        assert mixed.startswith(alone) and alone.count("\n") == 2


@pytest.mark.parametrize("source", ["[ab]{2} c", "[ab]+c", ".*bc", "^.b", "\\<[ac]b+", "a?bc$", "(a|b)c", "b+"])
@pytest.mark.parametrize("extent", ["", "word"])
def test_patterns_that_start_with_no_literal(source, extent):
    pattern = compile_pattern(source, mode="lines", extent=extent)
    quick, general = BlockMatcher(Unlimited(), pattern, pattern), Matcher(Unlimited(), pattern)
    text = "\n".join(texts(9000))
    assert quick.find(text, True) == general.find(text, True)
    assert quick.find_others(text, True) == general.find_others(text, True)
    assert quick.pieces(quick.stretches(text)) == general.pieces(general.stretches(text)) != []


def test_long_runs():
    lines = [line for line, length in ((b"a", 700), (b"aa", 1), (b"", 129), (b"a", 64)) for _ in range(length)]
    assert uniq.long_runs(b"\n".join(lines) + b"\n", b"\n") == uniq.runs_of(lines, lines)


@pytest.mark.parametrize("flags", ["-k2", "-k1,1r -k2", "-u -k2 -k1,1", "-r -k1.2"])
def test_sorting_only_the_ties(session, monkeypatch, flags):
    session.fs.write("f", "\n".join(texts(300)).replace("\n", " x\n", 100))
    quick = session.exec(f"sort {flags} f").stdout
    monkeypatch.setattr(sort, "_split_by_ties", lambda process, values: ([], list(range(len(values)))))
    assert session.exec(f"sort {flags} f").stdout == quick != ""


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
@pytest.mark.parametrize(
    "flags", "-n -i -c -L -lw -v -vc -vnh -nZ -lZ -ch -C1 -cI -ql -qL -m1 -cm1 -o -a -z --exclude=f1*".split()
)
def test_searching_small_files(session, monkeypatch, flags, locale):
    for number, text in enumerate(
        [*texts(40), "AB\nÉ", "a\0b", "\u212a", "x\nab\ny", "", "\n", b"a\xff\nab\n", "ab\n" * 9]
    ):
        session.fs.write(f"{'fé'[number % 2]}{number}", text)
    script = "; ".join(f"LC_ALL={locale} grep -rE {flags} '{each}'; echo $?" for each in [*PATTERNS, "é", "k", "a|"])
    quick = session.exec(script)
    monkeypatch.setattr(Scanner, "rules_out", lambda self, data: False)
    monkeypatch.setattr(Search, "_run_search", lambda self: None)
    general = session.exec(script)
    assert (quick.stdout_bytes, quick.stderr) == (general.stdout_bytes, general.stderr)


@pytest.mark.parametrize(
    "arguments",
    [
        "d",
        "-v d/f ./d ../workspace/d/ /workspace/d/sub",
        "-h --owner=me:99999999 --mode=g+w --mtime=@5 --clamp-mtime d",
        "-v --transform=s/d/é/ --show-transformed-names --exclude=sub d",
        "--format=ustar d",
        "--format=pax d",
        "--format=pax --mtime=@5 --group=é:7 d",
        "--format=oldgnu -z d",
    ],
)
def test_tar_members_in_one_piece(session, monkeypatch, arguments):
    names = ["f", "é", "sub/x", "n" * 98, "n" * 99, "l" * 200 + "/" + "m" * 200 + "/" + "o" * 108, "p" * 97 + "/q"]
    for number, name in enumerate(names):
        session.fs.write(f"d/{name}", "x" * 256 * number)
    session.exec("cd d; ln é twin; ln -s f link; touch -d 1960-01-01 old; touch -d @9 shut whole; chmod 0 shut")
    quick = session.exec(f"tar c {arguments}")
    monkeypatch.setattr(Writer, "_whole_member", lambda self, entry, name: None)
    general = session.exec(f"tar c {arguments}")
    assert (quick.stdout_bytes, quick.stderr, quick.exit_code) == (general.stdout_bytes, general.stderr, 2)
