"""Shared bytecode for the modules whose assertions pytest rewrites: its tests and its plug-ins.

pytest would keep these in `__pycache__`. Here a clean guest runs the session's own copy of the rewriter on each source,
and the host shares the result by the hash of both.
"""

import ast
import marshal
import os
import sys
import types

from . import bytecode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PYTESTS_OWN = ("_pytest", "pytest", "pluggy")


def share(rewriter: "Any") -> None:
    """Let pytest's reader of cached files fall back on the host."""
    read, rewrite = getattr(rewriter, "_read_pyc", None), getattr(rewriter, "rewrite_asserts", None)
    if read is None or rewrite is None:
        return
    visitors = dict(vars(rewriter.AssertionRewriter))

    def is_as_shipped() -> bool:
        hooks = [hook for hook in sys.meta_path if isinstance(hook, rewriter.AssertionRewritingHook)]
        is_patched = rewriter.rewrite_asserts is not rewrite or vars(rewriter.AssertionRewriter) != visitors
        return not is_patched and not any(hook.config.getini("enable_assertion_pass_hook") for hook in hooks)

    def read_pyc(source: "Any", *rest: object) -> object:
        code = read(source, *rest)
        if code is None and is_as_shipped():
            path = os.fspath(source)
            with open(path, "rb") as file:
                return bytecode.shared(f"{path}\x1f{rewriter.__file__}", file.read(), path, may_warn=False)
        return code

    rewriter._read_pyc = read_pyc


class _Absent:
    """Stands for all that the rewriter imports of pytest. Using any of it while rewriting is an error."""

    is_loading = True

    def _use(self, *arguments: object, **options: object) -> "_Absent":
        if not _Absent.is_loading:
            raise RuntimeError("the rewriter needs more of pytest")
        return self

    __getattr__ = __getitem__ = __call__ = __or__ = __ror__ = _use

    def __bool__(self) -> bool:
        raise RuntimeError("the rewriter needs more of pytest")


def of_input() -> None:
    """As `bytecode.of_input`, from the rewriter's bytecode, a path and a source."""
    rewriter_code, path, source = marshal.loads(sys.stdin.buffer.read())
    real_import = __import__

    def import_(name: str, *rest: "Any") -> object:
        return _Absent() if name.partition(".")[0] in _PYTESTS_OWN else real_import(name, *rest)

    rewriter = sys.modules["_rewriter"] = types.ModuleType("_rewriter")
    vars(rewriter)["__builtins__"] = {**vars(sys.modules["builtins"]), "__import__": import_}
    exec(marshal.loads(rewriter_code[bytecode.HEADER :]), vars(rewriter))
    _Absent.is_loading = False

    def rewritten() -> types.CodeType:
        tree = ast.parse(source, path)
        rewriter.rewrite_asserts(tree, source, path, None)
        return compile(tree, path, "exec", dont_inherit=True)

    bytecode.answer(source, rewritten)
