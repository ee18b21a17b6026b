"""From the name of a remote to the other end."""

from __future__ import annotations

import re

from shoal.commands.git.errors import Fatal, Unsupported
from shoal.commands.git.invocation import Git
from shoal.commands.git.remotes.peers import BundlePeer, LocalPeer, Peer
from shoal.commands.git.repository import Repository, repository_at
from shoal.commands.git.store.config import Config, expand_home
from shoal.text.paths import normal

_UNREADABLE = (
    "fatal: Could not read from remote repository.\n\nPlease make sure you have the correct access rights\n"
    "and the repository exists."
)


def rewritten(config: Config, url: str) -> str:
    """By the longest `url.*.insteadOf` that it starts with."""
    rules = [
        (start, base)
        for base in config.subsections("url")
        for start in config.texts(f"url.{base}.insteadof")
        if url.startswith(start)
    ]
    start, base = max(rules, key=lambda rule: len(rule[0]), default=("", ""))
    return base + url[len(start) :]


def urls_of(repo: Repository, remote: str, *, pushing: bool = False) -> list[str]:
    """A name that is not a remote's is itself a URL."""
    config = repo.config
    urls = (
        (config.texts(f"remote.{remote}.pushurl") if pushing else [])
        or config.texts(f"remote.{remote}.url")
        or [remote]
    )
    return [rewritten(config, url) for url in urls]


def is_http(url: str) -> bool:
    return url.startswith(("http://", "https://"))


def local_path(git: Git, url: str, start: str) -> str:
    if not url.startswith("file://") and (found := re.match(r"([^/:]++):(//)?", url)):
        raise Unsupported(f"the {found[1] if found[2] else 'ssh'} transport of '{url}' (use a path, or https)")
    return normal(start, expand_home(git, url.removeprefix("file://")))


def local_repository(git: Git, path: str) -> Repository | None:
    folders = (git.fs.realpath(each) for each in (path, f"{path}.git") if git.fs.is_dir(each))
    return next(filter(None, (repository_at(git, folder) for folder in folders)), None)


def not_a_repository(url: str) -> Fatal:
    return Fatal(f"'{url.removeprefix('file://')}' does not appear to be a git repository\n{_UNREADABLE}")


def connect(git: Git, config: Config, url: str, start: str) -> Peer:
    """A relative path is from the folder `start`."""
    if is_http(url):
        from shoal.commands.git.remotes.smart_http import HttpPeer  # the HTTP client is slow to import

        return HttpPeer(git, config, url)
    path = local_path(git, url, start)
    if other := local_repository(git, path):
        return LocalPeer(other)
    if (data := git.read(path)) is None:
        raise not_a_repository(url)
    git.process.reserve(2 * len(data))
    return BundlePeer(url, data)


def connect_to(repo: Repository, remote: str) -> tuple[str, Peer]:
    """Also gives the URL, fit to be shown."""
    url = urls_of(repo, remote)[0]
    return re.sub(r"(?<=://)[^/@]*+@", "", url, count=1), connect(repo.git, repo.config, url, repo.root or repo.gitdir)
