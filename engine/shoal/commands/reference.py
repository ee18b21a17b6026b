"""Writes docs/commands.md from the registry: `python -m shoal.commands.reference > docs/commands.md`."""

# ruff: noqa: E501  (rows of a Markdown table cannot be wrapped)

from shoal.commands import registry
from shoal.commands.kit import Command

_INTRODUCTION = """\
# Commands

Every program in a sandbox, beside bash's builtins. This page is generated: `python -m shoal.commands.reference > docs/commands.md`.

Options follow GNU's syntax: short ones cluster, long ones may be abbreviated, they may follow operands, and `--` ends them.
An option that is not listed here is refused by name. In a script, `help` lists the commands and `NAME --help` prints a section of this page.

## Where they differ from GNU's

| Commands | Difference |
|---|---|
| All | The locale is C.UTF-8, or C if `LC_ALL`, `LC_CTYPE` or `LANG` says so. Text sorts by byte value. Nothing is a terminal. |
| `find`, `grep -r`, `rg`, `tar`, `du` | Folders are walked in order of name. |
| `grep`, `sed`, `awk`, `rg`, `find` | A pattern whose nested counts multiply past 50,000 is refused. |
| `rg` | Look-around and back-references work without `-P`. `--json` has no timings for each file. |
| `awk` | No `\\|&`, indirect calls, `@/regex/` values or `SYMTAB`. `rand()` gives another sequence than gawk's. Calls nest up to 20,000 deep. |
| `awk`, `sed` | A program may be up to 256 KiB long, with blocks of loops nested up to about 15 deep. |
| `bc` | A number has at most 300,000 digits. There is no `read()`. |
| `diff` | Rarely, or when thousands of lines have moved, it pairs up other lines than GNU's. The diff is still correct. |
| `patch` | It never prompts, and takes the default answers. Rejects are always in the unified format. |
| `tar` | It unpacks no devices or sparse members. |
| `gzip`, `xz`, `zip` | The compressed bytes may differ. `xz` compresses with a dictionary of 1 MiB. Zip archives are stored or deflated, and not encrypted. |
| `date` | Years run from 1 to 9999. |
| `chown`, `chgrp`, `install` | There is one user, so any change of owner is "not permitted". |
| `ps`, `time`, `df`, `uname`, `nproc` | They describe the sandbox, never the host. Processor time reads as zero. |
| `file` | It knows text encodings, common scripts, archives and images, not all of libmagic. |
"""


def render() -> str:
    names = sorted(registry.NAMES)
    programs = {name: registry.load(name) for name in names}
    documented = {name: program for name, program in programs.items() if isinstance(program, Command)}
    rows = "".join(
        f"| {f'[`{name}`](#{name})' if name in documented else f'`{name}`'} | {registry.summary(name)} |\n"
        for name in names
    )
    sections = []
    for name, program in documented.items():
        if program.variant_of is None:
            sections.append(f"\n### {name}\n\n```text\n{program.help()}\n```\n")
        else:
            sections.append(f"\n### {name}\n\n{program.summary} See [`{program.variant_of}`](#{program.variant_of}).\n")
    return (
        f"{_INTRODUCTION}\n## Index\n\n| Command | What it does |\n|---|---|\n{rows}\n## Options\n{''.join(sections)}"
    )


if __name__ == "__main__":
    print(render(), end="")
