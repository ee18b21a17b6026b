"""Reading a makefile, line by line."""

from __future__ import annotations

from collections.abc import Iterator

from shoal.commands.kit import reason
from shoal.commands.make.assigning import apply_modifiers, assign, define, name_of, undefine
from shoal.commands.make.conditionals import DIRECTIVES, Conditionals
from shoal.commands.make.console import Fatal, Place
from shoal.commands.make.database import TARGET_COST, Database, Makefile, Recipe
from shoal.commands.make.expansion import Expander
from shoal.commands.make.files import plain_name
from shoal.commands.make.rules import OpenRule, read_rule, record
from shoal.commands.make.syntax import (
    COMMENT,
    Assignment,
    assignment_in,
    collapsed,
    cut,
    first_word,
    logical_lines,
    plain_assignment,
)
from shoal.commands.make.variables import Origin, Variable
from shoal.commands.make.words import SPACE, each_word, pattern_of, words_of

_LINE_COST = 80


def read_file(make: Expander, database: Database, name: str, *, optional: bool = False, search: bool = False) -> None:
    """One that is missing is only noted, since a rule may yet make it."""
    name = plain_name(name)
    if search and not name.startswith("/") and not make.disk.exists(name):
        folders = [*make.flags.include_folders, "/usr/local/include", "/usr/include"]
        name = next(filter(make.disk.exists, (f"{folder.rstrip('/')}/{name}" for folder in folders)), name)
    make.process.reserve(TARGET_COST)
    try:
        content = make.disk.text(name)
    except IsADirectoryError as error:
        raise Fatal(f"{name}: {reason(error)}") from None
    except OSError as error:
        database.makefiles.append(Makefile(name, optional, make.place, reason(error)))
        return
    database.makefiles.append(Makefile(name, optional, make.place))
    assign(make, make.globals, "MAKEFILE_LIST", "+=", name.replace("$", "$$"), Origin.FILE)
    make.nested(lambda text: read_text(make, database, text, name), content.removeprefix("\ufeff"))


def read_text(make: Expander, database: Database, text: str, file: str | None = None) -> None:
    """With no `file`, as for `$(eval)`, every line counts as being at the present place."""
    limit = make.process.call.ceilings.script_bytes
    if len(text) > limit:
        raise make.process.call.exceeded("script_bytes")
    held = 2 * len(text) + _LINE_COST * text.count("\n")
    make.process.reserve(held)
    outer = make.place
    _Reader(make, database, text, file).read()
    make.place = outer
    make.process.release(held)


def folders_in(make: Expander, text: str) -> list[str]:
    return [word.rstrip("/") or "/" for word in each_word(make.process, text.replace(":", " "))]


class _Reader:
    def __init__(self, make: Expander, database: Database, text: str, file: str | None) -> None:
        self._make, self._database, self._file = make, database, file
        self._process = make.process
        self._lines: Iterator[tuple[int, str]] = logical_lines(make.process, text)
        self._conditionals = Conditionals(make)
        self._rule: OpenRule | None = None

    def read(self) -> None:
        make = self._make
        for number, line in self._lines:
            if line:
                self._process.tick()
                if self._file is not None:
                    make.place = Place(self._file, number)
                self._line(line)
        if self._conditionals.open:
            raise Fatal("missing 'endif'", make.place and self._after(number, line))
        self._close_rule()

    def _after(self, number: int, line: str) -> Place | None:
        return self._make.place if self._file is None else Place(self._file, number + line.count("\n") + 1)

    def _recipe_prefix(self) -> str:
        variable = self._make.globals.find(".RECIPEPREFIX")
        return variable.value[0] if variable and variable.value else "\t"

    def _close_rule(self) -> None:
        if self._rule is not None:
            rule, self._rule = self._rule, None
            record(self._make, self._database, rule)

    def _line(self, line: str) -> None:
        make, skipping = self._make, self._conditionals.skipping
        prefix = self._recipe_prefix()
        if line[0] == prefix and self._rule is not None:
            if not skipping:
                self._process.reserve(len(line) + _LINE_COST)
                self._rule.recipe = self._rule.recipe or Recipe([], make.place)
                self._rule.recipe.lines.append(line[1:].replace("\n" + prefix, "\n"))
            return
        text = collapsed(self._process, line)
        if "#" in text:
            text = cut(self._process, text, COMMENT)[0]
        if assignment := assignment_in(self._process, text):
            if not skipping:
                self._close_rule()
                self._assign(assignment)
            elif assignment.operator == "define":
                self._definition()
            return
        word, rest = first_word(text)
        if word in DIRECTIVES:
            self._conditionals.obey(word, rest)
        elif word and not skipping:
            self._close_rule()
            if self._directive(word, rest):
                return
            if line[0] == prefix:
                raise Fatal("recipe commences before first target", make.place)
            self._rule = read_rule(make, self._database, line)

    def _assign(self, assignment: Assignment) -> None:
        make = self._make
        origin = Origin.OVERRIDE if "override" in assignment.modifiers else Origin.FILE
        name, operator, value, modifiers = assignment
        if operator == "undefine":
            undefine(make, name_of(make, name), origin)
            return
        if operator == "define":
            operator = "="
            if header := plain_assignment(self._process, name):
                name, operator = header.name, header.operator
                if header.value:
                    make.console.warn("extraneous text after 'define' directive", make.place)
            value = self._definition()
        apply_modifiers(assign(make, make.globals, name_of(make, name), operator, value, origin), modifiers)

    def _definition(self) -> str:
        """The lines up to the matching `endef`."""
        lines: list[str] = []
        depth = 1
        prefix = self._recipe_prefix()
        for _, line in self._lines:
            self._process.tick()
            line = collapsed(self._process, line)
            word = "" if line.startswith(prefix) else first_word(line)[0]
            if word == "define":
                depth += 1
            elif word == "endef" and not (depth := depth - 1):
                return "\n".join(lines)
            lines.append(line)
        raise Fatal("missing 'endef', unterminated 'define'", self._make.place)

    def _directive(self, word: str, rest: str) -> bool:
        make, database = self._make, self._database
        if word in ("include", "-include", "sinclude"):
            for name in make.disk.names(make.expand(rest)):
                read_file(make, database, name, optional=word != "include", search=True)
        elif word in ("export", "unexport"):
            if not rest.strip(SPACE):
                make.exports_all = word == "export"
            for name in words_of(self._process, make.expand(rest)):
                self._process.tick()
                variable = make.globals.find(name) or define(make, make.globals, name, Variable("", Origin.FILE))
                variable.exported = word == "export"
        elif word == "vpath":
            self._vpath(*first_word(make.expand(rest)))
        elif word in ("load", "-load") and ":" not in rest:
            raise Fatal("The 'load' operation is not supported on this platform", make.place)
        else:
            return False
        return True

    def _vpath(self, word: str, folders: str) -> None:
        paths = self._database.search_paths
        pattern = pattern_of(self._process, word)
        if folders:
            self._process.reserve(TARGET_COST + 32 * len(folders))
            paths.append((pattern, folders_in(self._make, folders)))
        else:
            paths[:] = [path for path in paths if word and path[0] != pattern]
