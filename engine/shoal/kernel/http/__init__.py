"""The one HTTP client. It reaches the session's own servers, and the outside under the policy."""

from __future__ import annotations

from collections.abc import Sequence
from time import monotonic
from typing import TYPE_CHECKING
from urllib.parse import urljoin, urlsplit

from shoal.kernel.http import inside, outside
from shoal.kernel.http.messages import Headers, Problem, Response, basic_authorization, path_of

if TYPE_CHECKING:
    from shoal.kernel.process import Process
    from shoal.kernel.settings import Network
    from shoal.kernel.urls import Prefix

__all__ = ["Headers", "Problem", "Response", "basic_authorization", "fetch", "path_of"]

_REDIRECTS = (301, 302, 303, 307, 308)
_LONGEST_URL = 1 << 16


def fetch(
    process: Process,
    method: str,
    url: str,
    headers: Sequence[tuple[str, str]] = (),
    body: bytes | None = None,
    *,
    redirects: int | None = None,
    timeout: float | None = None,
    connect_timeout: float | None = None,
    network: Network | None = None,
    private: Sequence[Prefix] | None = None,
    unix_socket: str | None = None,
) -> list[Response]:
    """The response, after those that redirected to it. Each request on the way is checked afresh.

    The installers give a `network` in place of the policy's, and no server of the session can answer for that. Then
    the private addresses that may be reached are those to which the hosts in `private` resolve.
    """
    began, responses, sent = monotonic(), [], list(headers)
    url = url if "://" in url else f"http://{url}"
    try:
        while True:
            if len(url) > _LONGEST_URL:
                raise ValueError("URL too long")
            left = None if timeout is None else timeout - (monotonic() - began)
            if unix_socket is not None or (network is None and inside.serves(process, url)):
                response = inside.request(process, method, url, sent, body, left, unix_socket)
            else:
                exchange = outside.prepare(process, method, url, sent, body, connect_timeout, network, private)
                response = exchange.complete(left)
            responses.append(response)
            location = response.header("location")
            if redirects is None or response.status not in _REDIRECTS or location is None:
                return responses
            if len(responses) > min(redirects, 100):
                raise Problem("redirects", f"Maximum ({redirects}) redirects followed")
            responses[-1] = response._replace(body=b"")
            previous, url = url, urljoin(url, location)
            if urlsplit(previous)[:2] != urlsplit(url)[:2]:
                sent = [(name, value) for name, value in sent if name.lower() not in ("authorization", "cookie")]
            if method != "HEAD" and (response.status == 303 or (response.status < 303 and method == "POST")):
                method, body, sent = "GET", None, [pair for pair in sent if pair[0].lower() != "content-type"]
    except ValueError as problem:
        raise Problem("url", f"URL rejected: {problem}") from None
