"""Small questions that scripts ask."""

from __future__ import annotations

import re
from itertools import chain

from shoal.commands.git.errors import Fatal
from shoal.commands.git.history.branches import branch_ref
from shoal.commands.git.history.mailmap import Mailmap
from shoal.commands.git.history.messages import commented, formatted_trailers, tidied, typed_trailer, with_trailer
from shoal.commands.git.history.revisions import spelled_out
from shoal.commands.git.invocation import Git
from shoal.commands.git.names import is_ref_name
from shoal.commands.git.options import Given, verb
from shoal.commands.git.repository import open_or_stand_in, open_repository, open_work_tree
from shoal.commands.git.store.objects import Person
from shoal.commands.git.worktree.ignores import Ignores
from shoal.commands.git.worktree.pathspec import from_top


@verb("check-ignore [<options>] <pathname>...", "q,quiet v,verbose stdin z n,non-matching no-index")
def check_ignore(git: Git, given: Given) -> int:
    repo, found = open_work_tree(git), False
    if not given.operands and "stdin" not in given:
        raise Fatal("no path specified")
    if "non-matching" in given and "verbose" not in given:
        raise Fatal("--non-matching is only valid with --verbose")
    ignores = Ignores(repo)
    for word in git.requests(b"\0" if "z" in given else b"\n") if "stdin" in given else given.operands:
        path = from_top(repo, word)
        is_tracked = "no-index" not in given and (path in repo.index or path in repo.index.folders)
        source = None if is_tracked or not path else ignores.match(path, word.endswith("/") or git.fs.is_dir(word))
        if source and source.rule.negated and "verbose" not in given:
            source = None
        found |= source is not None
        if "quiet" not in given and (source or "non-matching" in given):
            fields = (
                []
                if "verbose" not in given
                else [source.file, str(source.number), source.text]
                if source
                else ["", "", ""]
            )
            git.put(
                "\0".join([*fields, word, ""])
                if "z" in given
                else (":".join(fields) + "\t" if fields else "") + repo.quote(word) + "\n"
            )
    return int(not found)


@verb("check-attr [-a | --all | <attr>...] [--] <pathname>...", "a,all stdin")
def check_attr(git: Git, given: Given) -> int:
    repo, words = open_repository(git), given.operands
    count = 0 if "all" in given else len(words) if "stdin" in given else given.dashes or 1
    if not words[count:] and "stdin" not in given:
        raise given.misuse("error: No file specified")
    for word in git.requests() if "stdin" in given else words[count:]:
        values = repo.attributes.of(from_top(repo, word))
        for name in words[:count] or [name for name, value in values.items() if value is not None]:
            value = values.get(name)
            git.say(
                f"{repo.quote(word)}: {name}: "
                f"{'unspecified' if value is None else 'set' if value is True else value or 'unset'}"
            )
    return 0


@verb(
    "check-ref-format [--normalize] [--allow-onelevel] [--branch] <refname>",
    "normalize allow-onelevel refspec-pattern branch",
)
def check_ref_format(git: Git, given: Given) -> int:
    (name,) = given.expect(1, 1)
    if "branch" in given:
        branch_ref(name := spelled_out(open_or_stand_in(git), name))
    elif "normalize" in given:
        name = re.sub("/+", "/", name).lstrip("/")
    if not is_ref_name(name.replace("*", "x", "refspec-pattern" in given)) or (
        "/" not in name and not given.any("allow-onelevel", "branch")
    ):
        return 1
    git.put(name + "\n" if given.any("branch", "normalize") else "")
    return 0


@verb("check-mailmap <contact>...", "stdin")
def check_mailmap(git: Git, given: Given) -> int:
    mailmap = Mailmap(open_repository(git))
    for contact in chain(given.operands, git.requests() if "stdin" in given else ()):
        if "<" not in contact:
            raise Fatal(f"unable to parse contact: {contact}")
        git.say(mailmap(Person.parse(contact)).address.lstrip())
    return 0


@verb(
    "interpret-trailers [--in-place] [--parse] [--trailer <token>=<value>]... [<file>...]",
    "in-place parse only-trailers trailer=",
)
def interpret_trailers(git: Git, given: Given) -> int:
    for name in given.operands or ["-"]:
        text = git.decoded(git.given_file(name, "could not read input file '{}'"))
        for trailer in given.texts("trailer"):
            text = with_trailer(text, typed_trailer(trailer))
        if given.any("parse", "only-trailers"):
            text = formatted_trailers(text, "only,unfold" if "parse" in given else "only")
        git.save(name, text) if "in-place" in given and name != "-" else git.put(text)
    return 0


@verb("stripspace [-s | --strip-comments | -c | --comment-lines]", "s,strip-comments c,comment-lines")
def stripspace(git: Git, given: Given) -> int:
    text = git.decoded(git.stdin())
    git.put(
        text and commented(text)
        if "comment-lines" in given
        else tidied(git, text, "#" if "strip-comments" in given else "")
    )
    return 0


@verb("var (GIT_AUTHOR_IDENT | GIT_COMMITTER_IDENT | GIT_DEFAULT_BRANCH)")
def var(git: Git, given: Given) -> int:
    repo, (name,) = open_or_stand_in(git), given.expect(1, 1)
    if name not in ("GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT", "GIT_DEFAULT_BRANCH"):
        raise given.misuse()
    git.say(
        str(repo.person(name.split("_")[1].lower()))
        if name.endswith("IDENT")
        else repo.config.text("init.defaultbranch", "master")
    )
    return 0
