"""Parses awk by recursive descent, with precedence climbing for expressions."""

from shoal.commands.awk import nodes
from shoal.commands.awk.lexer import Lexer, unescape
from shoal.commands.awk.nodes import Block, Constant, Element, Expression, Field, Operation, Place, Variable
from shoal.commands.kit import Charset

_POSIX_ARITY = {
    **dict.fromkeys(("sin", "cos", "exp", "log", "sqrt", "int", "tolower", "toupper", "system"), (1, 1)),
    **dict.fromkeys(("length", "srand", "fflush"), (0, 1)),
    **dict.fromkeys(("index", "atan2"), (2, 2)),
    **dict.fromkeys(("substr", "sub", "gsub", "match"), (2, 3)),
    "split": (2, 4),
    "rand": (0, 0),
    "close": (1, 2),
    "sprintf": (1, 255),
}
_GAWK_ARITY = {
    **_POSIX_ARITY,
    **dict.fromkeys(("strtonum", "compl", "isarray", "typeof"), (1, 1)),
    **dict.fromkeys(("lshift", "rshift"), (2, 2)),
    **dict.fromkeys(("and", "or", "xor"), (2, 255)),
    **dict.fromkeys(("asort", "asorti"), (1, 3)),
    "patsplit": (2, 4),
    "systime": (0, 0),
    "mktime": (1, 2),
    "gensub": (3, 4),
    "strftime": (0, 3),
}
TERNARY, OR, AND, IN, MATCH, COMPARE, PIPE, CONCATENATE, ADD, MULTIPLY, UNARY, POWER = range(12)
_LEVELS = {
    "?": TERNARY,
    "||": OR,
    "&&": AND,
    "in": IN,
    "~": MATCH,
    "!~": MATCH,
    "|": PIPE,
    "^": POWER,
    **dict.fromkeys(("<", "<=", ">", ">=", "==", "!="), COMPARE),
    **dict.fromkeys(("number", "name", "string", "$", "(", "!", "++", "--"), CONCATENATE),
    **dict.fromkeys("+-", ADD),
    **dict.fromkeys("*/%", MULTIPLY),
}
_ASSIGNMENTS = ("=", "+=", "-=", "*=", "/=", "%=", "^=")
_ENDERS = (";", "\n", "}", "end")
WHOLE_RECORD = Field(Constant(0.0))


class Parser:
    def __init__(self, source: str, origin: str, charset: Charset, strict: str = "") -> None:
        self.lexer, self.charset = Lexer(source, origin, strict), charset
        self.arity = _POSIX_ARITY if strict else _GAWK_ARITY
        self.in_print = False  # where an unbracketed > or | redirects
        self.jumps: tuple[str, ...] = ()  # those that make sense at this point

    def _accept(self, kind: str) -> bool:
        if accepted := self.lexer.kind == kind:
            self.lexer.advance()
        return accepted

    def _expect(self, kind: str) -> str:
        if self.lexer.kind != kind:
            raise self.lexer.error()
        return self.lexer.advance()

    def _skip(self, kinds: str = "\n") -> None:
        while self.lexer.kind in kinds:
            self.lexer.advance()

    def program(self) -> nodes.Program:
        program = nodes.Program({}, [], {})
        self._skip("\n;")
        while (kind := self.lexer.kind) != "end":
            if kind in ("function", "func"):
                self._function(program.functions)
            elif kind in ("BEGIN", "END", "BEGINFILE", "ENDFILE"):
                self.lexer.advance()
                if self.lexer.kind != "{":
                    raise self.lexer.error(f"{kind} blocks must have an action part")
                self.jumps = ("nextfile",) if kind == "BEGINFILE" else ()
                program.phases.setdefault(kind, []).extend(self._block())
            else:
                program.rules.append(self._rule())
            self._skip("\n;")
        return program

    def _function(self, functions: dict[str, nodes.Function]) -> None:
        self.lexer.advance()
        if self.lexer.text in functions or self.lexer.text in self.arity:
            raise self.lexer.error(f"function name `{self.lexer.text}' previously defined")
        name, parameters = self._expect("name"), []
        self._expect("(")
        while not self._accept(")"):
            if self.lexer.text in parameters:
                raise self.lexer.error(f"function `{name}': duplicate parameter `{self.lexer.text}'")
            parameters.append(self._expect("name"))
            self._skip(",\n")
        self._skip()
        self.jumps = ("return", "next", "nextfile")
        functions[name] = nodes.Function(parameters, self._block())

    def _rule(self) -> nodes.Rule:
        self.jumps = ("next", "nextfile")
        pattern = until = None
        if self.lexer.kind != "{":
            pattern = self._expression()
            if self._accept(","):
                self._skip()
                until = self._expression()
        if self.lexer.kind == "{":
            return nodes.Rule(pattern, until, self._block())
        self._end_statement()
        return nodes.Rule(pattern, until, [nodes.Print(False, [], "", None)])

    def _block(self) -> Block:
        self._expect("{")
        body = self._statements()
        self._expect("}")
        return body

    def _statements(self) -> Block:
        body: Block = []
        self._skip("\n;")
        while self.lexer.kind not in ("}", "case", "default"):
            body += self._statement()
            self._skip("\n;")
        return body

    def _end_statement(self) -> None:
        if self.lexer.kind not in _ENDERS:
            raise self.lexer.error()
        self._accept(";")

    def _condition(self) -> Expression:
        self._expect("(")
        condition = self._expression()
        self._expect(")")
        return condition

    def _loop_body(self) -> Block:
        outer, self.jumps = self.jumps, (*self.jumps, "break", "continue")
        body = self._statement()
        self.jumps = outer
        return body

    def _statement(self) -> Block:
        self._skip()
        if self.lexer.kind == "{":
            return self._block()
        if self._accept(";"):
            return []
        if self._accept("if"):
            condition, then = self._condition(), self._statement()
            self._skip("\n;")
            return [nodes.If(condition, then, self._statement() if self._accept("else") else [])]
        if self._accept("while"):
            return [nodes.Loop(self._condition(), None, self._loop_body())]
        if self._accept("for"):
            return self._for()
        if self._accept("switch"):
            return [self._switch()]
        statement = self._simple_statement()
        self._end_statement()
        return [statement]

    def _simple_statement(self) -> nodes.Statement:
        kind = self.lexer.kind
        if self._accept("do"):
            body = self._loop_body()
            self._skip("\n;")
            self._expect("while")
            return nodes.Loop(self._condition(), None, body, tests_last=True)
        if kind in ("print", "printf"):
            return self._print()
        if self._accept("delete"):
            return nodes.Delete(self._array())
        if kind in ("break", "continue", "next", "nextfile", "return", "exit"):
            if kind not in self.jumps and kind != "exit":
                raise self.lexer.error(f"`{kind}' is not allowed here")
            self.lexer.advance()
            valued = kind in ("return", "exit") and self.lexer.kind not in _ENDERS
            return nodes.Jump(kind, self._expression() if valued else None)
        return nodes.Evaluate(self._expression())

    def _for(self) -> Block:
        self._expect("(")
        first = None if self.lexer.kind == ";" else self._expression()
        match first:
            case Operation("in", [Variable() | Element() as array, Variable() as variable]) if self._accept(")"):
                return [nodes.ForIn(variable, array, self._loop_body())]
        clauses = []
        for closer in ";)":
            self._expect(";")
            self._skip()
            clauses.append(None if self.lexer.kind == closer else self._expression())
        self._expect(")")
        loop = nodes.Loop(clauses[0], clauses[1], self._loop_body())
        return [loop] if first is None else [nodes.Evaluate(first), loop]

    def _switch(self) -> nodes.Switch:
        switch = nodes.Switch(self._condition(), [])
        self._skip()
        self._expect("{")
        self._skip()
        outer, self.jumps = self.jumps, (*self.jumps, "break")
        while not self._accept("}"):
            label = None
            if not self._accept("default"):
                self._expect("case")
                label = self._expression(UNARY)
            self._expect(":")
            switch.cases.append((label, self._statements()))
        self.jumps = outer
        return switch

    def _print(self) -> nodes.Print:
        formatted = self.lexer.advance() == "printf"
        self.in_print = True
        arguments = [] if self.lexer.kind in (*_ENDERS, ">", ">>", "|") else self._list()
        match arguments:
            case [Operation(",", bracketed)]:
                arguments = bracketed
            case [] if formatted:
                raise self.lexer.error("printf: no arguments")
        how = self.lexer.advance() if self.lexer.kind in (">", ">>", "|") else ""
        destination = self._expression(CONCATENATE) if how else None
        self.in_print = False
        return nodes.Print(formatted, arguments, how, destination)

    def _list(self) -> list[Expression]:
        items = [self._expression()]
        while self._accept(","):
            self._skip()
            items.append(self._expression())
        return items

    def _bracketed(self, closer: str) -> list[Expression]:
        self.lexer.advance()
        outer, self.in_print = self.in_print, False
        items = [] if self.lexer.kind == closer else self._list()
        self.in_print = outer
        self._expect(closer)
        return items

    def _expression(self, least: int = TERNARY) -> Expression:
        left = self._unary()
        while (level := _LEVELS.get(kind := self.lexer.kind, -1)) >= least:
            if self.in_print and kind in (">", "|"):
                break
            if level == CONCATENATE:
                before = left.operands if isinstance(left, Operation) and left.operator == " " else [left]
                left = Operation(" ", [*before, self._expression(ADD)])
                continue
            self.lexer.advance()
            if level <= AND:
                self._skip()
            if kind == "?":
                then = self._expression()
                self._skip()
                self._expect(":")
                self._skip()
                left = Operation("?", [left, then, self._expression()])
            elif kind == "in":
                keys = left.operands if isinstance(left, Operation) and left.operator == "," else [left]
                left = Operation("in", [self._array(), *keys])
            elif kind == "|":
                self._expect("getline")
                left = nodes.Getline("|", left, self._optional_place())
            else:
                left = Operation(kind, [left, self._expression(POWER if kind == "^" else level + 1)])
        return left

    def _unary(self) -> Expression:
        if self.lexer.kind in ("!", "-", "+"):
            operator = {"!": "!", "-": "neg", "+": "pos"}[self.lexer.advance()]
            return Operation(operator, [self._expression(UNARY)])
        if self.lexer.kind in ("++", "--"):
            operator = self.lexer.advance()[0]
            if (target := self._optional_place()) is None:
                raise self.lexer.error()
            return nodes.Assign(target, operator, Constant(1.0))
        operand = self._primary()
        if isinstance(operand, Place):
            if self.lexer.kind in ("++", "--"):
                return nodes.Assign(operand, self.lexer.advance()[0], Constant(1.0), yields_old=True)
            if self.lexer.kind in _ASSIGNMENTS:
                operator = self.lexer.advance()[:-1]
                self._skip()
                return nodes.Assign(operand, operator, self._expression())
        return operand

    def _optional_place(self) -> Place | None:
        if self._accept("$"):
            return Field(self._unary() if self.lexer.kind in ("++", "--", "-", "+", "!") else self._primary())
        return self._array() if self.lexer.kind == "name" else None

    def _array(self) -> Variable | Element:
        place: Variable | Element = Variable(self._expect("name"))
        while self.lexer.kind == "[":
            if not (subscripts := self._bracketed("]")):
                raise self.lexer.error("invalid subscript expression")
            place = Element(place, subscripts)
        return place

    def _primary(self) -> Expression:
        lexer = self.lexer
        if lexer.kind == "number":
            return Constant(_number(lexer.advance()))
        if lexer.kind == "string":
            return Constant(unescape(lexer.advance(), self.charset))
        if lexer.kind in ("/", "/="):
            return nodes.Regex(lexer.regex())
        if lexer.kind == "(":
            if not (items := self._bracketed(")")):
                raise lexer.error()
            return Operation("," if len(items) > 1 else "()", items)
        if self._accept("getline"):
            target = self._optional_place()
            return (
                nodes.Getline("<", self._expression(ADD), target)
                if self._accept("<")
                else nodes.Getline("", None, target)
            )
        if lexer.kind == "name" and (lexer.text in self.arity or lexer.source.startswith("(", lexer.end)):
            return self._call()
        if (place := self._optional_place()) is None:
            raise lexer.error()
        return place

    def _call(self) -> nodes.Call:
        name = self.lexer.advance()
        if self.lexer.kind != "(" and name != "length":
            raise self.lexer.error()
        arguments = self._bracketed(")") if self.lexer.kind == "(" else []
        least, most = self.arity.get(name, (0, 255))
        if not least <= len(arguments) <= most:
            raise self.lexer.error(f"{len(arguments)} is invalid as number of arguments for {name}")
        if name in ("length", "sub", "gsub", "gensub") and len(arguments) == least:
            arguments.append(WHOLE_RECORD)
        return nodes.Call(name, arguments, name in self.arity)


def _number(text: str) -> float:
    if text[:2] in ("0x", "0X"):
        return float(int(text[:200], 16))
    if text[0] == "0" and not text.strip("01234567"):
        return float(int(text[:200], 8))
    return float(text)
