"""Choosing, sorting and formatting refs, for `git for-each-ref`, `git branch` and `git tag`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from shoal.commands.git.colors import Palette, color_code
from shoal.commands.git.dates import show_date
from shoal.commands.git.errors import Fatal, Refused
from shoal.commands.git.history.ancestry import is_ancestor
from shoal.commands.git.history.messages import as_file_name, formatted_trailers
from shoal.commands.git.history.revisions import commit_named, need_object
from shoal.commands.git.options import Given
from shoal.commands.git.remotes.refspecs import push_target_of, upstream_of
from shoal.commands.git.remotes.tracking import standing_of
from shoal.commands.git.repository import Repository
from shoal.commands.git.store.objects import Commit, Described, Person, split_message
from shoal.commands.git.store.refs import HEADS
from shoal.commands.git.worktree.linked import checkouts
from shoal.commands.kit import display_width
from shoal.text.codec import decode, encode

LIST_OPTIONS = "contains* no-contains* merged* no-merged* points-at= sort= format= i,ignore-case color?"
FILTERS = ("contains", "no-contains", "merged", "no-merged", "points-at")
_ATOM = re.compile(r"%\(([^)]*+)\)|%(%|[0-9a-fA-F]{2})")
_PERSON = re.compile(r"(author|committer|tagger|creator)(name|email|date|)")


def version_key(text: str) -> list[tuple[bytes, int]]:
    return [(encode(word), int(digits[:30] or -1)) for word, digits in re.findall(r"([^0-9]*+)([0-9]*+)", text)]


def _trimmed(name: str, option: str, shorten: str) -> str:
    how, _, amount = option.partition("=")
    if not option or option == "short":
        return shorten if option else name
    if how not in ("strip", "lstrip", "rstrip") or not re.fullmatch(r"-?[0-9]{1,6}", amount):
        raise Fatal(f"unrecognized %(refname) argument: {option}")
    parts = name.split("/")
    count = int(amount) if int(amount) >= 0 else max(len(parts) + int(amount), 0)
    return "/".join(parts[: max(len(parts) - count, 0)] if how == "rstrip" else parts[count:])


class RefList:
    def __init__(self, repo: Repository, given: Given) -> None:
        self._repo, self._given = repo, given
        self.paint = Palette(repo.config, given, "branch")

    def _named(self, option: str) -> list[str]:
        names = [name or "HEAD" for name in self._given.texts(option)]
        for name in (name for name in names if commit_named(self._repo, name) is None):
            raise (
                Fatal(f"malformed object name {name}")
                if "merged" in option
                else Refused(f"malformed object name {name}", 129)
            )
        return [commit_named(self._repo, name) or "" for name in names]

    def chosen(self, refs: dict[str, str], default_sort: str = "") -> list[tuple[str, str]]:
        repo, given = self._repo, self._given
        rows = list(refs.items())
        if targets := {need_object(repo, name, "malformed object name '{}'") for name in given.texts("points-at")}:
            rows = [(name, oid) for name, oid in rows if {oid, repo.objects.peeled(oid)} & targets]
        for option in FILTERS[:4]:
            if commits := self._named(option):
                tips = {name: repo.objects.peeled(oid, "commit") for name, oid in rows}
                pairs = {
                    name: [(tip, each) if "merged" in option else (each, tip) for each in commits]
                    for name, tip in tips.items()
                    if tip
                }
                rows = [
                    row
                    for row in rows
                    if row[0] in pairs
                    and any(is_ancestor(repo, *pair) for pair in pairs[row[0]]) != option.startswith("no-")
                ]
        for key in given.texts("sort") or (
            [default_sort] if default_sort else ["refname"] if "ignore-case" in given else []
        ):
            keys = {name: self._sort_key(key.removeprefix("-"), name, oid) for name, oid in rows}
            rows.sort(key=lambda row: keys[row[0]], reverse=key.startswith("-"))
        return rows

    def _sort_key(self, key: str, name: str, oid: str) -> list[tuple[bytes, int]]:
        if key.startswith(("v:", "version:")):
            return version_key(self.field(key.partition(":")[2], name, oid))
        if (atom := key.partition(":")[0]).endswith(("date", "objectsize")):
            return [(b"", int(self.field(atom + (":unix" if atom.endswith("date") else ""), name, oid) or 0))]
        text = self.field(key, name, oid)
        return [(encode(text.lower() if "ignore-case" in self._given else text), 0)]

    @cached_property
    def checked_out(self) -> dict[str, str]:
        return {each.ref: each.root for each in checkouts(self._repo) if each.ref and not each.is_bare}

    def _upstream(self, atom: str, option: str, name: str) -> str:
        repo, branch = self._repo, name.removeprefix(HEADS)
        other = (upstream_of if atom == "upstream" else push_target_of)(repo, branch) if branch != name else None
        if other is None or (standing := standing_of(repo, branch, other)) is None:
            return ""
        if option.startswith("remote"):
            return repo.config.text(f"branch.{branch}.{'remote' if option == 'remotename' else 'merge'}")
        if option == "trackshort":
            return "" if standing.is_gone else "<" * bool(standing.behind) + ">" * bool(standing.ahead) or "="
        if "track" in option:
            return standing.brief if "nobracket" in option or not standing.brief else f"[{standing.brief}]"
        return _trimmed(other, option, standing.upstream)

    def field(self, text: str, name: str, oid: str) -> str:
        repo = self._repo
        atom, _, option = text.partition(":")
        if atom.startswith("*"):
            return self.field(text[1:], name, repo.objects.tag(oid).target) if repo.objects.kind(oid) == "tag" else ""
        match atom:
            case "refname" | "symref":
                ref = name if atom == "refname" else repo.refs.target(name) or ""
                return _trimmed(ref, option, repo.refs.shorten(ref) if option == "short" else "")
            case "objectname":
                return self._ids([oid], option)
            case "objecttype" | "objectsize":
                return str(repo.objects.describe(oid)[atom == "objectsize"])
            case "HEAD":
                return "*" if name == repo.refs.target("HEAD") or name.startswith("(") else " "
            case "upstream" | "push":
                return self._upstream(atom, option, name)
            case "worktreepath":
                return self.checked_out.get(name, "")
            case "color":
                return color_code(option) if self.paint else ""
        kind = repo.objects.kind(oid)
        described = (
            repo.objects.commit(oid)
            if kind == "commit"
            else repo.objects.tag(oid)
            if kind == "tag"
            else Described(oid, b"")
        )
        return self._object_field(atom, option, described)

    def _ids(self, oids: list[str], option: str) -> str:
        length = int(digits) if re.fullmatch(r"[0-9]{1,3}", digits := option.partition("=")[2]) else 0
        return " ".join(self._repo.short(oid, length) if option else oid for oid in oids)

    def _object_field(self, atom: str, option: str, each: Described) -> str:
        is_commit = isinstance(each, Commit)
        if found := _PERSON.fullmatch(atom):
            header = each.header(("committer" if is_commit else "tagger") if found[1] == "creator" else found[1])
            person = Person.parse(header)
            if not header or not found[2]:
                return header
            if found[2] == "email":
                return {"trim": person.email, "localpart": person.email.partition("@")[0]}.get(
                    option, f"<{person.email}>"
                )
            return person.name if found[2] == "name" else show_date(self._repo.git, person.time, person.zone, option)
        if atom in ("tree", "parent", "numparent"):
            if not isinstance(each, Commit):
                return ""
            return (
                str(len(each.parents))
                if atom == "numparent"
                else self._ids([each.tree] if atom == "tree" else list(each.parents), option)
            )
        if atom in ("object", "type", "tag"):
            return "" if is_commit else decode(each.data[7:47]) if atom == "object" else each.header(atom)
        part, _, option = (option if atom == "contents" else f"{atom}:{option}").partition(":")
        if part in ("subject", "body"):
            text = split_message(each.message)[part == "body"]
            return as_file_name(text) if option == "sanitize" else text
        if part == "trailers":
            return formatted_trailers(each.message, option)
        if re.fullmatch(r"lines=[0-9]{1,9}", part):
            return "\n    ".join(self._repo.git.split(each.message)[: int(part[6:])])
        if atom == "contents" and part in ("", "size"):
            return str(len(encode(each.message))) if part else each.message
        raise Fatal(f"unknown field name: {atom}")

    def formatted(self, template: str, name: str, oid: str) -> str:
        # Each open %(if) or %(align) has its atom and the texts of its parts so far.
        stack: list[tuple[str, list[str]]] = [("", [""])]
        for literal, atom in self._tokens(template):
            stack[-1][1][-1] += literal
            self._repo.process.afford(len(stack[-1][1][-1]))
            kind = atom.partition(":")[0]
            if kind in ("if", "align"):
                stack.append((atom, [""]))
            elif kind in ("then", "else", "end") and len(stack) == 1:
                raise Fatal(f"format: %({kind}) atom used without corresponding atom")
            elif kind in ("then", "else"):
                stack[-1][1].append("")
            elif atom:
                text = _closed(*stack.pop()) if kind == "end" else self.field(atom, name, oid)
                stack[-1][1][-1] += text
        if len(stack) > 1:
            raise Fatal("format: %(end) atom missing")
        return stack[0][1][0]

    def _tokens(self, template: str) -> Iterator[tuple[str, str]]:
        at = 0
        for found in _ATOM.finditer(template):
            self._repo.process.tick()
            escape = "" if not found[2] else "%" if found[2] == "%" else decode(bytes.fromhex(found[2]))
            yield template[at : found.start()] + escape, found[1] or ""
            at = found.end()
        yield template[at:], ""


def _closed(atom: str, parts: list[str]) -> str:
    kind, _, option = atom.partition(":")
    if kind == "align":
        width = re.search(r"[0-9]{1,5}", option)
        gap = max(int(width[0] if width else 0) - display_width(parts[0]), 0)
        before = gap if "right" in option else gap // 2 if "middle" in option else 0
        return " " * before + parts[0] + " " * (gap - before)
    how, _, value = option.partition("=")
    holds = (parts[0] == value) == (how == "equals") if how else bool(parts[0].strip())
    return [*parts, "", ""][1 if holds else 2]
