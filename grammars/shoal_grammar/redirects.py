"""Parses redirections, and the here-documents that follow their line."""

import re

from .errors import ParseError, TooComplex
from .escapes import decode_ansi_c
from .nodes import BadSubstitution, Quoted, Redirect, Word
from .records import Record, new
from .source import Source
from .words import HERE_DOCUMENT, plain_word, read_quoted, read_word

REDIRECT_STARTS = frozenset("<>&{0123456789")
_OPERATOR = re.compile(
    r"([0-9]{1,9}|\{[A-Za-z_][A-Za-z0-9_]*(?:\[[^\]\s]+\])?\})?(?:\\\n)*(?![<>]\()"
    r"(<(?:\\\n)*<[<-]?|<[&>]?|>(?:\\\n)*[>&|]|>)|(&>>?)"
)
_DELIMITER_QUOTES = r"""(?s)\\(.)|\$'((?:[^'\\]|\\.)*)'|'([^']*)'|\$?"((?:[^"\\]|\\.)*)\""""


class PendingDocument(Record):
    """A here-document whose body is still to come, and the place of its redirection."""

    redirects: list[Redirect]
    place: int
    line: int


def starts_redirect(source: Source, position: int) -> bool:
    return _OPERATOR.match(source.text, position) is not None


def read_redirect(source: Source, start: int, redirects: list[Redirect], pending: list[PendingDocument]) -> int:
    """Add the redirection at `start` to `redirects` and give its end; or give `start` if none is there."""
    match = _OPERATOR.match(source.text, start)
    if match is None:
        return start
    operator = (match[2] or match[3]).replace("\\\n", "")
    position = source.skip_blanks(match.end())
    duplicates = operator in ("<&", ">&")
    if duplicates and source.text.startswith("-", position):
        target, end = plain_word("-"), position + 1
    else:
        target, end = read_word(source, position)
        if end == position or (not duplicates and starts_redirect(source, position)):
            raise source.unexpected(position)
    if operator in ("<<", "<<-"):
        pending.append(PendingDocument(redirects, len(redirects), source.line_at(start)))
    prefix = match[1]
    descriptor = None if prefix is None else int(prefix) if prefix.isdigit() else prefix[1:-1]
    redirects.append(new(Redirect, (operator, descriptor, target, None)))
    return end


def read_documents(source: Source, position: int, pending: list[PendingDocument], in_substitution: bool) -> int:
    """Read the bodies that start at `position` into their redirections."""
    for redirects, place, line in pending:
        redirect = redirects[place]
        delimiter = delimiter_of(redirect.target)
        expands = not any(quote in redirect.target.text for quote in "\\'\"")
        strips = redirect.operator == "<<-"
        found = _find_delimiter(source, position, delimiter, expands, strips, in_substitution)
        if expands and source.text.find("\\\n", position, found[0] if found else None) >= 0:
            found = _find_broken_delimiter(source, position, found[0] if found else None, delimiter, strips) or found
        if found is None:
            warning = f"warning: here-document at line {line} delimited by end-of-file (wanted `{delimiter}')"
            source.warnings.append((source.last_line(), warning))
            found = len(source.text), len(source.text)
        body = source.text[position : found[0]]
        if body and not body.endswith("\n"):
            body += "\n"
        if expands and "\\\n" in body:
            body = re.sub(r"(\\\\)|\\\n", r"\1", body)
        if strips:
            body = re.sub(r"(?m)^\t+", "", body)
        document = parse_document(source.inner(body, position)) if expands else Word((Quoted(body),), body)
        redirects[place] = redirect._replace(here_document=document)
        source.uncounted += found[1] - position
        position = found[1]
    pending.clear()
    return position


def parse_document(source: Source) -> Word:
    """Parse text in which only `$`, backquotes and backslashes are special."""
    depth = source.effort.depth
    try:
        return read_quoted(source, 0, len(source.text), HERE_DOCUMENT)
    except TooComplex:
        raise
    except ParseError as error:
        source.effort.depth = depth
        return Word((BadSubstitution(source.text, error.message),), source.text)


def delimiter_of(target: Word) -> str:
    """The line that ends a here-document: the word with its quotes removed, and nothing expanded."""
    if target.text.isalnum():
        return target.text

    def unquote(match: re.Match[str]) -> str:
        escaped, ansi_c, single, double = match.groups("")
        return escaped + decode_ansi_c(ansi_c) + single + re.sub(r'\\([$`"\\])', r"\1", double)

    return re.sub(_DELIMITER_QUOTES, unquote, target.text)


def _find_delimiter(
    source: Source, start: int, delimiter: str, expands: bool, strips: bool, in_substitution: bool
) -> tuple[int, int] | None:
    """Where the body ends, and where the script goes on."""
    text = source.text
    position = start
    while position < len(text) and (found := text.find(delimiter, position)) >= 0:
        source.effort.spend()
        line_start = max(text.rfind("\n", position, found) + 1, position)
        line_end = text.find("\n", found)
        if line_end < 0:
            line_end = len(text)
        position = line_end + 1
        line = text[line_start:line_end]
        if strips and line != delimiter:
            line = line.lstrip("\t")
        if not line.startswith(delimiter) or (expands and _is_continued(text, start, line_start)):
            continue
        if line == delimiter:
            return line_start, min(position, len(text))
        if in_substitution and line[len(delimiter) :].lstrip(" \t").startswith(")"):
            return line_start, line_end - len(line) + len(delimiter)
    return None


def _find_broken_delimiter(
    source: Source, start: int, end: int | None, delimiter: str, strips: bool
) -> tuple[int, int] | None:
    """One that is spelled over several lines, which bash joins before it compares."""
    text = source.text
    for line in re.compile(r"(?s)(?:[^\\\n]++|\\.)*+(?:\n|\\?\Z)").finditer(
        text, start, len(text) if end is None else end
    ):
        source.effort.spend()
        if "\\\n" in line[0]:
            joined = line[0].replace("\\\n", "").removesuffix("\n")
            if (joined.lstrip("\t") if strips else joined) == delimiter:
                return line.span()
    return None


def _is_continued(text: str, start: int, line_start: int) -> bool:
    position = line_start - 1
    while position > start and text[position - 1] == "\\":
        position -= 1
    return (line_start - 1 - position) % 2 == 1
