"""The tree that text parses to, its errors and caps, and printing it back."""

import pytest

from shoal_grammar import ParseError, TooComplex, nodes, parse, skeleton, statements, walk
from shoal_grammar.printer import unparse


def command(text):
    (statement,) = parse(text).statements
    return statement.command


def names(text):
    return [node.words[0].text for node in walk(parse(text)) if isinstance(node, nodes.SimpleCommand) and node.words]


def test_a_redirection_belongs_to_its_own_command():
    first, second = command("a && b - >f").commands
    assert not first.redirects
    assert ([word.text for word in second.words], second.redirects[0].target.text) == (["b", "-"], "f")


def test_pipelines_bind_tighter_than_lists():
    tree = command("! a | b && c |& d &").command
    assert [(pipeline.negated, len(pipeline.commands)) for pipeline in tree.commands] == [(True, 2), (False, 2)]
    assert unparse(tree.commands[1]) == "c 2>&1 | d"


def test_the_parts_of_a_word():
    literal, quoted, double = command("""a*'b'"$c ${d[1]:-e}\"""").words[0].parts
    assert (literal, quoted) == (nodes.Literal("a*"), nodes.Quoted("b"))
    assert nodes.Literal("b") != quoted
    assert [(part.name, part.operator) for part in double.parts[::2]] == [("c", ""), ("d", ":-")]


def test_walk_reaches_every_command():
    text = "x=$(a) b `c` <(d) ${y:-$(e)} $((1 + $(f))) <<E\n$(g)\nE\nh() { [[ $(i) ]]; v=($(j)); }\ncase $(k) in $(l)) m;; esac"
    assert sorted(names(text)) == list("abcdefgijklm")


def test_nodes_cannot_be_changed():
    with pytest.raises(AttributeError):
        command("a").line = 2


@pytest.mark.parametrize(
    ("text", "line", "message", "incomplete"),
    [
        ("a\nfi", 2, "unexpected token `fi'", False),
        ("a | | b", 1, "unexpected token `|'", False),
        ("{ }", 1, "unexpected token `}'", False),
        ("a >", 1, "unexpected token `newline'", False),
        ("[[ a b ]]", 1, "conditional binary operator expected", False),
        ("if a; then\nb", 3, "unexpected end of file", True),
        ("a &&", 2, "unexpected end of file", True),
        ('a\n"b\nc', 2, "matching `\"'", True),
    ],
)
def test_errors(text, line, message, incomplete):
    with pytest.raises(ParseError, match=message) as caught:
        parse(text)
    assert (caught.value.line, caught.value.incomplete) == (line, incomplete)


def test_statements_before_an_error_are_given():
    reader = statements("a; b\nc\n)")
    assert [next(reader).end, next(reader).next_line] == [5, 3]
    with pytest.raises(ParseError):
        next(reader)


@pytest.mark.parametrize(
    ("text", "cap"),
    [
        ("{ " * 101, "nesting"),
        ("${a:-" * 101, "nesting"),
        ("a |" * 20_000, "stages"),
        ("a &&" * 20_000, "joined"),
        ("a" * (1 << 20) + " b", "1 MiB"),
    ],
    ids=lambda value: value[:9],
)
def test_caps(text, cap):
    with pytest.raises(TooComplex, match=cap):
        parse(text)


def test_a_here_document_is_outside_the_cap_on_text():
    body = "a line\n" * 1_500_000
    assert command(f"cat <<E\n{body}E\n").redirects[0].here_document.constant() == body


@pytest.mark.parametrize("unit", ["a 'b' \"$c\" ${d:-$(e | f)} >g\n", "if a; then b <<E\n$c\nE\nfi\n"])
def test_work_grows_in_line_with_the_text(unit):
    def tokens(text):
        counts = []
        parse(text, progress=counts.append)
        return counts[-1]

    assert tokens(unit * 5000) < 12 * tokens(unit * 500)


def test_the_shortcut_for_one_command_agrees_with_tree_sitter():
    assert skeleton.shape_of("w ;") == skeleton.parse_skeleton("w ;")


@pytest.mark.parametrize(
    "body",
    [
        "if a; then b; elif c; then d; else e; fi",
        "cat <<E | b && c <<-'F'\n$x\nE\n\ty\n\tF\nd",
        "while a <<E; do b & done >f 2>&1\nx\nE",
        "case $x in (esac) ;; a | b) c ;& *) d ;;& esac",
        "for ((;;)) { a; }; for x; do ! time b; done; (c; d &); [[ ! (a < b) || c =~ (d|e) ]]",
        "g() (a); coproc n { b; }; v=(1 [2]=3) {fd}<&- c",
    ],
)
def test_printed_functions_read_back_the_same(body):
    text = f"f() {{\n{body}\n}}"
    printed = unparse(command(text))
    assert unparse(command(printed)) == printed
    assert names(printed) == names(text)
