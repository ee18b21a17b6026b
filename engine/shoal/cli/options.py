"""The command line's syntax."""

from __future__ import annotations

import argparse
import re
from dataclasses import fields
from typing import TYPE_CHECKING

from shoal import __version__
from shoal.cli.settings import Settings
from shoal.kernel.settings import Limits
from shoal.text.sizes import multiplier

if TYPE_CHECKING:
    from shoal.kernel.mounts import Mount

_USAGE = """shoal [OPTIONS] FILE [ARG...]
       shoal [OPTIONS] -c SCRIPT [NAME [ARG...]]
       shoal [OPTIONS]    a prompt, or the script on standard input"""
_DOORS = {
    "speculate": "try several scripts in forks, and keep the first that passes a check",
    "mcp": "serve the sandbox to an MCP client, on stdio",
    "chat": "talk to a model that works in the sandbox",
    "warm": "compile Python, SQLite, JavaScript and jq now, not at first use",
}
_USUAL_ASK = {"mcp": "off", "chat": "on-change"}


def _mount(text: str) -> Mount:
    from shoal.kernel.mounts import Mount

    source, target, mode = [*text.split(":", 2), "", ""][:3]
    if not mode and target in ("ro", "rw", "overlay"):
        target, mode = "", target
    try:
        return Mount(source, target or "/workspace", mode or "overlay")  # type: ignore[arg-type]
    except ValueError as problem:
        raise argparse.ArgumentTypeError(str(problem)) from None


def _variable(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name, value


def _limit(text: str) -> tuple[str, float | None]:
    name, value = _variable(text)
    name, names = name.replace("-", "_"), [field.name for field in fields(Limits)]
    if name not in names:
        raise argparse.ArgumentTypeError(f"there is no limit {name!r}; they are {', '.join(names)}")
    if value.lower() == "none":
        return name, None
    if "timeout" in name and re.fullmatch(r"\d+\.?\d*|\.\d+", value):
        return name, float(value)
    if "timeout" in name or not (match := re.fullmatch(r"(\d[\d_]*)(?:([KMG])(?:I?B)?)?", value.upper())):
        raise argparse.ArgumentTypeError(f"{name} needs a number or 'none', not {value!r}")
    return name, int(match[1]) * multiplier(match[2] or "")


def _add_sandbox_options(parser: argparse.ArgumentParser) -> None:
    def add(flag: str, dest: str, metavar: str, help: str, type: object = str) -> None:
        parser.add_argument(flag, dest=dest, metavar=metavar, help=help, action="append", type=type)  # type: ignore[arg-type]

    add("--mount", "mounts", "DIR[:TARGET[:MODE]]", "show a host folder; MODE is overlay (default), ro or rw", _mount)
    add("--exclude", "exclude", "PATTERN", "hide these paths of every mount, as in .gitignore: .env, '*.pem'")
    add("--env", "env", "NAME=VALUE", "set a variable; the host's are never inherited", _variable)
    add("--timeout", "limits", "SECONDS", "the time for one call", lambda text: _limit(f"timeout={text}"))
    add("--limit", "limits", "NAME=VALUE", "set a field of Limits, such as memory_bytes=256M or timeout=none", _limit)
    add("--allow-url", "urls", "PREFIX", "let scripts GET the URLs under this prefix")
    add("--allow-method", "methods", "METHOD", "allow another HTTP method")
    add("--python-package", "packages", "NAME", "show Python a pure-Python package that the host has installed")
    parser.add_argument(
        "--allow-install", action="store_true", help="let pip and npm fetch from where the host's own do"
    )
    parser.add_argument("--cwd", metavar="DIR", help="the folder of the sandbox to start in (default: /workspace)")
    parser.add_argument("--user", metavar="NAME", help="run as this user of the sandbox, such as root (default: user)")
    parser.add_argument("--state", metavar="FILE", help="load the session from this file, and save it there afterwards")
    parser.add_argument("--trace", action="store_true", help="print each event to stderr, as a line of JSON")


def _parser(door: str) -> argparse.ArgumentParser:
    others = "other commands (each has --help):\n" + "\n".join(
        f"  shoal {name:<10} {text}" for name, text in _DOORS.items()
    )
    parser = argparse.ArgumentParser(
        prog="shoal" if door == "script" else f"shoal {door}",
        usage=_USAGE if door == "script" else None,
        description=_DOORS.get(door, "Run bash in a sandbox, with no host shell behind it."),
        epilog=others if door == "script" else None,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    add = parser.add_argument
    if door == "script":
        add("-c", dest="script", metavar="SCRIPT", help="run this text; as in bash, NAME becomes $0")
        add("words", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
        add("--diff", action="store_true", help="print the changes to the files afterwards")
        add("--version", action="version", version=f"shoal {__version__}")
    if door == "speculate":
        add("words", nargs="+", metavar="CANDIDATE", help="a script, or the path of a host file that holds one")
        add("--check", metavar="SCRIPT", help="must exit 0 after a candidate for that to pass")
        add("--pick", choices=("first", "fastest"), help="the first in order that passes (default), or in time")
    if door in ("script", "speculate"):
        add("--apply", action="store_true", help="write the changes to the mounted folders, if all went well")
        add("--json", action="store_true", help="print the result as JSON")
    if door in ("script", "speculate", "chat"):
        add("--only", action="append", metavar="PATH", help="show and apply only the changes to this file or folder")
        add("--skip-ignored", action="store_true", help="neither show nor apply changes to what .gitignore names")
    if door == "mcp":
        add("--tools", choices=("default", "all"), help="'all' adds a tool for each command")
        add("--allow-apply", action="store_true", help="offer the tool that writes changes to the mounted folders")
        add(
            "--plain",
            action="store_true",
            help="send no structuredContent, which many clients show in place of the text",
        )
    if door == "chat":
        add("--model", help="the model's name, or PROVIDER:NAME (default: $OPENAI_MODEL)")
        add("--base-url", metavar="URL", help="an OpenAI-compatible endpoint (default: $OPENAI_BASE_URL, or OpenAI's)")
    if door in ("mcp", "chat"):
        usual = _USUAL_ASK[door]
        add("--ask", choices=("off", "on-miss", "always", "on-change"), help=f"when to ask you (default: {usual})")
        add(
            "--allow",
            action="append",
            metavar="RULE",
            help="an allowlist rule, such as 'rg *'; others then need approval",
        )
        add(
            "--scratch",
            action="append",
            metavar="PATTERN",
            help="paths whose changes need no approval, as in .gitignore: /tmp, __pycache__",
        )
    if door != "warm":
        _add_sandbox_options(parser)
    return parser


def parse(words: list[str]) -> Settings:
    settings = Settings()
    if words and words[0] in _DOORS:
        settings.door, words = words[0], words[1:]
    parser = _parser(settings.door)
    vars(settings).update(vars(parser.parse_args(words)))
    if settings.door == "script" and list(settings.words[:1]) == ["--"]:
        settings.words = settings.words[1:]
    if (settings.apply or settings.allow_apply) and not settings.mounts:
        parser.error("there is nothing to apply to without --mount")
    if settings.methods and not settings.urls:
        parser.error("--allow-method needs --allow-url")
    if settings.scratch and (settings.ask or _USUAL_ASK[settings.door]) != "on-change":
        parser.error("--scratch needs --ask on-change")
    if settings.exclude and not settings.mounts:
        parser.error("--exclude needs --mount")
    if settings.only or settings.skip_ignored:
        _check_selection(parser, settings)
    return settings


def _check_selection(parser: argparse.ArgumentParser, settings: Settings) -> None:
    flag = "--only" if settings.only else "--skip-ignored"
    if "" in settings.only:
        parser.error("--only needs a path")
    if any(mount.mode == "rw" for mount in settings.mounts):
        parser.error(f"{flag} cannot hold back what is written to an rw mount; use an overlay, with --apply")
    if settings.door == "script" and not (settings.diff or settings.apply or settings.at_prompt):
        parser.error(f"{flag} needs --diff or --apply")
