"""Who is making a commit, and when."""

from shoal.commands.git.dates import exact_date, now
from shoal.commands.git.errors import Exit, Fatal
from shoal.commands.git.invocation import Git
from shoal.commands.git.store.config import Config
from shoal.commands.git.store.objects import Person

_UNKNOWN = """{} identity unknown

*** Please tell me who you are.

Run

  git config --global user.email "you@example.com"
  git config --global user.name "Your Name"

to set your account's default identity.
Omit --global to set the identity only in this repository.

fatal: {}"""
_DELIMITERS = dict.fromkeys(map(ord, "<>\n\0"))


def tidy(text: str) -> str:
    """A name or address that cannot be taken for more of a header."""
    return text.strip(" \t\r\n.,:;<>\"\\'").translate(_DELIMITERS)


def identify(git: Git, config: Config, role: str, *, strict: bool = True) -> Person:
    """`role` is "author" or "committer"."""

    def setting(field: str) -> str | None:
        keys = [key for key in (f"{role}.{field}", f"user.{field}") if key in config]
        return git.env.get(f"GIT_{role.upper()}_{field.upper()}", config.text(keys[0]) if keys else None)

    login = git.env.get("USER", "user")
    name, email = setting("name"), setting("email")
    email = git.env.get("EMAIL") if email is None else email
    if email is None:
        email = f"{login}@sandbox.(none)"
        if strict:
            raise Exit(128, _UNKNOWN.format(role.title(), f"unable to auto-detect email address (got '{email}')"))
    name = tidy(login if name is None else name)
    if strict and not name:
        raise Exit(128, _UNKNOWN.format(role.title(), f"empty ident name (for <{email}>) not allowed"))
    date = git.env.get(f"GIT_{role.upper()}_DATE")
    if (moment := exact_date(git, date) if date else now(git)) is None:
        raise Fatal(f"invalid date format: {date}")
    return Person(name, tidy(email), *moment)
