"""Turns bash text into a skeleton for tree-sitter, and a table of what each command in that skeleton stands for.

tree-sitter's grammar misreads many words, redirections and here-documents, so it sees none: each simple command,
`[[ ]]` and `(( ))` is the one word `w`. The lexer also refuses all that is out of place, because it alone can say so
in bash's words, and because tree-sitter's error recovery is neither quick nor safe on hostile input.
"""

import re
from collections.abc import Sequence

from .assignments import read_declaration_argument, read_leading_word
from .conditions import ConditionParser
from .errors import ParseError
from .extents import find_arithmetic_end, find_unquoted
from .nodes import ArithmeticCommand, Assignment, Conditional, Redirect, Word
from .redirects import REDIRECT_STARTS, PendingDocument, read_documents, read_redirect, starts_redirect
from .source import BLANKS, MAX_AND_OR_COMMANDS, MAX_COMMAND_TEXT, MAX_PIPELINE_STAGES, Source
from .words import plain_word, read_arithmetic, read_simple_words, read_word

_OPERATOR = re.compile(r";(?:\\\n)*;(?:(?:\\\n)*&)?|;(?:\\\n)*&|&(?:\\\n)*&|\|(?:\\\n)*[|&]|[;&|()\n]")
_PLAIN_WORD = re.compile(r"""[ \t]*((?!#)[^ \t\n|&;()<>\\'"`$]++)(?:\\\n)*+(?![^ \t\n|&;()<>]|[<>]\()""")
# Past the blanks, a word that is sure to be no assignment and to need no parsing; or else one character, if any.
_NEXT = re.compile(BLANKS.pattern + r"""(?:([^ \t\n|&;()<>\\'"`$=\[]++|\[\[?)(?![^ \t\n|&;)])|((?s:.?)))""")
_EMPTY_LINES = re.compile(r"(?:[ \t]*+(?:#[^\n]*+)?\n){0,100}+")
_BROKEN_KEYWORD = re.compile(r"(?:[a-z]|\\\n){3,40}(?![^ \t\n|&;()<>])")
_DECLARATIONS = frozenset(["declare", "typeset", "export", "readonly", "local", "alias", "eval", "let"])
_COMPOUND_STARTS = frozenset(["{", "[[", "if", "for", "while", "until", "case", "select"])
# For each word that continues or closes a construct: what must be open, and what is open afterwards.
_CONTINUATIONS = {
    "then": {"if": "then"},
    "elif": {"then": "if"},
    "else": {"then": "else"},
    "fi": {"then": "", "else": ""},
    "do": {"while": "do"},
    "done": {"do": ""},
    "}": {"{": "", "do {": ""},
    ")": {"(": ""},
    "esac": {"case": ""},
}
_KEYWORDS = _COMPOUND_STARTS | set(_CONTINUATIONS) | {"!", "time", "coproc", "function", "in", "]]"}


class Entry:
    """All that the skeleton leaves out about one command."""

    # Most commands set few of these, so the defaults are the class's.
    keyword = ""  # What opens a compound command: "for", "select", "for ((", "until"...
    name = ""
    line = last_line = 0
    assignments: Sequence[Assignment] = ()
    words: list[Word] | None = None
    redirects: list[Redirect] | None = None
    clauses: list[tuple[tuple[Word, ...], str]]  # Of a `case`.
    leaf: ArithmeticCommand | Conditional | None = None
    function: tuple[str, int] | None = None
    coprocess = ""
    negated = False
    timed = ""
    pipes_errors = False


class Lexer:
    """Reads one command list, leaving `skeleton` and, in the order that their commands start, `entries`."""

    def __init__(self, source: Source, in_substitution: bool = False) -> None:
        self.skeleton: list[str] = []
        self.entries: list[Entry] = []
        self._source = source
        self._in_substitution = in_substitution
        self._open: list[tuple[str, Entry, int, int]] = []
        self._documents: list[PendingDocument] = []
        self._prefixed: Entry | None = None  # The entry of a command of which only `!` or the like has been read.
        self._finished: Entry | None = None  # The command just read, until a separator follows it.
        self._needs_command = False
        self._stages = self._alternatives = 1
        self._alias_blank = -1  # How far from the end of the text the last alias that ends in a blank stops.
        self._alias_start = -1  # Where the last alias was put, whose first word may be an alias in its turn.

    def read(self, position: int, one_statement: bool = False) -> int:
        """Read to the end of the text, the substitution or the statement, and give that position."""
        source = self._source
        spend = source.effort.spend
        while True:
            text = source.text
            token = _NEXT.match(text, position)
            assert token is not None
            word, char = token.groups()
            end = token.end()
            position = end - len(word or char)
            if position > MAX_COMMAND_TEXT:
                source.check_size(position)
            spend()
            if word:
                if self._finished is not None:
                    position = self._after_compound(position, self._finished)
                else:
                    position = self._command(position, word, end, True)
            elif not char:
                return self._end_of_text(position)
            elif char == "\n":
                position = self._newline(position)
                if one_statement and self.skeleton and not (self._open or self._needs_command):
                    if not source.inside_alias(position):
                        return position
                elif text[position : position + 1] in "#\n":
                    position = _EMPTY_LINES.match(text, position).end()  # type: ignore[union-attr]  # It always does.
            elif char == ")" and self._in_substitution and not self._open:
                self._end_list(position)
                read_documents(source, len(text), self._documents, True)
                return position + 1
            elif char in ";|()" or (char == "&" and not text.startswith(">", position + 1)):
                position = self._operator(position)
            elif self._finished is not None:
                position = self._after_compound(position, self._finished)
            else:
                position = self._command(position, *self._peek(position))

    # Separators and operators

    def _end_of_text(self, position: int) -> int:
        source = self._source
        self._allow_bare_prefix()
        if self._in_substitution:
            raise source.unmatched(")", position)
        if self._open or self._needs_command:
            raise source.unexpected_end()
        self._end_list(position)
        return read_documents(source, position, self._documents, False) if self._documents else position

    def _newline(self, position: int) -> int:
        if self._prefixed is not None:
            self._allow_bare_prefix()
        if self._finished is not None:
            self._separate(";")
        if self._documents:
            return read_documents(self._source, position + 1, self._documents, self._in_substitution)
        return position + 1

    def _skip_newlines(self, position: int) -> int:
        source = self._source
        while source.text.startswith("\n", position := source.skip_blanks(position)):
            source.check_size(position)
            source.effort.spend()
            position = read_documents(source, position + 1, self._documents, self._in_substitution)
        return position

    def _allow_bare_prefix(self) -> None:
        """`!` and `time` may stand alone."""
        if self._prefixed is not None and not self._prefixed.coprocess:
            self._finished = self._start("w")

    def _separate(self, separator: str) -> None:
        self.skeleton.append(separator)
        self._finished = None
        self._stages = self._alternatives = 1

    def _end_list(self, position: int) -> None:
        if self._needs_command:
            raise self._source.unexpected(position)
        if self._finished is not None:
            self._separate(";")

    def _operator(self, position: int) -> int:
        source = self._source
        match = _OPERATOR.match(source.text, position)
        assert match is not None
        operator = match[0].replace("\\\n", "")
        if operator == "(":
            return self._parenthesis(position)
        if operator == ")":
            return self._continue(")", position, match.end())
        if operator in (";;", ";&", ";;&"):
            return self._end_clause(operator, position, match.end())
        if operator == ";":
            self._allow_bare_prefix()
        if self._finished is None:
            raise source.unexpected(position)
        if operator in (";", "&"):
            self._separate(operator)
            return match.end()
        if operator in ("&&", "||"):
            self._stages = 1
            self._alternatives += 1
            if self._alternatives > MAX_AND_OR_COMMANDS:
                raise source.too_complex(f"more than {MAX_AND_OR_COMMANDS} commands are joined by && or ||", position)
        else:
            self._finished.pipes_errors = operator == "|&"
            operator = "|"
            self._stages += 1
            if self._stages > MAX_PIPELINE_STAGES:
                raise source.too_complex(f"a pipeline has more than {MAX_PIPELINE_STAGES} stages", position)
        self.skeleton.append(operator)
        self._finished = None
        self._needs_command = True
        return match.end()

    def _parenthesis(self, position: int) -> int:
        source = self._source
        if self._finished is not None:
            raise source.unexpected(position)
        end = find_arithmetic_end(source, position + 1)
        if end < 0:
            self._begin("(", "(", position)
            return position + 1
        self._finished = self._start("w")
        self._finished.line = source.line_at(end)
        self._finished.leaf = ArithmeticCommand(read_arithmetic(source, position + 2, end), self._finished.line)
        return end + 2

    # Commands

    def _prefix(self) -> Entry:
        if self._prefixed is None:
            self._prefixed = Entry()
        self._needs_command = True
        return self._prefixed

    def _start(self, token: str) -> Entry:
        entry = self._prefixed or Entry()
        self._prefixed = None
        self._needs_command = False
        self.entries.append(entry)
        self.skeleton.append(token)
        return entry

    def _begin(self, token: str, construct: str, position: int) -> Entry:
        self._source.descend(position)
        entry = self._start(token)
        entry.line = self._source.line_at(position)
        self._open.append((construct, entry, self._stages, self._alternatives))
        self._stages = self._alternatives = 1
        self._needs_command = True
        return entry

    def _continue(self, keyword: str, position: int, end: int) -> int:
        construct = self._open[-1][0] if self._open else ""
        following = _CONTINUATIONS[keyword].get(construct)
        if following is None:
            raise self._source.unexpected(position)
        self._end_list(position)
        _, entry, stages, alternatives = self._open.pop()
        if keyword == "esac" and entry.clauses and self.skeleton[-1] != ";;":
            self.skeleton.append(";;")
        self.skeleton.append("done" if construct == "do {" else keyword)
        if following:
            self._open.append((following, entry, stages, alternatives))
            self._needs_command = True
        else:
            self._source.effort.depth -= 1
            self._finished, self._stages, self._alternatives = entry, stages, alternatives
            entry.last_line = self._source.line_at(position)
        return end

    def _peek(self, position: int) -> tuple[str, int]:
        """The next word if it has no quoting, and its end."""
        match = _PLAIN_WORD.match(self._source.text, position)
        if match:
            return match[1], match.end()
        match = _BROKEN_KEYWORD.match(self._source.text, position)
        return (match[0].replace("\\\n", ""), match.end()) if match else ("", position)

    def _after_aliases(self, position: int) -> int:
        position = self._source.skip_blanks(position)
        while self._source.aliases and self._alias_in_command(position, True):
            position = self._source.skip_blanks(position)
        return position

    def _word(self, position: int) -> tuple[Word, int]:
        source = self._source
        position = self._after_aliases(position) if source.aliases else source.skip_blanks(position)
        source.check_size(position)
        word, end = read_word(source, position)
        if end == position:
            raise source.unexpected(position)
        return word, end

    def _after_compound(self, position: int, entry: Entry) -> int:
        entry.redirects = entry.redirects or []
        end = read_redirect(self._source, position, entry.redirects, self._documents)
        if end > position:
            return end
        keyword, end = self._peek(position)
        if keyword not in _CONTINUATIONS or entry.redirects:
            raise self._source.unexpected(position)
        return self._continue(keyword, position, end)

    def _command(self, position: int, keyword: str, end: int, is_plain: bool = False) -> int:
        """`keyword` is the first word if it has no quoting. One that `is_plain` is ready to be a command's name."""
        source = self._source
        if source.aliases and self._expand_alias(keyword, position, end):
            return position
        if keyword not in _KEYWORDS or (keyword == "!" and source.extglob and source.text.startswith("(", end)):
            if is_plain and not source.aliases and keyword[0] != "{":
                return self._simple_command(position, [plain_word(keyword)], end)
            return self._simple_command(position, [], position)
        if keyword in _CONTINUATIONS:
            return self._continue(keyword, position, end)
        piped = self._stages > 1
        if keyword in ("{", "if"):
            self._begin(keyword, keyword, position)
        elif keyword in ("while", "until"):
            self._begin("while", "while", position).keyword = keyword
        elif keyword == "[[":
            self._finished = self._start("w")
            self._finished.line = line = source.line_at(end := self._skip_newlines(end))
            parser = ConditionParser(source, end, self._skip_newlines)
            self._finished.leaf = Conditional(parser.parse(), line)
            end = parser.position
        elif keyword in ("for", "select"):
            end = self._for(keyword, position, end)
        elif keyword == "case":
            end = self._case(position, end)
        elif keyword == "function":
            name, end = self._word(end)
            end = self._function(name.text, position, self._empty_parentheses(end) or end)
        elif keyword == "coproc":
            end = self._coprocess(end)
        elif keyword == "time":
            end = self._simple_command(position, [], position) if piped else self._time(end)
        elif keyword == "!" and not piped:
            self._prefix().negated ^= True
        else:
            raise source.unexpected(position)
        return end

    def _expand_alias(self, name: str, start: int, end: int) -> bool:
        source = self._source
        stop = source.expand_alias(name, start, end)
        if stop is not None and stop > start and source.text[stop - 1] in " \t":
            self._alias_blank = len(source.text) - stop
        return stop is not None

    def _simple_command(self, start: int, words: list[Word], position: int) -> int:
        """`words` has the name if that has been read already, up to `position`."""
        source = self._source
        assignments: list[Assignment] = []
        redirects: list[Redirect] = []
        line = 0
        while True:
            text = source.text
            char = text[position : position + 1]
            if char in "\n;":
                break
            if words and not source.aliases and (end := read_simple_words(source, position, words)) > position:
                position = end
            else:
                if char in " \t\\#":
                    position = source.skip_blanks(position)
                    char = text[position : position + 1]
                if (
                    char in REDIRECT_STARTS
                    and (end := read_redirect(source, position, redirects, self._documents)) > position
                ):
                    position = end
                elif char in "\n;&|()":
                    break
                elif source.aliases and self._alias_in_command(position, bool(words)):
                    continue
                elif words:
                    read = read_declaration_argument if words[0].text in _DECLARATIONS else read_word
                    word, position = read(source, position)
                    words.append(word)
                else:
                    leading, position = read_leading_word(source, position)
                    if isinstance(leading, Assignment):
                        assignments.append(leading)
                    else:
                        words.append(leading)
                        if not line:
                            continue  # bash notes the line once it has looked at the token after a first word.
            line = line or source.line_at(position)
            if position - start > 4096:
                source.check_size(position)
        if char == "(" and len(words) == 1 and not assignments and not redirects:
            end = self._empty_parentheses(position)
            if not end:
                raise source.unexpected(source.skip_blanks(position + 1))
            return self._function(words[0].text, start, end)
        entry = self._finished = self._start("w")
        entry.assignments, entry.words, entry.redirects = assignments, words, redirects
        entry.line = line or source.line_at(position)
        return position

    def _alias_in_command(self, position: int, has_name: bool) -> bool:
        """Expand the command's name after assignments, or the word after an alias that ends in a blank."""
        follows_blank = len(self._source.text) - position <= self._alias_blank
        if has_name and not follows_blank and position != self._alias_start:
            return False
        if follows_blank:
            self._alias_blank = -1
        name, end = self._peek(position)
        self._alias_start = position
        return self._expand_alias(name, position, end)

    def _time(self, position: int) -> int:
        entry = self._prefix()
        entry.timed = "time"
        for option in ("-p", "--"):
            word, end = self._peek(position)
            if word == option:
                entry.timed, position = "time -p", end
        return position

    def _starts_compound(self, position: int) -> bool:
        return self._source.text.startswith("(", position) or self._peek(position)[0] in _COMPOUND_STARTS

    def _coprocess(self, position: int) -> int:
        source = self._source
        self._prefix().coprocess = "COPROC"
        position = source.skip_blanks(position)
        if position >= len(source.text) or source.text[position] == "\n":
            raise source.unexpected(position)
        if not self._starts_compound(position) and not starts_redirect(source, position):
            name, end = self._peek(position)
            if name and self._starts_compound(source.skip_blanks(end)):
                self._prefix().coprocess = name
                return end
        return position

    def _empty_parentheses(self, position: int) -> int:
        """The end of the `()` that comes next, or 0."""
        for parenthesis in "()":
            position = self._source.skip_blanks(position)
            if not self._source.text.startswith(parenthesis, position):
                return 0
            position += 1
        return position

    def _function(self, name: str, start: int, position: int) -> int:
        source = self._source
        line = source.line_at(start)
        position = self._skip_newlines(position)
        while source.aliases and self._expand_alias(self._peek(position)[0], position, self._peek(position)[1]):
            position = self._skip_newlines(position)
        if not self._starts_compound(position):
            raise self._missing(position)
        self._prefix().function = (name, line)
        return position

    def _missing(self, position: int) -> ParseError:
        source = self._source
        return source.unexpected_end() if position >= len(source.text) else source.unexpected(position)

    def _for(self, keyword: str, start: int, position: int) -> int:
        source = self._source
        position = source.skip_blanks(position)
        words: list[Word] | None = None
        name = ""
        if keyword == "for" and source.text.startswith("((", position):
            keyword = "for (("
            words, position = self._arithmetic_header(position)
        else:
            variable, position = self._word(position)
            name = variable.text
            following, end = self._peek(position := self._after_aliases(self._skip_newlines(position)))
            if following == "in":
                words, position = [], end
                while source.text[(position := source.skip_blanks(position)) : position + 1] not in ";\n":
                    word, position = self._word(position)
                    words.append(word)
        position = source.skip_blanks(position)
        position = self._skip_newlines(position + source.text.startswith(";", position))
        opener, end = self._peek(position)
        if opener not in ("do", "{"):
            raise self._missing(position)
        entry = self._begin("for w ; do", "do" if opener == "do" else "do {", start)
        entry.keyword, entry.name, entry.words = keyword, name, words
        return end

    def _arithmetic_header(self, start: int) -> tuple[list[Word], int]:
        source = self._source
        end = find_arithmetic_end(source, start + 1)
        if end < 0:
            raise source.unexpected(start)
        bounds = [start + 1]
        while (semicolon := find_unquoted(source, bounds[-1] + 1, end, ";")) >= 0:
            bounds.append(semicolon)
        if len(bounds) != 3:
            problem = "arithmetic expression required" if len(bounds) < 3 else "`;' unexpected"
            raise ParseError(f"syntax error: {problem}", source.line_at(start))
        bounds.append(end)
        return [read_arithmetic(source, bounds[n] + 1, bounds[n + 1]) for n in range(3)], end + 2

    def _case(self, start: int, position: int) -> int:
        subject, position = self._word(position)
        keyword, end = self._peek(position := self._skip_newlines(position))
        if keyword != "in":
            raise self._missing(position)
        entry = self._begin("case w in", "case", start)
        entry.words, entry.clauses = [subject], []
        self._needs_command = False
        return self._patterns(entry, end)

    def _patterns(self, entry: Entry, position: int) -> int:
        source = self._source
        position = self._skip_newlines(position)
        if source.text.startswith(("e", "\\"), position) and (word := self._peek(position))[0] == "esac":
            return self._continue("esac", position, word[1])
        if position >= len(source.text):
            raise source.unexpected_end()
        position += source.text[position] == "("
        patterns = []
        while True:
            pattern, position = self._word(position)
            patterns.append(pattern)
            position = source.skip_blanks(position)
            if source.text.startswith(")", position):
                break
            if not source.text.startswith("|", position):
                raise source.unexpected(position)
            position += 1
        entry.clauses.append((tuple(patterns), ";;"))
        self.skeleton.append('"" )')  # Unlike `w`, a string cannot be taken for a command of the clause before.
        return position + 1

    def _end_clause(self, terminator: str, position: int, end: int) -> int:
        if not self._open or self._open[-1][0] != "case":
            raise self._source.unexpected(position)
        self._end_list(position)
        entry = self._open[-1][1]
        entry.clauses[-1] = (entry.clauses[-1][0], terminator)
        self.skeleton.append(";;")
        return self._patterns(entry, end)
