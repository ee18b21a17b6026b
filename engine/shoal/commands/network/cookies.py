"""The cookies of one run of curl or wget, and their files in Netscape's format."""

import re
from time import time
from typing import NamedTuple
from urllib.parse import urlsplit

from shoal.commands.kit import Source, decode, encode
from shoal.commands.network.headers import text_of, time_of
from shoal.kernel import Process
from shoal.kernel.http import Response

_LONGEST = 5000
_MOST = 3000
_MOST_SENT = 150


class _Cookie(NamedTuple):
    domain: str
    subdomains: bool
    path: str
    secure: bool
    expiry: int  # 0 if it ends with the session
    name: str
    value: str
    http_only: bool = False

    def is_for(self, host: str) -> bool:
        return self.domain in ("", host) or (self.subdomains and host.endswith("." + self.domain))


def _place(url: str) -> tuple[str, str, bool]:
    """The host, the path, and whether it counts as secure."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return "", "/", False
    host = parts.hostname or ""
    return host, parts.path or "/", parts.scheme == "https" or host in ("localhost", "127.0.0.1", "::1")


class Jar:
    def __init__(self, process: Process) -> None:
        self._process = process
        self._cookies: dict[tuple[str, str, str], _Cookie] = {}

    def _keep(self, cookie: _Cookie) -> None:
        key = cookie.domain, cookie.path, cookie.name
        if cookie.expiry and cookie.expiry <= time():
            self._cookies.pop(key, None)
        elif key in self._cookies or len(self._cookies) < _MOST:
            self._process.reserve(300 + len(cookie.name + cookie.value + cookie.path))
            self._cookies[key] = cookie

    def _set(self, line: str, url: str) -> None:
        """From a Set-Cookie header. With no URL, it is one that was saved."""
        (host, path, _), (pair, *rest) = _place(url), line.split(";")
        name, equals, value = pair.partition("=")
        given = {key.strip().lower(): text.strip() for key, _, text in (each.partition("=") for each in rest)}
        domain, expiry = given.get("domain", "").lstrip(".").lower(), 0
        if re.fullmatch("-?[0-9]{1,12}", age := given.get("max-age", "")):
            expiry = max(int(time()) + int(age), 1)
        elif (moment := time_of(given.get("expires"))) is not None:
            expiry = max(moment, 1)
        path = given["path"] if given.get("path", "")[:1] == "/" else path[: path.rfind("/") + 1]
        is_name = bool(domain) and not domain.replace(".", "").isdigit()
        facts = domain or host, is_name, path, "secure" in given, expiry
        cookie = _Cookie(*facts, name.strip(), value.strip(), "httponly" in given)
        if equals and (not url or cookie.domain == host or ("." in domain and cookie.is_for(host))):
            self._keep(cookie)

    def take(self, response: Response) -> None:
        for name, value in response.headers:
            if name.lower() == "set-cookie" and len(value) <= _LONGEST:
                self._set(text_of(value), response.url)

    def header_for(self, url: str) -> str:
        host, path, secure = _place(url)
        fitting = [
            cookie
            for cookie in reversed(self._cookies.values())
            if cookie.is_for(host) and secure >= cookie.secure and f"{path}/".startswith(cookie.path.rstrip("/") + "/")
        ]
        fitting.sort(key=lambda cookie: (-len(cookie.path), -len(cookie.domain), -len(cookie.name)))
        return "; ".join(f"{cookie.name}={cookie.value}" for cookie in fitting[:_MOST_SENT])

    def load(self, path: str, with_sessions: bool = True) -> None:
        for raw in Source(self._process, path).lines():
            self._process.tick()
            line = decode(raw).rstrip("\r") if len(raw) <= _LONGEST else ""
            domain, *fields = line.removeprefix("#HttpOnly_").split("\t")
            if line[:11].lower() == "set-cookie:":
                self._set(line[11:], "")
            elif len(fields) in (5, 6) and domain[:1] != "#" and re.fullmatch("[0-9]{1,18}", fields[3]):
                subdomains, folder, secure, expiry, name, value = [*fields, ""][:6]
                host = re.sub(r"\A([^:]*+):[0-9]++\Z", r"\1", domain).lstrip(".").lower()  # wget adds the port
                facts = host, subdomains == "TRUE", folder, secure == "TRUE", int(expiry)
                if with_sessions or int(expiry):
                    self._keep(_Cookie(*facts, name, value, line[0] == "#"))

    def saved(self, with_sessions: bool = True, mark_http_only: bool = True) -> bytes:
        lines = ["# Netscape HTTP Cookie File", ""]
        for cookie in reversed(self._cookies.values()):
            if cookie.domain and (with_sessions or cookie.expiry):
                start = ("#HttpOnly_" if cookie.http_only and mark_http_only else "") + (
                    "." if cookie.subdomains else ""
                )
                subdomains, secure = str(cookie.subdomains).upper(), str(cookie.secure).upper()
                fields = subdomains, cookie.path, secure, str(cookie.expiry), cookie.name, cookie.value
                lines.append("\t".join([start + cookie.domain, *fields]))
        return encode("\n".join(lines) + "\n")
