"""Runs a compiled awk program: its special variables, its main input, and the names that its code calls."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache, partial
from itertools import chain, cycle, repeat
from types import FrameType
from typing import Any

from shoal.commands.awk import values
from shoal.commands.awk.compiler import Compiled
from shoal.commands.awk.functions import PURE, Functions
from shoal.commands.awk.lexer import unescape
from shoal.commands.awk.memory import Memory
from shoal.commands.awk.printf import Formatter
from shoal.commands.awk.record import FIELD_COST, Record, Splitter, split_csv, splitter_for, width_splitter
from shoal.commands.awk.resolver import NUMERIC_SPECIALS, SPECIALS, TEXT_SPECIALS
from shoal.commands.awk.streams import Reader, Streams, Writer
from shoal.commands.awk.values import UNSET, Input, Value, is_true, not_finite, to_number, whole
from shoal.commands.kit import Charset, Failure, Source, reason, warn
from shoal.commands.patterns import Pattern, compile_pattern
from shoal.kernel import Process, Stream
from shoal.text.pacing import paced

MAX_CALL_DEPTH = 20_000
_CALLS_PER_THREAD = 150  # Python counts recursion for each thread, so deeper calls move to a fresh one
_PULSE = (False,) * 31 + (True,)


class Next(Exception):
    pass


class NextFile(Exception):
    pass


class ExitProgram(Exception):
    pass


_SHARED: dict[str, Any] = {
    "__builtins__": {"len": len, "next": next, "str": str, "float": float},
    **{
        name: getattr(values, name)
        for name in ("UNSET", "Input", "to_number", "from_input", "is_true", "modulo", "power")
    },
    **{"call_" + name: function for name, function in PURE.items()},
    **{jump.__name__: jump for jump in (Next, NextFile, ExitProgram)},
}


def assignment_in(word: str) -> tuple[str, str] | None:
    name, equals, value = word.partition("=")
    return (name, value) if equals and name.isascii() and name.isidentifier() else None


class Machine:
    """The attributes in capitals are awk's variables of those names."""

    def __init__(self, process: Process, compiled: Compiled, charset: Charset, operands: list[str], csv: bool) -> None:
        self.process, self.compiled, self.charset, self.csv = process, compiled, charset, csv
        self.FS, self.OFS, self.RS, self.ORS, self.SUBSEP = "," if csv else " ", " ", "\n", "\n", "\x1c"
        self.CONVFMT = self.OFMT = "%.6g"
        self.FPAT, self.FIELDWIDTHS, self.RT, self.ERRNO = "[^[:space:]]+", "", "", ""
        self.FILENAME: Value = ""
        self.IGNORECASE: Value = 0.0
        self.ARGC: Value = len(operands) + 1.0
        self.RSTART, self.RLENGTH, self.ARGIND = 0.0, 0.0, 0.0
        self.status = self.records_before_file = 0.0
        self.ignoring_case = self.ending = self.read_a_file = False
        self.split_by, self.depth, self.next_argument = "FS", 0, 1
        self._pattern = lru_cache(16)(self._compile)  # also for those too large for the shared cache
        self.inherited = set(process.fds.values())
        self.memory = Memory(process, self._loose_values)
        self.record = Record(self, compiled.resolver.highest_field, compiled.resolver.needs_all_fields)
        self.record.splitter = partial(split_csv, process) if csv else None
        self.output, self.streams = Writer(self, process.stdout), Streams(self)
        self.input: Reader | None = None
        self.standard_input: Reader | None = None
        self.edit_in_place: Callable[[str | None], None] | None = None
        self.sprintf = Formatter(self.to_text, charset, self.memory.grow)
        self.names = self._namespace()
        self.argv, self.environ, self.procinfo = (self.names[f"g{index}"] for index in range(3))
        self.argv.update(
            {str(at): Input(charset.from_argument(word)) for at, word in enumerate(paced(process, ["awk", *operands]))}
        )
        self.environ.update({name: Input(charset.from_argument(value)) for name, value in process.env.items()})
        self.procinfo.update(pid=float(process.pid), version="5.2.1", FS="FS")
        uid, gid = map(float, process.user.owner)
        self.procinfo.update(uid=uid, euid=uid, gid=gid, egid=gid)

    def _namespace(self) -> dict[str, Any]:
        functions, memory, streams, compiled = Functions(self), self.memory, self.streams, self.compiled
        names = {
            **_SHARED,
            "m": self,
            "r": self.record,
            "ranges": {},
            "pulse": cycle(_PULSE),
            "emit": self.output.pieces.append,
        }
        for owner, exported in (
            (self, ("to_text", "to_output", "searcher", "beat", "batches", "skip_file", "getline", "stacked")),
            (memory, ("grown", "concatenate", "store", "new_array")),
            (functions, ("substitute", "keys", "split_to_list", "piece")),
            (functions, [name for name in vars(Functions) if name.startswith("call_")]),
        ):
            names.update({name: getattr(owner, name) for name in exported})
        names.update(call_sprintf=self.sprintf, print_to=streams.print_to, call_system=streams.system)
        names.update(simple_sprintf=self.sprintf.simple, call_close=streams.close, call_fflush=streams.fflush)
        for name in ("lt", "le", "gt", "ge", "eq", "ne"):
            names[name] = functions.comparison(getattr(operator, name))
            names["field_" + name] = functions.field_comparison(getattr(operator, name))
        names.update({python: self.searcher(source) for source, python in compiled.regexes.items()})
        names.update(
            {each.python: memory.new_array() if each.array else UNSET for each in compiled.resolver.globals.values()}
        )
        exec(compiled.code, names)
        return names

    def _loose_values(self) -> Iterator[object]:
        yield from chain(self.names.values(), self.record.fields or (), self.output.pieces)
        frame: FrameType | None = sys._getframe()  # noqa: SLF001
        while frame := frame and frame.f_back:
            if frame.f_globals is self.names:
                yield from frame.f_locals.values()

    # Conversions

    def to_text(self, value: Value) -> str:
        return value if isinstance(value, str) else self._format(value, self.CONVFMT)

    def to_output(self, value: Value) -> str:
        if value.__class__ is values.Formatted:
            value = value.number
        return value if isinstance(value, str) else self._format(value, self.OFMT)

    def _format(self, number: float, form: str) -> str:
        if number.is_integer():
            return "" if number is UNSET else str(int(number))
        if number - number != 0:
            return not_finite(number)
        return form % number if form == "%.6g" else self.sprintf(form, number)

    def pattern(self, source: str) -> Pattern:
        return self._pattern(source, self.ignoring_case, True)

    def _compile(self, source: str, ignore_case: bool, longest: bool) -> Pattern:
        self.process.tick()
        return compile_pattern(
            source, "awk", ignore_case=ignore_case, utf8=self.charset.utf8, longest=longest, budget=self.process
        )

    def searcher(self, source: str) -> Callable[[str], object]:
        return self._pattern(source, self.ignoring_case, False).searcher(self.process)

    def environment(self) -> Mapping[str, str]:
        return {name: self.charset.to_argument(self.to_text(value)) for name, value in self.environ.items()}

    # Special variables

    @property
    def FNR(self) -> float:
        return self.record.number - self.records_before_file

    def assign(self, name: str, value: Value) -> Value:
        record = self.record
        converted: Value = (
            str(self.to_text(value))
            if name in TEXT_SPECIALS
            else to_number(value)
            if name in NUMERIC_SPECIALS
            else value
        )
        if name == "NF":
            record.resize(whole(converted))
        elif name == "FNR":
            self.records_before_file = record.number - converted
        elif name == "NR":
            self.records_before_file += converted - record.number
            record.number = converted
        elif name in ("FS", "FPAT", "FIELDWIDTHS", "RS", "IGNORECASE"):
            record.field_count()  # The change is for the next record, so this one is split the old way first.
            for reader in (self.input, *self.streams.readers.values()) if name == "RS" else ():
                if reader is not None:
                    reader.uncut()
            setattr(self, name, converted)
            self.ignoring_case = is_true(self.IGNORECASE)
            self.split_by = self.split_by if name in ("RS", "IGNORECASE") else name
            record.splitter, record.plain = self._splitter(), False
        else:
            if name == "OFS":
                record.rebuild()
            setattr(self, name, converted)
        return value

    def _splitter(self) -> Splitter | None:
        if self.csv:
            return partial(split_csv, self.process)
        if self.split_by == "FIELDWIDTHS":
            return width_splitter(self.process, self.FIELDWIDTHS)
        if self.split_by == "FPAT":
            pattern = self.pattern(self.FPAT)
            return lambda text: (
                [found[0] for found in paced(self.process, pattern.matches(self.process, text), FIELD_COST)]
                if text
                else []
            )
        if self.FS == " ":
            return None
        split = splitter_for(self.process, self.FS, self.pattern)
        if not self.RS and len(self.FS) == 1:
            return lambda text: split(text.replace("\n", self.FS))
        return split

    def assign_from_outside(self, name: str, text: str) -> None:
        value = Input(unescape(text, self.charset))
        if name in SPECIALS:
            self.assign(name, value)
        elif symbol := self.compiled.resolver.globals.get(name):
            if symbol.array:
                raise Failure(f"fatal: attempt to use array `{name}' in a scalar context")
            self.names[symbol.python] = to_number(value) if symbol.numeric else value

    # Calls and loops

    def beat(self) -> None:
        self.process.tick()
        if self.memory.has_huge_strings:
            self.names["pulse"] = repeat(True)
        if len(self.output.pieces) > (0 if self.memory.largest else 256):
            self.output.flush()

    def stacked(self, function: Callable[..., Value]) -> Callable[..., Value]:
        def call(*arguments: Value) -> Value:
            self.depth += 1
            try:
                return (
                    function(*arguments)
                    if self.depth % _CALLS_PER_THREAD
                    else self._deeper(partial(function, *arguments))
                )
            finally:
                self.depth -= 1

        return call

    def _deeper(self, work: Callable[[], Value]) -> Value:
        if self.depth > MAX_CALL_DEPTH:
            raise Failure(f"fatal: function calls are nested more than {MAX_CALL_DEPTH} deep")
        # The next thread cannot see this one's locals, so they are reserved for as long as it runs.
        held = sum(len(value) for value in self._loose_values() if isinstance(value, str)) + (1 << 16)
        self.process.reserve(held)
        try:
            return self.process.offload(work)
        finally:
            self.process.release(held)

    def user_function(self, name: str) -> Callable[..., Value] | None:
        if name not in self.compiled.functions:
            return None
        function, parameters = self.names[self.compiled.functions[name]], self.compiled.resolver.scopes[name].values()
        locals_ = [self.memory.new_array() if each.array else UNSET for each in parameters]
        return lambda *given: function(*(*given, *locals_[len(given) :])[: len(locals_)])

    # The main input

    def reader_for(self, stream: Stream) -> Reader:
        if stream.file is not self.process.stdin.file:
            return Reader(self, stream)
        self.standard_input = self.standard_input or Reader(self, stream)
        return self.standard_input

    def _phase(self, name: str) -> None:
        if name in self.names:
            self.names[name]()

    def _open_next(self) -> bool:
        while self.next_argument < to_number(self.ARGC):
            self.process.tick()
            self.ARGIND, word = float(self.next_argument), self.to_text(self.argv.get(str(self.next_argument), ""))
            self.next_argument += 1
            if assignment := assignment_in(word):
                self.assign_from_outside(*assignment)
            elif word and self._open(word):
                return True
        return not self.read_a_file and self._open("-")

    def _open(self, name: str) -> bool:
        self.read_a_file, problem = True, None
        self.FILENAME, self.records_before_file, self.ERRNO = Input(name), self.record.number, ""
        path = self.charset.to_argument(name)
        try:
            self.input = self.reader_for(Source(self.process, path).stream)
        except OSError as error:
            problem, self.ERRNO = error, reason(error)
        try:
            self._phase("BEGINFILE")
        except NextFile:
            self.skip_file()
            return False
        if isinstance(problem, IsADirectoryError):
            warn(self.process, f"warning: command line argument `{name}' is a directory: skipped")
        elif problem:
            raise Failure(f"fatal: cannot open file `{name}' for reading: {self.ERRNO}")
        elif self.edit_in_place and name != "-":
            self.edit_in_place(path)
        return problem is None

    def skip_file(self) -> None:
        if self.input is not None:
            self.input.stream.close()
            self.input = None
            self._phase("ENDFILE")
            if self.edit_in_place:
                self.edit_in_place(None)

    def batches(self) -> Iterator[Iterator[str]]:
        while self.input is not None or self._open_next():
            self.beat()
            if self.input is not None and (batch := self.input.batch()) is not None:
                by_character = len(self.FS) == 1 and self.split_by == "FS" and self.RS and not self.csv
                self.record.separator = None if self.FS == " " else self.FS
                self.record.plain = bool(by_character) and (self.input.plain or self.FS != " ")
                yield batch
            else:
                self.skip_file()

    def getline(self, how: str, source: str) -> str | float:
        if how:
            return self.streams.read(how, source)
        while self.input is not None or self._open_next():
            if self.input is not None and (record := self.input.next_record()) is not None:
                self.record.number += 1
                return record
            self.skip_file()
        return 0.0

    def _run_phases(self) -> None:
        program = self.compiled.resolver.program
        try:
            self._phase("BEGIN")
            if program.rules or program.phases.keys() - {"BEGIN"}:
                self._phase("main")
        except ExitProgram:
            pass
        try:
            self._phase("END")
        except ExitProgram:
            pass

    def run(self) -> int:
        try:
            self._run_phases()
        except ZeroDivisionError:
            raise Failure("fatal: division by zero attempted") from None
        except (Next, NextFile):
            raise Failure("fatal: `next' cannot be called from a BEGIN or END rule") from None
        except (TypeError, AttributeError) as error:
            # Generated code leaves this check to Python, as a parameter may be an array in one call and not the next.
            raise Failure("fatal: attempt to use an array in a scalar context, or a scalar as an array") from error
        finally:
            if isinstance(sys.exception(), Exception | None):
                self.ending = True
                self.streams.close_all()
            self.names.clear()  # They refer to this machine, and the cycle would keep large arrays alive.
        return whole(self.status) & 255
