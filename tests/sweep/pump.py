"""Finds the regular expressions in shoal's source, and looks for a text on which one takes more than linear time.

python tests/sweep/pump.py shoal.commands shoal_grammar
"""

import ast
import importlib
import inspect
import pkgutil
import random
import re
import signal
import sys
import time
from re import _parser

ANCHORED, SEARCHING = ("match", "fullmatch"), ("search", "sub", "subn", "split", "findall", "finditer")
_CHARACTERS = "a0 \t\n\"'\\/[]:-.,%(){}$=*"
_LENGTH = 1500


def _modules(package):
    top = importlib.import_module(package)
    names = [each.name for each in pkgutil.walk_packages(top.__path__, package + ".") if "__main__" not in each.name]
    return [top, *map(importlib.import_module, names)]


def _leaves(value):
    if isinstance(value, str | bytes | re.Pattern):
        yield value
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)


def regexes_of(module):
    """Each pattern, with a method that is called on it. One whose use is not in plain sight counts as anchored."""
    source = inspect.getsource(module)
    if not re.search(r"(?m)^\s*import re$", source):
        return
    tree = ast.parse(source)
    parents = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}
    for node in ast.walk(tree):
        if not isinstance(node, ast.Attribute) or node.attr not in ANCHORED + SEARCHING:
            continue
        owner, flags = ast.unparse(node.value), "0"
        if owner == "re" and isinstance(call := parents[node], ast.Call):
            flags = next((text for each in call.args[1:] if re.match(r"re\.[A-Z]", text := ast.unparse(each))), "0")
            owner = f"re.compile({ast.unparse(call.args[0])}, {flags})"
        if owner.isidentifier() or owner.startswith("re.compile("):
            try:
                pattern = eval(owner, vars(module))
            except NameError:
                continue  # it comes from a local: the constants below cover those that are ours
            if isinstance(pattern, re.Pattern):
                yield pattern, node.attr
    for name, value in vars(module).items():
        for leaf in _leaves(value) if name.isupper() else ():
            try:
                yield re.compile(leaf), "match"
            except (re.error, FutureWarning):
                continue


def _example(items, choose):
    """A text that the parsed pattern matches, or nearly."""
    text = ""
    for operator, value in items:
        kind = operator.name
        if kind == "LITERAL":
            text += chr(value)
        elif kind == "IN" and value[0][0].name != "NEGATE":
            text += _example([choose(value)], choose)
        elif kind == "RANGE":
            text += chr(choose(value))
        elif kind == "CATEGORY":
            text += {"CATEGORY_DIGIT": "0", "CATEGORY_SPACE": " "}.get(value.name, "a")
        elif kind in ("IN", "ANY", "NOT_LITERAL"):
            text += choose(_CHARACTERS)
        elif kind == "BRANCH":
            text += _example(choose(value[1]), choose)
        elif kind.endswith("REPEAT"):
            text += "".join(_example(value[2], choose) for _ in range(min(value[0] + choose([0, 1, 1]), value[1], 4)))
        elif kind in ("SUBPATTERN", "ATOMIC_GROUP"):
            text += _example(value[3] if kind == "SUBPATTERN" else value, choose)
    return text


def _pumps(pattern, tries):
    """A start, a part to repeat and an end."""
    chance, tree = random.Random(0), _parser.parse(pattern.pattern, pattern.flags)
    for _ in range(tries):
        text = _example(tree, chance.choice) or chance.choice(_CHARACTERS)
        start = chance.choice([0, chance.randrange(len(text))])
        end = chance.choice([start + 1, chance.randint(start + 1, len(text))])
        yield text[:start], text[start:end], chance.choice(["", "\x01", "\n\x01"])


def _seconds(pattern, method, pump, length):
    text = pump[0] + pump[1] * (length // len(pump[1])) + pump[2]
    text = text.encode("latin-1", "replace") if isinstance(pattern.pattern, bytes) else text
    run = getattr(pattern, method if method in (*ANCHORED, "search") else "findall")
    began = time.thread_time()  # while a timer is set, the clock of the process moves only at ticks
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.3)
    try:
        run(text)
    except TimeoutError:
        return float(length**2)  # as if it were quadratic
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return time.thread_time() - began


def _grows(pattern, method, pump):
    """From a length that is short enough for a slow but linear pattern not to run out of time at four times that."""
    length = _LENGTH
    while (short := _seconds(pattern, method, pump, length)) > 0.02 and length > 16:
        length //= 2
    return _seconds(pattern, method, pump, 4 * length) > max(10 * short, 0.007)


def slow_text(pattern, method, tries=100):
    """The pump of a text on which four times the length takes over ten times as long, if one is found."""

    def give_up(*_):
        raise TimeoutError

    signal.signal(signal.SIGVTALRM, give_up)
    for pump in dict.fromkeys(_pumps(pattern, tries)):
        if _seconds(pattern, method, pump, _LENGTH) > 0.0007 and all(_grows(pattern, method, pump) for _ in range(3)):
            return pump
    return None


def captures_in_possessive_repeat(items, is_inside=False):
    """Python 3.11 can leave such a group with a span that ends before it starts, and then raises SystemError."""
    for operator, value in items:
        if operator.name == "SUBPATTERN" and value[0] is not None and is_inside:
            return True
        parts = value[1] if operator.name == "BRANCH" else value if isinstance(value, tuple) else [value]
        is_possessive = is_inside or operator.name == "POSSESSIVE_REPEAT"
        nested = (part for part in parts if isinstance(part, _parser.SubPattern))
        if any(captures_in_possessive_repeat(part, is_possessive) for part in nested):
            return True
    return False


def survey(packages, tries):
    """The module, the pattern and its slow text or None, for each regular expression that repeats anything."""
    for module in (module for package in packages for module in _modules(package)):
        for pattern, method in dict.fromkeys(regexes_of(module)):
            if _parser.parse(pattern.pattern, pattern.flags).getwidth()[1] >= 100:
                yield module.__name__, pattern, slow_text(pattern, method, tries)


if __name__ == "__main__":
    results = list(survey(sys.argv[1:], 600))
    for name, pattern, pump in results:
        if pump:
            print(f"{name}: {pattern.pattern!r} is slow on {pump}")
    print(f"{len(results)} patterns, of which {sum(bool(result[2]) for result in results)} are slow")
