"""Calls one hook of a build backend for the installer, and writes what it returns to a file, as JSON."""

import importlib
import json
import os
import sys


def main(request: dict[str, str]) -> None:
    sys.path[:0] = [os.path.abspath(folder) for folder in request["path"]]
    module, _, attributes = request["backend"].partition(":")
    backend = importlib.import_module(module)
    for name in filter(None, attributes.split(".")):
        backend = getattr(backend, name)
    hook = getattr(backend, request["hook"], None)
    if hook is None and not request["hook"].startswith("get_requires"):
        sys.exit(f"The build backend {request['backend']} has no {request['hook']} hook.")
    del sys.argv[1:]
    answer = hook(*request["arguments"]) if hook else []
    with open(request["answer"], "w", encoding="utf-8") as file:
        json.dump(answer, file)


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
