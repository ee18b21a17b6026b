"""Checking a model's arguments against a tool's schema, with errors that say how to put them right."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from shoal.hints.spelling import nearest

_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "number": (int, float),
    "integer": (int,),
    "boolean": (bool,),
    "array": (list, tuple),
}


class BadArguments(ValueError):
    """Its text is for the model."""


def schema(properties: dict[str, dict[str, Any]], *required: str) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}


def checked(
    arguments: object, parameters: Mapping[str, Any], offered: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """The arguments, which may be JSON text. A null stands for one that was left out, as strict schemas have it.

    `offered` is the schema that the model was given, if that has fewer. An error names only those.
    """
    properties, names = parameters["properties"], (offered or parameters)["properties"]
    usage = f"The arguments are a JSON object with {', '.join(names)}."
    if isinstance(arguments, str | bytes):
        try:
            arguments = json.loads(arguments)
        except (ValueError, RecursionError) as problem:
            raise BadArguments(f"The arguments are not valid JSON ({problem}). {usage}") from None
    if not isinstance(arguments, Mapping):
        raise BadArguments(usage)
    given = {name: value for name, value in arguments.items() if value is not None}
    for name, value in given.items():
        if name not in properties:
            guess = "".join(f" Did you mean `{other}`?" for other in nearest(str(name), names)[:1])
            raise BadArguments(f"There is no argument `{name}`.{guess} {usage}")
        given[name] = _valid(name, value, properties[name])
    for name in parameters["required"]:
        if name not in given:
            raise BadArguments(f"The argument `{name}` is required: {properties[name]['description']}")
    return given


def _valid(name: str, value: Any, rule: Mapping[str, Any]) -> Any:
    kind = rule["type"]
    if kind == "integer" and isinstance(value, float) and value.is_integer():  # as JSON Schema has it
        value = int(value)
    if not isinstance(value, _TYPES[kind]) or (isinstance(value, bool) and kind != "boolean"):
        raise BadArguments(f"`{name}` must be of type {kind}, not {value!r:.60}.")
    if "enum" in rule and value not in rule["enum"]:
        raise BadArguments(f"`{name}` must be one of {', '.join(rule['enum'])}, not {value!r:.60}.")
    if "minimum" in rule and not value >= rule["minimum"]:
        raise BadArguments(f"`{name}` must be at least {rule['minimum']}, not {value!r}.")
    return [_valid(f"{name}[]", item, rule["items"]) for item in value] if isinstance(value, list | tuple) else value
