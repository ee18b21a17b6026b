"""The one HTTP client. It reaches the session's own servers, and the outside under the policy."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING
from urllib.parse import urljoin, urlsplit

from shoal.kernel.http import inside, outside
from shoal.kernel.http.messages import Headers, Manner, Message, Problem, Response, basic_authorization, path_of

if TYPE_CHECKING:
    from shoal.kernel.process import Process
    from shoal.kernel.settings import Network
    from shoal.kernel.urls import Prefix

__all__ = [
    "Headers",
    "Manner",
    "Message",
    "Problem",
    "Response",
    "basic_authorization",
    "fetch",
    "location_of",
    "path_of",
    "redirected",
    "send",
    "with_scheme",
]

_REDIRECTS = (301, 302, 303, 307, 308)
_LONGEST_URL = 1 << 16
_USUAL = Manner()


def with_scheme(url: str) -> str:
    return url if re.match(r"[a-zA-Z][a-zA-Z0-9+.-]*+://", url) else f"http://{url}"


def send(
    process: Process,
    message: Message,
    manner: Manner = _USUAL,
    network: Network | None = None,
    private: Sequence[Prefix] | None = None,
) -> Response:
    """One request, checked against the policy if it is to leave the session."""
    try:
        if len(message.url) > _LONGEST_URL:
            raise ValueError("URL too long")
        if manner.unix_socket is not None or (network is None and inside.serves(process, message.url)):
            return inside.request(process, message, manner)
        return outside.prepare(process, *message, manner, network, private).complete()
    except ValueError as problem:
        raise Problem("url", f"URL rejected: {problem}") from None


def location_of(response: Response) -> str:
    """Where a redirect leads, in full, or nothing."""
    if response.status not in _REDIRECTS or not (location := response.header("location")):
        return ""
    try:
        return urljoin(response.url, re.sub("[ \x80-\xff]", lambda found: f"%{ord(found[0]):02x}", location))
    except ValueError as problem:
        raise Problem("url", f"URL rejected: {problem}") from None


def redirected(message: Message, response: Response, keep_method: bool = False) -> Message | None:
    """The request that a redirect asks for. Another origin is not given the script's credentials."""
    if not (url := location_of(response)):
        return None
    method, previous, headers, body = message
    if urlsplit(previous)[:2] != urlsplit(url)[:2]:
        headers = [pair for pair in headers if pair[0].lower() not in ("authorization", "cookie", "host")]
    if (
        not keep_method
        and method != "HEAD"
        and (response.status == 303 or (response.status < 303 and method == "POST"))
    ):
        method, body, headers = "GET", None, [pair for pair in headers if pair[0].lower() != "content-type"]
    return Message(method, url, headers, body)


def fetch(
    process: Process,
    method: str,
    url: str,
    headers: Sequence[tuple[str, str]] = (),
    body: bytes | None = None,
    *,
    redirects: int | None = None,
    network: Network | None = None,
    private: Sequence[Prefix] | None = None,
) -> list[Response]:
    """The response, after those that redirected to it. Each request on the way is checked afresh.

    The installers give a `network` in place of the policy's, and no server of the session can answer for that. Then
    the private addresses that may be reached are those to which the hosts in `private` resolve.
    """
    message, responses = Message(method, with_scheme(url), list(headers), body), list[Response]()
    while True:
        response = send(process, message, _USUAL, network, private)
        if redirects is None or (following := redirected(message, response)) is None:
            return [*responses, response]
        if len(responses) >= redirects:
            raise Problem("redirects", f"Maximum ({redirects}) redirects followed")
        responses.append(response._replace(body=b""))
        message = following
