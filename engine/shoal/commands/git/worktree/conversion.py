"""What happens to content between the work tree and the repository: line ends, `ident` and filters."""

from __future__ import annotations

import re
from collections.abc import Callable

from shoal.commands.git.errors import Fatal, Unsupported
from shoal.commands.git.invocation import Git, in_shell
from shoal.commands.git.store.config import Config, as_boolean
from shoal.commands.git.store.objects import object_id
from shoal.commands.git.worktree.attributes import Attributes, Value
from shoal.text.quoting import single_quote

_PRINTABLE = bytes([8, 9, 10, 12, 13, 27, *range(32, 127), *range(128, 256)])


def line_ends(data: bytes) -> str:
    """As `git ls-files --eol` names them: "-text", "none", "lf", "crlf" or "mixed"."""
    pairs, odd = data.count(b"\r\n"), len(data.translate(None, _PRINTABLE))
    if b"\0" in data or data.count(b"\r") != pairs or odd > (len(data) - odd) >> 7:
        return "-text"
    lone = data.count(b"\n") - pairs
    return "mixed" if lone and pairs else "crlf" if pairs else "lf" if lone else "none"


class Conversion:
    def __init__(self, git: Git, root: str, config: Config, attributes: Attributes) -> None:
        self._git, self._root, self._config, self._attributes = git, root, config, attributes
        autocrlf = config.text("core.autocrlf", "false").lower()
        self._autocrlf = "lf" if autocrlf == "input" else "crlf" if as_boolean(autocrlf) else ""

    def _policy(self, values: dict[str, Value]) -> tuple[str, str]:
        """Whether a path is text ("text", "auto" or ""), and the line end that it has in the work tree."""
        text, eol = values.get("text", values.get("crlf")), values.get("eol")
        if values.get("working-tree-encoding"):
            raise Unsupported("the attribute working-tree-encoding")
        if text is False or (text is None and eol not in ("lf", "crlf") and not self._autocrlf):
            return "", ""
        kind = "auto" if text == "auto" or (text is None and eol is None) else "text"
        return kind, str(eol or ("lf" if text == "input" else self._autocrlf) or self._config.text("core.eol"))

    def _filtered(self, path: str, values: dict[str, Value], direction: str, data: bytes) -> bytes:
        if not isinstance(name := values.get("filter"), str):
            return data
        if command := self._config.text(f"filter.{name}.{direction}"):
            argv = in_shell(command.replace("%f", single_quote(path)))
            status, output = self._git.run(argv, self._root, stdin=data, output="captured")
            if not status:
                return output
            self._git.error(f"external filter '{command}' failed {status}")
        if self._config.flag(f"filter.{name}.required"):
            raise Fatal(f"{path}: {direction} filter '{name}' failed")
        return data

    def to_repository(self, path: str, data: bytes, staged: Callable[[], bytes], warns: bool = False) -> bytes:
        """`staged` gives what the index has, since a file that was committed with CRLF keeps it."""
        if not (values := self._attributes.of(path)) and not self._autocrlf:
            return data
        self._git.process.afford(3 * len(data))
        original = data = self._filtered(path, values, "clean", data)
        kind, eol = self._policy(values)
        if kind == "text" or (kind and (b"\r" in data or eol == "crlf") and line_ends(data) != "-text"):
            if kind == "text" or line_ends(staged()) not in ("crlf", "mixed"):
                data = data.replace(b"\r\n", b"\n")
            if warns and self._with_line_ends(data, kind, eol) != original:
                self._warn(path, *(("LF", "CRLF") if eol == "crlf" else ("CRLF", "LF")))
        return re.sub(rb"\$Id:[^$\n]*+\$", b"$Id$", data) if values.get("ident") else data

    def _warn(self, path: str, old: str, new: str) -> None:
        setting = self._config.text("core.safecrlf", "warn")
        if setting == "warn":
            self._git.warn(
                f"in the working copy of '{path}', {old} will be replaced by {new} the next time Git touches it"
            )
        elif as_boolean(setting):
            raise Fatal(f"{old} would be replaced by {new} in {path}")

    def _with_line_ends(self, data: bytes, kind: str, eol: str) -> bytes:
        if eol != "crlf" or (kind == "auto" and line_ends(data) != "lf"):
            return data
        self._git.process.afford(4 * len(data))
        return data.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")

    def to_work_tree(self, path: str, data: bytes) -> bytes:
        values = self._attributes.of(path)
        if values.get("ident"):
            self._git.process.afford(len(data) + 44 * data.count(b"$Id$"))
            data = data.replace(b"$Id$", b"$Id: %b $" % object_id("blob", data).encode())
        return self._filtered(path, values, "smudge", self._with_line_ends(data, *self._policy(values)))
