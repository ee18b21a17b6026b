"""What `make -p` prints. Scripts that list a makefile's targets look for these headings."""

from __future__ import annotations

from collections.abc import Iterator

from shoal.commands.make.database import Database, Prerequisite, Recipe
from shoal.commands.make.expansion import Expander
from shoal.commands.make.variables import Origin, Variable


def listing(make: Expander, database: Database) -> Iterator[str]:
    yield "# GNU Make 4.3\n\n# Make data base\n\n# Variables\n"
    for name, variable in make.globals.variables.items():
        yield from _variable(name, variable)
    yield "\n# Implicit Rules"
    for pattern_rule in database.pattern_rules.values():
        names = " ".join(map(str, pattern_rule.targets))
        yield "\n" + _heading(names, pattern_rule.terminal, pattern_rule.prerequisites)
        yield from _recipe(pattern_rule.recipe)
    yield "\n# Files"
    for target in database.targets.values():
        yield "" if target.explicit else "\n# Not a target:"
        for name, variable in target.scope.variables.items() if target.scope else ():
            yield from _variable(f"{target.name}: {name}", variable)
        if not target.rules:
            yield f"{target.name}:"
        for rule in target.rules:
            yield _heading(target.name, target.double_colon, rule.prerequisites)
            if target.phony:
                yield "#  Phony target (prerequisite of .PHONY)."
            yield from _recipe(rule.recipe)
    yield "\n# files hash-table stats:\n\n# Finished Make data base\n"


def _variable(name: str, variable: Variable) -> Iterator[str]:
    origin = "makefile" if variable.origin == Origin.FILE else variable.origin.spelled()
    yield f"# {origin}" + (f" (from '{variable.place.file}', line {variable.place.line})" if variable.place else "")
    if variable.recursive and "\n" in variable.value:
        yield f"define {name}\n{variable.value}\nendef"
    elif variable.recursive:
        yield f"{name} {'+=' if variable.appends else '='} {variable.value}"
    else:
        yield f"{name} := {variable.value.replace('$', '$$')}"


def _heading(names: str, double_colon: bool, prerequisites: list[Prerequisite]) -> str:
    normal = [each.name for each in prerequisites if not each.order_only]
    order_only = [each.name for each in prerequisites if each.order_only]
    return " ".join([names + ("::" if double_colon else ":"), *normal, *(["|"] if order_only else []), *order_only])


def _recipe(recipe: Recipe | None) -> Iterator[str]:
    if recipe:
        source = f"from '{recipe.place.file}', line {recipe.place.line}" if recipe.place else "built-in"
        yield f"#  recipe to execute ({source}):"
        yield from ("\t" + line.replace("\n", "\n\t") for line in recipe.lines)
