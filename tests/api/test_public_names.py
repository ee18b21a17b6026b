"""The public interface is a promise. A line of public_names.txt may be added, but never changed or removed.

After adding to the interface, run this file as a program to write the list again.
"""

import importlib
import inspect
import pkgutil
from pathlib import Path

import shoal.adapters
from shoal.adapters.anthropic import MessagesTool
from shoal.adapters.openai import ResponsesTool
from shoal.api.streams import AsyncOutputStream, OutputStream
from shoal.calls.files import SessionFiles
from shoal.cli.options import _DOORS, _parser
from shoal.tool.tasks import TaskTool

LIST = Path(__file__).with_name("public_names.txt")
ELSEWHERE = {"deepagents", "inspect_ai", "mini_swe_agent", "smolagents"}  # only tests/frameworks can import these
MODULES = [
    "shoal",
    "shoal.tool",
    "shoal.policy",
    "shoal.ray",
    *(
        f"shoal.adapters.{each.name}"
        for each in pkgutil.iter_modules(shoal.adapters.__path__)
        if each.name not in ELSEWHERE
    ),
]
# Public calls return these, so their members are promised too.
RETURNED = [SessionFiles, OutputStream, AsyncOutputStream, TaskTool, MessagesTool, ResponsesTool]
# Only shoal makes these, so their constructors are not promised.
MADE_BY_SHOAL = {
    "Candidate",
    "Changes",
    "Outcome",
    "Preview",
    "Process",
    "Result",
    "Session",
    "Snapshot",
    *(each.__name__ for each in RETURNED),
}


def signature(function):
    parameters = [each.replace(annotation=each.empty) for each in inspect.signature(function).parameters.values()]
    return str(inspect.Signature(parameters))


def described(name, value):
    if not inspect.isclass(value):
        yield (
            f"{'async ' * inspect.iscoroutinefunction(value)}{name}{signature(value)}"
            if inspect.isroutine(value)
            else name
        )
        return
    if issubclass(value, Exception):
        yield f"{name}: {value.__base__.__name__}"
        return
    if hasattr(value, "model_fields"):  # its other members and arguments are pydantic's and its framework's
        yield name + signature(value.__init__)
        return
    hidden = value.__name__ in MADE_BY_SHOAL or getattr(value, "_is_protocol", False)
    yield name if hidden else name + signature(value)
    for member in sorted(member for member in vars(value) if not member.startswith("_")):
        yield from described(f"{name}.{member}", getattr(value, member))


def interface():
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            yield from described(f"{module.__name__}.{name}", getattr(module, name))
    for kind in RETURNED:
        yield from described(kind.__name__, kind)
    for parser in map(_parser, ["script", *_DOORS]):
        yield f"{parser.prog} {' '.join(sorted(parser._option_string_actions))}"


def test_the_interface_is_as_promised():
    assert list(interface()) == LIST.read_text().splitlines()


if __name__ == "__main__":
    LIST.write_text("".join(f"{line}\n" for line in interface()))
