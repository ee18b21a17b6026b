"""A pip that reports what is here, and says how to get more. A package named in `python_packages` cannot replace it."""

import json
import re
import sys
from importlib import metadata

_HOW_TO_ADD = (
    "This sandbox cannot install or remove packages. Only the standard library and what `pip list` shows are here.\n"
    "Whoever runs it can add a pure-Python package: install it on the host, then name it in\n"
    "Runtime(python_packages=[{}])."
)
_USAGE = "Usage: pip list [--format=columns|freeze|json] | freeze | show PACKAGE... | install PACKAGE... | --version"
# Options of `install` that take a value, which is then not a package's name.
_WITH_VALUE = ("-i", "--index-url", "--extra-index-url", "-f", "--find-links", "-c", "--constraint", "--timeout")


def _installed() -> list[metadata.Distribution]:
    return sorted(metadata.distributions(), key=lambda distribution: distribution.name.lower())


def _find(requirement: str) -> metadata.Distribution | None:
    name = re.match(r"\w[\w.-]*(?=$|[\s\[<>=!~;])", requirement)
    return next(iter(metadata.distributions(name=name[0])), None) if name else None


def _list(form: str) -> int:
    rows = [(distribution.name, distribution.version) for distribution in _installed()]
    if form == "json":
        print(json.dumps([{"name": name, "version": version} for name, version in rows]))
    elif form == "freeze":
        sys.stdout.writelines(f"{name}=={version}\n" for name, version in rows)
    elif form == "columns":
        widths = [max(map(len, column)) for column in zip(("Package", "Version"), *rows, strict=True)]
        for name, version in [("Package", "Version"), ("-" * widths[0], "-" * widths[1]), *rows]:
            print(name.ljust(widths[0]), version)
        if not rows:
            print(_HOW_TO_ADD.format('"NAME"'), file=sys.stderr)
    else:
        print(f"ERROR: this pip's list does not take {form!r}\n{_USAGE}", file=sys.stderr)
        return 2
    return 0


def _show(names: list[str]) -> int:
    found = [distribution for name in names if (distribution := _find(name))]
    if missing := [name for name in names if not _find(name)]:
        print(f"WARNING: Package(s) not found: {', '.join(missing)}", file=sys.stderr)
    for index, distribution in enumerate(found):
        needs = [re.split(r"[^\w.-]", need)[0] for need in distribution.requires or () if "extra" not in need]
        if index:
            print("---")
        for field in ("Name", "Version", "Summary"):
            print(f"{field}: {distribution.metadata[field] if field in distribution.metadata else ''}")
        print(f"Location: {distribution.locate_file('')}\nRequires: {', '.join(filter(_find, needs))}")
    return 0 if found else 1


def _requirements(arguments: list[str]) -> list[str]:
    wanted: list[str] = []
    for previous, argument in zip(["", *arguments], arguments, strict=False):
        if previous in ("-r", "--requirement"):
            with open(argument, encoding="utf-8") as file:
                wanted += filter(None, (line.partition("#")[0].strip() for line in file))
        elif previous not in _WITH_VALUE and not argument.startswith("-"):
            wanted.append(argument)
    return wanted


def _install(arguments: list[str]) -> int:
    """Succeeds when all of it is here already, so that a project's set-up script can go on."""
    try:
        wanted = _requirements(arguments)
    except OSError as error:
        print(f"ERROR: Could not open requirements file: {error}", file=sys.stderr)
        return 1
    missing = []
    for requirement in wanted:
        if distribution := _find(requirement):
            if not {"-q", "--quiet"} & set(arguments):
                print(f"Requirement already satisfied: {distribution.name} ({distribution.version}, the only one here)")
        elif requirement != "pip":
            missing.append(requirement)
    if missing:
        print(f"ERROR: cannot install {', '.join(missing)}.", file=sys.stderr)
        print(_HOW_TO_ADD.format(", ".join(map(json.dumps, missing))), file=sys.stderr)
    return 1 if missing else 0


def main(arguments: list[str]) -> int:
    command, *rest = [argument for argument in arguments if argument != "--disable-pip-version-check"] or ["help"]
    if command in ("-V", "--version"):
        print(f"pip (shoal's, which only reports) from {__file__} (python {sys.version_info[0]}.{sys.version_info[1]})")
        return 0
    if command in ("help", "-h", "--help"):
        print(_USAGE, _HOW_TO_ADD.format('"NAME"'), sep="\n")
        return 0
    if command in ("list", "freeze"):
        default = "columns" if command == "list" else "freeze"
        return _list("".join(rest).removeprefix("--format").removeprefix("=") or default)
    if command in ("show", "install"):
        return _show(rest) if command == "show" else _install(rest)
    print(f"ERROR: `pip {command}` is not available.", _HOW_TO_ADD.format('"NAME"'), sep="\n", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
