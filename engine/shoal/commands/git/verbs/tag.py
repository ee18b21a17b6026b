"""`git tag`."""

from __future__ import annotations

from shoal.commands.git.errors import Fatal, Unsupported
from shoal.commands.git.history.messages import commented, tidied
from shoal.commands.git.history.ref_list import FILTERS, LIST_OPTIONS, RefList
from shoal.commands.git.history.revisions import need_object
from shoal.commands.git.invocation import Git
from shoal.commands.git.names import is_ref_name
from shoal.commands.git.options import Given, verb
from shoal.commands.git.repository import Repository, open_repository
from shoal.commands.git.store.refs import TAGS
from shoal.text.codec import encode
from shoal.text.globs import compile_glob


@verb(
    "tag [<options>] [<tagname> [<commit>]]",
    f"{LIST_OPTIONS} l,list n? d,delete a,annotate m,message= F,file= e,edit s,sign cleanup= f,force no-column",
)
def tag(git: Git, given: Given) -> int:
    repo = open_repository(git)
    if "delete" in given:
        return max([_delete(repo, name) for name in given.operands], default=0)
    if not given.operands or given.any("list", "n", *FILTERS):
        if given.any("annotate", "message", "file", "force"):
            raise given.misuse()
        _list(repo, given)
        return 0
    if len(given.operands) > 2:
        raise Fatal("too many arguments")
    name, target = [*given.operands, "HEAD"][:2]
    oid, old = need_object(repo, target, "Failed to resolve '{}' as a valid ref."), repo.refs.get(TAGS + name)
    if name.startswith("-") or not is_ref_name(TAGS + name):
        raise Fatal(f"'{name}' is not a valid tag name.")
    if old and "force" not in given:
        raise Fatal(f"tag '{name}' already exists")
    if given.flag("sign", repo.config.flag("tag.gpgsign")):
        raise Unsupported("signing a tag")
    kind = repo.objects.kind(oid)
    if given.any("annotate", "message", "file"):
        header = f"object {oid}\ntype {kind}\ntag {name}\ntagger {repo.person('committer')}\n\n"
        oid = repo.objects.write("tag", encode(header + _message(repo, given, name)))
    repo.refs.set(TAGS + name, oid)
    if old and old != oid:
        git.say(f"Updated tag '{name}' (was {repo.short(old)})")
    return 0


def _message(repo: Repository, given: Given, name: str) -> str:
    git, is_given = repo.git, given.any("message", "file")
    file = given.text("file")
    text = (
        git.decoded(git.given_file(file, "could not open or read '{}'"))
        if file
        else "\n\n".join(given.texts("message"))
    )
    if "edit" in given or not is_given:
        repo.save(
            "TAG_EDITMSG",
            f"{text}\n" + commented(f"\nWrite a message for tag:\n  {name}\nLines starting with '#' will be ignored."),
        )
        repo.edit(repo.path("TAG_EDITMSG"))
        text = repo.read("TAG_EDITMSG")
        repo.discard("TAG_EDITMSG")
    cleanup = given.text("cleanup") or "strip"
    text = text if cleanup == "verbatim" else tidied(git, text, "#" if cleanup == "strip" else "")
    if not text and not is_given:
        raise Fatal("no tag message?")
    return text


def _delete(repo: Repository, name: str) -> int:
    if (oid := repo.refs.get(TAGS + name)) is None:
        return repo.git.error(f"tag '{name}' not found.")
    repo.refs.delete(TAGS + name)
    repo.git.say(f"Deleted tag '{name}' (was {repo.short(oid)})")
    return 0


def _list(repo: Repository, given: Given) -> None:
    listing, refs = RefList(repo, given), repo.refs.all(TAGS)
    if globs := [compile_glob(word, ignore_case="ignore-case" in given) for word in given.operands]:
        refs = {
            name: oid
            for name, oid in refs.items()
            if any(glob.matches(name[len(TAGS) :], repo.process) for glob in globs)
        }
    lines = given.number("n", 1) if "n" in given else 0
    usual = f"%(align:15)%(refname:lstrip=2)%(end) %(contents:lines={lines})" if lines > 0 else "%(refname:lstrip=2)"
    for name, oid in listing.chosen(refs, repo.config.text("tag.sort")):
        repo.git.say(listing.formatted(given.text("format") or usual, name, oid))
