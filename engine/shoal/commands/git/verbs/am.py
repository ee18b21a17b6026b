"""`git am`. The series is kept in `rebase-apply/`, as git keeps it."""

from __future__ import annotations

import shlex

from shoal.commands.git.dates import exact_date
from shoal.commands.git.diffs.applying import APPLY_OPTIONS, Applier
from shoal.commands.git.errors import Exit, Fatal
from shoal.commands.git.history.mail import Mail, parse_mail, split_mailbox
from shoal.commands.git.history.messages import tidied, with_trailer
from shoal.commands.git.identity import tidy
from shoal.commands.git.invocation import Git
from shoal.commands.git.merging.committing import commit_to_head
from shoal.commands.git.merging.contents import MergeOptions
from shoal.commands.git.options import OPERAND, Given, verb, whole_number
from shoal.commands.git.repository import Repository, open_work_tree
from shoal.commands.git.store.objects import Person
from shoal.commands.git.verbs.apply import read_patches
from shoal.commands.git.worktree.checkout import reset_merge
from shoal.commands.git.worktree.scan import staged_changes

_FOLDER = "rebase-apply"
_ACTIONS = ("continue", "skip", "abort", "quit", "show-current-patch")
_RESOLVE = """When you have resolved this problem, run "git am --continue".
If you prefer to skip this patch, run "git am --skip" instead.
To restore the original branch and stop patching, run "git am --abort"."""


@verb(
    "am [<options>] [<mbox>...]",
    f"""{APPLY_OPTIONS} q,quiet s,signoff k,keep keep-cr committer-date-is-author-date ignore-date
    r,resolved,continue skip abort quit show-current-patch?""",
)
def am(git: Git, given: Given) -> int:
    repo, action = open_work_tree(git), given.last(*_ACTIONS)
    if action and not repo.has(f"{_FOLDER}/next"):
        raise Fatal("Resolve operation not in progress, we are not resuming.")
    if action:
        return _Series(repo).act(action, given)
    if repo.has(_FOLDER):
        raise Fatal(f"previous rebase directory .git/{_FOLDER} still exists but mbox given.")
    mails = [
        mail
        for name in given.operands or ["-"]
        for mail in split_mailbox(git.given_file(name, "could not open '{}' for reading"))
    ]
    if mails and b"\nSubject: " not in b"\n" + mails[0]:
        raise Exit(128, "Patch format detection failed.")
    if staged := staged_changes(repo):
        raise Fatal(f"Dirty index: cannot apply patches (dirty: {' '.join(staged)})")
    for number, mail in enumerate(mails, 1):
        git.save(repo.path(f"{_FOLDER}/{number:04}"), mail if "keep-cr" in given else mail.replace(b"\r\n", b"\n"))
    options = shlex.join(f"{name}={value}" for name, value in given.events if name != OPERAND and value is not None)
    for name, text in {"next": "1", "last": str(len(mails)), "applying": "", "options": options}.items():
        repo.save(f"{_FOLDER}/{name}", text + "\n")
    if repo.head:
        repo.refs.set("ORIG_HEAD", repo.head)
    return _Series(repo).run()


class _Series:
    def __init__(self, repo: Repository) -> None:
        self._repo, self._git = repo, repo.git
        self._next, self._last = (
            whole_number(repo.read(f"{_FOLDER}/{name}").strip()) or 0 for name in ("next", "last")
        )
        try:
            words = shlex.split(repo.read(f"{_FOLDER}/options")[: 1 << 14])
        except ValueError:
            raise Fatal(f"could not parse {_FOLDER}/options") from None
        self._given = Given([(name, value) for name, _, value in (word.partition("=") for word in words)])

    def _raw(self) -> bytes:
        return self._git.read(self._repo.path(f"{_FOLDER}/{self._next:04}")) or b""

    def _mail(self) -> Mail:
        return parse_mail(self._git, self._raw(), keeps_subject="keep" in self._given)

    def _say(self, line: str) -> None:
        self._git.put("" if "quiet" in self._given else line + "\n")

    def _stop(self, line: str) -> int:
        self._git.say(f"{line}\n{_RESOLVE}")
        return 128

    def act(self, action: str, given: Given) -> int:
        repo = self._repo
        if action == "show-current-patch":
            self._git.write(self._mail().patch if given.text(action) == "diff" else self._raw())
            return 0
        if action in ("abort", "quit"):
            if action == "abort":
                reset_merge(repo, repo.tree_of(start := repo.refs.get("ORIG_HEAD")))
                if start:
                    repo.refs.set("HEAD", start, "am --abort")
            repo.discard(_FOLDER)
            return 0
        if action == "skip":
            reset_merge(repo, repo.tree_of(repo.head))
        else:
            self._say(f"Applying: {self._mail().subject}")
            if repo.index.conflicts:
                return self._stop(
                    "You still have unmerged paths in your index.\n"
                    "You should 'git add' each file with resolved conflicts to mark them as such.\n"
                    'You might run `git rm` on a file to accept "deleted by them" for it.'
                )
            if not staged_changes(repo):
                return self._stop(
                    "No changes - did you forget to use 'git add'?\n"
                    "If there is nothing left to stage, chances are that something else\n"
                    "already introduced the same changes; you might want to skip this patch."
                )
            self._commit(self._mail())
        self._next += 1
        return self.run()

    def run(self) -> int:
        repo = self._repo
        while self._next <= self._last:
            repo.save(f"{_FOLDER}/next", f"{self._next}\n")
            if not (mail := self._mail()).patch:
                return self._stop("Patch is empty.")
            self._say(f"Applying: {mail.subject}")
            if not self._apply(mail):
                repo.advise("amWorkDir", "Use 'git am --show-current-patch=diff' to see the failed patch")
                return self._stop(f"Patch failed at {self._next:04} {mail.subject}")
            if staged_changes(repo):
                self._commit(mail)
            else:
                self._say("No changes -- Patch already applied.")
            self._next += 1
        repo.discard(_FOLDER)
        return 0

    def _apply(self, mail: Mail) -> bool:
        repo, source = self._repo, f".git/{_FOLDER}/patch"
        merges = "3way" in self._given or repo.config.flag("am.threeway")
        plain = [("index", ""), *(event for event in self._given.events if event[0] not in ("3way", "quiet"))]
        try:
            patches = read_patches(repo, self._given, mail.patch)
        except Exit as problem:
            self._git.tell(str(problem))
            return False
        if not Applier(repo, Given(plain + [("quiet", "")][:merges])).run(patches, source):
            return True
        if not merges:
            return False
        changed = [
            patch.old for patch in patches if patch.old and not repo.index.item(patch.old).oid.startswith(patch.old_id)
        ]
        self._say(
            "\n".join(
                [
                    "Using index info to reconstruct a base tree...",
                    *(f"{'M' if path in repo.index else 'A'}\t{path}" for path in changed),
                ]
            )
        )
        self._say("Falling back to patching base and 3-way merge...")
        applier = Applier(
            repo,
            Given([*plain, ("3way", ""), ("quiet", "")]),
            MergeOptions("HEAD", mail.subject, "constructed merge base"),
        )
        failed = applier.run(patches, source)
        for path in changed if not failed or applier.conflicts else ():
            self._say(
                f"Auto-merging {path}"
                + (f"\nCONFLICT (content): Merge conflict in {path}" if path in applier.conflicts else "")
            )
        return not (failed and self._git.error("Failed to merge in the changes."))

    def _commit(self, mail: Mail) -> None:
        repo, given = self._repo, self._given
        message, committer = tidied(self._git, f"{mail.subject}\n\n{mail.body}"), repo.person("committer")
        if "signoff" in given:
            message = with_trailer(message, f"Signed-off-by: {committer.address}")
        if not mail.email:
            raise Fatal("empty ident name (for <>) not allowed")
        moment = (None if "ignore-date" in given else exact_date(self._git, mail.date)) or (
            committer.time,
            committer.zone,
        )
        if "committer-date-is-author-date" in given:
            self._git.env["GIT_COMMITTER_DATE"] = f"@{moment[0]} {moment[1]}"
        repo.save(f"{_FOLDER}/final-commit", message)
        if repo.hook("applypatch-msg", repo.path(f"{_FOLDER}/final-commit")) or repo.hook("pre-applypatch"):
            raise Exit(1)
        author = Person(tidy(mail.name), tidy(mail.email), *moment)
        commit_to_head(
            repo,
            repo.index.write_tree(),
            list(filter(None, [repo.head])),
            repo.read(f"{_FOLDER}/final-commit"),
            "am",
            author,
        )
        repo.hook("post-applypatch")
