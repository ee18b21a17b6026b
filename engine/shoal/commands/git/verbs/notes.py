"""`git notes`, on the default notes ref."""

from __future__ import annotations

from shoal.commands.git.errors import Refused, Unsupported
from shoal.commands.git.history.messages import tidied
from shoal.commands.git.history.revisions import need_object
from shoal.commands.git.invocation import Git
from shoal.commands.git.merging.committing import write_commit
from shoal.commands.git.options import Given, verb
from shoal.commands.git.repository import open_repository
from shoal.commands.git.store.objects import ABSENT, FILE, Item
from shoal.commands.git.store.trees import edited, files_of
from shoal.text.codec import decode, encode

_REF = "refs/notes/commits"


@verb(
    "notes [list | show | add | append | remove] [-f] [-m <msg> | -F <file>] [<object>]", "f,force m,message= F,file="
)
def notes(git: Git, given: Given) -> int:
    repo = open_repository(git)
    objects, head, (action, *rest) = repo.objects, repo.refs.get(_REF), given.expect(0, 2) or ["list"]
    if action not in ("list", "show", "add", "append", "remove"):
        raise Unsupported(f"notes {action}")
    files = {
        path.replace("/", ""): (path, item.oid)
        for path, item in files_of(git.process, objects, repo.tree_of(head)).items()
    }
    if action == "list" and not rest:
        git.put("".join(f"{blob} {oid}\n" for oid, (_, blob) in files.items()))
        return 0
    oid = need_object(repo, rest[0] if rest else "HEAD", "failed to resolve '{}' as a valid ref.")
    path, blob = files.get(oid, (oid, ""))
    if not blob and action in ("list", "show", "remove"):
        raise Refused(f"no note found for object {oid}.")
    if action in ("list", "show"):
        git.write(objects.blob(blob) if action == "show" else encode(blob + "\n"))
        return 0
    if blob and action == "add" and "force" not in given:
        raise Refused(f"Cannot add notes. Found existing notes for object {oid}. Use '-f' to overwrite existing notes")
    texts = given.texts("message") + [
        git.decoded(git.given_file(name, "could not open or read '{}'")) for name in given.texts("file")
    ]
    if action != "remove" and not texts:
        raise Unsupported("writing a note in an editor (use -m or -F)")
    if blob and action != "append":
        git.tell(
            f"Removing note for object {rest[0] if rest else 'HEAD'}"
            if action == "remove"
            else f"Overwriting existing notes for object {oid}"
        )
    text = tidied(git, "\n\n".join([decode(objects.blob(blob)) if blob and action == "append" else "", *texts]))
    tree = edited(
        git.process,
        objects,
        repo.tree_of(head),
        {path: Item(FILE, objects.write("blob", encode(text))) if text else ABSENT},
        objects.write,
    )
    message = f"Notes {'added' if text else 'removed'} by 'git notes {action}'"
    repo.refs.set(_REF, write_commit(repo, tree, [head] if head else [], message + "\n"), f"notes: {message}")
    return 0
