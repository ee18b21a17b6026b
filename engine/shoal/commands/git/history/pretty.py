"""A commit as text: the named formats and the `%` placeholders of git-log(1)."""

from __future__ import annotations

import re
from functools import cached_property
from typing import NamedTuple

from shoal.commands.git.colors import RESET, Palette, color_code
from shoal.commands.git.dates import show_date
from shoal.commands.git.errors import Fatal
from shoal.commands.git.history.mailmap import Mailmap
from shoal.commands.git.history.messages import as_file_name, formatted_trailers
from shoal.commands.git.options import Given
from shoal.commands.git.repository import Repository
from shoal.commands.git.store.objects import Commit, Person, split_message
from shoal.commands.git.store.refs import HEADS, REMOTES, TAGS, LogEntry, plain_name
from shoal.commands.git.store.trees import files_of
from shoal.commands.kit import display_width
from shoal.text.codec import decode
from shoal.text.globs import compile_glob

PRETTY_OPTIONS = """format,pretty?medium oneline abbrev-commit date= relative-date decorate? decorate-refs=
    decorate-refs-exclude= use-mailmap,mailmap notes"""
_NAMED = ("medium", "short", "full", "fuller", "oneline", "raw", "email", "reference")
_DATE_STYLES = {"D": "rfc", "r": "relative", "t": "unix", "i": "iso", "I": "iso-strict", "s": "short", "h": "human"}
_PLACEHOLDER = re.compile(
    r"%([-+ ]?)(x[0-9a-fA-F]{2}|C(?:red|green|blue|reset|\([^)]{0,99}\))|[ac][nNeElLdDrtiIsh]|g[dDsnNeE]|G[?GSKFPT]"
    r"|(?:<|>>?|><)\|?\( ?[0-9]{1,4}(?:, ?[lm]?trunc)?\)|w\([0-9, ]{0,12}\)|\(trailers(?::[^)]{0,999})?\)|"
    r"[%nHhTtPpdDsfbBNem])"
)
_REF_COLORS = {HEADS: "bold green", REMOTES: "bold red", TAGS: "bold yellow", "refs/stash": "bold magenta"}


class Visit(NamedTuple):
    """A commit as an entry of a reflog."""

    ref: str
    number: int
    entry: LogEntry


class Shown(NamedTuple):
    """A commit with what the walk knows of it."""

    commit: Commit
    parents: tuple[str, ...]
    mark: str = ""
    visit: Visit | None = None
    against: str = ""  # the one parent of a merge that its diff is from
    source: str = ""


def _padded(text: str, directive: str, column: int) -> str:
    side, _, arguments = directive[:-1].partition("(")
    number, _, cut = arguments.partition(",")
    width = max(int(number) - (column if side.endswith("|") else 0), 2 if cut else 0)
    if cut and display_width(text) > width:
        kept = width - 2
        head = {"trunc": kept, "ltrunc": 0, "mtrunc": kept // 2}[cut.strip()]
        return text[:head] + ".." + text[len(text) - kept + head :]
    gap = max(width - display_width(text), 0)
    before = gap // 2 if side.startswith("><") else gap if side[0] == ">" else 0
    return " " * before + text + " " * (gap - before)


def wrapped(repo: Repository, text: str, width: int = 0, first: int = 0, rest: int = 0) -> str:
    from textwrap import wrap  # rarely needed

    repo.process.afford(len(text) * (max(first, rest) + 60))
    lines: list[str] = []
    for line in text.split("\n"):
        repo.process.tick()
        margin = " " * (rest if lines else first)
        folded = wrap(
            line,
            width or 1 << 30,
            initial_indent=margin,
            subsequent_indent=" " * rest,
            break_long_words=False,
            break_on_hyphens=False,
        )
        lines += folded or [""]
    return "\n".join(lines)


class Pretty:
    """`style` is a named format, or "" for a `template`. If it `terminates`, each commit ends in a newline."""

    def __init__(self, repo: Repository, given: Given, default: str = "medium") -> None:
        self._repo, self._given, config = repo, given, repo.config
        self.paint = Palette(config, given, "diff")
        chosen = given.last("pretty", "oneline")
        text = (
            "oneline"
            if chosen == "oneline"
            else given.text("pretty") or ""
            if chosen
            else config.text("format.pretty", default)
        )
        text = config.text(f"pretty.{text}", text) if text not in _NAMED else text
        self.style = next((name for name in _NAMED if text and name.startswith(text)), "")
        self.template = text.partition(":")[2] if text.startswith(("format:", "tformat:")) else text
        if not self.style and self.template == text and text and "%" not in text:
            raise Fatal(f"invalid --pretty format: {text}")
        self._date = "relative" if "relative-date" in given else given.text("date") or config.text("log.date")
        if self.style == "reference":
            self.style, self.template, self._date = "", "%C(auto)%h (%s, %ad)", self._date or "short"
        show_date(repo.git, 0, "+0000", self._date)
        self.terminates = self.style == "oneline" or not (self.style or text.startswith("format:"))
        self._abbreviates = given.flag("abbrev-commit", "oneline" in given or config.flag("log.abbrevcommit"))
        decorate = given.text("decorate")
        self._decorate = (
            "no" if given.denied("decorate") else config.text("log.decorate", "no") if decorate is None else decorate
        )
        self._mailmap = Mailmap(repo)

    def short(self, oid: str) -> str:
        return oid if self._given.denied("abbrev") else self._repo.short(oid, self._given.number("abbrev", 0))

    def name(self, oid: str) -> str:
        return self.short(oid) if self._abbreviates else oid

    def date(self, person: Person, style: str = "") -> str:
        return show_date(self._repo.git, person.time, person.zone, style or self._date)

    @cached_property
    def _refs_at(self) -> dict[str, list[str]]:
        repo, found = self._repo, dict[str, list[str]]()

        def matches(name: str, option: str) -> bool:
            patterns = [each if each.startswith("refs/") else f"refs/{each}" for each in self._given.texts(option)]
            return any(name.startswith(f"{each.rstrip('/')}/") or compile_glob(each).matches(name) for each in patterns)

        for name, oid in (*repo.refs.all().items(), ("HEAD", repo.head)):
            wanted = (
                matches(name, "decorate-refs")
                if "decorate-refs" in self._given
                else name.startswith((*_REF_COLORS, "HEAD"))
            )
            if oid and wanted and not matches(name, "decorate-refs-exclude"):
                found.setdefault(repo.objects.peeled(oid) or oid if name.startswith(TAGS) else oid, []).insert(0, name)
        for oid in repo.objects.shallow:
            found.setdefault(oid, []).insert(0, "grafted")
        return found

    def decorations(self, oid: str, before: str = " (", after: str = ")", colored: bool = True) -> str:
        def paint(color: str, text: str) -> str:
            return self.paint(color, text) if colored else text

        def label(name: str) -> str:
            color = next((color for prefix, color in _REF_COLORS.items() if name.startswith(prefix)), "bold cyan")
            return paint(
                color,
                ("tag: " if name.startswith(TAGS) else "") + (name if self._decorate == "full" else plain_name(name)),
            )

        names = self._refs_at.get(oid, [])
        current = self._repo.refs.target("HEAD") if "HEAD" in names else None
        labels = [
            paint("bold cyan", "HEAD -> ") + label(current)
            if name == "HEAD" and current and current in names
            else label(name)
            for name in names
            if name != current
        ]
        return paint("yellow", before) + paint("yellow", ", ").join(labels) + paint("yellow", after) if labels else ""

    @cached_property
    def _notes(self) -> dict[str, str]:
        repo = self._repo
        files = files_of(repo.process, repo.objects, repo.tree_of(repo.refs.get("refs/notes/commits")))
        return {path.replace("/", ""): item.oid for path, item in files.items()}

    def _note(self, oid: str) -> str:
        return decode(self._repo.objects.blob(self._notes[oid])) if oid in self._notes else ""

    def _selector(self, visit: Visit, short: bool) -> str:
        position = self.date(visit.entry.who) if self._given.any("date", "relative-date") else visit.number
        return f"{self._repo.refs.shorten(visit.ref) if short else visit.ref}@{{{position}}}"

    def _indented(self, text: str) -> str:
        self._repo.process.afford(9 * len(text))
        lines = [line.rstrip(" \t\r") for line in self._repo.git.split(text.strip("\n").rstrip())]
        return "".join(f"    {line if self.style in ('short', 'raw') else line.expandtabs()}\n" for line in lines)

    def text(self, shown: Shown, heading: str = "commit ") -> str:
        """Without the terminator."""
        if not self.style:
            return self.expand(self.template, shown)
        commit, visit = shown.commit, shown.visit
        if self.style == "email":
            from shoal.commands.git.history.mail import mail_head  # the email package is slow to import

            return mail_head(self._repo.git, commit.oid, commit.author, "[PATCH] ", *split_message(commit.message))
        first = (shown.mark and shown.mark + " ") + self.name(commit.oid)
        first += "".join(f" {self.name(oid)}" for oid in shown.parents) if "parents" in self._given else ""
        first += f" (from {self.name(shown.against)})" if shown.against else ""
        first = self.paint("yellow", first if self.style == "oneline" else heading + first)
        first += shown.source and f"\t{shown.source}"
        first += "" if self._decorate in ("no", "auto", "false") else self.decorations(commit.oid)
        if self.style == "oneline":
            return f"{first} " + (f"{self._selector(visit, False)}: {visit.entry.message}" if visit else commit.subject)
        lines = [first]
        if visit:
            lines += [
                f"Reflog: {self._selector(visit, False)} ({visit.entry.who.address})",
                f"Reflog message: {visit.entry.message}",
            ]
        lines += [decode(commit.data.partition(b"\n\n")[0])] if self.style == "raw" else self._headers(shown)
        message = commit.message.lstrip("\n")
        body = self._indented(message.partition("\n\n")[0] if self.style == "short" else message)
        note = self._note(commit.oid) if self._given.flag("notes", "pretty" not in self._given) else ""
        return "\n".join(lines) + "\n" + (body and "\n" + body) + (note and f"\nNotes:\n{self._indented(note)}")

    def _headers(self, shown: Shown) -> list[str]:
        people = [shown.commit.author, *([shown.commit.committer] if self.style.startswith("full") else [])]
        if self._given.flag("mailmap", self._repo.config.flag("log.mailmap", True)):
            people = [self._mailmap(person) for person in people]
        lines = [f"Merge: {' '.join(map(self.short, shown.parents))}"] if len(shown.parents) > 1 else []
        for role, person in zip(("Author", "Commit"), people, strict=False):
            lines += self.person_lines(role, person)
        return lines

    def person_lines(self, role: str, person: Person) -> list[str]:
        if self.style == "fuller":
            return [f"{role}:     {person.address}", f"{role}Date: {self.date(person)}"]
        return [f"{role}: {person.address}", *([f"Date:   {self.date(person)}"] if self.style == "medium" else [])]

    def _person_field(self, person: Person, letter: str) -> str:
        person = self._mailmap(person) if letter in "NEL" else person
        if letter in "nNeElL":
            return person.name if letter in "nN" else person.email if letter in "eE" else person.email.partition("@")[0]
        return self.date(person, _DATE_STYLES.get(letter, ""))

    def _field(self, code: str, shown: Shown, auto: bool) -> str:
        commit, visit = shown.commit, shown.visit
        match code[0]:
            case "H" | "h":
                name = commit.oid if code == "H" else self.short(commit.oid)
                return self.paint("yellow", name) if auto else name
            case "T" | "t":
                return commit.tree if code == "T" else self.short(commit.tree)
            case "P" | "p":
                return " ".join(shown.parents if code == "P" else map(self.short, shown.parents))
            case "a" | "c":
                return self._person_field(commit.author if code[0] == "a" else commit.committer, code[1])
            case "s" | "b":
                return split_message(commit.message)[code == "b"]
            case "B":
                return commit.message
            case "f":
                return as_file_name(commit.message.lstrip("\n").partition("\n")[0])
            case "d" | "D":
                return self.decorations(commit.oid, *((" (", ")") if code == "d" else ("", "")), auto)
            case "g" if visit and code[1] in "dDs":
                return visit.entry.message if code == "gs" else self._selector(visit, code == "gd")
            case "g":
                return self._person_field(visit.entry.who, code[1]) if visit else ""
            case "G":
                return ("E" if commit.header("gpgsig") else "N") if code == "G?" else ""
            case "(":
                return formatted_trailers(commit.message, code[10:-1])
            case "N":
                return self._note(commit.oid)
            case "e":
                return commit.header("encoding")
        return shown.mark or ">"

    def _color(self, code: str) -> str:
        when, _, description = code[1:].strip("()").rpartition(",")
        return color_code(description) if self.paint or when == "always" else ""

    def expand(self, template: str, shown: Shown) -> str:
        done, text, at = "", "", 0  # `done` is what came before the last %w
        padding, wrapping, auto = "", list[int](), False
        for found in _PLACEHOLDER.finditer(template):
            self._repo.process.tick()
            self._repo.process.afford(2 * (len(done) + len(text)))
            text, at, (sign, code) = text + template[at : found.start()], found.end(), found.groups()
            if code[0] in "<>":
                padding = code
            elif code[0] == "w":
                done, text = done + (wrapped(self._repo, text, *wrapping) if wrapping else text), ""
                wrapping = [int(number.strip()[:4] or 0) for number in code[2:-1].split(",")[:3]]
            elif code[0] == "C":
                auto = code == "C(auto)"
                text += (RESET if self.paint and text else "") if auto else self._color(code)
            elif code[0] in "%nx":
                text += "%" if code == "%" else "\n" if code == "n" else decode(bytes.fromhex(code[1:]))
            else:
                value = self._field(code, shown, auto)
                if padding:
                    value, padding = _padded(value, padding, display_width(text.rpartition("\n")[2])), ""
                text = (
                    text + {"+": "\n", " ": " "}.get(sign, "") + value
                    if value
                    else text.rstrip("\n")
                    if sign == "-"
                    else text
                )
        text += template[at:]
        return done + (wrapped(self._repo, text, *wrapping) if wrapping else text)
