"""A word whose parts are parsed only when they are wanted is the word that would have been parsed at once."""

import random
import re

from shoal_grammar import ParseError, lexer, nodes, parse, walk, words

PIECES = [*"ab1 =[]{}\"\"''\\$$*?#!-@:/%,;|&<>()`\né", "${", "${a", "$a", "$((", "))", "${a:-", "${a[", "$(", "<("]


def outcome(text, extglob):
    try:
        return parse(text, extglob=extglob)
    except ParseError as error:
        return str(error)


def test_the_trees_are_equal(monkeypatch):
    rng = random.Random(0)
    cases = [
        (
            rng.choice(["x ", "", "a=", "[[ a == ", "x y z", "local "])
            + "".join(rng.choices(PIECES, k=rng.randint(1, 7)))
            + end,
            extglob,
        )
        for _ in range(5000)
        for end, extglob in (("\n", False), ('}" ;', True), (")) ]]\n", False))
    ]
    lazily = [outcome(*case) for case in cases]
    waiting = [node for tree in lazily if not isinstance(tree, str) for node in walk(tree) if type(node) is nodes.Word]
    assert sum(callable(word[0]) for word in waiting) > 500
    monkeypatch.setattr(words, "_SIMPLE_WORD", re.compile("(?!)"))
    monkeypatch.setattr(lexer, "_NEXT", re.compile(lexer.BLANKS.pattern + "(x(?!))?((?s:.?))"))
    assert [case for case, tree in zip(cases, lazily, strict=True) if outcome(*case) != tree] == []


def test_a_word_is_not_cut_where_the_quick_look_ends():
    for length in range(190, 210):
        word = "$a" + "b" * length
        command = parse(f"x {word} 2>f {word}").statements[0].command
        assert [each.text for each in command.words] == ["x", word, word]


def test_the_table_of_children_agrees_with_a_search_of_the_fields(monkeypatch):
    tree = parse("""a[1]=b c=(d) e "$f"g >h | i && { [[ ! j && -n k ]]; }; while l; do if m; then n; else o; fi; done
        if p; then case q in r | 's') t;; esac; fi""")
    found = list(walk(tree))
    assert set(map(type, found)) >= set(nodes._CHILDREN)
    monkeypatch.setattr(nodes, "_CHILDREN", {})
    assert list(walk(tree)) == found
