"""The built-in functions."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterator
from itertools import groupby, zip_longest

from shoal.commands.kit import encode, natural, reason
from shoal.commands.make.console import Fatal
from shoal.commands.make.expansion import Expander, Function
from shoal.commands.make.shell import output_of
from shoal.commands.make.variables import automatic
from shoal.commands.make.words import SPACE, each_word, joined, pattern_of, substituted, word_range, words_of
from shoal.text.pacing import ordered, paced


def _subst(make: Expander, old: str, new: str, text: str) -> str:
    if not old:
        return text + new
    make.process.afford(len(text) + text.count(old) * len(new))
    return text.replace(old, new)


def _patsubst(make: Expander, old: str, new: str, text: str) -> str:
    return substituted(make.process, pattern_of(make.process, old), pattern_of(make.process, new), text)


def _filter(keeps_matches: bool) -> Function:
    def run(make: Expander, wanted: str, text: str) -> str:
        process = make.process
        patterns = [pattern_of(process, word) for word in paced(process, words_of(process, wanted), 200)]
        whole = {pattern.before for pattern in paced(process, patterns) if pattern.after is None}
        wild = [pattern for pattern in paced(process, patterns) if pattern.after is not None]

        def matches(word: str) -> bool:
            if word in whole:
                return True
            for pattern in wild:
                process.tick()
                if pattern.stem(word) is not None:
                    return True
            return False

        return joined(process, (word for word in each_word(process, text) if matches(word) == keeps_matches))

    return Function(run, 2, 2)


def _sort(make: Expander, text: str) -> str:
    words = ordered(make.process, words_of(make.process, text))
    return joined(make.process, (word for word, _ in groupby(paced(make.process, words))))


def _number(make: Expander, text: str, which: str, function: str) -> int:
    try:
        return natural(text.replace("+", "?"))
    except ValueError:
        raise make.fatal(f"non-numeric {which} argument to '{function}' function: '{text}'") from None


def _word(make: Expander, index: str, text: str) -> str:
    if not (number := _number(make, index, "first", "word")):
        raise make.fatal("first argument to 'word' function must be greater than 0")
    return "".join(words_of(make.process, text)[number - 1 : number])


def _wordlist(make: Expander, first: str, last: str, text: str) -> str:
    start, stop = _number(make, first, "first", "wordlist"), _number(make, last, "second", "wordlist")
    if not start:
        raise make.fatal("invalid first argument to 'wordlist' function: '0'")
    return word_range(make.process, text, start, stop)


def _for_each_word(change: Callable[[Expander, str], str | None]) -> Function:
    def run(make: Expander, text: str) -> str:
        changed = (change(make, word) for word in each_word(make.process, text))
        return joined(make.process, (word for word in changed if word is not None))

    return Function(run, 1, 1)


def _suffix(name: str) -> str:
    dot = name.rfind(".")
    return name[dot:] if dot > name.rfind("/") else ""


def _abspath(make: Expander, name: str) -> str | None:
    if len(name) > 4096:
        return None
    return "/" + posixpath.normpath(posixpath.join(make.process.cwd, name)).lstrip("/")


def _realpath(make: Expander, name: str) -> str | None:
    return make.disk.fs.realpath(name) if make.disk.fs.exists(name) else None


def _addprefix(make: Expander, prefix: str, text: str) -> str:
    return joined(make.process, (prefix + word for word in each_word(make.process, text)))


def _addsuffix(make: Expander, suffix: str, text: str) -> str:
    return joined(make.process, (word + suffix for word in each_word(make.process, text)))


def _join(make: Expander, left: str, right: str) -> str:
    pairs = zip_longest(words_of(make.process, left), words_of(make.process, right), fillvalue="")
    return joined(make.process, map("".join, pairs))


def _if(make: Expander, condition: str, then: str, otherwise: str = "") -> str:
    return make.expand(then if make.expand(condition.strip(SPACE)) else otherwise)


def _or(make: Expander, *conditions: str) -> str:
    values = (make.expand(condition.strip(SPACE)) for condition in paced(make.process, conditions))
    return next(filter(None, values), "")


def _and(make: Expander, *conditions: str) -> str:
    value = ""
    for condition in paced(make.process, conditions):
        if not (value := make.expand(condition.strip(SPACE))):
            break
    return value


def _foreach(make: Expander, name: str, items: str, body: str) -> str:
    process = make.process
    name = make.expand(name).strip(SPACE)
    items = make.expand(items)
    scope = automatic({name: ""}, make.scope)
    variable = scope.variables[name]

    def results() -> Iterator[str]:
        words = words_of(process, items)
        held = len(items) + 64 * len(words)
        process.reserve(held)
        for variable.value in words:
            result = make.expand_in(scope, body)
            held += len(result)
            process.reserve(len(result))
            yield result
        process.release(held)

    return joined(process, results())


def _call(make: Expander, name: str, *arguments: str) -> str:
    name = name.strip(SPACE)
    if name in FUNCTIONS:
        function = make.function(name, len(arguments))
        return function.run(make, *arguments[: function.most or None])
    variable = make.scope.find(name)
    if variable is None or not variable.recursive or variable.appends:
        return make.value(name) if name else ""
    outer_count = make.argument_count
    hidden = [""] * (outer_count - len(arguments))
    make.argument_count = len(arguments) + len(hidden)
    make.process.reserve(cost := 250 * make.argument_count)
    values = {str(index): value for index, value in enumerate(paced(make.process, [name, *arguments, *hidden]))}
    try:
        return make.expand_in(automatic(values, make.scope), variable.value)
    finally:
        make.argument_count = outer_count
        make.process.release(cost)


def _value(make: Expander, name: str) -> str:
    variable = make.scope.find(name)
    return variable.value if variable else ""


def _origin(make: Expander, name: str) -> str:
    variable = make.scope.find(name)
    return variable.origin.spelled() if variable else "undefined"


def _flavor(make: Expander, name: str) -> str:
    if (variable := make.scope.find(name)) is None:
        return "undefined"
    return "recursive" if variable.recursive else "simple"


def _eval(make: Expander, text: str) -> str:
    make.nested(make.read, text)
    return ""


def _info(make: Expander, text: str) -> str:
    make.console.print(text)
    return ""


def _warning(make: Expander, text: str) -> str:
    make.console.warn(text, make.place)
    return ""


def _error(make: Expander, text: str) -> str:
    make.console.warn(f"*** {text}.  Stop.", make.place)
    raise Fatal


def _file(make: Expander, operation: str, text: str | None = None) -> str:
    mode = next((mode for mode in (">>", ">", "<") if operation.startswith(mode)), None)
    if mode is None:
        raise make.fatal(f"file: invalid file operation: {operation}")
    if not (name := operation.removeprefix(mode).lstrip(SPACE)):
        raise make.fatal("file: missing filename")
    if mode == "<" and text is not None:
        raise make.fatal("file: too many arguments")
    try:
        if mode == "<":
            return make.disk.text(name).removesuffix("\n") if make.disk.fs.exists(name) else ""
        with make.disk.fs.open(name, "w" if mode == ">" else "a") as stream:
            if text is not None:
                stream.write(encode(text.removesuffix("\n") + "\n"))
    except OSError as error:
        raise Fatal(f"open: {name}: {reason(error)}", make.place) from None
    make.disk.forget()
    return ""


FUNCTIONS: dict[str, Function] = {
    "subst": Function(_subst, 3, 3),
    "patsubst": Function(_patsubst, 3, 3),
    "strip": _for_each_word(lambda _, word: word),
    "findstring": Function(lambda _, wanted, text: wanted if wanted in text else "", 2, 2),
    "filter": _filter(keeps_matches=True),
    "filter-out": _filter(keeps_matches=False),
    "sort": Function(_sort, 1, 1),
    "word": Function(_word, 2, 2),
    "wordlist": Function(_wordlist, 3, 3),
    "words": Function(lambda make, text: str(len(words_of(make.process, text))), 1, 1),
    "firstword": Function(lambda make, text: "".join(words_of(make.process, text)[:1]), 1, 1),
    "lastword": Function(lambda make, text: "".join(words_of(make.process, text)[-1:]), 1, 1),
    "dir": _for_each_word(lambda _, name: name[: name.rfind("/") + 1] or "./"),
    "notdir": _for_each_word(lambda _, name: name.rpartition("/")[2]),
    "suffix": _for_each_word(lambda _, name: _suffix(name) or None),
    "basename": _for_each_word(lambda _, name: name.removesuffix(_suffix(name))),
    "abspath": _for_each_word(_abspath),
    "realpath": _for_each_word(_realpath),
    "addprefix": Function(_addprefix, 2, 2),
    "addsuffix": Function(_addsuffix, 2, 2),
    "join": Function(_join, 2, 2),
    "wildcard": Function(lambda make, text: joined(make.process, make.disk.names(text, existing=True)), 1, 1),
    "if": Function(_if, 2, 3, lazy=True),
    "or": Function(_or, 1, 0, lazy=True),
    "and": Function(_and, 1, 0, lazy=True),
    "foreach": Function(_foreach, 3, 3, lazy=True),
    "call": Function(_call, 1, 0),
    "value": Function(_value, 1, 1),
    "origin": Function(_origin, 1, 1),
    "flavor": Function(_flavor, 1, 1),
    "eval": Function(_eval, 1, 1),
    "shell": Function(output_of, 1, 1),
    "file": Function(_file, 1, 2),
    "info": Function(_info, 1, 1),
    "warning": Function(_warning, 1, 1),
    "error": Function(_error, 1, 1),
}
