"""The table of variables: its scopes, its sharing between shells, its memory charge and its exported part.

The table maps a name to its innermost variable, which points to the one that it shadows. A subshell or a later call
shares the table and every variable in it. A variable may be changed in place only by the holder of its `owner` token;
anyone else first takes a copy, and of the table too.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from shoal.kernel import Process
from shoal.shell.variables.arrays import Associative, Indexed

# A variable with no flag, or for a number with just INTEGER, can be assigned by storing into `value`.
INTEGER = 1
EXPORTED = 1 << 1
READONLY = 1 << 2
INDEXED = 1 << 3
ASSOCIATIVE = 1 << 4
NAMEREF = 1 << 5
LOWER = 1 << 6
UPPER = 1 << 7
CAPITAL = 1 << 8
TRACE = 1 << 9
SPECIAL = 1 << 10  # Reading or assigning it does something; see specials.py.
LARGE = 1 << 11  # Its value is charged by size.
TEMPORARY = 1 << 12  # From an assignment before a command.
OUTLASTS = 1 << 13  # A temporary variable whose value stays when its command ends.
ARRAY = INDEXED | ASSOCIATIVE
_SHOWS_OUTSIDE = EXPORTED | OUTLASTS
_AFFECTS_LOCALS = EXPORTED | READONLY | SPECIAL | TEMPORARY
ATTRIBUTES = {
    "a": INDEXED,
    "A": ASSOCIATIVE,
    "i": INTEGER,
    "n": NAMEREF,
    "r": READONLY,
    "t": TRACE,
    "x": EXPORTED,
    "c": CAPITAL,
    "l": LOWER,
    "u": UPPER,
}

# Every variable pays for a value of up to SMALL characters, so that assigning one needs no bookkeeping.
SMALL = 200
VARIABLE_COST = 450
_CREDIT = 2048


class Reference:
    """The value of a nameref."""

    __slots__ = ("target",)

    def __init__(self, target: str) -> None:
        self.target = target


# A number that arithmetic has stored stays a number until it is wanted as text.
Value = str | int | Indexed | Associative | Reference | None
# Its one element says whose it is, since one table may go through many tokens.
Token = list[object]


class Variable:
    """`cost` is what its value is charged, beyond `VARIABLE_COST`. `depth` is that of its scope; globals have 0."""

    __slots__ = ("cost", "depth", "flags", "outer", "owner", "value")

    def __init__(self, value: Value, flags: int, owner: Token, depth: int = 0, outer: Variable | None = None) -> None:
        self.value = value
        self.flags = flags
        self.owner = owner
        self.depth = depth
        self.outer = outer
        self.cost = 0


NOBODY: Token = [None]


class Scope:
    """`kind` is "function", "eval" for the temporary variables of `eval` and `source`, or "command" for any other's."""

    __slots__ = ("depth", "kind", "names", "option_offset", "options", "outer")

    def __init__(self, kind: str, outer: Scope | None) -> None:
        self.kind = kind
        self.outer = outer
        self.depth: int = outer.depth + 1 if outer else 1
        self.names: dict[str, None] = {}
        self.options: frozenset[str] | None = None  # What `local -` has saved.
        self.option_offset = 0  # With a local OPTIND, one more than the caller's place in a word such as `-abc`.


class Variables:
    """`size` is the charge for all that the shell keeps, functions and aliases included."""

    __slots__ = (
        "_covered",
        "_environment",
        "_parent",
        "_shared",
        "_stale",
        "process",
        "scope",
        "size",
        "table",
        "token",
    )

    def __init__(
        self,
        process: Process,
        table: dict[str, Variable],
        environment: Mapping[str, str],
        parent: Variables | None = None,
    ) -> None:
        self.process = process
        self.table = table
        self.token: Token = [object()]
        self.scope: Scope | None = None
        self.size = self._covered = 0
        self._shared = True
        self._environment = environment
        self._stale: dict[str, None] | None = None
        self._parent = parent

    def fork(self, process: Process) -> Variables:
        """The variables of a subshell, for which this shell waits unless it calls `disown` too."""
        child = Variables(process, self.table, self.environment() if self._stale else self._environment, self)
        child.scope = self.scope
        return child

    def disown(self) -> None:
        """Give up changing in place what a job now shares. So must the shells that are waiting for this one."""
        variables: Variables | None = self
        while variables is not None:
            variables = variables.share()

    def share(self) -> Variables | None:
        """One step of `disown`. Returns the variables of the shell that is waiting for this one."""
        self.token, self._shared = self.token.copy(), True
        return None if self.process.detached else self._parent

    # Memory

    def charge(self, size: int) -> None:
        """Count memory that the shell is about to keep, or with a negative size has let go."""
        total = self.size + size
        if 0 <= self._covered - total <= 4 * _CREDIT:
            self.size = total
            return
        process = self.process
        if total > self._covered:
            ceiling = process.call.ceilings.memory_bytes
            wanted = total - self._covered + _CREDIT
            # What is kept leaves a little room, or the next call could not even unset it.
            if process.call.memory + wanted > ceiling - min(ceiling >> 3, 1 << 20):
                raise process.call.exceeded("memory_bytes")
            process.reserve(wanted)
            self._covered += wanted
        else:
            surplus = self._covered - max(total, 0) - _CREDIT
            process.release(surplus)
            self._covered -= surplus
        self.size = total

    def inherit_charge(self, size: int) -> None:
        """Take on the cost of what an earlier call left."""
        self.size = size
        self.process.reserve(size)
        self._covered = size

    def refund(self, size: int) -> None:
        """For something that may still be a parent's, and so still in memory."""
        if self._parent is None:
            self.charge(-size)

    def _pays_for(self, variable: Variable) -> bool:
        return variable.owner[0] is self.token[0] or (self._parent is None and variable.owner is not NOBODY)

    # Changing variables

    def own(self, name: str, depth: int, keep_value: bool = True) -> Variable:
        """The variable of the scope at `depth`, made if need be, in a form that may be changed in place."""
        variable = self.table.get(name)
        if variable is not None and variable.depth == depth and variable.owner is self.token:
            return variable
        if self._shared:
            self.table, self._shared = self.table.copy(), False
        inner = None
        while True:
            if variable is None or variable.depth < depth:
                self.charge(VARIABLE_COST + len(name))
                variable = Variable(None, 0, self.token, depth, variable)
                if depth:
                    self.scope_at(depth).names[name] = None
            elif variable.owner is not self.token:
                variable = self._copy(name, variable, keep_value or variable.depth != depth)
            if inner is None:
                self.table[name] = variable
            else:
                inner.outer = variable
            if variable.depth == depth:
                return variable
            inner, variable = variable, variable.outer

    def _copy(self, name: str, variable: Variable, keep_value: bool) -> Variable:
        value = variable.value
        copy = Variable(value, variable.flags, self.token, variable.depth, variable.outer)
        is_array = isinstance(value, (Indexed, Associative))
        if self._pays_for(variable):
            copy.cost = variable.cost
        else:
            copy.cost = variable.cost if is_array and keep_value else 0
            self.charge(VARIABLE_COST + len(name) + copy.cost)
        if isinstance(value, (Indexed, Associative)):
            copy.value = value.copy() if keep_value else type(value)()
        return copy

    def store(self, name: str, variable: Variable, value: Value, cost: int = 0) -> None:
        """Replace the value of an owned variable. Its `cost` is worked out unless it is given."""
        cost = cost or cost_of(value)
        if cost != variable.cost:
            self.charge(cost - variable.cost)
            variable.cost = cost
        variable.flags = variable.flags | LARGE if cost else variable.flags & ~LARGE
        variable.value = value
        if variable.flags & EXPORTED:
            self.exports_changed(name)

    def remove(self, name: str, variable: Variable) -> None:
        """Take one variable out, so that any which it shadows shows again."""
        if self._shared:
            self.table, self._shared = self.table.copy(), False
        inner = self.table[name]
        if inner.depth != variable.depth:
            while inner.outer is not None and inner.outer.depth > variable.depth:
                inner = inner.outer
            self.own(name, inner.depth).outer = variable.outer
        elif variable.outer is None:
            del self.table[name]
        else:
            self.table[name] = variable.outer
        if variable.owner is self.token or self._pays_for(variable):
            self.charge(-VARIABLE_COST - len(name) - variable.cost)
        if variable.flags & EXPORTED:
            self.exports_changed(name)

    def revert(self, name: str, original: Variable | None) -> None:
        """Put back a global from the start of the call. It may be needed after a stop, so no limit is checked."""
        if (current := self.table.get(name)) is not None:
            self.remove(name, current)
        if original is not None:
            self.table[name] = original
            self.size += 0 if original.owner is NOBODY else VARIABLE_COST + len(name) + original.cost
        self.exports_changed(name)

    def at(self, name: str, depth: int) -> Variable | None:
        variable = self.table.get(name)
        while variable is not None and variable.depth > depth:
            variable = variable.outer
        return variable if variable is not None and variable.depth == depth else None

    # Scopes

    def push(self, kind: str) -> Scope:
        scope = self.scope = Scope(kind, self.scope)
        return scope

    def add_local(self, name: str, text: str | None, flags: int, scope: Scope) -> bool:
        """A fast path for `local`. It does nothing, and says so, unless the variable is new and its value small."""
        table = self.table
        outer = table.get(name)
        if self._shared or (text and len(text) > SMALL):
            return False
        if outer is not None and (outer.flags & _AFFECTS_LOCALS or outer.depth == scope.depth):
            return False
        size = self.size + VARIABLE_COST + len(name)
        if size > self._covered:
            self.charge(size - self.size)
        else:
            self.size = size
        table[name] = Variable(text, flags, self.token, scope.depth, outer)
        scope.names[name] = None
        return True

    def pop(self, scope: Scope) -> None:
        self.scope = scope.outer
        # A subshell may have added names of its own, and a job may be adding them now.
        for name in [*scope.names]:
            variable = self.table.get(name)
            if variable is None or variable.depth != scope.depth:
                continue
            # The usual case, which needs none of the care.
            if not variable.flags & _SHOWS_OUTSIDE and variable.owner is self.token and variable.cost < _CREDIT:
                if variable.outer is None:
                    del self.table[name]
                else:
                    self.table[name] = variable.outer
                self.size -= VARIABLE_COST + len(name) + variable.cost
                continue
            self.remove(name, variable)
            if variable.flags & OUTLASTS:
                kept = self.own(name, variable.outer.depth if variable.outer else 0)
                kept.flags |= variable.flags & ~(TEMPORARY | OUTLASTS)
                self.store(name, kept, variable.value)

    @contextmanager
    def hidden(self, scope: Scope) -> Iterator[None]:
        """Put a command's temporary variables out of sight, as they are for its redirections."""
        self.scope = scope.outer
        taken = {name: self.table[name] for name in scope.names}
        for name, variable in taken.items():
            self.remove(name, variable)
        try:
            yield
        finally:
            self.scope = scope
            for name, variable in taken.items():
                again = self.own(name, scope.depth)
                again.flags = variable.flags
                self.store(name, again, variable.value)

    def inherited_depth(self) -> int:
        """Scopes up to this depth are a parent shell's, which will be the one to pop them."""
        return self._parent.scope.depth if self._parent is not None and self._parent.scope is not None else 0

    def function_depth(self) -> int:
        """The depth of the running function's scope, or 0."""
        scope = self.scope
        while scope is not None and scope.kind != "function":
            scope = scope.outer
        return scope.depth if scope else 0

    def scope_at(self, depth: int) -> Scope:
        scope = self.scope
        while scope is not None and scope.depth > depth:
            scope = scope.outer
        assert scope is not None
        return scope

    def scope_kind(self, depth: int) -> str:
        return self.scope_at(depth).kind if depth else ""

    # The environment

    def exports_changed(self, name: str) -> None:
        if self._stale is None:
            self._stale = {}
        self._stale[name] = None

    def environment(self) -> Mapping[str, str]:
        """The exported variables. The result is never changed afterwards, so processes share it."""
        if self._stale is not None:
            environment = dict(self._environment)
            for name in self._stale:
                variable = self.table.get(name)
                while variable is not None and (variable.value is None or not variable.flags & EXPORTED):
                    variable = variable.outer
                value = variable.value if variable else None
                if isinstance(value, (str, int, Reference)):
                    environment[name] = value.target if isinstance(value, Reference) else str(value)
                else:
                    environment.pop(name, None)
            self._environment, self._stale = environment, None
        return self._environment


def cost_of(value: Value) -> int:
    if isinstance(value, str):
        return value.__sizeof__() if len(value) > SMALL else 0
    if isinstance(value, (Indexed, Associative)):
        return value.cost()
    return value.target.__sizeof__() if isinstance(value, Reference) else 0


def is_name(text: str) -> bool:
    return text.isidentifier() and text.isascii()


def attribute_letters(flags: int) -> str:
    return "".join(letter for letter, flag in ATTRIBUTES.items() if flags & flag)
