"""Refspecs, and which branch of which remote a branch follows."""

from __future__ import annotations

from typing import NamedTuple

from shoal.commands.git.errors import Fatal
from shoal.commands.git.names import is_ref_name
from shoal.commands.git.repository import Repository
from shoal.commands.git.store.refs import HEADS


class Refspec(NamedTuple):
    source: str
    destination: str
    forced: bool = False
    negative: bool = False

    @classmethod
    def parse(cls, text: str) -> Refspec:
        source, _, destination = text.lstrip("+^").partition(":")
        stars = source.count("*"), destination.count("*") if destination else source.count("*")
        if stars not in ((0, 0), (1, 1)) or (destination and not is_ref_name(destination.replace("*", "x"))):
            raise Fatal(f"invalid refspec '{text}'")
        return cls(source, destination, text.startswith("+"), text.startswith("^"))

    def mapped(self, name: str) -> str | None:
        """Where it puts a ref, if it matches it."""
        before, star, after = self.source.partition("*")
        if not star:
            return self.destination if name == self.source else None
        if name.startswith(before) and name[len(before) :].endswith(after):
            return self.destination.replace("*", name[len(before) : len(name) - len(after)])
        return None

    def reversed(self) -> Refspec:
        return Refspec(self.destination, self.source, self.forced)


def fetch_specs(repo: Repository, remote: str) -> list[Refspec]:
    return [Refspec.parse(text) for text in repo.config.texts(f"remote.{remote}.fetch")]


def tracking_ref(repo: Repository, remote: str, name: str) -> str | None:
    """Our copy of a remote's ref."""
    return (
        name if remote == "." else next(filter(None, (spec.mapped(name) for spec in fetch_specs(repo, remote))), None)
    )


def tracked_by(repo: Repository, ref: str) -> tuple[str, str] | None:
    """The remote, and its ref, of which this is our copy."""
    for remote in repo.config.subsections("remote"):
        for spec in fetch_specs(repo, remote):
            if name := spec.reversed().mapped(ref):
                return remote, name
    return None


def upstream_of(repo: Repository, branch: str) -> str | None:
    remote, merged = repo.config.text(f"branch.{branch}.remote"), repo.config.texts(f"branch.{branch}.merge")
    return tracking_ref(repo, remote, merged[0]) if remote and merged else None


def default_remote(repo: Repository, branch: str | None, *, pushing: bool = False) -> str:
    keys = [f"branch.{branch}.pushremote", "remote.pushdefault"] if pushing else []
    named = [repo.config.text(key) for key in (*keys, f"branch.{branch}.remote")]
    remotes = repo.config.subsections("remote")
    return next(filter(None, named), remotes[0] if len(remotes) == 1 else "origin")


def push_target_of(repo: Repository, branch: str) -> str | None:
    if repo.config.text("push.default") in ("upstream", "tracking"):
        return upstream_of(repo, branch)
    return tracking_ref(repo, default_remote(repo, branch, pushing=True), HEADS + branch)
