"""A word whose parts are parsed only when they are wanted is the word that would have been parsed at once."""

import random
import re

from shoal_grammar import ParseError, nodes, parse, walk, words

PIECES = [*"ab1 =[]{}\"\"''\\$$*?#!-@:/%,;|&<>()`\né", "${", "${a", "$a", "$((", "))", "${a:-", "${a[", "$(", "<("]


def outcome(text, extglob):
    try:
        return parse(text, extglob=extglob)
    except ParseError as error:
        return str(error)


def test_the_trees_are_equal(monkeypatch):
    rng = random.Random(0)
    cases = [
        (rng.choice(["x ", "", "a=", "[[ a == "]) + "".join(rng.choices(PIECES, k=rng.randint(1, 7))) + end, extglob)
        for _ in range(5000)
        for end, extglob in (("\n", False), ('}" ;', True), (")) ]]\n", False))
    ]
    lazily = [outcome(*case) for case in cases]
    waiting = [node for tree in lazily if not isinstance(tree, str) for node in walk(tree) if type(node) is nodes.Word]
    assert sum(callable(word[0]) for word in waiting) > 500
    monkeypatch.setattr(words, "_SIMPLE_WORD", re.compile("(?!)"))
    assert [case for case, tree in zip(cases, lazily, strict=True) if outcome(*case) != tree] == []
