"""People's proper names and addresses, as gitmailmap(5) describes them."""

import re
from functools import cached_property

from shoal.commands.git.repository import Repository
from shoal.commands.git.store.config import expand_home
from shoal.commands.git.store.objects import Person

_LINE = re.compile(r"([^<#]*+)<([^>]*+)>(?:([^<]*+)<([^>]*+)>)?")


class Mailmap:
    def __init__(self, repo: Repository) -> None:
        self._repo = repo

    @cached_property
    def _entries(self) -> dict[tuple[str, str], tuple[str, str]]:
        repo, entries = self._repo, dict[tuple[str, str], tuple[str, str]]()
        paths = (repo.root and f"{repo.root}/.mailmap", expand_home(repo.git, repo.config.text("mailmap.file")))
        for line in (line for path in paths if path for line in repo.git.split(repo.git.text(path))):
            repo.process.tick()
            if found := _LINE.match(line):
                repo.process.reserve(400 + 2 * len(line))
                key = (found[3] or "").strip().lower(), (found[2] if found[4] is None else found[4]).lower()
                name, email = entries.get(key, ("", ""))
                entries[key] = found[1].strip() or name, email if found[4] is None else found[2]
        return entries

    def __call__(self, person: Person) -> Person:
        if not self._entries:
            return person
        address = person.email.lower()
        name, email = self._entries.get((person.name.lower(), address)) or self._entries.get(("", address), ("", ""))
        return person._replace(name=name or person.name, email=email or person.email)
