"""Fetching from a server, by version 0 of the protocol that gitprotocol-http(5) and gitprotocol-pack(5) describe."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from shoal.commands.git.errors import Fatal, Unsupported
from shoal.commands.git.history.ancestry import newest_first
from shoal.commands.git.invocation import Git
from shoal.commands.git.remotes.peers import set_shallow
from shoal.commands.git.repository import Repository
from shoal.commands.git.store.config import Config
from shoal.commands.git.store.objects import is_id
from shoal.commands.git.store.pack_writing import receive_pack
from shoal.commands.git.store.refs import is_full_name
from shoal.kernel import Process, http
from shoal.text.codec import decode, encode

_MOST_HAVES = 256
_FLUSH = b"0000"


def packet(text: str) -> bytes:
    return b"%04x%b\n" % (len(data := encode(text)) + 5, data)


def packets(process: Process, data: bytes) -> Iterator[bytes]:
    """Without the flushes."""
    at = 0
    while at < len(data):
        process.tick()
        if not re.fullmatch(rb"[0-9a-fA-F]{4}", head := data[at : at + 4]) or at + int(head, 16) > len(data):
            raise Fatal(f"protocol error: bad line length character: {decode(head)}")
        line, at = data[at + 4 : at + int(head, 16)], at + max(int(head, 16), 4)
        if line.startswith(b"ERR "):
            raise Fatal(f"remote error: {decode(line[4:]).strip()}")
        if line:
            yield line


def without_credentials(url: str) -> str:
    return re.sub(r"(?<=://)[^/@]*+@", "", url, count=1)


class HttpPeer:
    def __init__(self, git: Git, config: Config, url: str) -> None:
        self._git, self._url = git, url.rstrip("/")
        self._headers = [("User-Agent", "git/2.39.5 (shoal)")]
        self._headers += [
            (name.strip(), value.strip())
            for name, _, value in (line.partition(":") for line in config.texts("http.extraheader"))
            if name
        ]
        response = self._request("GET", "info/refs?service=git-upload-pack")
        if "x-git-upload-pack-advertisement" not in (response.header("content-type") or ""):
            raise Unsupported("a server that does not speak the smart HTTP protocol")
        moved = response.url.partition("/info/refs")[0]
        self._url = self._url if without_credentials(moved) == without_credentials(self._url) else moved
        self.refs: dict[str, str] = {}
        self._abilities: list[str] = []
        for line in map(decode, packets(git.process, response.body)):
            line, _, abilities = line.rstrip("\n").partition("\0")
            self._abilities += abilities.split()
            if is_id(line[:40]) and line[40:41] == " " and is_full_name(line[41:].removesuffix("^{}")):
                git.process.reserve(300 + len(line))
                self.refs[line[41:]] = line[:40]
        if "object-format=sha256" in self._abilities:
            raise Unsupported("a repository with the object format sha256")
        named = (each.removeprefix("symref=HEAD:") for each in self._abilities if each.startswith("symref=HEAD:"))
        self.head = next(filter(is_full_name, named), None)

    def _request(self, method: str, path: str, body: bytes | None = None) -> http.Response:
        shown = without_credentials(self._url) + "/"
        headers = self._headers + ([("Content-Type", "application/x-git-upload-pack-request")] if body else [])
        try:
            response = http.fetch(
                self._git.process, method, f"{self._url}/{path}", headers, body, redirects=None if body else 10
            )[-1]
        except http.Problem as problem:
            raise Fatal(f"unable to access '{shown}': {without_credentials(str(problem))}") from None
        if response.status == 404:
            raise Fatal(f"repository '{shown}' not found")
        if response.status == 401:
            raise Fatal(f"Authentication failed for '{shown}'")
        if response.status != 200:
            raise Fatal(f"unable to access '{shown}': The requested URL returned error: {response.status}")
        self._git.process.reserve(2 * len(response.body))
        return response

    def send(self, into: Repository, wanted: Sequence[str], depth: int = 0) -> None:
        objects = into.objects
        if not (wanted := [oid for oid in dict.fromkeys(wanted) if depth or not objects.is_stored(oid)]):
            return
        for ability in ("side-band-64k", *(["shallow"] if depth or objects.shallow else [])):
            if ability not in self._abilities:
                raise Fatal(f"Server does not support {ability}")
        asked = " ".join(
            each for each in ("side-band-64k", "ofs-delta", "no-progress", "include-tag") if each in self._abilities
        )
        lines = [
            f"want {wanted[0]} {asked}",
            *(f"want {oid}" for oid in wanted[1:]),
            *(f"shallow {oid}" for oid in objects.shallow),
        ]
        tips = [commit for oid in into.refs.all().values() if (commit := objects.peeled(oid, "commit"))]
        known = dict.fromkeys(
            [*tips[:_MOST_HAVES], *(commit.oid for commit in islice(newest_first(into, tips), _MOST_HAVES))]
        )
        request = [
            *map(packet, lines + ([f"deepen {depth}"] if depth else [])),
            _FLUSH,
            *(packet(f"have {oid}") for oid in known),
            packet("done"),
        ]
        shallow, pieces = set(objects.shallow), []
        for line in packets(self._git.process, self._request("POST", "git-upload-pack", b"".join(request)).body):
            word, _, oid = decode(line[:60]).strip().partition(" ")
            if line[0] == 1:
                pieces.append(line[1:])
            elif line[0] == 3:
                raise Fatal(f"remote error: {decode(line[1:]).strip()}")
            elif word in ("shallow", "unshallow") and is_id(oid):
                (shallow.add if word == "shallow" else shallow.discard)(oid)
        receive_pack(self._git, objects, b"".join(pieces))
        set_shallow(into, shallow)
