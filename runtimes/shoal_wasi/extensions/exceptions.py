"""Rewrites a function's exception handling from the legacy form, which Emscripten emits, into the standard one.

A `try` becomes a block, a block for each of its clauses, and a `try_table`. One that others `delegate` to has one more
block inside, at whose end their exceptions are thrown again. So every label is numbered afresh.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from shoal_wasi.binary import Unfit, unsigned, vector
from shoal_wasi.extensions import instructions as op
from shoal_wasi.extensions.instructions import EXNREF, Instruction

_BLOCK, _END, _THROW_AGAIN = bytes([op.BLOCK]), bytes([op.END]), bytes([op.THROW_REF])


@dataclass(slots=True)
class _Scope:
    """A label of the old function. `label` and `landing` are heights in the new function's stack of labels."""

    is_try: bool = False
    tags: list[int | None] = field(default_factory=list)  # of each clause; `None` catches all
    delegate: "_Scope | None" = None
    is_delegated_to: bool = False
    local: int | None = None  # which of the new locals holds its exception, if that is thrown again
    in_body: bool = True
    label: int = 0
    landing: int = 0


def _survey(found: Sequence[Instruction]) -> tuple[list[_Scope], int]:
    """The function's own scope, then each in the order that it opens; and how many locals they need."""
    scopes = [_Scope(is_try=True)]
    open_scopes, locals_needed = list(scopes), 0
    for opcode, _, _, operands, _ in found:
        if opcode in (op.BLOCK, op.LOOP, op.IF, op.TRY, op.TRY_TABLE):
            scopes.append(_Scope(is_try=opcode == op.TRY))
            open_scopes.append(scopes[-1])
        elif opcode in (op.CATCH, op.CATCH_ALL):
            if not open_scopes[-1].is_try or len(open_scopes) == 1:
                raise Unfit("has a catch outside any try")
            open_scopes[-1].tags.append(operands[0] if operands else None)
        elif opcode == op.RETHROW and (caught := open_scopes[-1 - operands[0]]).local is None:
            caught.local, locals_needed = locals_needed, locals_needed + 1
        elif opcode == op.END:
            open_scopes.pop()
        elif opcode == op.DELEGATE:
            closed, height = open_scopes.pop(), len(open_scopes) - 1 - operands[0]
            while not open_scopes[height].is_try or open_scopes[height].tags:
                height -= 1
            closed.delegate = open_scopes[height]
            closed.delegate.is_delegated_to = True
    return scopes, locals_needed


class Translation:
    """`pair` is the type of a block that yields a pointer and its exception. New locals start at `first_local`."""

    def __init__(self, found: Sequence[Instruction], pair: bytes, first_local: int) -> None:
        scopes, self.locals_needed = _survey(found)
        self._unopened, self._open = iter(scopes[1:]), scopes[:1]
        self._pair, self._first_local = pair, first_local
        self._height = 1
        self.prologue = self._open_landing(scopes[0])

    def replace(self, instruction: Instruction) -> bytes | None:
        """To be given each instruction that was surveyed, in order. `None` keeps it."""
        opcode, _, _, operands, block_type = instruction
        if opcode in (op.BR, op.BR_IF):
            return bytes([opcode]) + self._label(operands[0])
        if opcode == op.BR_TABLE:
            return bytes([opcode]) + unsigned(len(operands) - 1) + b"".join(map(self._label, operands))
        if opcode in (op.BLOCK, op.LOOP, op.IF, op.TRY):
            self._open.append(scope := next(self._unopened))
            scope.label = self._push()
            return self._open_try(scope, block_type) if scope.is_try else None
        if opcode in (op.CATCH, op.CATCH_ALL):
            return self._catch(self._open[-1])
        if opcode == op.RETHROW:
            return self._local(op.LOCAL_GET, self._open[-1 - operands[0]]) + _THROW_AGAIN
        if opcode in (op.END, op.DELEGATE):
            scope = self._open.pop()
            closing = self._close_body(scope) if scope.is_try and scope.in_body else b""
            self._height -= 1
            return closing + _END
        if opcode == op.TRY_TABLE:
            raise Unfit("mixes two forms of exception handling in one function")
        return None

    def _push(self) -> int:
        self._height += 1
        return self._height - 1

    def _depth(self, height: int) -> bytes:
        return unsigned(self._height - 1 - height)

    def _label(self, old_depth: int) -> bytes:
        return self._depth(self._open[-1 - old_depth].label)

    def _leave(self, scope: _Scope) -> bytes:
        return bytes([op.BR]) + self._depth(scope.label)

    def _local(self, opcode: int, scope: _Scope) -> bytes:
        return bytes([opcode]) + unsigned(self._first_local + (scope.local or 0))

    def _open_try(self, scope: _Scope, block_type: bytes) -> bytes:
        keeps, code, clauses = scope.local is not None, _BLOCK + block_type, []
        for tag in reversed(scope.tags):
            code += _BLOCK + ((b"\x40", EXNREF)[keeps] if tag is None else (b"\x7f", self._pair)[keeps])
            self._push()
        for depth, tag in enumerate(scope.tags):
            clauses.append((bytes([2 + keeps]) if tag is None else bytes([keeps]) + unsigned(tag)) + unsigned(depth))
        if scope.delegate is not None:
            clauses.append(b"\3" + self._depth(scope.delegate.landing))
        self._push()
        return code + bytes([op.TRY_TABLE]) + block_type + vector(clauses) + self._open_landing(scope)

    def _open_landing(self, scope: _Scope) -> bytes:
        if not scope.is_delegated_to:
            return b""
        scope.landing = self._push()
        return _BLOCK + EXNREF

    def _close_body(self, scope: _Scope) -> bytes:
        scope.in_body, code = False, b""
        if scope.is_delegated_to:
            code = self._leave(scope) + _END + _THROW_AGAIN
            self._height -= 1
        if scope.label:  # The function's own scope has no `try_table`.
            code += _END
            self._height -= 1
        return code

    def _catch(self, scope: _Scope) -> bytes:
        code = self._close_body(scope) if scope.in_body else b""
        code += self._leave(scope) + _END
        self._height -= 1
        return code + (b"" if scope.local is None else self._local(op.LOCAL_SET, scope))
